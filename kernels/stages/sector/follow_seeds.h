/* Makes a helix of each seed's three hits, and follows it through the hits that earlier rounds have left. */
#ifndef TPC_SECTOR_FOLLOW_SEEDS_H
#define TPC_SECTOR_FOLLOW_SEEDS_H

#include "stages/sector/kernels.h"
#include "track/search/follow.h"
#include "track/state/start.h"

KERNEL start_seeds(const Context *ctx, const StartSeeds *args, Int item, Mask live) {
    const Int seed = load_ints(args->order, item, live);
    Anchor anchors[3];
    UNROLL for (int k = 0; k < 3; k++) {
        anchors[k].hit = GATHER_INT(args->seeds, seed, hit[k], live);
        anchors[k].row = GATHER_INT(args->seeds, seed, row[k], live);
        anchors[k].sector = GATHER_INT(args->seeds, seed, sector, live);
    }
    TrackState state;
    start_state(ctx, &args->hits, anchors, INT(0), INT(0), live, &state);
    /* A seed is too short to tell whether it has the trigger's time. It stays on its side, and the merger crosses over.
     */
    state.timed = everywhere(false);

    store_starts(args->starts, item, &state, item, anchors[0].row, anchors[0].row, live, live);
    EACH_LANE_OF (lane, live) args->contenders[LANE(item, lane)] = track_to_follow(LANE(item, lane), 0, 0);
}

KERNEL follow_seeds(const Context *ctx, const FollowStarts *args, Mask live) {
    follow_starts(ctx, args, FOLLOW_SEEDS, live);
}

KERNEL log_seeds(const Context *ctx, const LogSeeds *args, int32_t item) {
    (void)ctx;
    const Track *track = &args->followed[item];
    const TpcSeedReach reach = {(int16_t)track->first_row, (int16_t)track->last_row, (int16_t)args->hits_needed};
    const int32_t first_hit = among_all_hits(&args->origins, args->seeds[args->order[item]].hit[0]);
    args->log.reaches[args->log.cluster_of[first_hit]] = reach;
}

#endif
