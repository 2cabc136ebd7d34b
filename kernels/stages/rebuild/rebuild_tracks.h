/* Chooses each track's hits again.
 *
 * A quick pass over the old hits gives the state at the outer end. The search goes on from there, and then back through
 * every old row and on beyond the inner end. */
#ifndef TPC_REBUILD_REBUILD_TRACKS_H
#define TPC_REBUILD_REBUILD_TRACKS_H

#include "stages/rebuild/kernels.h"
#include "track/search/follow.h"
#include "track/search/quick_fit.h"

KERNEL start_rebuild(const Context *ctx, const StartRebuild *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks old = load_tracks(&args->old.tracks, index, live);
    TrackState state;
    Pass pass = start_fit(ctx, &args->old, &old, live, &state);
    WidthGauge unused = empty_gauge();
    fit_quickly(ctx, &args->old, &old, &pass, USUAL_FIT, &state, WITHOUT_WIDTHS, &unused);
    store_starts(args->starts, item, &state, index, pass.to, pass.from, pass.live, live);
    const Int flags = old.flags | flag_if(state.timed, TRACK_TIMED);
    EACH_LANE_OF (lane, live) {
        Track track = track_to_follow(LANE(index, lane), LANE(state.time0, lane), LANE(flags, lane));
        if (!LANE(pass.live, lane)) track.row_hits = NONE;
        args->tracks[LANE(index, lane)] = track;
    }
}

KERNEL rebuild_tracks(const Context *ctx, const FollowStarts *args, Mask live) {
    follow_starts(ctx, args, FOLLOW_TRACKS, live);
}

#endif
