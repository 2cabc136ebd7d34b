/* Fits the ends of the sector tracks: outward for the outer one, then inward for the inner one. */
#ifndef TPC_MERGE_FIT_ENDS_H
#define TPC_MERGE_FIT_ENDS_H

#include "stages/merge/kernels.h"
#include "track/search/quick_fit.h"

/* The state of an end that is not fitted, or whose fit fails, stays all zero. */
KERNEL fit_sector_tracks(const Context *ctx, const FitSectorTracks *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    TrackState state;
    const Mask inner_wanted = everywhere(args->ends == ALL_ENDS) | (tracks.first_row >= SETTING(ctx, merge_open_rows));

    Pass pass = start_fit(ctx, &args->source, &tracks, live, &state);
    SCATTER_INT(args->tracks, index, time0, state.time0, live);
    pass.live &= inner_wanted | (tracks.last_row < TPC_ROWS - SETTING(ctx, merge_open_rows));
    WidthGauge unused = empty_gauge();
    NO_UNROLL for (int way = 0; way < 2; way++) {
        fit_to_end(ctx, &args->source, &tracks, &pass, USUAL_FIT, &state, args->fits, WITHOUT_WIDTHS, &unused);
        pass.live &= inner_wanted;
        turn_pass_round(&pass, &state);
    }
}

#endif
