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

/* A detector as the tracker sees it: with its map times the setting distortion_scale. It serves to place clusters, and
 * must not be given to a run, which would scale it again. Start with all zero. */
typedef struct {
    TpcDetector detector;
    TpcDistortion *copy; /* kept from call to call, since a map has many MB */
} ScaledDetector;

bool scale_detector(ScaledDetector *kept, const TpcDetector *detector, const TpcSettings *settings, TpcError *error);
void scaled_detector_free(ScaledDetector *kept);

/* ---- checks that serve the readers of files as they do the library's callers ---- */

bool tpc_check_pad_gains(const float *gains, TpcError *error);
bool tpc_check_trd_model(const TpcTrdModel *model, TpcError *error);
/* All but the order of the tracklets, which only the matching needs. */
bool tpc_check_trd_data(const TpcTrdData *data, TpcError *error);
/* All but the clusters that the hits name. */
bool tpc_check_tracks(const TpcTracks *tracks, TpcError *error);

/* ---- for the viewer ---- */

/* Takes a track `count` - 1 steps of `step` cm with the tracker's own propagator, through the TPC's field and gas. Each
 * state, the start first, is in the frame of its heading, so it can go round a turn. Returns their number. */
int tpc_trace_track(const TpcDetector *detector, const TpcSettings *settings, const TpcTrackState *start, double step,
                    int count, TpcTrackState *states);

enum { PATCH_PADS = 9, PATCH_BINS = 9 };

/* The ADC samples around one place, as the cluster finder sees them. */
typedef struct {
    int plane, first_pad, first_bin;
    float charge[PATCH_BINS][PATCH_PADS]; /* ADC counts, with the pad's gain; 0 where there is no sample */
} SamplePatch;

/* Fills the charges from an event of pages or digits that has been tracked. It decodes one sector, on a CPU device of
 * its own, so no tracker's result is lost. */
bool read_sample_patch(const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                       SamplePatch *patch, TpcError *error);

#endif
