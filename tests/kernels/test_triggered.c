/* Triggered data in which not every cluster arrives within one drift time of the trigger. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

enum { PARTICLES = 8 };

static void fly_collision(double time0, double least_tgl, double tgl_step) {
    for (int i = 0; i < PARTICLES; i++)
        sketch_fly((Flight){.phi = (10 + 43 * i + time0) * DEGREE,
                            .tgl = (i % 2 ? 1 : -1) * (least_tgl + tgl_step * i),
                            .qpt = 0.3 * (i - 4),
                            .time0 = time0});
}

START_TEST(a_late_collision_gets_its_own_time) {
    enum { LATE = 200 };
    sketch_begin();
    trial.detector.continuous = false;
    fly_collision(0, 0.05, 0.1);
    fly_collision(LATE, 0.05, 0.1);
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, 2 * PARTICLES);
    for (int i = 0; i < 2 * PARTICLES; i++) {
        const int track = assert_found(tracks, i);
        assert_on_helix(tracks, track, i);
        ck_assert_double_eq_tol(tracks->time0[track], i < PARTICLES ? 0 : LATE, i < PARTICLES ? 1e-6 : 1);
    }
}
END_TEST

/* The drift from the electrode takes 15 bins longer, so these flat tracks seem to lie up to 7.7 cm beyond it. */
START_TEST(a_drift_slower_than_calibrated_loses_no_track) {
    sketch_begin();
    trial.detector.continuous = false;
    const float calibrated = trial.detector.drift_velocity;
    trial.detector.drift_velocity *= 0.97F;
    fly_collision(0, 0.005, 0.008);
    trial.detector.drift_velocity = calibrated;
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, PARTICLES);
    for (int i = 0; i < PARTICLES; i++) {
        const int track = assert_found(tracks, i);
        ck_assert_double_eq_tol(tracks->param[5 * track + 3], sketch.flights[i].tgl / 0.97, 0.002);
        ck_assert_double_eq_tol(tracks->time0[track], 15, 1);
    }
}
END_TEST

SUITE(triggered, a_late_collision_gets_its_own_time, a_drift_slower_than_calibrated_loses_no_track)
