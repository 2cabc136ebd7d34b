/* Fits the ends of the sector tracks: outward for the outer one, then inward for the inner one. */
#ifndef TPC_MERGE_FIT_ENDS_H
#define TPC_MERGE_FIT_ENDS_H

#include "stages/merge/kernels.h"
#include "track/search/quick_fit.h"

/* A quick fit may skip every hit of a short sector track but its two ends. The third that a fit needs was in its start.
 */
enum { QUICK_FIT_ENDS = 2 };

/* The state of an end that is not fitted, or whose fit fails, stays all zero. */
KERNEL fit_sector_tracks(const Context *ctx, const FitSectorTracks *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    TrackState state;
    Pass pass;
    const Mask inner_wanted = everywhere(args->ends == ALL_ENDS) | (tracks.first_row >= SETTING(ctx, merge_open_rows));

    pass.live = start_fit(ctx, &args->source, &tracks, live, &state, &pass.from, &pass.to), pass.step = 1;
    SCATTER_INT(args->tracks, index, time0, state.time0, live);
    pass.live &= inner_wanted | (tracks.last_row < TPC_ROWS - SETTING(ctx, merge_open_rows));
    Tally tally;
    NO_UNROLL for (int way = 0; way < 2; way++) {
        tally = fit_quickly(ctx, &args->source, &tracks, &pass, &state);
        pass.live &= helix_is_sound(&state.helix) & (tally.fitted >= QUICK_FIT_ENDS);
        store_state(way ? &args->fits->inner : &args->fits->outer, sizeof *args->fits, index, &state, pass.live);
        pass.live &= inner_wanted;
        inflate_covariance(&state.helix, RETURN_INFLATION, pass.live);
        const Int from = pass.to;
        pass.to = pass.from, pass.from = from, pass.step = -1;
    }
    store_tally(args->fits, index, &tally, pass.live);
}

#endif
