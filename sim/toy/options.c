/* The presets, which are the project's reference workloads. */
#include "sim/toy/sim.h"

SimOptions sim_preset(SimPreset preset) {
    SimOptions o = {.events = 1,
                    .collisions = 10,
                    .seed = 1,
                    .rate_khz = 50,
                    .bz = -5.00668,
                    .dead = 0.01,
                    .noise = 0.03,
                    .loopers = 0.15,
                    .trd_efficiency = 0.9,
                    .trd_noise = 1};
    switch (preset) {
    case SIM_PLAIN: break;
    case SIM_PP: o.collisions = 600, o.rate_khz = 500, o.dndeta = 7; break;
    case SIM_CENTRAL: o.collisions = 1, o.triggered = true, o.dndeta = 2000; break;
    case SIM_PBPB: o.collisions = 20; break;
    case SIM_DENSE: o.collisions = 40, o.rate_khz = 123; break;
    case SIM_ROUGH: o.collisions = 20, o.dead = 0.05, o.warp = 0.5, o.noise = 0.1; break;
    case SIM_WEAK: o.collisions = 8, o.bz = 2, o.uniform_field = true, o.seed = 2; break;
    case SIM_FRAME: o.collisions = 350, o.rate_khz = 123; break;
    case SIM_DEMO: o.collisions = 4, o.dndeta = 40; break;
    }
    return o;
}

TpcDetector sim_detector(const SimOptions *options) {
    TpcDetector detector = options->calibration ? *options->calibration : tpc_detector_nominal();
    detector.bz = (float)options->bz;
    detector.uniform_field = options->uniform_field;
    detector.continuous = !options->triggered;
    return detector;
}
