/* The full simulation: collisions from Pythia 8 and Geant4 are piled up, ionise the gas electron by electron, and are
 * read out as digits. Clusters come from the tracker's cluster finder, so their shapes and errors are consequences.
 *
 *     FullOptions options = full_preset(FULL_DEMO);
 *     full_write(&options, FULL_AS_PAGES, "folder", NULL, &error);
 *
 * sim/full/digitiser.h gives the digits in memory. The bytes never depend on the number of threads. */
#ifndef SIM_FULL_FULL_H
#define SIM_FULL_FULL_H

#include <stdio.h>

#include "sim/tpc.h"

typedef struct {
    const char *library;    /* of collisions: "pp", "pbpb" or a file */
    int events, collisions; /* collisions per event */
    int seed;
    double rate_khz;
    bool triggered;         /* every collision is at time 0 */
    double gain;            /* factor on the gas gain */
    double gain_spread;     /* r.m.s. from pad to pad that calibration leaves */
    double noise;           /* r.m.s. in ADC counts */
    double threshold;       /* of zero suppression, in units of the noise */
    double diffusion;       /* factor on both coefficients */
    double dead;            /* share of the front-end cards */
    double ion_tail;        /* share of the ion tail that the read-out's filter leaves */
    double common_mode;     /* likewise of the common mode */
    double cross_talk;      /* share of a pad's signal that each of its two neighbours sees too */
    double saturation_tail; /* area of the tail after a saturated pulse, over the part that was cut off */
    double space_charge;    /* the radial shift in cm, from where the inner field cage meets the electrode */
    /* These four are what the map does not know. */
    double map_scale;   /* it corrects this share of the mean shift; 0: there is no map */
    double fluctuation; /* r.m.s. in cm of a further shift, from that same place */
    double drift;       /* factor on the drift velocity */
    double t0_offset;   /* all signals are so many time bins late */
    double apart_us;    /* each particle has a time of its own within this span */
    bool truth;
    double label_share; /* least share of a digit's signal that earns a further label; 0: any at all, as in O2 */
} FullOptions;

typedef enum {
    FULL_PP,
    FULL_PBPB,
    FULL_STEADY,
    FULL_FAINT,
    FULL_FRAME,
    FULL_DEMO,
    FULL_BENT,
    FULL_RUN3,
    BENT_FRAME,
    BENT_DEMO
} FullPreset;
#define FULL_PRESET_NAMES                                                                                              \
    "full-pp|full-pbpb|full-steady|full-faint|full-frame|full-demo|full-bent|full-run3|bent-frame|bent-demo"

FullOptions full_preset(FullPreset preset);

static inline bool full_has_map(const FullOptions *options) {
    return options->space_charge > 0 && options->map_scale > 0;
}

/* Pages with truth come together with the digits, which carry the labels. */
typedef enum { FULL_AS_CLUSTERS, FULL_AS_DIGITS, FULL_AS_PAGES } FullForm;
#define FULL_FORM_NAMES "clusters|digits|pages"

/* Writes a data set into a folder, which it creates. `log` gets a line per event; it may be NULL. */
bool full_write(const FullOptions *options, FullForm form, const char *folder, FILE *log, TpcError *error);

#endif
