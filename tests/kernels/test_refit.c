/* The refit of stored tracks, clause by clause. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include "context/settings_table.h"

static const Flight PLAIN = {.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 0.7, .time0 = 500};
enum { Y = 0, QPT = 4, YY = 0, QPT2 = 14, LAST_ROW = TPC_ROWS - 1, MOST_HITS = 1024 };

/* One stored track. */
#define DECLARE_ARRAY(name, type, width, ...) type name[(width)*MOST_HITS];
static struct {
    TpcTracks tracks;
    TPC_TRACK_ARRAYS(DECLARE_ARRAY)
} stored;

static void list_hit(const Mark *mark, int state) {
    stored.hit_cluster[stored.hit_offset[1]] = (uint32_t)(mark - sketch.marks);
    stored.hit_state[stored.hit_offset[1]++] = (uint8_t)state;
}

/* Finishes the sketch, and stores all its clusters by row, with no parameters. */
static void store_all_by_row(void) {
    sketch_finish();
    memset(&stored, 0, sizeof stored);
    stored.time0[0] = (float)sketch.flights[0].time0;
    for (int row = 0; row < TPC_ROWS; row++)
        for (const Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++)
            if (mark->row == row) list_hit(mark, TPC_HIT_ON_TRACK);
}

static void begin_with(Flight flight) {
    sketch_begin();
    sketch_fly(flight);
    store_all_by_row();
}

static const TpcTracks *refit(void) {
#define POINT_AT_ARRAY(name, ...) stored.tracks.name = stored.name;
    stored.tracks = (TpcTracks){.count = 1, .hit_count = stored.hit_offset[1]};
    TPC_TRACK_ARRAYS(POINT_AT_ARRAY)
    return &trial_refit(&stored.tracks)->tracks;
}

static const TpcTracks *assert_refits(int rows) {
    const TpcTracks *tracks = refit();
    ck_assert_uint_eq(tracks->flags[0] & TPC_TRACK_REFIT_FAILED, 0);
    ck_assert_int_eq(tracks->ndf[0], 2 * rows - 5);
    ck_assert_float_lt(tracks->chi2[0], (float)tracks->ndf[0]);
    assert_on_helix(tracks, 0, 0);
    return tracks;
}

START_TEST(a_hit_list_alone_gives_the_helix_in_either_direction) {
    begin_with(PLAIN);
    stored.dedx_total[0] = 61;
    for (int i = 0; i < 4; i++) {
        trial_set("refit_direction", i & 1);
        trial_set("refit_reset", i >> 1);
        const TpcTracks *tracks = assert_refits(TPC_ROWS);
        ck_assert(tracks->x[0] == 83 && tracks->outer_x[0] == trial.detector.rows[LAST_ROW].x);
        ck_assert(tracks->time0[0] == stored.time0[0] && tracks->dedx_total[0] == 61);
        ck_assert_uint_eq(tracks->hit_count, TPC_ROWS);
        ck_assert_mem_eq(tracks->hit_cluster, stored.hit_cluster, TPC_ROWS * sizeof *stored.hit_cluster);
        ck_assert_mem_eq(tracks->hit_state, stored.hit_state, TPC_ROWS);
    }
}
END_TEST

/* A fit knows best where it ended, and scattering blurs the way from there. */
START_TEST(it_ends_at_the_reference_x_coming_from_the_chosen_side) {
    begin_with((Flight){.phi = 35 * DEGREE, .tgl = 0.4, .qpt = 3, .time0 = 500});
    for (int outer = 0; outer < 2; outer++) {
        float variance[2];
        trial_set("reference_x", outer ? 250 : 70);
        for (int direction = REFIT_INWARD; direction <= REFIT_OUTWARD; direction++) {
            trial_set("refit_direction", direction);
            const TpcTracks *tracks = assert_refits(sketch.mark_count);
            ck_assert_float_eq(tracks->x[0], outer ? 250 : 70);
            variance[direction] = tracks->cov[YY];
        }
        ck_assert_float_lt(2 * variance[outer ? REFIT_OUTWARD : REFIT_INWARD],
                           variance[outer ? REFIT_INWARD : REFIT_OUTWARD]);
    }
}
END_TEST

START_TEST(without_a_reset_the_stored_covariance_counts) {
    begin_with((Flight){.phi = 49 * DEGREE, .tgl = 0.4, .qpt = 0.1, .time0 = 500});
    const TpcTracks *first = refit();
    const float fresh = first->cov[QPT2];
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence != TPC_WITH_TRD)
            memcpy(tpc_array_values(&stored.tracks, array), tpc_array_values(first, array),
                   tpc_array_bytes(first, array));
    for (int i = 0; i < 4; i++) {
        trial_set("refit_direction", i & 1);
        trial_set("refit_reset", i >> 1);
        ck_assert_double_eq_tol(assert_refits(TPC_ROWS)->cov[QPT2] / fresh, i >> 1 ? 1 : 0.5, 0.15);
    }
}
END_TEST

/* Either part alone, or their plain mean, would put the track millimetres off. */
START_TEST(clusters_of_one_row_are_one_measurement_weighted_by_charge) {
    begin_with(PLAIN);
    for (int row = 0; row < TPC_ROWS; row++) {
        Mark *heavy = sketch_mark(0, row), *light = sketch_add_beside(heavy, 0.8, 0);
        sketch_move(heavy, -0.2, 0);
        heavy->cluster.q_total = 80, light->cluster.q_total = 20;
    }
    store_all_by_row();
    const TpcTracks *tracks = assert_refits(TPC_ROWS);
    ck_assert_uint_eq(tracks->hit_count, 2 * (uint64_t)TPC_ROWS);
    const double y = tracks->param[Y];
    begin_with(PLAIN);
    ck_assert_double_eq_tol(y, refit()->param[Y], 0.03);
}
END_TEST

START_TEST(rejected_and_steep_hits_are_skipped) {
    begin_with(PLAIN);
    for (int row = 60; row < 100; row++) sketch_move(sketch_mark(0, row), 0.5, 0);
    store_all_by_row();
    for (int row = 60; row < 100; row++) stored.hit_state[row] = row % 2 ? 0 : TPC_HIT_ON_TRACK | TPC_HIT_STEEP;
    assert_refits(TPC_ROWS - 40);
}
END_TEST

/* With an error of 1 cm, hits that are 1 mm off have little pull. */
START_TEST(shared_hits_have_their_larger_error) {
    begin_with(PLAIN);
    trial_set("error_shared", 1);
    const float true_y = refit()->param[Y];
    for (int row = 0; row < 20; row++) sketch_move(sketch_mark(0, row), 0.1, 0);
    store_all_by_row();
    ck_assert_float_gt(fabsf(refit()->param[Y] - true_y), 0.05F);

    for (int row = 0; row < 20; row++) stored.hit_state[row] |= TPC_HIT_SHARED;
    const float marked_y = refit()->param[Y];
    ck_assert_float_eq_tol(marked_y, true_y, 0.02F);

    /* The same without the marks, if a second track lists them. */
    store_all_by_row();
    refit();
    for (int row = 0; row < 20; row++) list_hit(sketch_mark(0, row), TPC_HIT_ON_TRACK);
    stored.hit_offset[2] = stored.tracks.hit_count = TPC_ROWS + 20;
    stored.hit_offset[1] = TPC_ROWS;
    stored.tracks.count = 2;
    ck_assert_float_eq(trial_refit(&stored.tracks)->tracks.param[Y], marked_y);
}
END_TEST

START_TEST(the_hits_give_a_side_that_was_not_stored) {
    for (int side = -1; side <= 1; side++) {
        begin_with((Flight){
            .z = side ? 0 : 30, .phi = 45 * DEGREE, .tgl = side ? 0.4 * side : -0.2, .qpt = 0.7, .time0 = 500});
        ck_assert_int_eq(refit()->side[0], side);
    }
}
END_TEST

START_TEST(only_a_loopers_first_leg_is_taken) {
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 2));
    const TpcTracks *found = &sketch_track()->tracks;
    ck_assert(found->count == 1 && found->flags[0] == TPC_TRACK_LOOPER);
    for (int marked = 1; marked >= 0; marked--) {
        for (uint64_t hit = 0; hit < found->hit_count && !marked; hit++) found->hit_state[hit] &= ~TPC_HIT_NEW_LEG;
        const TpcTracks *tracks = &trial_refit(found)->tracks;
        ck_assert(tracks->flags[0] == TPC_TRACK_LOOPER && tracks->hit_count == found->hit_count);
        ck_assert_int_eq(tracks->ndf[0], found->ndf[0]);
        assert_on_helix(tracks, 0, 0);
    }
}
END_TEST

/* A collision time that is one bin off breaks the track by 1 cm in z. */
START_TEST(errors_are_added_at_the_electrode) {
    begin_with((Flight){.z = 30, .phi = 45 * DEGREE, .tgl = -0.2, .qpt = 0.7, .time0 = 500});
    assert_refits(TPC_ROWS);
    stored.time0[0] += 1;
    trial_set("error_electrode", 0);
    const float stiff = refit()->chi2[0];
    trial_set("error_electrode", 1);
    const TpcTracks *tracks = refit();
    ck_assert_float_lt(3 * tracks->chi2[0], stiff);
    ck_assert_double_eq_tol(tracks->param[3], -0.2, 1e-3);
}
END_TEST

/* The three are far off, or in a sector that the track cannot reach, and may lie rows apart. */
START_TEST(three_bad_hits_at_either_end_are_forgiven) {
    for (int i = 0; i < 8; i++) {
        const int spacing = i & 4 ? 3 : 1;
        begin_with(PLAIN);
        for (int k = 0; k < 3 * spacing; k++)
            for (int end = 0; end < 2; end++) {
                const int row = end ? LAST_ROW - k : k;
                if (k % spacing)
                    sketch_erase(0, row, row);
                else if (i & 2)
                    sketch_mark(0, row)->sector += 7;
                else
                    sketch_move(sketch_mark(0, row), 4, 30);
            }
        store_all_by_row();
        trial_set("refit_direction", i & 1);
        assert_refits(TPC_ROWS - 6 * spacing);
    }
}
END_TEST

START_TEST(a_track_that_cannot_be_fitted_is_flagged_and_keeps_its_parameters) {
    begin_with(PLAIN);
    for (int row = 0; row < TPC_ROWS; row++) sketch_move(sketch_mark(0, row), 0, 40 * random_flat(&sketch.random));
    store_all_by_row();
    stored.x[0] = 90, stored.param[QPT] = 1.5F, stored.ndf[0] = 7;
    for (const int *hits = (const int[]){TPC_ROWS, 2, 0, -1}; *hits >= 0; hits++) {
        stored.hit_offset[1] = (uint64_t)*hits;
        const TpcTracks *tracks = refit();
        ck_assert_uint_eq(tracks->flags[0], TPC_TRACK_REFIT_FAILED);
        ck_assert(tracks->x[0] == 90 && tracks->param[QPT] == 1.5F && tracks->ndf[0] == 7);
    }
}
END_TEST

/* Slow tracks among them cross sector borders almost sideways. */
START_TEST(the_trackers_own_tracks_come_back_as_they_were) {
    SimOptions options = sim_preset(SIM_CENTRAL);
    options.dndeta = 100;
    trial_begin_generated(options);
    const TpcTracks *found = &trial_track()->tracks;
    ck_assert_uint_gt(found->count, 300);
    for (int direction = REFIT_INWARD; direction <= REFIT_OUTWARD; direction++) {
        trial_set("refit_direction", direction);
        const TpcTracks *tracks = &trial_refit(found)->tracks;
        uint64_t failed = 0, moved = 0;
        for (uint64_t i = 0; i < found->count; i++) {
            const float *before = found->outer_param + 5 * i, *after = tracks->outer_param + 5 * i;
            failed += (tracks->flags[i] & TPC_TRACK_REFIT_FAILED) != 0;
            moved += fabsf(after[QPT] - before[QPT]) > 2 * sqrtf(found->outer_cov[15 * i + QPT2]);
        }
        ck_assert_uint_le(failed, found->count / 300);
        ck_assert_uint_le(moved, found->count / 50);
    }
}
END_TEST

SUITE(refit, a_hit_list_alone_gives_the_helix_in_either_direction,
      it_ends_at_the_reference_x_coming_from_the_chosen_side, without_a_reset_the_stored_covariance_counts,
      clusters_of_one_row_are_one_measurement_weighted_by_charge, rejected_and_steep_hits_are_skipped,
      shared_hits_have_their_larger_error, the_hits_give_a_side_that_was_not_stored, only_a_loopers_first_leg_is_taken,
      errors_are_added_at_the_electrode, three_bad_hits_at_either_end_are_forgiven,
      a_track_that_cannot_be_fitted_is_flagged_and_keeps_its_parameters, the_trackers_own_tracks_come_back_as_they_were)
