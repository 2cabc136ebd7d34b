/* Each kind of merge on constructed tracks, and the pairs that must stay apart. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

static const Flight IN_ONE_SECTOR = {.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 0.7, .time0 = 500};
/* It crosses at a radius of 150 cm. Its origin is 30 cm, or 58 time bins, from where a guess would put it. */
static const Flight THROUGH_ELECTRODE = {.z = 30, .phi = 45 * DEGREE, .tgl = -0.2, .qpt = 0.7, .time0 = 500};

static int count_pairs(const TpcResult *result, TpcMergeKind kind, TpcMergeVerdict verdict) {
    int count = 0;
    for (uint64_t i = 0; i < result->history.pair_count; i++)
        count += result->history.pairs[i].kind == kind && result->history.pairs[i].verdict == verdict;
    return count;
}

/* Particle 0 must come in two pieces, which only this kind of merge joins. */
static const TpcResult *assert_merged_by(TpcMergeKind kind, const char *setting) {
    trial_set(setting, 0);
    ck_assert_int_eq(finding_of(&sketch_track()->history.collected, 0).pieces, 2);
    trial_set(setting, 1);
    const TpcResult *result = trial_track();
    ck_assert_int_eq(finding_of(&result->history.sector_tracks, 0).pieces, 2);
    ck_assert_int_eq(count_pairs(result, kind, TPC_MERGE_ACCEPTED), 1);
    assert_found(&result->history.collected, 0);
    assert_on_helix(&result->tracks, assert_found(&result->tracks, 0), 0);
    return result;
}

/* Draws the inner rows of one flight and the outer rows of another. */
static void draw_halves(Flight inner, Flight outer, int first_empty, int last_empty) {
    sketch_begin();
    sketch_erase(sketch_fly(inner), first_empty, TPC_ROWS);
    sketch_erase(sketch_fly(outer), 0, last_empty);
}

static const TpcResult *assert_apart(void) {
    const TpcResult *result = sketch_track();
    ck_assert_uint_eq(result->history.collected.count, 2);
    ck_assert_int_ne(assert_found(&result->tracks, 0), assert_found(&result->tracks, 1));
    return result;
}

START_TEST(pieces_merge_across_a_gap_within_a_sector) {
    sketch_begin();
    sketch_erase(sketch_fly(IN_ONE_SECTOR), 55, 84);
    const TpcMergePair *pair = assert_merged_by(TPC_MERGE_WITHIN_SECTOR, "merge_within_sectors")->history.pairs;
    ck_assert_int_eq(pair->gap, 30);
    for (int i = 0; i < 5; i++) ck_assert_float_lt(fabsf(pair->residual[i]), 3 * pair->sigma[i]);
    trial_set("merge_gap", 30);
    ck_assert_uint_eq(trial_track()->history.collected.count, 1);
    trial_set("merge_gap", 29);
    ck_assert_uint_eq(trial_track()->history.collected.count, 2);
}
END_TEST

START_TEST(three_pieces_make_one_track) {
    sketch_begin();
    sketch_erase(sketch_fly(IN_ONE_SECTOR), 30, 59);
    sketch_erase(0, 90, 119);
    const TpcResult *result = sketch_track();
    ck_assert_int_eq(count_pairs(result, TPC_MERGE_WITHIN_SECTOR, TPC_MERGE_ACCEPTED), 2);
    assert_on_helix(&result->tracks, assert_found(&result->tracks, 0), 0);
}
END_TEST

START_TEST(pieces_of_two_particles_stay_apart) {
    Flight others[] = {IN_ONE_SECTOR, IN_ONE_SECTOR, IN_ONE_SECTOR, IN_ONE_SECTOR};
    others[0].time0 += 5;
    others[1].phi += 1.2 * DEGREE;
    others[2].tgl += 0.06, others[2].z -= 0.06 * 140;
    others[3].qpt = -0.7, others[3].phi += 8.4 * DEGREE;
    for (int i = 0; i < COUNT_OF(others); i++) {
        draw_halves(IN_ONE_SECTOR, others[i], 55, 84);
        const TpcResult *result = assert_apart();
        if (i == 0) ck_assert_int_eq(count_pairs(result, TPC_MERGE_WITHIN_SECTOR, TPC_MERGE_CUT_CHI2), 1);
    }
}
END_TEST

START_TEST(the_better_of_two_partners_wins) {
    Flight rival = IN_ONE_SECTOR;
    rival.time0 += 5;
    sketch_begin();
    sketch_erase(sketch_fly(IN_ONE_SECTOR), 55, 84);
    sketch_erase(sketch_fly(rival), 0, 84);
    trial_set("merge_chi2", 1000);
    const TpcResult *result = sketch_track();
    ck_assert_int_eq(count_pairs(result, TPC_MERGE_WITHIN_SECTOR, TPC_MERGE_OUTBID), 1);
    ck_assert_int_ne(assert_found(&result->tracks, 0), assert_found(&result->tracks, 1));
}
END_TEST

/* It meets the border at azimuth `border` near a radius of 150 cm. */
static Flight over_border(double border, double qpt, double tgl) {
    return (Flight){.phi = (border - 6.45 * qpt) * DEGREE, .tgl = tgl, .qpt = qpt, .time0 = 500};
}

START_TEST(pieces_merge_across_sectors_both_ways_and_where_the_numbers_wrap) {
    for (int i = 0; i < 8; i++) {
        sketch_begin();
        sketch_fly(over_border(i & 1 ? 0 : 100, i & 2 ? 2 : -2, i & 4 ? 0.4 : -0.4));
        trial_set("follow_across_sectors", 0);
        assert_merged_by(TPC_MERGE_ACROSS_SECTORS, "merge_across_sectors");
    }
}
END_TEST

START_TEST(pieces_of_two_collisions_stay_apart_at_a_sector_border) {
    Flight later = over_border(100, 2, 0.4);
    later.time0 += 6;
    draw_halves(over_border(100, 2, 0.4), later, 75, 80);
    trial_set("follow_across_sectors", 0);
    assert_apart();
}
END_TEST

START_TEST(crossing_the_electrode_gives_the_collision_time) {
    for (int side = -1; side <= 1; side += 2) {
        Flight flight = THROUGH_ELECTRODE;
        flight.z *= side, flight.tgl *= side;
        sketch_begin();
        sketch_fly(flight);
        const TpcTracks *tracks = &assert_merged_by(TPC_MERGE_ACROSS_ELECTRODE, "merge_across_electrode")->tracks;
        ck_assert_double_eq_tol(tracks->time0[0], flight.time0, 0.2);
        ck_assert_uint_eq(tracks->flags[0], TPC_TRACK_CROSSES_ELECTRODE);
    }
}
END_TEST

START_TEST(a_triggered_track_crosses_the_electrode_at_time_zero) {
    Flight flight = THROUGH_ELECTRODE;
    flight.time0 = 0;
    sketch_begin();
    trial.detector.continuous = false;
    sketch_fly(flight);
    const TpcTracks *tracks = &sketch_track()->tracks;
    assert_on_helix(tracks, assert_found(tracks, 0), 0);
    ck_assert(tracks->time0[0] == 0 && tracks->flags[0] == TPC_TRACK_CROSSES_ELECTRODE);
}
END_TEST

START_TEST(two_particles_stay_apart_at_the_electrode) {
    Flight others[] = {THROUGH_ELECTRODE, THROUGH_ELECTRODE, THROUGH_ELECTRODE};
    others[0].phi += 1 * DEGREE;
    others[1].tgl -= 0.06, others[1].z += 0.06 * 150;
    others[2].time0 += 20;
    for (int i = 0; i < COUNT_OF(others); i++) {
        draw_halves(THROUGH_ELECTRODE, others[i], 76, 79);
        assert_apart();
    }
}
END_TEST

static int count_legs(const TpcTracks *tracks, int track) {
    int legs = 1;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        legs += (tracks->hit_state[hit] & TPC_HIT_NEW_LEG) != 0;
    return legs;
}

static void assert_in_flight_order(const TpcTracks *tracks, int track) {
    double arc = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
        REQUIRE(sketch.marks[tracks->hit_cluster[hit]].arc > arc - 1);
        arc = sketch.marks[tracks->hit_cluster[hit]].arc;
    }
}

/* With no loss of momentum to tell by, a looper is taken to fly away from the electrode. */
START_TEST(the_legs_of_a_looper_join_in_flight_order) {
    for (int i = 0; i < 4; i++) {
        const double side = i & 1 ? 1 : -1;
        sketch_begin();
        sketch_fly(looper_around(170, 50 * DEGREE, i & 2 ? 25 : -25, 40 * side, 0.2 * side, 3));
        const TpcResult *result = sketch_track();
        assert_on_helix(&result->tracks, assert_found(&result->tracks, 0), 0);
        ck_assert_uint_eq(result->tracks.flags[0], TPC_TRACK_LOOPER);
        ck_assert_int_eq(count_legs(&result->tracks, 0), 6);
        ck_assert_int_eq(count_pairs(result, TPC_MERGE_LOOPER_LEGS, TPC_MERGE_ACCEPTED), 5);
        assert_in_flight_order(&result->tracks, 0);
    }
    trial_set("merge_loopers", 0);
    ck_assert_uint_eq(trial_track()->tracks.count, 6);
}
END_TEST

START_TEST(a_looper_whose_first_leg_flies_inward_is_flagged) {
    sketch_begin();
    Flight flight = looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1.5);
    flight.x *= 195.0 / 145, flight.y *= 195.0 / 145, flight.phi += M_PI;
    sketch_fly(flight);
    const TpcTracks *tracks = &sketch_track()->tracks;
    assert_in_flight_order(tracks, assert_found(tracks, 0));
    ck_assert_uint_eq(tracks->flags[0], TPC_TRACK_LOOPER | TPC_TRACK_INWARD);
    ck_assert_double_eq_tol(tracks->param[3], -flight.tgl, 0.02);
    ck_assert_double_eq_tol(tracks->param[4], -flight.qpt, 0.03 * fabs(flight.qpt));
}
END_TEST

/* The first ends at z = 71.4, where the others would go on but for their height, size, climb or sense. */
START_TEST(two_loopers_stay_apart) {
    sketch_begin();
    const Flight first = looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1);
    const Flight others[] = {
        looper_around(170, 50 * DEGREE, 25, 71.4, 0.2, 1), looper_around(170, 50 * DEGREE, 25, 79, 0.2, 1),
        looper_around(163, 50 * DEGREE, 18, 71.4, 0.2, 1), looper_around(170, 50 * DEGREE, 25, 71.4, 0.4, 1),
        looper_around(170, 50 * DEGREE, -25, 71.4, 0.2, 1)};
    for (int i = 0; i < COUNT_OF(others); i++) {
        sketch_begin();
        sketch_fly(first);
        sketch_fly(others[i]);
        const TpcTracks *tracks = &sketch_track()->tracks;
        ck_assert_uint_eq(tracks->count, i == 0 ? 1 : 2);
        if (i > 0) ck_assert_int_ne(assert_found(tracks, 0), assert_found(tracks, 1));
    }
}
END_TEST

SUITE(merge, pieces_merge_across_a_gap_within_a_sector, three_pieces_make_one_track, pieces_of_two_particles_stay_apart,
      the_better_of_two_partners_wins, pieces_merge_across_sectors_both_ways_and_where_the_numbers_wrap,
      pieces_of_two_collisions_stay_apart_at_a_sector_border, crossing_the_electrode_gives_the_collision_time,
      a_triggered_track_crosses_the_electrode_at_time_zero, two_particles_stay_apart_at_the_electrode,
      the_legs_of_a_looper_join_in_flight_order, a_looper_whose_first_leg_flies_inward_is_flagged,
      two_loopers_stay_apart)
