/* Which tracks are sampled. */
#ifndef TPC_SAMPLE_CHOOSE_TRACKS_H
#define TPC_SAMPLE_CHOOSE_TRACKS_H

#include "math/kalman.h"
#include "stages/sample/kernels.h"

/* A track suits if the smoother knows it well: it has so many hits, and a |q/pT| (c/GeV) with little scattering. */
enum { FEWEST_SAMPLE_HITS = 40 };
#define MOST_SAMPLE_QPT 10.0f

KERNEL mark_sample_tracks(const Context *ctx, const MarkSampleTracks *args, int32_t index) {
    const bool stiff = ctx->bend == 0.0f || fabsf(args->fits[index].inner.param[P_QPT]) < MOST_SAMPLE_QPT;
    args->suits[index] = args->tracks.at[index].hits >= FEWEST_SAMPLE_HITS && stiff;
}

/* The last track with no more suitable ones before it than the sample's number asks for. */
INLINE int32_t track_of_sample(const SampledTracks *chosen, int32_t sample) {
    const int32_t wanted = (int32_t)((int64_t)sample * chosen->suitable / chosen->count);
    int32_t low = 0, high = chosen->source.tracks.count;
    while (high - low > 1) {
        const int32_t middle = low + (high - low) / 2;
        *(chosen->suitable_before[middle] <= wanted ? &low : &high) = middle;
    }
    return low;
}

INLINE Int tracks_of_samples(const SampledTracks *chosen, Int samples) {
    Int index = INT(0);
    EACH_LANE (lane) LANE(index, lane) = track_of_sample(chosen, LANE(samples, lane));
    return index;
}

#endif
