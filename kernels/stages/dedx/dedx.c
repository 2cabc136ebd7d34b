/* See dedx.h. */
#include "stages/dedx/dedx.h"

DEDX_KERNELS(USE_KERNEL)

/* Up to so many tracks leave most of a GPU idle, so they are measured at once, beside the export. More are kept
 * for the end, when the download of their hits hides the work. */
enum { FEW_TRACKS = 40000 };

static bool is_wanted(const Chain *chain) {
    return chain->context.settings.dedx && chain->context.model.measured.charges;
}

DedxJob begin_dedx(Chain *chain, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits,
                   const int32_t *order) {
    Dedx *dedx;
    TAKE_FILLED(chain, dedx, tracks->count, 0);
    DedxJob job = {
        {.source = source_of(hits, tracks), .fits = fits, .order = order, .charges = hits->charges, .dedx = dedx},
        NULL};
    if (is_wanted(chain) && tracks->count <= FEW_TRACKS)
        job.done =
            device_launch_aside(chain->device, &measure_dedx_kernel, &chain->context, &job.arguments, tracks->count);
    return job;
}

const Dedx *end_dedx(Chain *chain, const DedxJob *job) {
    const int32_t count = job->arguments.source.tracks.count;
    Dedx *dedx = job->arguments.dedx;
    if (job->done)
        device_await(chain->device, job->done);
    else if (is_wanted(chain))
        LAUNCH_WITH(chain, measure_dedx, count, job->arguments);
    return dedx;
}
