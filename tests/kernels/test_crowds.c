/* Tracks among many other clusters: full rows, noisy pads, and close neighbours. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>

#include "track/sets/hit.h"

/* It stays in the middle of sector 2. */
static void fly_radially(void) {
    sketch_begin();
    sketch_fly((Flight){.phi = 50 * DEGREE, .tgl = 0.3, .time0 = 300});
}

/* Strays in the particle's row, at least 4 cm to its side and up to `dz` from it. */
static void crowd_row(int row, int strays, double dz) {
    const Mark own = *sketch_mark(0, row);
    for (int i = 0; i < strays; i++) {
        const double dy = (i % 2 ? 1 : -1) * random_between(&sketch.random, 4, 0.15 * trial.detector.rows[row].x);
        sketch_add_beside(&own, dy, dz * random_between(&sketch.random, 0.2, 1));
    }
}

static uint64_t count_in_note(const TpcResult *result, const char *part) {
    for (int i = 0; i < result->note_count; i++)
        if (strstr(result->notes[i].what, part)) return result->notes[i].count;
    return 0;
}

/* The strays fill more than two batches of a window, and are all earlier than the particle's hit, or all later. */
START_TEST(a_track_is_found_at_either_end_of_a_crowd_in_time) {
    for (int way = -1; way <= 1; way += 2) {
        fly_radially();
        for (int row = 0; row < TPC_ROWS; row++) crowd_row(row, 70, 0.3 * way);
        const TpcResult *result = sketch_track();
        assert_on_helix(&result->tracks, assert_found(&result->tracks, 0), 0);
        ck_assert_uint_eq(count_in_note(result, "rows so full"), 0);
    }
}
END_TEST

START_TEST(a_row_too_full_for_a_search_is_noted) {
    for (int beyond = 0; beyond <= 50; beyond += 50) {
        fly_radially();
        crowd_row(70, WINDOW_HITS - 1 + beyond, 0.3);
        const TpcResult *result = sketch_track();
        assert_found(&result->tracks, 0);
        ck_assert_uint_eq(count_in_note(result, "rows so full"), beyond);
    }
}
END_TEST

/* Each firing of the column is a perfect straight track. It lies 5 cm beside the particle, in the same rows. */
START_TEST(a_column_of_noisy_pads_makes_no_tracks_and_is_noted) {
    enum { ROWS = 40, FIRINGS = 60 };
    fly_radially();
    for (int row = 0; row < ROWS; row++) {
        const Mark own = *sketch_mark(0, row);
        for (int i = 0; i < FIRINGS; i++) sketch_add_beside(&own, 5, 0)->cluster.time_flags = 64 * (500 + 7 * i);
    }
    const TpcResult *result = sketch_track();
    ck_assert_uint_eq(result->tracks.count, 1);
    assert_found(&result->tracks, 0);
    ck_assert_uint_eq(count_in_note(result, "pads that keep firing"), ROWS * FIRINGS);
}
END_TEST

/* An electron that curls along z is over within one drift time, which is about 480 bins. */
START_TEST(one_pad_is_noted_only_if_it_fires_for_longer_than_a_particle_could) {
    for (int firings = 60; firings <= 180; firings += 120) {
        fly_radially();
        const Mark own = *sketch_mark(0, 20);
        for (int i = 0; i < firings; i++) sketch_add_beside(&own, 5, 0)->cluster.time_flags = 64 * (900 + 7 * i);
        ck_assert_uint_eq(count_in_note(sketch_track(), "pads that keep firing"), firings == 60 ? 0 : firings);
    }
}
END_TEST

/* Beside the radial particle flies a short one, in the rows from `first` to `last`. Its line meets the other's at
 * x = `touch`, just beyond one of its ends, so the rebuild extends it along the other's hits. Asserts that both are
 * whole, and that the short one is lost if `setting` is given the value `off`. */
static void assert_saved_by(int first, int last, double touch, const char *setting, double off) {
    const double phi = 50 * DEGREE, lead = 0.03, aside = -lead * touch;
    fly_radially();
    sketch_fly((Flight){.x = -aside * sin(phi), .y = aside * cos(phi), .phi = phi + lead, .tgl = 0.3, .time0 = 300});
    sketch_erase(1, 0, first - 1);
    sketch_erase(1, last + 1, TPC_ROWS - 1);
    const TpcTracks *tracks = &sketch_track()->tracks;
    assert_found(tracks, 0);
    const Finding found = finding_of(tracks, 1);
    ck_assert_msg(found.own == found.drawn && found.foreign < 0.1 * found.own,
                  "it has %d of %d clusters, and %d others", found.own, found.drawn, found.foreign);
    trial_set(setting, off);
    ck_assert_int_eq(finding_of(&trial_track()->tracks, 1).pieces, 0);
}

/* The way out runs onto the long particle, and the way back would stay on it. */
START_TEST(a_rebuild_that_changes_over_to_a_neighbour_keeps_the_old_hits) {
    assert_saved_by(0, 39, 122, "rebuild_least_kept", 0);
}
END_TEST

START_TEST(a_track_extended_onto_another_is_no_clone) { assert_saved_by(112, 151, 178, "clone_own_hits", 153); }
END_TEST

SUITE(crowds, a_track_is_found_at_either_end_of_a_crowd_in_time, a_row_too_full_for_a_search_is_noted,
      a_column_of_noisy_pads_makes_no_tracks_and_is_noted,
      one_pad_is_noted_only_if_it_fires_for_longer_than_a_particle_could,
      a_rebuild_that_changes_over_to_a_neighbour_keeps_the_old_hits, a_track_extended_onto_another_is_no_clone)
