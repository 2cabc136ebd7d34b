/* Every loss of a constructed track is put down to the right stage, setting and value. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>

static const Flight STIFF = {.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 0.7, .time0 = 500};

static const uint32_t ALL[] = {0, 1, 2, 3, 4, 5, 6, 7};

static TpcCause why_apart(void) {
    const TpcHistory *history = &sketch_track()->history;
    ck_assert_uint_le(history->collected.count, COUNT_OF(ALL));
    return tpc_why_apart(history, ALL, (uint32_t)history->collected.count);
}

static void assert_cut(TpcCause cause, const char *stage, const char *setting, double value, double tolerance,
                       double limit) {
    ck_assert_pstr_eq(cause.stage, stage);
    ck_assert_pstr_eq(cause.setting, setting);
    ck_assert_double_eq_tol(cause.value, value, tolerance);
    ck_assert_double_eq_tol(cause.limit, limit, 1e-4);
}

START_TEST(a_split_names_the_rule_of_the_merger) {
    sketch_begin();
    sketch_erase(sketch_fly(STIFF), 55, 84);
    trial_set("rebuild", 0); /* which would bridge the gap */
    ck_assert_ptr_null(why_apart().stage);
    trial_set("merge_gap", 29);
    assert_cut(why_apart(), "merge", "merge_gap", 30, 0.1, 29);
    trial_set("merge_gap", 100);
    trial_set("merge_gap_per_hit", 0.1);
    assert_cut(why_apart(), "merge", "merge_gap_per_hit", 30, 0.1, 15 + 5);
    trial_set("merge_gap_per_hit", 2);
    trial_set("merge_chi2", 0);
    ck_assert_pstr_eq(why_apart().setting, "merge_chi2");
    ck_assert_uint_eq(why_apart().pair, 0);
    trial_set("merge_within_sectors", 0);
    ck_assert_pstr_eq(why_apart().setting, "merge_within_sectors");
}
END_TEST

START_TEST(unjoined_legs_name_their_turn) {
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1));
    ck_assert_ptr_null(why_apart().stage);
    trial_set("looper_outer_radius", 190);
    assert_cut(why_apart(), "loopers", "looper_outer_radius", 170 + 25, 1, 190);
    trial_set("looper_outer_radius", 275);
    trial_set("looper_gap", 0);
    ck_assert_pstr_eq(why_apart().setting, "looper_gap");
    trial_set("looper_gap", 200);
    trial_set("looper_cost", 0);
    ck_assert_pstr_eq(why_apart().setting, "looper_cost");
    trial_set("merge_loopers", 0);
    ck_assert_pstr_eq(why_apart().setting, "merge_loopers");
}
END_TEST

/* Its legs end nearer to each other at the inner wall than at the outer one, beyond which it turns. */
START_TEST(a_wide_loop_is_judged_at_the_turn_that_it_took) {
    sketch_begin();
    sketch_fly(looper_around(180, 50 * DEGREE, 150, 20, 0.1, 0.5));
    sketch_fly(looper_around(180, 50 * DEGREE, -150, 20 + 30 * M_PI, -0.1, 0.5)); /* the way back, drawn backward */
    assert_cut(why_apart(), "loopers", "looper_outer_radius", 180 + 150, 3, 275);
}
END_TEST

/* Asserts that these settings are named, in this order, and that their values make the two tracks one. */
static void assert_remedy(const char *place, const char *const *settings, int count) {
    const TpcResult *result = sketch_track();
    const TpcObstacles obstacles = tpc_obstacles(&result->history, ALL, (uint32_t)result->history.collected.count);
    ck_assert_uint_eq(result->tracks.count, 2);
    ck_assert_str_eq(obstacles.place, place);
    ck_assert_int_eq(obstacles.count, count);
    for (int i = 0; i < count; i++) {
        ck_assert_str_eq(obstacles.causes[i].setting, settings[i]);
        trial_set(settings[i], obstacles.passing[i]);
    }
    ck_assert_uint_eq(trial_track()->tracks.count, 1);
}

START_TEST(every_rule_is_named_with_a_value_that_passes) {
    sketch_begin();
    sketch_erase(sketch_fly(STIFF), 55, 84);
    trial_set("rebuild", 0);
    trial_set("merge_gap", 10);
    trial_set("merge_gap_per_hit", 0);
    trial_set("merge_chi2", 0);
    assert_remedy("end to end", (const char *[]){"merge_gap", "merge_chi2", "merge_gap_per_hit"}, 3);
    ck_assert_double_eq(tpc_settings_get(trial.settings, tpc_setting_find("merge_gap")), 30);

    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1));
    trial_set("looper_outer_radius", 150);
    trial_set("looper_gap", 0);
    trial_set("looper_cost", 0);
    assert_remedy("at their outer turn", (const char *[]){"looper_outer_radius", "looper_gap", "looper_cost"}, 3);
    ck_assert_double_eq(tpc_settings_get(trial.settings, tpc_setting_find("looper_outer_radius")), 200);
}
END_TEST

/* A stiff track is thrown back by the outer wall, and crosses the electrode on its way in. */
START_TEST(a_leg_that_crosses_the_electrode_does_not_hide_the_turn) {
    sketch_begin();
    sketch_fly((Flight){.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 1.3, .time0 = 500});
    sketch_fly((Flight){.x = 60, .y = 105, .z = -45, .phi = 55 * DEGREE, .tgl = 1, .qpt = -3, .time0 = 500});
    const TpcHistory *history = &sketch_track()->history;
    const TpcObstacles obstacles = tpc_obstacles(history, ALL, (uint32_t)history->collected.count);
    ck_assert_str_eq(obstacles.place, "at their outer turn");
    ck_assert(isnan(obstacles.passing[obstacles.count - 1]));
}
END_TEST

START_TEST(a_seed_that_is_given_up_leaves_its_rows) {
    sketch_begin();
    const int particle = sketch_fly(STIFF);
    sketch_erase(particle, 0, 69);
    sketch_erase(particle, 75, TPC_ROWS);
    const TpcHistory *history = &sketch_track()->history;
    ck_assert_uint_eq(history->sector_tracks.count, 0);
    ck_assert_uint_eq(history->seeds.count, 0); /* the first and the last cluster have no links */
    trial_set("seed_hits", 3);
    history = &trial_track()->history;
    const TpcSeedReach reach = tpc_seed_reach(history, 0);
    ck_assert_int_eq(reach.first_row, 70);
    ck_assert_int_eq(reach.last_row, 74);
    ck_assert_int_eq(reach.hits_needed, 6);
}
END_TEST

START_TEST(a_missing_turn_of_a_looper_is_seen) {
    const double pitch = 2 * M_PI * 25 * 0.2;
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1));
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40 + 2 * pitch, 0.2, 1));
    const TpcCause cause = why_apart();
    ASSERT_CONTAINS(cause.what, "a leg between them");
    ck_assert_double_eq_tol(cause.value, pitch, 1);
}
END_TEST

START_TEST(a_removal_names_its_cut) {
    for (int rebuild = 0; rebuild < 2; rebuild++) {
        sketch_begin();
        sketch_erase(sketch_fly(STIFF), 40, TPC_ROWS);
        trial_set("rebuild", rebuild);
        ck_assert_ptr_null(tpc_why_removed(&sketch_track()->history, 0).stage);
        trial_set("min_hits", 41);
        assert_cut(tpc_why_removed(&trial_track()->history, 0), "rebuild", "min_hits", 40, 0.1, 41);
        trial_set("min_hits", 10);
        trial_set("min_score", 1000);
        const TpcCause cause = tpc_why_removed(&trial_track()->history, 0);
        ck_assert_pstr_eq(cause.setting, "min_score");
        /* The value is the one that decides: a cut just below it lets the track pass. */
        trial_set("min_score", floorf(cause.value));
        ck_assert_uint_eq(trial_track()->tracks.count, 1);
        trial_set("min_score", floorf(cause.value) + 1);
        ck_assert_uint_eq(trial_track()->tracks.count, 0);
    }
}
END_TEST

/* Unmerged, each piece is extended over the other. */
START_TEST(a_clone_is_named_as_one) {
    sketch_begin();
    sketch_erase(sketch_fly(STIFF), 70, 75);
    trial_set("merge_within_sectors", 0);
    trial_set("follow_give_up", 0);
    trial_set("rebuild_give_up", 50);
    const TpcHistory *history = &sketch_track()->history;
    ck_assert_uint_eq(history->collected.count, 2);
    assert_cut(tpc_why_removed(history, history->track_of[0] != TPC_NONE), "rebuild", "clone_shared", 1, 0.05, 0.6);
}
END_TEST

SUITE(causes, every_rule_is_named_with_a_value_that_passes, a_leg_that_crosses_the_electrode_does_not_hide_the_turn,
      a_seed_that_is_given_up_leaves_its_rows, a_wide_loop_is_judged_at_the_turn_that_it_took,
      a_split_names_the_rule_of_the_merger, unjoined_legs_name_their_turn, a_missing_turn_of_a_looper_is_seen,
      a_removal_names_its_cut, a_clone_is_named_as_one)
