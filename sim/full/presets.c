/* The presets of the full simulation, which are the project's reference workloads. */
#include "sim/full/full.h"

static FullOptions on_faint_detector(FullOptions options) {
    options.seed = 7;
    options.gain = 0.75;
    options.gain_spread = 0.08;
    options.noise = 1.2;
    options.diffusion = 1.1;
    options.dead = 0.03;
    options.ion_tail = 0.2;
    return options;
}

/* A map that is a little wrong, and what the read-out's filters leave. */
static FullOptions as_in_run3(FullOptions options) {
    options.seed = 3;
    options.map_scale = 0.98;
    options.fluctuation = 0.2;
    options.common_mode = 0.3;
    options.cross_talk = 0.01;
    options.saturation_tail = 3;
    options.ion_tail = 0.2;
    return options;
}

FullOptions full_preset(FullPreset preset) {
    static const struct {
        const char *library;
        int collisions;
        double rate_khz, space_charge;
    } BEAMS[] = {
        [FULL_PP] = {"pp", 120, 500, 0},    [FULL_PBPB] = {"pbpb", 5, 250, 0},    [FULL_STEADY] = {"pbpb", 16, 100, 0},
        [FULL_FAINT] = {"pbpb", 5, 250, 0}, [FULL_FRAME] = {"pbpb", 285, 100, 0}, [FULL_DEMO] = {"pp", 24, 500, 0},
        [FULL_BENT] = {"pbpb", 5, 250, 8},  [FULL_RUN3] = {"pbpb", 5, 250, 8},    [BENT_FRAME] = {"pbpb", 285, 100, 8},
        [BENT_DEMO] = {"pp", 24, 500, 8}};
    const FullOptions options = {.library = BEAMS[preset].library,
                                 .events = 1,
                                 .collisions = BEAMS[preset].collisions,
                                 .seed = 1,
                                 .rate_khz = BEAMS[preset].rate_khz,
                                 .gain = 1,
                                 .gain_spread = 0.05,
                                 .noise = 1,
                                 .threshold = 3,
                                 .diffusion = 1,
                                 .dead = 0.01,
                                 .space_charge = BEAMS[preset].space_charge,
                                 .map_scale = 1,
                                 .drift = 1,
                                 .truth = preset != FULL_FRAME && preset != BENT_FRAME,
                                 .label_share = 0.01};
    return preset == FULL_FAINT ? on_faint_detector(options) : preset == FULL_RUN3 ? as_in_run3(options) : options;
}
