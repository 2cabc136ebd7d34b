/* What a real detector does to dE/dx and to searches: uneven gains, dead pads, and rows of another thickness. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"
#include "tests/support/sketch.h"

#include <math.h>
#include <stdlib.h>

#include "tpctrack_o2.h"

/* The sketches' charge per cm, and the sector of their track. */
static const double CHARGE_PER_CM = 70;
enum { SECTOR = 2, ALL_PADS = TPC_SECTORS * TPC_SECTOR_PADS };

static float pad_gains[ALL_PADS], chamber_gains[2][TPC_CHAMBERS];
static uint8_t dead_pads[ALL_PADS];

static void fly(void) {
    sketch_begin();
    sketch_fly((Flight){.phi = 50 * DEGREE, .tgl = 0.5, .qpt = 0.2, .time0 = 300});
    trial_set("dedx_fraction", 1);
}

static int pad_index(const Mark *mark) {
    PadPlane plane;
    describe_pad_plane(&plane);
    return mark->sector * TPC_SECTOR_PADS + plane.first_pad[mark->row] + (mark->cluster.pad + 32) / 64;
}

static void respond(TpcResponseTables tables) {
    TpcError error;
    tpc_response_destroy((TpcResponse *)trial.detector.response);
    ASSERT_OK(tpc_response_create(&tables, (TpcResponse **)&trial.detector.response, &error));
}

START_TEST(charges_are_divided_by_the_gains_of_pad_chamber_and_setting) {
    fly();
    const double even_peak = sketch_track()->tracks.dedx_peak[0];
    for (int i = 0; i < ALL_PADS; i++) pad_gains[i] = (float)random_between(&sketch.random, 0.8, 1.4);
    for (int i = 0; i < TPC_CHAMBERS; i++) chamber_gains[0][i] = 1 + 0.1F * (float)(i % 5), chamber_gains[1][i] = 2;
    trial_set("chamber_gain_2_1", 1.3);
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        const int stack = (mark->row >= 63) + (mark->row >= 97) + (mark->row >= 127);
        const double gain = pad_gains[pad_index(mark)] * (stack == 1 ? 1.3 : 1);
        mark->cluster.q_total = (uint16_t)lrint(mark->cluster.q_total * gain * chamber_gains[0][4 * SECTOR + stack]);
        mark->cluster.q_max = (uint16_t)lrint(mark->cluster.q_max * gain * 2);
    }
    respond((TpcResponseTables){pad_gains, NULL, chamber_gains[0], chamber_gains[1]});
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_double_eq_tol(tracks->dedx_total[0], CHARGE_PER_CM, 0.01 * CHARGE_PER_CM);
    ck_assert_double_eq_tol(tracks->dedx_peak[0], even_peak, 0.005 * even_peak);
    respond((TpcResponseTables){0});
}
END_TEST

START_TEST(a_gain_out_of_range_is_refused) {
    TpcError error;
    TpcResponse *response;
    for (int i = 0; i < TPC_CHAMBERS; i++) chamber_gains[0][i] = i == 9 ? NAN : 1;
    ck_assert(!tpc_response_create(&(TpcResponseTables){.chamber_peak_gains = chamber_gains[0]}, &response, &error));
    ck_assert(!response && error.status == TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, "the peak gain of chamber 1 of sector 2 is nan");
}
END_TEST

/* Without the merger, only a search can cross the gap. Dead pads elsewhere in its rows do not help. */
START_TEST(a_search_counts_no_miss_on_dead_pads) {
    enum { FIRST = 63, LAST = 96 };
    for (int aside = 0; aside <= 12; aside += 12) {
        fly();
        trial_set("merge_within_sectors", 0);
        trial_set("miss_cost", 20);
        memset(dead_pads, 0, sizeof dead_pads);
        for (int row = FIRST; row <= LAST; row++) memset(dead_pads + pad_index(sketch_mark(0, row)) + aside - 2, 1, 5);
        sketch_erase(0, FIRST, LAST);
        respond((TpcResponseTables){.dead_pads = dead_pads});
        ck_assert_int_eq(finding_of(&sketch_track()->tracks, 0).pieces, aside ? 2 : 1);
        respond((TpcResponseTables){0});
    }
}
END_TEST

/* From -8 cm in the first row, where a row sees a layer 27% thicker than itself. */
static double shift_at(double x) { return -8 * exp((85 - x) / 30); }

/* A radial track in the middle of a sector at one z looks the same with and without this map, but for its charges. */
START_TEST(a_distorted_row_has_its_true_thickness) {
    static PlainMap map;
    sketch_begin();
    sketch_fly((Flight){.z = 5, .phi = 50 * DEGREE, .qpt = 0.01, .time0 = 300});
    sketch_erase(0, 23, 27);
    for (int row = 0; row < TPC_ROWS; row++) shift_plain_row(&map, row, 0, (float)shift_at(trial.detector.rows[row].x));
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        const TpcRow *row = &trial.detector.rows[mark->row];
        const double height = row->pad_height,
                     thickness = height + shift_at(row->x + height / 2) - shift_at(row->x - height / 2);
        mark->cluster.q_total = (uint16_t)lrint(CHARGE_PER_CM * thickness);
    }
    trial.detector.distortion = plain_distortion(&map, 1);
    for (int all = 0; all < 2; all++) {
        trial_set("dedx_fraction", all ? 1 : 0.5);
        ck_assert_double_eq_tol(sketch_track()->tracks.dedx_total[0], CHARGE_PER_CM,
                                (all ? 0.005 : 0.02) * CHARGE_PER_CM);
    }
    tpc_distortion_destroy((TpcDistortion *)trial.detector.distortion);
}
END_TEST

SUITE(response, charges_are_divided_by_the_gains_of_pad_chamber_and_setting, a_gain_out_of_range_is_refused,
      a_search_counts_no_miss_on_dead_pads, a_distorted_row_has_its_true_thickness)
