/* Particles that turn round, seen from the beam line: those that pass through the TPC, and loopers of every kind. */
#include "stages/loopers/cuts.h"
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>

/* Asserts that the sketch's only particle is the only track, with so many legs, and that its hits are in the order of
 * flight or the reverse. Near a turn, where it runs along the rows, it may lose some clusters. */
static const TpcTracks *assert_one_flight(int legs) {
    const TpcTracks *tracks = &sketch_track()->tracks;
    const Finding found = finding_of(tracks, 0);
    ck_assert_msg(tracks->count == 1 && found.own > 0.9 * found.drawn, "%d tracks; the best has %d of %d clusters",
                  (int)tracks->count, found.own, found.drawn);
    int seen = 1, forward = 0, steps = 0;
    for (uint64_t hit = 1; hit < tracks->hit_count; hit++, steps++) {
        seen += (tracks->hit_state[hit] & TPC_HIT_NEW_LEG) != 0;
        forward += sketch.marks[tracks->hit_cluster[hit]].arc > sketch.marks[tracks->hit_cluster[hit - 1]].arc;
    }
    ck_assert_int_eq(seen, legs);
    ck_assert(tracks->flags[0] & TPC_TRACK_LOOPER);
    /* A ring has no first leg, so it may be opened at either turn. */
    const int exceptions = sketch.flights[0].tgl == 0 && sketch.flights[0].qpt != 0;
    ck_assert_msg(forward <= exceptions || forward >= steps - exceptions, "%d of %d steps go forward", forward, steps);
    return tracks;
}

/* It enters at the outer wall, heading along phi, and passes the beam line at the distance `miss`. */
static Flight passing(double miss, double phi, double tgl, double qpt) {
    const double back = sqrt(254 * 254 - miss * miss);
    return (Flight){.x = -back * cos(phi) - miss * sin(phi),
                    .y = -back * sin(phi) + miss * cos(phi),
                    .z = 120,
                    .phi = phi,
                    .tgl = tgl,
                    .qpt = qpt,
                    .time0 = 300,
                    .length = 520};
}

START_TEST(a_track_that_passes_through_is_whole) {
    const Flight flights[] = {passing(110, 0.3, 0.12, 0.1), passing(-170, 2.5, -0.1, -0.2),
                              passing(140, 4.4, 0, 0),      /* a laser ray */
                              passing(-60, 1.2, 0.1, 0.05), /* these two pass inside the inner wall */
                              passing(35, 5.3, -0.15, 0)};
    for (int i = 0; i < COUNT_OF(flights); i++) {
        sketch_begin();
        sketch_fly(flights[i]);
        const TpcTracks *tracks = assert_one_flight(2);
        ck_assert_double_eq_tol(fabsf(tracks->param[3]), fabs(flights[i].tgl), 0.003);
        ck_assert_double_eq_tol(fabsf(tracks->param[4]), fabs(flights[i].qpt), 0.05);
    }
}
END_TEST

/* They lie on one helix, on one side of the electrode. */
START_TEST(two_primaries_back_to_back_stay_apart) {
    sketch_begin();
    sketch_fly((Flight){.z = 12, .phi = 50 * DEGREE, .tgl = 0.03, .qpt = 0.3, .time0 = 300});
    sketch_fly((Flight){.z = 12, .phi = 230 * DEGREE, .tgl = -0.03, .qpt = -0.3, .time0 = 300});
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, 2);
    for (int i = 0; i < 2; i++) ck_assert_uint_eq(tracks->flags[assert_found(tracks, i)], 0);

    trial_set("looper_inner_radius", 0);
    ck_assert_uint_eq(trial_track()->tracks.count, 1);
}
END_TEST

static void fly_looper(Flight flight) {
    flight.time0 = 300;
    sketch_fly(flight);
}

static void assert_momentum(const TpcTracks *tracks) {
    const double qpt = fabs(sketch.flights[0].qpt);
    ck_assert_double_eq_tol(fabsf(tracks->param[4]), qpt, 0.02 * qpt);
}

START_TEST(a_looper_that_spans_the_whole_gas_is_whole) {
    for (int sense = -1; sense <= 1; sense += 2) {
        sketch_begin();
        fly_looper(looper_around(165, 50 * DEGREE, 75 * sense, 30, 0.15, 2));
        assert_momentum(assert_one_flight(4));
    }
}
END_TEST

/* Its first turn, the outer one, is at z = 0. */
START_TEST(a_looper_that_crosses_the_electrode_at_a_turn_is_whole) {
    for (int side = -1; side <= 1; side += 2) {
        sketch_begin();
        fly_looper(looper_around(170, 50 * DEGREE, 40, -0.2 * side * 40 * M_PI, 0.2 * side, 2));
        assert_momentum(assert_one_flight(4));
    }
}
END_TEST

/* Its second turn, the inner one, is at z = 0: in the gas, or inside the inner wall. */
START_TEST(a_looper_that_crosses_the_electrode_at_an_inner_turn_is_whole) {
    for (int side = -1; side <= 1; side += 2) {
        const double r = side < 0 ? 170 : 110, radius = 40;
        sketch_begin();
        fly_looper(looper_around(r, 50 * DEGREE, radius, -0.2 * side * radius * 2 * M_PI, 0.2 * side, 2));
        assert_momentum(assert_one_flight(4));
    }
}
END_TEST

/* One is a secondary, and the other comes from the beam line and returns to it. */
START_TEST(a_looper_that_returns_through_the_inner_wall_is_whole) {
    for (int primary = 0; primary < 2; primary++) {
        sketch_begin();
        fly_looper(primary ? looper_around(100, 50 * DEGREE, -100, 2, -0.15, 2)
                           : looper_around(120, 50 * DEGREE, 60, 20, 0.2, 2));
        assert_momentum(assert_one_flight(4));
    }
}
END_TEST

/* Its two legs meet at both of their turns. */
START_TEST(a_flat_looper_whose_legs_form_a_ring_is_one_track) {
    sketch_begin();
    fly_looper(looper_around(170, 50 * DEGREE, 40, 100, 0, 1));
    assert_momentum(assert_one_flight(2));
}
END_TEST

/* A leg in to the beam line at z = 100, drawn backward, and one out again with 15% less momentum. */
static void fly_through_beam_line(double tgl) {
    trial_set("gas_energy_loss", 1.763e-6); /* the loss in the walls goes with it */
    fly_looper((Flight){.z = 100, .phi = 1 + M_PI, .tgl = -tgl, .qpt = -6.5, .length = 250});
    fly_looper((Flight){.z = 100, .phi = 1, .tgl = tgl, .qpt = 6.5 / 0.85, .length = 250});
}

/* What the only join costs beyond its chi2. */
static double penalty_of_join(void) {
    const TpcHistory *history = &sketch_track()->history;
    double penalty = NAN;
    for (const TpcMergePair *pair = history->pairs; pair < history->pairs + history->pair_count; pair++) {
        if (pair->kind != TPC_MERGE_LOOPER_LEGS || pair->verdict != TPC_MERGE_ACCEPTED) continue;
        ck_assert(isnan(penalty));
        penalty = pair->cost - pair->chi2;
    }
    return penalty;
}

/* With 14 more turns there, 2 ln(1 + rivals) rises from 2 ln 3 to 2 ln 17; but not if they lie at another z. */
START_TEST(a_join_costs_more_where_many_primaries_meet) {
    const double heights[] = {160, 100}, rises[] = {0, 2 * log(17.0 / 3)};
    sketch_begin();
    fly_through_beam_line(0.2);
    const double alone = penalty_of_join();
    for (int i = 0; i < COUNT_OF(heights); i++) {
        sketch_begin();
        fly_through_beam_line(0.2);
        for (int k = 0; k < 14; k++)
            fly_looper((Flight){.z = heights[i], .phi = 0.4 * k, .tgl = 0.5, .qpt = 7, .length = 200});
        ck_assert_double_eq_tol(penalty_of_join() - alone, rises[i], 0.5);
    }
}
END_TEST

START_TEST(a_join_costs_more_if_its_particle_would_fly_towards_the_electrode) {
    sketch_begin();
    fly_through_beam_line(0.2);
    const double away = penalty_of_join();
    sketch_begin();
    fly_through_beam_line(-0.2);
    ck_assert_double_eq_tol(penalty_of_join() - away, 6, 0.5);
}
END_TEST

START_TEST(no_direction_is_preferred_across_the_electrode) {
    const Turn rising = {.tgl = 0.3F}, falling = {.tgl = -0.3F}, beyond = {.tgl = -0.3F, .group = AZIMUTH_GROUPS};
    ck_assert_float_eq(ascent_from(&rising, &falling), 0.3F);
    ck_assert_float_eq(ascent_from(&falling, &rising), -0.3F);
    ck_assert_float_eq(ascent_from(&rising, &beyond), 0);
    ck_assert_float_eq(ascent_from(&beyond, &rising), 0);
}
END_TEST

/* Five errors of the heading are 0.1 rad, which at 100 cm and tgl = 2 is 20 cm in z. A flat turn needs only five errors
 * of its position. */
START_TEST(a_steep_turn_is_searched_as_far_in_z_as_its_heading_is_vague) {
    const Context ctx = {.ticks_per_cm = 100};
    Turn turn = {.y = 100};
    turn.cov[triangle(P_SNP, P_SNP)] = 0.02F * 0.02F - TURN_ANGLE_ERROR * TURN_ANGLE_ERROR;
    ck_assert_float_eq_tol((float)reach_of_turn(&ctx, &turn).ticks, 100, 2);
    turn.tgl = 2;
    ck_assert_float_eq_tol((float)reach_of_turn(&ctx, &turn).ticks, 2002, 2);
}
END_TEST

SUITE(turns, no_direction_is_preferred_across_the_electrode,
      a_steep_turn_is_searched_as_far_in_z_as_its_heading_is_vague, a_join_costs_more_where_many_primaries_meet,
      a_join_costs_more_if_its_particle_would_fly_towards_the_electrode, a_track_that_passes_through_is_whole,
      two_primaries_back_to_back_stay_apart, a_looper_that_spans_the_whole_gas_is_whole,
      a_looper_that_crosses_the_electrode_at_a_turn_is_whole, a_looper_that_returns_through_the_inner_wall_is_whole,
      a_looper_that_crosses_the_electrode_at_an_inner_turn_is_whole, a_flat_looper_whose_legs_form_a_ring_is_one_track)
