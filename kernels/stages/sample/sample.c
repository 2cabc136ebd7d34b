/* See sample.h. */
#include "stages/sample/sample.h"

#include "stages/sample/kernels.h"

SAMPLE_KERNELS(USE_KERNEL)

TrackSamples sample_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits,
                           SampleSizes most) {
    STAGE(run, "sample");
    int32_t *suitable_before;
    SCRATCH(run, suitable_before, tracks->count + 1);
    LAUNCH(run, mark_sample_tracks, tracks->count, .tracks = VIEW_OF(*tracks), .fits = fits, .suits = suitable_before);
    SampledTracks chosen = {.source = source_of(hits, tracks),
                            .suitable_before = suitable_before,
                            .charges = hits->charges,
                            .suitable = device_scan(run->device, suitable_before, tracks->count)};
    TrackSamples all = {.measured = run->context.model.measured};

    TrackSample *samples;
    all.count = chosen.count = min_int(chosen.suitable, most.of_hits);
    TAKE_FILLED(run, samples, chosen.count, ALL_NONE);
    LAUNCH(run, sample_hits, chosen.count, .chosen = chosen, .samples = samples);
    all.at = HOST_COPY(run, samples, chosen.count);

    TrackCharges *charges;
    all.charges_count = chosen.count = min_int(chosen.suitable, most.of_charges);
    TAKE_FILLED(run, charges, chosen.count, ALL_NONE);
    LAUNCH(run, sample_charges, chosen.count, .chosen = chosen, .fits = fits, .samples = charges);
    all.charges = HOST_COPY(run, charges, chosen.count);
    return all;
}
