/* The collisions that the tracks show, and the times that the tracks get from them. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"
#include "tests/support/sketch.h"

#include <math.h>
#include <stdlib.h>

#include "io/dataset.h"
#include "track/time_errors/time_errors.h"

enum { COLLISIONS = 4 };

static int by_time(const void *a, const void *b, void *particles) {
    const McParticle *all = particles;
    return all[((const McCollision *)a)->first].time0 < all[((const McCollision *)b)->first].time0 ? -1 : 1;
}

/* Their drifts overlap, as in Pb-Pb, and they are 18 to 41 bins apart. The truth lists them in order of time. */
static Event *begin_crowd(const TpcDetector *calibration) {
    SimOptions options = sim_preset(SIM_PBPB);
    options.collisions = COLLISIONS;
    options.dndeta = 80;
    options.rate_khz = 100;
    options.seed = 2;
    options.calibration = calibration;
    Event *event = trial_begin_generated(options);
    qsort_r(event->truth.collisions, COLLISIONS, sizeof(McCollision), by_time, event->truth.particles);
    return event;
}

static float true_time(const Truth *truth, int collision) {
    return truth->particles[truth->collisions[collision].first].time0;
}

/* Its distance from the origin, on the side that its stiffest primary points to. */
static float true_z(const Truth *truth, int collision) {
    const McParticle *first = truth->particles + truth->collisions[collision].first, *best = first;
    for (const McParticle *mc = first; mc < first + truth->collisions[collision].count; mc++)
        if (mc->primary && hypotf(mc->px, mc->py) > hypotf(best->px, best->py)) best = mc;
    return copysignf(best->vertex_distance, best->z - hypotf(best->x, best->y) * best->pz / hypotf(best->px, best->py));
}

static void assert_tracks_have_their_times(const TpcResult *result) {
    uint32_t named[COLLISIONS] = {0};
    for (uint64_t track = 0; track < result->tracks.count; track++) {
        const int32_t collision = result->tracks.collision[track];
        REQUIRE(collision >= -1 && collision < COLLISIONS);
        if (collision < 0) continue;
        REQUIRE(result->tracks.time0[track] == result->collisions[collision].time0);
        named[collision]++;
    }
    for (int i = 0; i < COLLISIONS; i++) {
        ck_assert_uint_eq(result->collisions[i].tracks, named[i]);
        ck_assert_uint_gt(named[i], 100);
    }
}

static void assert_collisions_are_found(const Truth *truth) {
    const TpcResult *result = trial_track();
    ck_assert_uint_eq(result->collision_count, COLLISIONS);
    for (int i = 0; i < COLLISIONS; i++) {
        const TpcCollision *found = &result->collisions[i];
        ck_assert_float_eq_tol(found->time0, true_time(truth, i), fminf(0.5F, 4 * found->time0_error));
        ck_assert_float_eq_tol(found->z, true_z(truth, i), fminf(0.25F, 4 * found->z_error));
    }
    assert_tracks_have_their_times(result);
}

START_TEST(collisions_are_found_at_their_time_and_z) { assert_collisions_are_found(&begin_crowd(NULL)->truth); }
END_TEST

START_TEST(collisions_are_found_under_space_charge) {
    shell_ok("tpctrack generate map --preset bent-demo --collisions 0 --noise 0 --as digits");
    DataSet map;
    TpcError error;
    ASSERT_OK(dataset_open(&map, "map", &error));
    ck_assert_ptr_nonnull(map.detector.distortion);
    assert_collisions_are_found(&begin_crowd(&map.detector)->truth);
    dataset_close(&map);
}
END_TEST

START_TEST(given_times_replace_the_found_ones) {
    Event *event = begin_crowd(NULL);
    float times[COLLISIONS];
    for (int i = 0; i < COLLISIONS; i++) times[i] = roundf(64 * true_time(&event->truth, i)) / 64;
    event->tpc.collision_times = (TpcCollisionTimes){times, COLLISIONS};
    for (int search = 0; search < 2; search++) {
        trial_set("find_collisions", search);
        const TpcResult *result = trial_track();
        ck_assert_uint_eq(result->collision_count, COLLISIONS);
        for (int i = 0; i < COLLISIONS; i++) {
            ck_assert_float_eq(result->collisions[i].time0, times[i]);
            ck_assert_float_eq(result->collisions[i].time0_error, 0);
            ck_assert_float_eq_tol(result->collisions[i].z, true_z(&event->truth, i), 0.25);
        }
        assert_tracks_have_their_times(result);
    }
}
END_TEST

START_TEST(bad_given_times_are_refused) {
    const struct {
        TpcCollisionTimes times;
        const char *message;
    } cases[] = {{{(const float[]){1, NAN}, 2}, "collision time 1 is nan"},
                 {{(const float[]){-1e9F}, 1}, "collision time 0 is -1e+09"},
                 {{(const float[]){5, 5, 4}, 3}, "collision time 2 is earlier"},
                 {{NULL, 1}, "times are missing"},
                 {{(const float[]){0}, TPC_MAX_COLLISION_TIMES + 1}, "the limit is 1048576"}};
    const TpcDetector detector = tpc_detector_nominal();
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = 1}, &error);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(!tpc_track(tracker, &detector, NULL, &(TpcEvent){.collision_times = cases[i].times}, 0, &error));
        ck_assert_int_eq(error.status, TPC_BAD_INPUT);
        ASSERT_CONTAINS(error.message, cases[i].message);
    }
    tpc_tracker_destroy(tracker);
}
END_TEST

static const double TIME0 = 300, VERTEX_Z = 8;

static void sketch_collision(void) {
    sketch_begin();
    for (int i = 0; i < 40; i++)
        sketch_fly((Flight){.z = VERTEX_Z,
                            .phi = (9 * i + 4) * DEGREE,
                            .tgl = (i % 2 ? 1 : -1) * (0.2 + 0.015 * i),
                            .qpt = 0.8,
                            .time0 = TIME0});
}

/* A primary that makes one turn has two heights at each radius: on its way out, and on its way back. */
static void assert_on_turn(int particle, float x, const float *param) {
    const Flight *flight = &sketch.flights[particle];
    const double radius = 1 / fabs(0.000299792458 * trial.detector.bz * flight->qpt);
    const double to_apex = 2 * radius * acos(hypotf(x, param[0]) / (2 * radius));
    ck_assert_double_eq_tol(fabs(param[1] - flight->z - flight->tgl * M_PI * radius), flight->tgl * to_apex, 0.2);
}

/* A track's ends are on the helix only if all its parts were fitted at the time that it states. */
START_TEST(a_looper_and_a_crosser_have_the_time_of_their_collision) {
    sketch_collision();
    const int crosser = sketch_fly((Flight){.z = VERTEX_Z, .phi = 1, .tgl = -0.05, .qpt = -1, .time0 = TIME0});
    const int looper =
        sketch_fly((Flight){.z = VERTEX_Z, .phi = 2, .tgl = 0.15, .qpt = 7, .time0 = TIME0, .length = 590});
    const TpcResult *result = sketch_track();
    ck_assert_uint_eq(result->collision_count, 1);
    ck_assert_float_eq_tol(result->collisions[0].z, VERTEX_Z, 0.1);
    const TpcTracks *tracks = &result->tracks;
    for (int particle = crosser; particle <= looper; particle++) {
        const Finding found = finding_of(tracks, particle);
        ck_assert(found.pieces == 1 && found.own > 0.9 * found.drawn);
        ck_assert_uint_eq(tracks->flags[found.track],
                          particle == looper ? TPC_TRACK_LOOPER : TPC_TRACK_CROSSES_ELECTRODE);
        ck_assert_int_eq(tracks->collision[found.track], 0);
        ck_assert_float_eq_tol(tracks->time0[found.track], TIME0, 0.2);
    }
    assert_on_helix(tracks, finding_of(tracks, crosser).track, crosser);
    const int track = finding_of(tracks, looper).track;
    assert_on_turn(looper, tracks->x[track], tracks->param + 5 * track);
    assert_on_turn(looper, tracks->outer_x[track], tracks->outer_param + 5 * track);
}
END_TEST

/* The vertex lies 15 bins from where a track by itself must expect it. */
START_TEST(without_the_search_a_track_has_its_own_time_and_says_so) {
    sketch_collision();
    trial_set("find_collisions", 0);
    const TpcResult *result = sketch_track();
    ck_assert_uint_eq(result->collision_count, 0);
    ck_assert_uint_eq(result->tracks.count, 40);
    for (int track = 0; track < 40; track++) {
        ck_assert_int_eq(result->tracks.collision[track], -1);
        ck_assert_float_gt(result->tracks.time0_error[track], 5);
        ck_assert_float_eq_tol(result->tracks.time0[track], TIME0, 3 * result->tracks.time0_error[track]);
    }
}
END_TEST

static void track_and_add_time_errors_again(Job *job) {
    const Products *made = &job->made;
    find_merged_tracks(job);
    fit_flights(job);
    add_time_errors(&job->run, &made->prepared.hits, &made->legs.tracks, made->times.core_error, made->fitted.fits);
    finish_tracks(job);
}

/* No fit meets a max_rejected of 0, so the last one breaks on its way in. Its outer state is new. */
START_TEST(a_state_that_is_left_of_the_quick_fit_gets_no_second_error_of_time) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) map.knots[row][0][1] = map.knots[row][1][1] = 2;
    sketch_begin();
    sketch_fly((Flight){.z = 5, .phi = 50 * DEGREE, .tgl = 0.3, .qpt = 0.5, .time0 = TIME0});
    TpcDistortion *distortion = plain_distortion(&map, 1);
    trial.detector.distortion = distortion;
    for (int breaks = 0; breaks < 2; breaks++) {
        if (breaks) trial.settings->max_rejected = 0;
        const TpcTracks *once = &sketch_track()->tracks, *again = &trial_run(track_and_add_time_errors_again)->tracks;
        ck_assert_uint_eq(once->count, 1);
        ck_assert_uint_eq(once->flags[0], breaks ? TPC_TRACK_RETRIED : 0);
        ck_assert_float_gt(again->outer_cov[0], once->outer_cov[0]);
        ck_assert(breaks ? again->cov[0] == once->cov[0] : again->cov[0] > once->cov[0]);
    }
    tpc_distortion_destroy(distortion);
}
END_TEST

/* It comes from far off the beam line, and only its widths and the lack of other collisions tell its time. */
START_TEST(a_secondary_that_is_sure_of_its_collision_has_a_narrow_covariance) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) map.knots[row][0][1] = map.knots[row][1][1] = 4;
    sketch_collision();
    const int secondary = sketch_fly((Flight){.x = 60, .z = 90, .phi = 0.6, .tgl = 0.1, .qpt = 1, .time0 = TIME0});
    TpcDistortion *distortion = plain_distortion(&map, 1);
    trial.detector.distortion = distortion;
    const TpcTracks *once = &sketch_track()->tracks, *again = &trial_run(track_and_add_time_errors_again)->tracks;
    const int track = finding_of(once, secondary).track;
    ck_assert_int_eq(once->collision[track], 0);
    /* There the shift changes by 0.0054 cm per bin. */
    const double core_error = sqrt(again->cov[15 * track] - once->cov[15 * track]) / 0.0054;
    ck_assert_float_lt(once->time0_error[track], 14);
    ck_assert_double_lt(core_error, 0.6 * once->time0_error[track]);
    tpc_distortion_destroy(distortion);
}
END_TEST

START_TEST(a_collision_takes_the_nearest_given_time) {
    sketch_collision();
    ck_assert_uint_eq(sketch_track()->collision_count, 1);
    TpcEvent event = *trial.event;
    event.collision_times = (TpcCollisionTimes){(const float[]){298.75F, 300, 300.03F}, 3};
    trial.event = &event;
    const TpcResult *result = trial_track();
    ck_assert_uint_eq(result->collision_count, 2);
    ck_assert_float_eq(result->collisions[1].time0, 300);
    ck_assert_uint_eq(result->collisions[1].tracks, 40);
}
END_TEST

/* The collisions all lie at the trigger, at vertices of their own. */
START_TEST(tracks_at_the_trigger_have_its_collision_whatever_times_are_given) {
    SimOptions options = sim_preset(SIM_PBPB);
    options.collisions = 3;
    options.dndeta = 20;
    options.triggered = true;
    trial_begin_generated(options)->tpc.collision_times = (TpcCollisionTimes){(const float[]){-50, 300}, 2};
    const TpcResult *result = trial_track();
    ck_assert_uint_gt(result->tracks.count, 50);
    for (uint64_t track = 0; track < result->tracks.count; track++) {
        if (result->tracks.time0_error[track] > 0) continue;
        ck_assert_int_ge(result->tracks.collision[track], 0);
        ck_assert_float_eq(result->collisions[result->tracks.collision[track]].time0, 0);
    }
    ck_assert_float_eq(result->tracks.time0_error[result->tracks.count / 2], 0);
}
END_TEST

SUITE(collisions, a_secondary_that_is_sure_of_its_collision_has_a_narrow_covariance,
      a_state_that_is_left_of_the_quick_fit_gets_no_second_error_of_time, a_collision_takes_the_nearest_given_time,
      tracks_at_the_trigger_have_its_collision_whatever_times_are_given, collisions_are_found_at_their_time_and_z,
      collisions_are_found_under_space_charge, given_times_replace_the_found_ones, bad_given_times_are_refused,
      a_looper_and_a_crosser_have_the_time_of_their_collision, without_the_search_a_track_has_its_own_time_and_says_so)
