/* The toy: collisions as invented clusters with truth, in memory or as an O2 data set.
 *
 *     SimOptions options = sim_preset(SIM_DEMO);
 *     options.seed = 7;
 *     sim_event(&options, 0, &event, &error);       or   sim_write(&options, "folder", NULL, &error);
 *
 * It has its own geometry, field and transport. Its clusters' errors and widths are formulas. */
#ifndef SIM_TOY_SIM_H
#define SIM_TOY_SIM_H

#include <stdio.h>

#include "io/event.h"
#include "sim/tpc.h"

typedef struct {
    int events, collisions; /* collisions per event */
    int seed;
    double rate_khz;
    double dndeta; /* charged particles per unit of eta; 0: minimum-bias Pb-Pb */
    double bz;
    bool uniform_field;
    bool triggered; /* every collision is at time 0 */
    double dead;    /* share of the front-end cards */
    double noise;   /* noise clusters per signal cluster */
    double loopers; /* soft electrons born in the gas, per primary */
    double warp;    /* size in cm, at the inner rows, of a distortion that no map describes */
    bool trd;
    double trd_efficiency;
    double trd_noise;               /* noise tracklets per signal tracklet */
    const TpcDetector *calibration; /* its drift and distortion replace the nominal ones; may be NULL */
} SimOptions;

typedef enum {
    SIM_PLAIN,
    SIM_PP,
    SIM_CENTRAL,
    SIM_PBPB,
    SIM_DENSE,
    SIM_ROUGH,
    SIM_WEAK,
    SIM_FRAME,
    SIM_DEMO
} SimPreset;
enum { SIM_PRESETS = SIM_DEMO + 1 };
#define SIM_PRESET_NAMES "plain|pp|central|pbpb|dense|rough|weak|frame|demo"

SimOptions sim_preset(SimPreset preset);

/* What the tracker may know of the simulated detector. */
TpcDetector sim_detector(const SimOptions *options);

/* Event `index` with its truth, the same for any number of threads. Free it with event_free. */
bool sim_event(const SimOptions *options, int index, Event *event, TpcError *error);

/* Writes all events and settings.dump into a folder, which it creates. `log` gets a line per event; it may be NULL. */
bool sim_write(const SimOptions *options, const char *folder, FILE *log, TpcError *error);

#endif
