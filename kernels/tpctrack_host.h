/* What the executable borrows from the library beyond its public interface, so as not to write it twice. The rest of
 * the project may include this header; it is not installed. */
#ifndef TPCTRACK_HOST_H
#define TPCTRACK_HOST_H

#include "tpctrack.h"

/* Milliseconds on the monotonic clock that also times a TpcStep: only differences have a meaning. */
double tpc_clock_ms(void);

/* The number of threads that this process should use. */
int tpc_cpu_cores(void);

/* Continues `hash` over `size` bytes and their number. It tells results and cache entries apart, fast, and is no
 * defence against forgery. */
uint64_t tpc_hash_bytes(uint64_t hash, const void *bytes, size_t size);
/* Of all that calibration files set in a detector, however they were named or packed. */
uint64_t tpc_calibration_hash(const TpcDetector *detector);

/* ---- the ADC samples around one place, as the cluster finder sees them; for the viewer ---- */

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
