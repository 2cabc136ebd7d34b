/* Stage 6: dE/dx, the clusters' owners, and the tracks as the caller gets them. */
#include "stage.h"

#define EXPORT_PER_TRACK(name, type, width) tracks->name = EXPORT(chain, out.name, tracks->count * (width));
#define EXPORT_PER_HIT(name, type, width) tracks->name = EXPORT(chain, out.name, tracks->hit_count * (width));

void export_track_arrays(Chain *chain, TpcTracks *tracks) {
    tracks->hit_offset = EXPORT(chain, out.hit_offset, tracks->count + 1);
    TPC_TRACK_ARRAYS(EXPORT_PER_TRACK)
}

void export_hit_arrays(Chain *chain, TpcTracks *tracks) { TPC_HIT_ARRAYS(EXPORT_PER_HIT) }

/* Hands over the `count` tracks that `order` begins with, and leaves `track_of`. */
static TpcTracks export_ordered_tracks(Chain *chain, int32_t count) {
    Work *w = &chain->work;
    const int32_t legs = w->tracks.count;
    TAKE(chain, track_of, legs);
    TAKE(chain, leg_offset, legs);
    TAKE(chain, leg_place, legs);
    TAKE(chain, offsets, count + 1);
    LAUNCH(chain, count_leg_hits, legs);
    LAUNCH(chain, count_track_hits, count);
    const int32_t hits = device_scan(chain->device, w->offsets, count);

    TpcTracks tracks = {.count = (uint64_t)count, .hit_count = (uint64_t)hits};
    TAKE_FILLED(chain, out.hit_offset, count + 1, 0);
#define TAKE_PER_TRACK(name, type, width) TAKE_FILLED(chain, out.name, (int64_t)count *(width), 0);
#define TAKE_PER_HIT(name, type, width) TAKE(chain, out.name, (int64_t)hits *(width));
    TPC_TRACK_ARRAYS(TAKE_PER_TRACK)
    TPC_HIT_ARRAYS(TAKE_PER_HIT)
    if (w->slot_residual) TAKE(chain, hit_residual, 4 * (int64_t)hits);
    LAUNCH(chain, export_tracks, count);
    if (w->judged) match_trd(chain, &tracks);
    export_track_arrays(chain, &tracks);
    LAUNCH(chain, export_hits, legs);
    export_hit_arrays(chain, &tracks);
    RELEASE(chain, leg_offset);
    RELEASE(chain, leg_place);
    RELEASE(chain, offsets);
    RELEASE(chain, order);
    return tracks;
}

TpcTracks export_stage_tracks(Chain *chain) {
    const int32_t count = chain->work.tracks.count;
    TAKE(chain, order, count);
    LAUNCH(chain, number_tracks, count);
    const TpcTracks tracks = export_ordered_tracks(chain, count);
    RELEASE(chain, track_of);
    return tracks;
}

void measure_and_claim(Chain *chain) {
    Work *w = &chain->work;
    if (w->settings.dedx) LAUNCH(chain, measure_dedx, w->tracks.count);
    if (w->owners) LAUNCH(chain, claim_track_hits, w->tracks.count);
    if (w->owners && w->settings.follow_loopers == LOOPERS_IN_PASS) LAUNCH(chain, follow_loopers, w->tracks.count);
    RELEASE(chain, order);
    order_by_place(chain);
    w->by_place = w->order;
    RELEASE(chain, charges);
    RELEASE(chain, cell_start);
    RELEASE(chain, hits);
}

void finish_tracks(Chain *chain) {
    Work *w = &chain->work;
    TpcResult *result = chain->result;
    clear_counters(chain);
    sort_by_keys(chain, KERNEL_key_by_time, PLACE_TIME_BITS + 1);
    RELEASE(chain, keys);
    result->tracks = export_ordered_tracks(chain, read_counters(chain).appended);
    if (w->owners) {
        TAKE(chain, cluster_track, w->hit_count);
        TAKE(chain, cluster_class, w->hit_count);
        LAUNCH(chain, classify_clusters, w->hit_count);
        result->cluster_track = EXPORT(chain, cluster_track, w->hit_count);
        result->cluster_class = EXPORT(chain, cluster_class, w->hit_count);
    }
    if (wants_stages(chain)) result->history.track_of = EXPORT(chain, track_of, w->tracks.count);
    if (wants_history(chain)) result->history.hit_residual = EXPORT(chain, hit_residual, 4 * result->tracks.hit_count);
}
