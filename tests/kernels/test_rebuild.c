/* Each step of the rebuild. The chain is entered after the merge, with tracks whose hit lists have known faults. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include "run/chain.h"

static const Flight PLAIN = {.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 0.7, .time0 = 500};
enum { LAST_ROW = TPC_ROWS - 1, MOST_GIVEN = 3, UNLISTED = -1 };

static struct {
    Track tracks[MOST_GIVEN];
    RowHit row_hits[MOST_GIVEN][TPC_ROWS];
    int count;
} given;

/* Sketches are sorted, so a cluster's index is also its hit's. NULL empties the row. */
static void put(int track, int row, const Mark *mark) {
    given.row_hits[track][row] = mark ? (RowHit){(int32_t)(mark - sketch.marks), mark->sector} : (RowHit){NONE, 0};
}

/* Adds a track with a particle's clusters in these rows. */
static int give(int particle, int first_row, int last_row) {
    const int track = given.count++;
    for (int row = 0; row < TPC_ROWS; row++) put(track, row, NULL);
    for (const Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++)
        if (mark->particle == particle && mark->row >= first_row && mark->row <= last_row) put(track, mark->row, mark);
    given.tracks[track] = (Track){.row_hits = track * TPC_ROWS,
                                  .first_row = first_row,
                                  .last_row = last_row,
                                  .hits = last_row - first_row + 1,
                                  .score = 500};
    return track;
}

static void rebuild_given_tracks(Job *job) {
    Device *device = job->run.device;
    TrackSet *merged = &job->made.merged.tracks;
    make_all_hits(job);
    append_tracks(&job->run, merged, given.count, given.count * TPC_ROWS);
    device_upload(device, merged->at, given.tracks, given.count * sizeof *given.tracks);
    device_upload(device, merged->row_hits, given.row_hits, given.count * sizeof *given.row_hits);
    fit_flights(job);
    finish_tracks(job);
}

static const TpcResult *rebuild(void) { return trial_run(rebuild_given_tracks); }

static const TpcTracks *rebuild_with(const char *setting, double value) {
    const double usual = tpc_settings_get(trial.settings, tpc_setting_find(setting));
    trial_set(setting, value);
    const TpcTracks *tracks = &rebuild()->tracks;
    trial_set(setting, usual);
    return tracks;
}

static int fitted_as(TpcHitOrigin origin) { return TPC_HIT_ON_TRACK | TPC_HIT_FITTED | origin << TPC_HIT_ORIGIN_SHIFT; }
enum { DROPPED = TPC_ORIGIN_DROPPED << TPC_HIT_ORIGIN_SHIFT };

/* Of the clusters of particle 0 on track 0. */
static void assert_rows(const TpcTracks *tracks, int first_row, int last_row, int state) {
    ck_assert_uint_eq(tracks->count, 1);
    for (int row = first_row; row <= last_row; row++) {
        const int found = state_on(tracks, 0, sketch_mark(0, row));
        if (found != state) ck_abort_msg("the hit in row %d has state %d, not %d", row, found, state);
    }
}

static int count_hits(const TpcTracks *tracks, int track, int bits) {
    int count = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        count += (tracks->hit_state[hit] & bits) == bits;
    return count;
}

static void begin_with(Flight flight) {
    sketch_begin();
    sketch_fly(flight);
    sketch_finish();
    given.count = 0;
}

START_TEST(right_hits_are_kept) {
    begin_with(PLAIN);
    give(0, 0, LAST_ROW);
    const TpcResult *result = rebuild();
    assert_rows(&result->tracks, 0, LAST_ROW, fitted_as(TPC_ORIGIN_KEPT));
    assert_on_helix(&result->tracks, 0, 0);
    ck_assert_int_eq(result->tracks.ndf[0], 2 * TPC_ROWS - 5);
    ck_assert(result->tracks.x[0] == 83 && result->tracks.flags[0] == 0);
    ck_assert_double_eq_tol(result->tracks.time0[0], PLAIN.time0, 1);
    ck_assert_uint_eq(result->history.candidate_count, TPC_ROWS);
}
END_TEST

START_TEST(a_wrong_hit_is_replaced_or_else_dropped) {
    begin_with(PLAIN);
    sketch_add_beside(sketch_mark(0, 40), 1.5, 0);
    sketch_add_beside(sketch_mark(0, 100), 0, -2);
    sketch_erase(0, 100, 100);
    sketch_finish();
    const Mark *strays[] = {sketch_mark(STRAY, 40), sketch_mark(STRAY, 100)};
    put(give(0, 0, LAST_ROW), 40, strays[0]);
    put(0, 100, strays[1]);
    const TpcTracks *tracks = &rebuild()->tracks;
    assert_rows(tracks, 40, 40, fitted_as(TPC_ORIGIN_REPLACED));
    ck_assert_uint_eq(tracks->hit_cluster[41], strays[0] - sketch.marks);
    for (int k = 0; k < 2; k++) ck_assert_int_eq(state_on(tracks, 0, strays[k]), DROPPED);

    /* They stay on the list then, for the last fit to reject. */
    tracks = rebuild_with("rebuild_replace", 0);
    assert_rows(tracks, 40, 40, UNLISTED);
    for (int k = 0; k < 2; k++) ck_assert_int_eq(state_on(tracks, 0, strays[k]), 0);
}
END_TEST

START_TEST(empty_rows_are_filled) {
    begin_with(PLAIN);
    give(0, 0, LAST_ROW);
    for (int row = 50; row < 90; row++) put(0, row, NULL);
    assert_rows(&rebuild()->tracks, 50, 89, fitted_as(TPC_ORIGIN_FILLED));
    assert_rows(rebuild_with("rebuild_replace", 0), 50, 89, fitted_as(TPC_ORIGIN_FILLED));
    const TpcTracks *tracks = rebuild_with("rebuild_fill", 0);
    assert_rows(tracks, 50, 89, UNLISTED);
    assert_rows(tracks, 0, 49, fitted_as(TPC_ORIGIN_KEPT));
}
END_TEST

START_TEST(rows_are_filled_across_the_electrode) {
    const Flight flight = {.z = 30, .phi = 45 * DEGREE, .tgl = -0.2, .qpt = 0.7, .time0 = 500};
    begin_with(flight);
    give(0, 0, LAST_ROW);
    given.tracks[0].time0 = 500 * TICKS_PER_BIN, given.tracks[0].flags = TRACK_TIMED;
    for (int row = 60; row <= 95; row++) put(0, row, NULL);
    ck_assert_int_eq(sketch_mark(0, 60)->sector + SECTORS_PER_SIDE, sketch_mark(0, 95)->sector);
    const TpcTracks *tracks = &rebuild()->tracks;
    ck_assert_int_ge(count_hits(tracks, 0, fitted_as(TPC_ORIGIN_FILLED)), 35);
    assert_on_helix(tracks, assert_found(tracks, 0), 0);
}
END_TEST

START_TEST(ends_are_extended_each_by_its_own_switch) {
    begin_with(PLAIN);
    give(0, 50, 100);
    for (int i = 0; i < 4; i++) {
        trial_set("rebuild_inward", i & 1);
        trial_set("rebuild_outward", i >> 1);
        const TpcTracks *tracks = &rebuild()->tracks;
        assert_rows(tracks, 0, 49, i & 1 ? fitted_as(TPC_ORIGIN_EXTENDED) : UNLISTED);
        assert_rows(tracks, 50, 100, fitted_as(TPC_ORIGIN_KEPT));
        assert_rows(tracks, 101, LAST_ROW, i >> 1 ? fitted_as(TPC_ORIGIN_EXTENDED) : UNLISTED);
    }
    ck_assert_uint_eq(rebuild_with("rebuild", 0)->hit_count, 51);
}
END_TEST

/* The whole particle scores above 500, and a fifth of it between 100 and that. */
START_TEST(hits_that_a_switch_keeps_out_add_nothing_to_the_score) {
    static const char *const SWITCHES[] = {"rebuild_outward", "rebuild_inward", "rebuild_fill"};
    for (int i = 0; i < COUNT_OF(SWITCHES); i++) {
        begin_with(PLAIN);
        give(0, i == 1 ? LAST_ROW - 29 : 0, i == 0 ? 29 : LAST_ROW);
        for (int row = 15; i == 2 && row <= LAST_ROW - 15; row++) put(0, row, NULL);
        given.tracks[0].hits = 30;
        trial_set("min_score", 500);
        ck_assert_uint_eq(rebuild()->tracks.hit_count, TPC_ROWS);
        ck_assert_uint_eq(rebuild_with(SWITCHES[i], 0)->count, 0);
        trial_set("min_score", 100);
        ck_assert_uint_eq(rebuild_with(SWITCHES[i], 0)->hit_count, 30);
    }
}
END_TEST

START_TEST(an_extension_crosses_sector_borders_and_dead_areas) {
    begin_with((Flight){.phi = 23.2 * DEGREE, .tgl = -0.4, .qpt = 4, .time0 = 500});
    sketch_erase(0, 10, 26);
    sketch_erase(0, 100, 112);
    sketch_finish();
    ck_assert_int_ne(sketch_mark(0, 0)->sector, sketch_mark(0, 40)->sector);
    ck_assert_int_ne(sketch_mark(0, 90)->sector, sketch_mark(0, 145)->sector);
    give(0, 40, 90);
    const TpcTracks *tracks = &rebuild()->tracks;
    assert_rows(tracks, 0, 1, fitted_as(TPC_ORIGIN_EXTENDED));
    assert_rows(tracks, 140, 145, fitted_as(TPC_ORIGIN_EXTENDED));
    assert_on_helix(tracks, assert_found(tracks, 0), 0);
}
END_TEST

START_TEST(a_lone_cluster_far_beyond_the_end_is_left_alone) {
    begin_with(PLAIN);
    sketch_erase(0, 81, 109);
    sketch_erase(0, 111, LAST_ROW);
    sketch_finish();
    give(0, 0, 80);
    assert_rows(&rebuild()->tracks, 110, 110, UNLISTED);
}
END_TEST

START_TEST(candidates_are_ranked_and_the_best_is_chosen) {
    begin_with(PLAIN);
    sketch_add_beside(sketch_mark(0, 70), 0.15, 0);
    sketch_finish();
    put(give(0, 0, LAST_ROW), 70, NULL);
    const TpcHistory *history = &rebuild()->history;
    ck_assert_uint_eq(history->candidate_count, TPC_ROWS + 1);
    for (int rank = 0; rank < 2; rank++) {
        const TpcCandidate *candidate = &history->candidates[70 + rank];
        ck_assert(candidate->row == 70 && candidate->rank == rank && candidate->chosen == !rank);
        ck_assert_uint_eq(candidate->cluster, sketch_mark(rank ? STRAY : 0, 70) - sketch.marks);
    }
}
END_TEST

START_TEST(steep_hits_are_marked_and_not_fitted) {
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 28, 40, 0.2, 0.5));
    trial_set("steep_snp", 0.8);
    const TpcTracks *tracks = &sketch_track()->tracks;
    int steep = 0;
    for (const Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        const int state = state_on(tracks, 0, mark) & (TPC_HIT_ON_TRACK | TPC_HIT_FITTED | TPC_HIT_STEEP);
        if (fabs(mark->snp) < 0.78) ck_assert_int_eq(state, TPC_HIT_ON_TRACK | TPC_HIT_FITTED);
        if (fabs(mark->snp) < 0.82 || fabs(mark->snp) > 0.93) continue;
        ck_assert_int_eq(state, TPC_HIT_ON_TRACK | TPC_HIT_STEEP);
        steep++;
    }
    ck_assert_int_ge(steep, 3);
    ck_assert_int_eq(tracks->ndf[0], 2 * count_hits(tracks, 0, TPC_HIT_FITTED) - 5);
}
END_TEST

/* Two tracks cross in z at row 50, and have one cluster between them in each of 21 rows. The second is shorter. */
static void give_crossing_tracks(void) {
    Flight other = PLAIN;
    other.tgl += 0.02, other.z -= 0.02 * 123;
    begin_with(PLAIN);
    sketch_erase(sketch_fly(other), 40, 60);
    sketch_erase(1, 0, 5);
    sketch_erase(1, 120, LAST_ROW);
    sketch_finish();
    give(0, 0, LAST_ROW);
    give(1, 6, 119);
    trial_set("rebuild_inward", 0);
    trial_set("rebuild_outward", 0);
}

static int shared_by(const TpcTracks *tracks, int particle) {
    ck_assert_uint_eq(tracks->count, 2);
    return count_hits(tracks, finding_of(tracks, particle).track, TPC_HIT_ON_TRACK | TPC_HIT_SHARED);
}

START_TEST(the_worse_track_shares_hits_up_to_a_limit) {
    give_crossing_tracks();
    const TpcTracks *tracks = &rebuild()->tracks;
    ck_assert_int_eq(shared_by(tracks, 0), 0);
    ck_assert_int_ge(shared_by(tracks, 1), 19);
    ck_assert_int_ge(shared_by(rebuild_with("max_shared", 0.25), 1), 19);
    tracks = rebuild_with("max_shared", 0.1);
    ck_assert_int_eq(shared_by(tracks, 1), 0);
    ck_assert_int_le(finding_of(tracks, 1).foreign, 2);
    ck_assert_int_eq(shared_by(rebuild_with("rebuild_share", 0), 1), 0);
    /* With so many hits of its own, it is no clone. */
    ck_assert_uint_eq(rebuild_with("clone_shared", 0.1)->count, 2);
    trial_set("clone_shared", 0.1);
    ck_assert_uint_eq(rebuild_with("clone_own_hits", 153)->count, 1);
}
END_TEST

/* Both want one cluster, and the worse has a second choice there. */
START_TEST(a_loser_bids_for_its_next_candidate) {
    give_crossing_tracks();
    sketch_add_beside(sketch_mark(0, 50), 0.12, 0);
    sketch_finish();
    given.count = 0;
    give(0, 0, LAST_ROW);
    give(1, 6, 119);
    for (int rounds = 1; rounds <= 3; rounds++) {
        const TpcTracks *tracks = rebuild_with("rebuild_rounds", rounds);
        const int loser = finding_of(tracks, 1).track;
        ck_assert_int_eq(state_on(tracks, loser, sketch_mark(STRAY, 50)),
                         rounds > 1 ? fitted_as(TPC_ORIGIN_FILLED) : UNLISTED);
        ck_assert_int_eq(state_on(tracks, loser, sketch_mark(0, 50)) == UNLISTED, rounds > 1);
    }
}
END_TEST

START_TEST(two_pieces_grow_into_clones_and_one_is_removed) {
    begin_with(PLAIN);
    give(0, 0, 60);
    give(0, 90, LAST_ROW);
    const TpcResult *result = rebuild();
    ck_assert_uint_eq(result->tracks.count, 1);
    ck_assert_int_eq(finding_of(&result->tracks, 0).own, TPC_ROWS);
    ck_assert_int_eq(count_hits(&result->tracks, 0, TPC_HIT_SHARED), 0);
    ck_assert((result->history.track_of[0] == TPC_NONE) != (result->history.track_of[1] == TPC_NONE));
    ck_assert_uint_eq(rebuild_with("rebuild", 0)->count, 2);
}
END_TEST

START_TEST(short_tracks_are_removed) {
    begin_with(PLAIN);
    sketch_erase(0, 30, LAST_ROW);
    sketch_finish();
    give(0, 0, 29);
    for (int on = 0; on < 2; on++) {
        trial_set("rebuild", on);
        ck_assert_uint_eq(rebuild_with("min_hits", 30)->count, 1);
        ck_assert_uint_eq(rebuild_with("min_hits", 31)->count, 0);
        ck_assert_uint_eq(rebuild_with("min_score", 1000)->count, 0);
    }
}
END_TEST

/* Gives a track on which one hit in `period` lies 1.5 cm off, to either side in turn. */
static const TpcTracks *fit_with_outliers(int period) {
    begin_with(PLAIN);
    for (int row = 1; row < LAST_ROW; row += period) sketch_move(sketch_mark(0, row), 0, row / period % 2 ? 1.5 : -1.5);
    sketch_finish();
    give(0, 0, LAST_ROW);
    return rebuild_with("rebuild", 0);
}

START_TEST(a_fit_that_rejects_too_much_is_retried_without_rejection) {
    const TpcTracks *tracks = fit_with_outliers(10);
    ck_assert_uint_eq(tracks->flags[0], 0);
    ck_assert_int_eq(count_hits(tracks, 0, TPC_HIT_ON_TRACK), TPC_ROWS - 15);
    assert_rows(tracks, 71, 71, 0);
    tracks = fit_with_outliers(2);
    ck_assert_uint_eq(tracks->flags[0], TPC_TRACK_RETRIED);
    assert_rows(tracks, 0, LAST_ROW, fitted_as(TPC_ORIGIN_KEPT));
    assert_on_helix(tracks, 0, 0);
}
END_TEST

/* Of the looper's second leg only every third row is left, which is no seed. */
START_TEST(a_loopers_path_is_claimed_in_the_fit_or_in_a_pass_or_not_at_all) {
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1));
    int kept = 0;
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        if (mark->arc > 25 * M_PI) mark->particle = STRAY;
        if (mark->particle == 0 || (mark->row % 3 == 0 && fabs(mark->snp) < 0.8)) sketch.marks[kept++] = *mark;
    }
    sketch.mark_count = kept;
    sketch_add_beside(sketch_mark(STRAY, 93), 0, 6)->particle = 1;
    const uint64_t hash = tpc_tracks_hash(&sketch_track()->tracks);
    for (int mode = LOOPERS_OFF; mode <= LOOPERS_IN_PASS; mode++) {
        trial_set("follow_loopers", mode);
        const TpcResult *result = trial_track();
        ck_assert_uint_eq(tpc_tracks_hash(&result->tracks), hash);
        for (int i = 0; i < sketch.mark_count; i++) {
            if (sketch.marks[i].particle == 0) continue;
            const bool claimed = mode != LOOPERS_OFF && sketch.marks[i].particle == STRAY;
            ck_assert_int_eq(result->cluster_class[i], claimed ? TPC_CLASS_LOOPER : TPC_CLASS_UNATTACHED);
            ck_assert_uint_eq(result->cluster_track[i], claimed ? 0 : TPC_NONE);
        }
    }
}
END_TEST

SUITE(rebuild, right_hits_are_kept, a_wrong_hit_is_replaced_or_else_dropped, empty_rows_are_filled,
      rows_are_filled_across_the_electrode, ends_are_extended_each_by_its_own_switch,
      hits_that_a_switch_keeps_out_add_nothing_to_the_score, an_extension_crosses_sector_borders_and_dead_areas,
      a_lone_cluster_far_beyond_the_end_is_left_alone, candidates_are_ranked_and_the_best_is_chosen,
      steep_hits_are_marked_and_not_fitted, the_worse_track_shares_hits_up_to_a_limit,
      a_loser_bids_for_its_next_candidate, two_pieces_grow_into_clones_and_one_is_removed, short_tracks_are_removed,
      a_fit_that_rejects_too_much_is_retried_without_rejection,
      a_loopers_path_is_claimed_in_the_fit_or_in_a_pass_or_not_at_all)
