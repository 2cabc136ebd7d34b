/* See dedx.h. */
#include "stages/dedx/dedx.h"

DEDX_KERNELS(USE_KERNEL)

/* Up to so many tracks leave most of a GPU idle, so they are measured at once, beside the export. More are kept
 * for the end, when the download of their hits hides the work. */
enum { FEW_TRACKS = 40000 };

static bool is_wanted(const Run *run) { return run->context.settings.dedx && run->context.model.measured.charges; }

DedxJob begin_dedx(Run *run, const HitSet *hits, const TrackSet *tracks, const TrackFit *fits, const int32_t *order) {
    Dedx *dedx;
    TAKE_FILLED(run, dedx, tracks->count, 0);
    DedxJob job = {
        {.source = source_of(hits, tracks), .fits = fits, .order = order, .charges = hits->charges, .dedx = dedx},
        NULL};
    if (is_wanted(run) && tracks->count <= FEW_TRACKS)
        job.done = device_launch_aside(run->device, &measure_dedx_kernel, &run->context, &job.arguments, tracks->count);
    return job;
}

const Dedx *end_dedx(Run *run, const DedxJob *job) {
    const int32_t count = job->arguments.source.tracks.count;
    Dedx *dedx = job->arguments.dedx;
    if (job->done)
        device_await(run->device, job->done);
    else if (is_wanted(run))
        LAUNCH_WITH(run, measure_dedx, count, job->arguments);
    return dedx;
}
