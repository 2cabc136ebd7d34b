/* The state that three hits give a search, under distortion. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"
#include "tests/support/sketch.h"
#include "track/state/start.h"

/* The map's shift in z changes the time that the track points to, and its shift in y grows by 0.15 cm per cm of z. */
START_TEST(a_seed_is_followed_with_the_shifts_that_it_started_with) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) {
        shift_plain_row(&map, row, 2, 12);
        for (int knot = 0; knot < PLAIN_MAP_KNOTS; knot++) map.knots[row][knot][1] = knot < 2 ? -25 : 25;
    }
    TpcDistortion *distortion = plain_distortion(&map, 1);
    sketch_begin();
    const Flight flight = {.phi = 50 * DEGREE, .tgl = 0.3, .qpt = 0.5, .time0 = 300, .length = 110};
    sketch_fly(flight);
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        float shift[3];
        tpc_distortion_shift(distortion, TPC_FORWARD, mark->sector * TPC_ROWS + mark->row, 0,
                             (float)(flight.tgl * mark->arc - 12), shift);
        sketch_move(mark, -shift[1], -shift[2]);
    }
    trial.detector.distortion = distortion;
    trial_set("rebuild", 0);
    assert_found(&sketch_track()->tracks, 0);
    tpc_distortion_destroy(distortion);
}
END_TEST

/* The shift in x grows by a quarter of the rows' distance, so each row collects the charge of 1.25 cm. */
START_TEST(the_first_ionisation_is_per_true_length) {
    static Context ctx;
    ctx.has_distortion = ctx.model.measured.charges = true;
    const Helix radial = {0};
    AnchorPoint points[3];
    for (int k = 0; k < 3; k++)
        points[k] = (AnchorPoint){.row_x = REAL(100 + 4 * (float)k),
                                  .height = REAL(1),
                                  .cluster.charge = REAL(100),
                                  .shift.x = REAL((float)k - 8)};
    const Real ionisation = ionisation_at_anchors(&ctx, &radial, points);
    ck_assert_float_eq_tol(LANE(ionisation, 0), 80, 1);
}
END_TEST

SUITE(starts, a_seed_is_followed_with_the_shifts_that_it_started_with, the_first_ionisation_is_per_true_length)
