/* Tracks that lack clusters, or whose clusters lie far apart. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>

enum { FAN = 18 };

/* One stiff particle in each sector, on alternating sides. */
static void fly_fan(void) {
    sketch_begin();
    for (int i = 0; i < FAN; i++)
        sketch_fly((Flight){.phi = (20 * i + 10) * DEGREE,
                            .tgl = (i % 2 ? 1 : -1) * (0.1 + 0.04 * i),
                            .qpt = 0.08 * (i - 9),
                            .time0 = 300});
}

static void assert_fan_found(void) {
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, FAN);
    for (int i = 0; i < FAN; i++) assert_on_helix(tracks, assert_found(tracks, i), i);
}

START_TEST(tracks_are_whole_with_one_row_in_six_or_in_three_empty) {
    for (int period = 6; period >= 3; period -= 3) {
        fly_fan();
        for (int i = 0; i < FAN; i++)
            for (int row = i % period; row < TPC_ROWS; row += period) sketch_erase(i, row, row);
        assert_fan_found();
    }
}
END_TEST

START_TEST(tracks_are_found_with_half_of_their_clusters) {
    fly_fan();
    int kept = 0;
    for (int i = 0; i < sketch.mark_count; i++)
        if (random_between(&sketch.random, 0, 1) < 0.5) sketch.marks[kept++] = sketch.marks[i];
    sketch.mark_count = kept;
    const TpcTracks *tracks = &sketch_track()->tracks;
    int own = 0;
    for (int i = 0; i < FAN; i++) {
        const Finding found = finding_of(tracks, i);
        ck_assert_msg(found.pieces == 1 && found.foreign == 0, "particle %d is %d tracks", i, found.pieces);
        assert_on_helix(tracks, found.track, i);
        own += found.own;
    }
    ck_assert_int_gt(own, 0.95 * kept);
}
END_TEST

/* The first two outer chambers are rows 63 to 126. */
START_TEST(tracks_are_whole_across_two_dead_chambers) {
    fly_fan();
    for (int i = 0; i < FAN; i++) sketch_erase(i, 63, 126);
    assert_fan_found();
}
END_TEST

START_TEST(tracks_nearly_along_z_are_found) {
    enum { STEEP = 8 };
    sketch_begin();
    for (int i = 0; i < STEEP; i++) {
        const double phi = (40 * i + 10) * DEGREE, side = i % 2 ? 1 : -1, tgl = side * (5 + (i >> 1));
        sketch_fly((Flight){.x = 84 * cos(phi), .y = 84 * sin(phi), .z = side, .phi = phi, .tgl = tgl, .time0 = 300});
    }
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, STEEP);
    for (int i = 0; i < STEEP; i++)
        ck_assert_double_eq_tol(tracks->param[5 * assert_found(tracks, i) + 3], sketch.flights[i].tgl, 0.05);
}
END_TEST

/* Such a seed ends at its first row without a hit, which a whole track does not have. */
START_TEST(seeds_that_give_up_at_once_still_make_tracks) {
    fly_fan();
    trial_set("follow_give_up", 0);
    assert_fan_found();
}
END_TEST

SUITE(gaps, tracks_are_whole_with_one_row_in_six_or_in_three_empty, tracks_are_found_with_half_of_their_clusters,
      tracks_are_whole_across_two_dead_chambers, tracks_nearly_along_z_are_found,
      seeds_that_give_up_at_once_still_make_tracks)
