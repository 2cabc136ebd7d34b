/* The presets of the full simulation, which are the project's reference workloads. */
#include "sim/full/full.h"

FullOptions full_preset(FullPreset preset) {
    static const struct {
        const char *library;
        int collisions;
        double rate_khz;
    } BEAMS[] = {[FULL_PP] = {"pp", 120, 500},    [FULL_PBPB] = {"pbpb", 5, 250},    [FULL_STEADY] = {"pbpb", 16, 100},
                 [FULL_FAINT] = {"pbpb", 5, 250}, [FULL_FRAME] = {"pbpb", 285, 100}, [FULL_DEMO] = {"pp", 24, 500}};
    FullOptions options = {.library = BEAMS[preset].library,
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
                           .truth = preset != FULL_FRAME,
                           .label_share = 0.01};
    if (preset != FULL_FAINT) return options;
    options.seed = 7;
    options.gain = 0.75;
    options.gain_spread = 0.08;
    options.noise = 1.2;
    options.diffusion = 1.1;
    options.dead = 0.03;
    options.ion_tail = 0.2;
    return options;
}
