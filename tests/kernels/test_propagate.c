/* What the next step needs of a track: its side, time and mass, and the functions that move it. */
#include "tests/support/helpers.h"
#include "tests/support/plain_model.h"
#include "tests/support/sketch.h"
#include "track/state/material_effects.h"

#include <math.h>

#include "tpctrack_host.h"

/* It starts 20 cm from z = 0, so the guess of its time is off by 39 bins. */
START_TEST(a_track_moved_to_its_true_time_points_to_its_vertex) {
    for (int side = -1; side <= 1; side += 2) {
        const Flight flight = {.x = 3, .y = 1, .z = 20, .phi = 45 * DEGREE, .tgl = 0.5 * side, .qpt = 1, .time0 = 500};
        sketch_begin();
        sketch_fly(flight);
        const TpcTracks *tracks = &sketch_track()->tracks;
        const double velocity = trial.detector.drift_velocity;
        ck_assert_int_eq(tracks->side[0], side);
        /* The vertices spread by 6 cm, and it might be a secondary. */
        ck_assert_double_eq_tol(tracks->time0_error[0] * velocity, 10, 3);
        /* The earliest time puts its inner end at the electrode, and the latest its outer end at the pads. */
        const double last_z = tracks->outer_param[1] + side * velocity * (tracks->time0_range[1] - tracks->time0[0]);
        ck_assert_double_eq_tol(last_z, side * trial.detector.drift_length, 0.05);
        TpcTrackState state;
        ck_assert(tpc_track_state(&trial.detector, tracks, 0, tracks->time0_range[0], &state));
        ck_assert_double_eq_tol(state.param[1], 0, 1.5);

        double dca[2];
        ck_assert(tpc_track_state(&trial.detector, tracks, 0, flight.time0, &state));
        ck_assert(tpc_propagate_to_point(&trial.detector, &state, (double[]){3, 1, 20}, dca));
        ck_assert(fabs(dca[0]) < 3 * sqrt(state.cov[0]) && fabs(dca[1]) < 3 * sqrt(state.cov[2]) && state.cov[0] < 1);
        ck_assert_double_eq_tol(state.alpha, flight.phi, 0.01);
        ck_assert_double_eq_tol(state.param[2], 0, 1e-9);
        ck_assert(!tpc_track_state(&trial.detector, tracks, 1, 0, &state));
    }
}
END_TEST

START_TEST(a_crossing_of_the_electrode_fixes_the_time) {
    sketch_begin();
    sketch_fly((Flight){.z = 30, .phi = 45 * DEGREE, .tgl = -0.2, .qpt = 0.7, .time0 = 500});
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert(tracks->side[0] == 0 && tracks->time0_error[0] < 0.5);
    ck_assert_double_eq_tol(tracks->time0[0], 500, 3 * tracks->time0_error[0]);
    ck_assert(tracks->time0_range[0] == tracks->time0[0] && tracks->time0_range[1] == tracks->time0[0]);
}
END_TEST

START_TEST(a_slow_heavy_track_is_not_taken_for_a_pion) {
    for (int heavy = 0; heavy < 2; heavy++) {
        sketch_begin();
        sketch_fly((Flight){.phi = 45 * DEGREE, .tgl = 0.1, .qpt = 2, .time0 = 500});
        for (int i = 0; i < sketch.mark_count; i++) {
            Mark *mark = &sketch.marks[i];
            const double path = trial.detector.rows[mark->row].pad_height / sqrt(1 - mark->snp * mark->snp);
            mark->cluster.q_total = (uint16_t)((heavy ? 330 : 85) * path + i % 3);
        }
        ck_assert_double_eq_tol(sketch_track()->tracks.mass[0], heavy ? 0.94 : 0.13957, heavy ? 0.25 : 1e-6);
    }
}
END_TEST

/* The relative loss of momentum per cm that a fit assumes, against Bethe-Bloch in full, for I = 130 eV. The
 * ionisation is as slow protons show it in the full simulation. */
START_TEST(slow_protons_and_helium_lose_their_energy) {
    static const struct {
        double mass, charge, momentum;
    } particles[] = {{0.938, 1, 0.25}, {0.938, 1, 0.4}, {1.876, 1, 0.6}, {3.727, 2, 1}, {3.727, 2, 2.4}};
    const PlainModel model = plain_model();
    Geometry geometry;
    const Context ctx = describe_context(&model.detector, &model.settings, &geometry);
    for (int i = 0; i < COUNT_OF(particles); i++) {
        const double z = particles[i].charge, p = particles[i].momentum, beta_gamma2 = pow(p / particles[i].mass, 2);
        const double beta2 = beta_gamma2 / (1 + beta_gamma2),
                     loss = z * z * (log(1.022e6 * beta_gamma2 / 130) - beta2) / beta2 / 11.4;
        TrackState state = {.ionisation = REAL((float)(model.settings.mip_charge * z * z * (0.8 / beta2 + 0.1)))};
        state.helix.p[P_QPT] = REAL((float)(z / p));
        set_material_effects(&ctx, &state, everywhere(true));
        ck_assert_double_eq_tol(state.loss[0] * sqrt(beta2) * p / model.settings.gas_energy_loss, loss, 0.25 * loss);
        ck_assert_double_eq_tol(assumed_mass(&ctx, &state)[0], particles[i].mass, 0.13 * particles[i].mass);
    }
}
END_TEST

/* A circle of radius 100 cm that starts along x. */
START_TEST(propagation_follows_the_circle_and_carries_the_errors) {
    TpcDetector detector = tpc_detector_nominal();
    const double bend = -0.000299792458 * detector.bz;
    const TpcTrackState start = {.x = 80, .param = {0, 5, 0, 0.5, 0.01 / bend}, .cov = {[5] = 1e-6, [9] = 4e-6}};
    TpcTrackState state = start;
    ck_assert(tpc_propagate_to_x(&detector, &state, 140, 0));
    ck_assert_double_eq_tol(state.param[0], 20, 1e-4);
    ck_assert_double_eq_tol(state.param[1], 5 + 50 * asin(0.6), 1e-4);
    ck_assert_double_eq_tol(state.cov[0], 75 * 75 * 1e-6, 1e-7); /* dy / dsnp = R tan(phi) */
    ck_assert_double_eq_tol(state.cov[7], 100 * asin(0.6) * 4e-6, 1e-9);
    ck_assert(!tpc_propagate_to_x(&detector, &state, 181, 0) && state.x == 140);
    ck_assert(tpc_propagate_to_x(&detector, &state, 150, 1) && tpc_propagate_to_x(&detector, &state, 80, 0));
    for (int i = 0; i < 5; i++) ck_assert_double_eq_tol(state.param[i], start.param[i], 1e-8);
    for (int i = 0; i < 15; i++) ck_assert_double_eq_tol(state.cov[i], start.cov[i], 1e-8);

    double dca[2];
    ck_assert(tpc_propagate_to_point(&detector, &state, (double[]){190, 100, 0}, dca));
    ck_assert_double_eq_tol(dca[0], 10, 1e-4);
    ck_assert_double_eq_tol(dca[1], 5 + 25 * M_PI, 1e-4);
    detector.bz = 0;
    state = start;
    ck_assert(tpc_propagate_to_point(&detector, &state, (double[]){0, 2, 0}, dca));
    ck_assert(fabs(dca[0] + 2) < 1e-9 && fabs(dca[1] + 35) < 1e-9);
}
END_TEST

/* Three quarters of a circle of 50 cm, which takes it round its outer turn. */
START_TEST(a_traced_track_goes_round_its_turn_and_scatters) {
    enum { STATES = 473 };
    static TpcTrackState states[STATES];
    sketch_begin();
    trial_set("gas_energy_loss", 0);
    const double radius = 50, qpt = -1 / (0.000299792458 * trial.detector.bz * radius);
    const TpcTrackState start = {.x = 150, .param = {0, 10, 0, 0.2, qpt}};
    ck_assert_int_eq(tpc_trace_track(&trial.detector, trial.settings, &start, 0.5, STATES, states), STATES);
    const TpcTrackState *end = &states[STATES - 1];
    const double arc = 0.5 * (STATES - 1), turn = arc / radius;
    ck_assert_double_eq_tol(end->alpha, turn, 1e-3);
    ck_assert_double_eq_tol(end->x * cos(turn) - end->param[0] * sin(turn), 150 + radius * sin(turn), 0.2);
    ck_assert_double_eq_tol(end->x * sin(turn) + end->param[0] * cos(turn), radius * (1 - cos(turn)), 0.2);
    ck_assert_double_eq_tol(end->param[1], 10 + 0.2 * arc, 0.02);
    ck_assert_double_gt(states[STATES / 2].cov[9], 0);
    ck_assert_double_eq_tol(end->cov[9] / states[STATES / 2].cov[9], 2, 0.02); /* the variance of tan(lambda) */
}
END_TEST

SUITE(propagate, a_traced_track_goes_round_its_turn_and_scatters, a_track_moved_to_its_true_time_points_to_its_vertex,
      a_crossing_of_the_electrode_fixes_the_time, a_slow_heavy_track_is_not_taken_for_a_pion,
      slow_protons_and_helium_lose_their_energy, propagation_follows_the_circle_and_carries_the_errors)
