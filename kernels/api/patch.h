/* The ADC samples around one place, as the cluster finder sees them. For the viewer. */
#ifndef TPC_PATCH_H
#define TPC_PATCH_H

#include "tpctrack.h"

enum { PATCH_PADS = 9, PATCH_BINS = 9 };

typedef struct {
    int plane, first_pad, first_bin;
    float charge[PATCH_BINS][PATCH_PADS]; /* ADC counts, with the pad's gain; 0 where there is no sample */
} SamplePatch;

/* Fills the charges from an event of pages or digits that has been tracked. It decodes one sector, on a CPU device of
 * its own, so no tracker's result is lost. */
bool read_sample_patch(const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                       SamplePatch *patch, TpcError *error);

#endif
