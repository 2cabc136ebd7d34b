/* See sample.h. */
#include "stages/sample/sample.h"

#include "stages/sample/kernels.h"

SAMPLE_KERNELS(USE_KERNEL)

TrackSamples sample_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits, int32_t most) {
    STAGE(run, "sample");
    int32_t *suitable_before;
    SCRATCH(run, suitable_before, tracks->count + 1);
    LAUNCH(run, mark_sample_tracks, tracks->count, .tracks = VIEW_OF(*tracks), .fits = fits, .suits = suitable_before);
    const int32_t suitable = device_scan(run->device, suitable_before, tracks->count), count = min_int(suitable, most);
    TrackSample *samples;
    TAKE_FILLED(run, samples, count, ALL_NONE);
    LAUNCH(run, sample_hits, count, .source = source_of(hits, tracks), .suitable_before = suitable_before,
           .charges = hits->charges, .suitable = suitable, .count = count, .samples = samples);

    return (TrackSamples){HOST_COPY(run, samples, count), count, run->context.model.measured};
}
