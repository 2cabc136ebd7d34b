/* The flow of data from stage to stage, which docs/chain.md draws and explains. Buffers that are still in use at the
 * end go back when the next run begins. The name given to device_stage is the one in the table of times. */
#include "chain.h"

#include "causes/decisions.h"
#include "debug_rows.h"
#include "input.h"
#include "stages/attach/attach.h"
#include "stages/compress/compress.h"
#include "stages/dedx/dedx.h"
#include "stages/export/export.h"
#include "stages/fit/fit.h"
#include "stages/loopers/loopers.h"
#include "stages/merge/merge.h"
#include "stages/prepare/prepare.h"
#include "stages/rebuild/rebuild.h"
#include "stages/refit/refit.h"
#include "stages/sample/sample.h"
#include "stages/sector/sector.h"
#include "stages/trd/trd.h"

#include <inttypes.h>

static void release_clusters(Chain *chain, ClusterSet *clusters) {
    RELEASE(chain, clusters->at);
    clusters->at = NULL;
}

HitSet prepare_hits(Chain *chain, ClusterSet *clusters, TpcResult *result) {
    HitSorter sorter = begin_hits(chain, clusters);
    for (Planes part = clusters->planes; next_planes(chain, clusters, &part);) {
        device_stage(chain->device, "prepare");
        sort_hits(chain, clusters, &part, &sorter);
    }
    release_clusters(chain, clusters);
    return end_hits(chain, &sorter, result);
}

/* Whether this part completes side A, in a large upload that takes longer than the work on its parts. */
static bool is_time_for_head_start(const Chain *chain, const ClusterSet *clusters, const Planes *part) {
    return part->first < TPC_PLANES / 2 && part->end >= TPC_PLANES / 2 && part->end < TPC_PLANES &&
           !clusters->complete_next && part->all_items >= chain->context.settings.head_start_clusters &&
           !wants(chain, TPC_WANT_HISTORY) && !wants(chain, TPC_WANT_DEBUG_ROWS);
}

/* Each part of the clusters is sorted and linked while the next is still on its way to the device. */
static HitSet prepare_and_link(Chain *chain, ClusterSet *clusters, SectorSearch *search, TpcResult *result) {
    HitSorter sorter = begin_hits(chain, clusters);
    *search = begin_sector_search(chain, &sorter.hits);
    for (Planes part = clusters->planes; next_planes(chain, clusters, &part);) {
        device_stage(chain->device, "prepare");
        sort_hits(chain, clusters, &part, &sorter);
        device_stage(chain->device, "sector");
        link_neighbours(chain, &part, search);
        if (is_time_for_head_start(chain, clusters, &part) && all_is_measured(chain, &sorter))
            take_head_start(chain, search);
    }
    if (wants(chain, TPC_WANT_CLUSTERS)) result->clusters = download_clusters(chain, clusters);
    if (!chain->context.settings.compress) release_clusters(chain, clusters);
    return end_hits(chain, &sorter, result);
}

static TrackSet find_pieces(Chain *chain, const HitSet *hits, SectorSearch *search, TpcHistory *history) {
    device_stage(chain->device, "sector");
    SectorTracks found = find_sector_tracks(chain, search);
    if (wants(chain, TPC_WANT_HISTORY)) {
        history->link = EXPORT(chain, found.cluster_link, hits->count);
        history->seeds = export_hit_lists(chain, hits, &found.seeds);
        release_tracks(chain, &found.seeds);
    }
    return found.pieces;
}

static TrackSet merge_pieces(Chain *chain, const HitSet *hits, TrackSet *pieces, TpcHistory *history) {
    device_stage(chain->device, "merge");
    const PieceFits fits = fit_pieces(chain, hits, pieces);
    const MergedTracks merged = merge_tracks(chain, hits, pieces, &fits);
    if (wants(chain, TPC_WANT_STAGES)) {
        history->sector_tracks = export_fitted_tracks(chain, hits, pieces, fits.at);
        record_pairs(chain, &merged.pairs, history);
        history->collected_of = EXPORT(chain, merged.collected_of, pieces->count);
        history->collected = export_hit_lists(chain, hits, &merged.tracks);
    } else {
        RELEASE(chain, merged.collected_of);
    }
    TpcDecisions *decisions = decisions_of(chain, history);
    if (decisions) {
        decisions->pieces = HOST_COPY(chain, pieces->at, pieces->count);
        decisions->piece_fits = HOST_COPY(chain, fits.at, pieces->count);
    }
    RELEASE(chain, fits.at, fits.order, merged.pairs.at);
    return merged.tracks;
}

static TrackSet choose_final_hits(Chain *chain, HitSet *hits, const TrackSet *merged, TpcHistory *history) {
    device_stage(chain->device, "rebuild");
    const bool rebuilds = chain->context.settings.rebuild;
    const RebuiltTracks rebuilt = rebuilds ? rebuild_tracks(chain, hits, merged) : keep_merged_tracks(chain, merged);
    TpcDecisions *decisions = decisions_of(chain, history);
    if (decisions) decisions->removals = HOST_COPY(chain, rebuilt.removals, merged->count);
    RELEASE(chain, rebuilt.removals);
    if (rebuilds && wants(chain, TPC_WANT_HISTORY)) {
        history->candidates = EXPORT(chain, rebuilt.candidates, rebuilt.candidate_count);
        history->candidate_count = (uint64_t)rebuilt.candidate_count;
    }
    return rebuilt.tracks;
}

static JoinedLegs join_legs(Chain *chain, const TrackSet *legs, const TrackFit *fits, TpcHistory *history) {
    device_stage(chain->device, "loopers");
    const JoinedLegs joined = join_looper_legs(chain, legs, fits);
    if (wants(chain, TPC_WANT_STAGES)) record_pairs(chain, &joined.pairs, history);
    TpcDecisions *decisions = decisions_of(chain, history);
    if (decisions) {
        decisions->legs = HOST_COPY(chain, legs->at, legs->count);
        decisions->leg_fits = HOST_COPY(chain, fits, legs->count);
        decisions->turns = HOST_COPY(chain, joined.turns, (int64_t)TURNS_PER_LEG * legs->count);
    }
    RELEASE(chain, joined.pairs.at, joined.turns);
    return joined;
}

FinalLegs finish_tracks(Chain *chain, HitSet *hits, const TrackSet *merged, const TpcTrdData *trd, TpcResult *result) {
    TrackSet legs = choose_final_hits(chain, hits, merged, &result->history);
    device_stage(chain->device, "fit");
    const FittedTracks fitted = fit_final_tracks(chain, hits, &legs);
    const Flights flights = join_legs(chain, &legs, fitted.fits, &result->history).flights;

    device_stage(chain->device, "finish");
    const LegSet finished = {VIEW_OF(legs), VIEW_OF(*merged), flights, FINISHED, fitted.fits};
    const bool with_trd = trd->points && chain->context.settings.trd;
    TrackTable table = list_tracks(chain, &finished);
    const DedxJob dedx_job = begin_dedx(chain, hits, &legs, fitted.fits, fitted.order);
    if (!with_trd) hand_over_fits(chain, &table, &result->tracks);
    export_track_hits(chain, hits, &finished, fitted.residuals, &table, result);
    const Dedx *dedx = end_dedx(chain, &dedx_job);
    tabulate_tracks(chain, &finished, dedx, &table);
    TpcTracks matches = {0};
    if (with_trd) {
        device_stage(chain->device, "trd");
        matches = match_trd(chain, trd, fitted.fits, flights.paths, &table);
        device_stage(chain->device, "finish");
    }
    hand_over_table(chain, &table, &result->tracks);
#define ADD_MATCHES(name, type, width) result->tracks.name = matches.name;
    TPC_TRD_ARRAYS(ADD_MATCHES)

    if (wants(chain, TPC_WANT_CLUSTER_OWNERS)) {
        const ClusterOwners owners = attach_clusters(chain, hits, &legs, fitted.fits, table.track_of);
        result->cluster_track = EXPORT(chain, owners.track, hits->count);
        result->cluster_class = EXPORT(chain, owners.kind, hits->count);
    }
    if (wants(chain, TPC_WANT_STAGES)) result->history.track_of = EXPORT(chain, table.track_of, legs.count);
    return (FinalLegs){legs, fitted.fits};
}

static TrackSet find_merged_tracks(Chain *chain, ClusterSet *clusters, HitSet *hits, TpcResult *result) {
    device_stage(chain->device, "prepare");
    SectorSearch search;
    *hits = prepare_and_link(chain, clusters, &search, result);
    TrackSet pieces = find_pieces(chain, hits, &search, &result->history);
    const TrackSet merged = merge_pieces(chain, hits, &pieces, &result->history);
    RELEASE(chain, pieces.at);
    return merged;
}

void track_clusters(Chain *chain, ClusterSet *clusters, const TpcTrdData *trd, TpcResult *result) {
    HitSet hits;
    const TrackSet merged = find_merged_tracks(chain, clusters, &hits, result);
    const FinalLegs final = finish_tracks(chain, &hits, &merged, trd, result);
    if (!chain->context.settings.compress) return;
    device_stage(chain->device, "compress");
    result->compressed = compress_clusters(chain, clusters->at, &hits, &final.legs, final.fits);
}

void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result) {
    Chain chain;
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings, want);
    begin_debug_rows(&chain);
    ClusterSet clusters = clusters_of_event(&chain, event, result);
    track_clusters(&chain, &clusters, &event->trd, result);
    end_debug_rows(&chain, result);
}

TrackSamples chain_sample(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                          const TpcEvent *event, int32_t most, TpcResult *result) {
    Chain chain;
    HitSet hits;
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings, 0);
    ClusterSet clusters = clusters_of_event(&chain, event, result);
    const TrackSet merged = find_merged_tracks(&chain, &clusters, &hits, result);
    TrackSet tracks = choose_final_hits(&chain, &hits, &merged, &result->history);
    device_stage(device, "fit");
    const FittedTracks fitted = fit_final_tracks(&chain, &hits, &tracks);
    device_stage(device, "sample");
    return sample_tracks(&chain, &hits, &tracks, fitted.fits, most);
}

void chain_find_clusters(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                         const TpcEvent *event, unsigned want, TpcResult *result) {
    Chain chain;
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings, want);
    const ClusterSet clusters = clusters_of_event(&chain, event, result);
    for (Planes part = clusters.planes; next_planes(&chain, &clusters, &part);) continue;
    result->clusters = download_clusters(&chain, &clusters);
}

static void check_stored_hits(Device *device, const TpcTracks *tracks, uint32_t clusters) {
    uint64_t hit = 0;
    while (hit < tracks->hit_count && tracks->hit_cluster[hit] < clusters) hit++;
    if (hit == tracks->hit_count) return;
    TpcError error;
    tpc_fail(&error, TPC_BAD_INPUT,
             "hit %" PRIu64 " names cluster %" PRIu32 ", but the event has only %" PRIu32
             ": are these tracks from another event?",
             hit, tracks->hit_cluster[hit], clusters);
    device_fail(device, error.status, error.message);
}

void chain_refit(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 const TpcTracks *tracks, TpcResult *result) {
    Chain chain;
    device_stage(device, "prepare");
    chain_begin(&chain, device, detector, settings, 0);
    ClusterSet clusters = clusters_of_event(&chain, event, result);
    check_stored_hits(device, tracks, result->cluster_count);
    if (device_failed(device)) return;
    device_stage(device, "prepare");
    const HitSet hits = prepare_hits(&chain, &clusters, result);
    device_stage(device, "refit");
    result->tracks = refit_stored_tracks(&chain, &hits, tracks);
}
