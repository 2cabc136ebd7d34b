/* The flow of data from stage to stage, which docs/chain.md draws and explains. Buffers that are still in use at the
 * end go back when the next run begins. The name given to device_stage is the one in the table of times. */
#include "run/chain.h"

#include "history/debug_rows.h"
#include "history/decisions.h"
#include "run/input.h"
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

static void release_clusters(Run *run, ClusterSet *clusters) {
    RELEASE(run, clusters->at);
    clusters->at = NULL;
}

HitSet prepare_hits(Run *run, ClusterSet *clusters, TpcResult *result) {
    HitSorter sorter = begin_hits(run, clusters);
    for (Planes part = clusters->planes; next_planes(run, clusters, &part);) {
        device_stage(run->device, "prepare");
        sort_hits(run, clusters, &part, &sorter);
    }
    release_clusters(run, clusters);
    return end_hits(run, &sorter, result);
}

/* Whether this part completes side A, in a large upload that takes longer than the work on its parts. */
static bool is_time_for_head_start(const Run *run, const ClusterSet *clusters, const Planes *part) {
    return part->first < TPC_PLANES / 2 && part->end >= TPC_PLANES / 2 && part->end < TPC_PLANES &&
           !clusters->complete_next && part->all_items >= run->context.settings.head_start_clusters &&
           !wants(run, TPC_WANT_HISTORY) && !wants(run, TPC_WANT_DEBUG_ROWS);
}

/* Each part of the clusters is sorted and linked while the next is still on its way to the device. */
static HitSet prepare_and_link(Run *run, ClusterSet *clusters, SectorSearch *search, TpcResult *result) {
    HitSorter sorter = begin_hits(run, clusters);
    *search = begin_sector_search(run, &sorter.hits);
    for (Planes part = clusters->planes; next_planes(run, clusters, &part);) {
        device_stage(run->device, "prepare");
        sort_hits(run, clusters, &part, &sorter);
        device_stage(run->device, "sector");
        link_neighbours(run, &part, search);
        if (is_time_for_head_start(run, clusters, &part) && all_is_measured(run, &sorter)) take_head_start(run, search);
    }
    if (wants(run, TPC_WANT_CLUSTERS)) result->clusters = download_clusters(run, clusters);
    if (!run->context.settings.compress) release_clusters(run, clusters);
    return end_hits(run, &sorter, result);
}

static TrackSet find_pieces(Run *run, const HitSet *hits, SectorSearch *search, TpcHistory *history) {
    device_stage(run->device, "sector");
    SectorTracks found = find_sector_tracks(run, search);
    if (wants(run, TPC_WANT_HISTORY)) {
        history->link = EXPORT(run, found.cluster_link, hits->count);
        history->seeds = export_hit_lists(run, hits, &found.seeds);
        release_tracks(run, &found.seeds);
    }
    return found.pieces;
}

static TrackSet merge_pieces(Run *run, const HitSet *hits, TrackSet *pieces, TpcHistory *history) {
    device_stage(run->device, "merge");
    const PieceFits fits = fit_pieces(run, hits, pieces);
    const MergedTracks merged = merge_tracks(run, hits, pieces, &fits);
    if (wants(run, TPC_WANT_STAGES)) {
        history->sector_tracks = export_fitted_tracks(run, hits, pieces, fits.at);
        record_pairs(run, &merged.pairs, history);
        history->collected_of = EXPORT(run, merged.collected_of, pieces->count);
        history->collected = export_hit_lists(run, hits, &merged.tracks);
    } else {
        RELEASE(run, merged.collected_of);
    }
    TpcDecisions *decisions = decisions_of(run, history);
    if (decisions) {
        decisions->pieces = HOST_COPY(run, pieces->at, pieces->count);
        decisions->piece_fits = HOST_COPY(run, fits.at, pieces->count);
    }
    RELEASE(run, fits.at, fits.order, merged.pairs.at);
    return merged.tracks;
}

static TrackSet choose_final_hits(Run *run, HitSet *hits, const TrackSet *merged, TpcHistory *history) {
    device_stage(run->device, "rebuild");
    const bool rebuilds = run->context.settings.rebuild;
    const RebuiltTracks rebuilt = rebuilds ? rebuild_tracks(run, hits, merged) : keep_merged_tracks(run, merged);
    TpcDecisions *decisions = decisions_of(run, history);
    if (decisions) decisions->removals = HOST_COPY(run, rebuilt.removals, merged->count);
    RELEASE(run, rebuilt.removals);
    if (rebuilds && wants(run, TPC_WANT_HISTORY)) {
        history->candidates = EXPORT(run, rebuilt.candidates, rebuilt.candidate_count);
        history->candidate_count = (uint64_t)rebuilt.candidate_count;
    }
    return rebuilt.tracks;
}

static JoinedLegs join_legs(Run *run, const TrackSet *legs, const TrackFit *fits, TpcHistory *history) {
    device_stage(run->device, "loopers");
    const JoinedLegs joined = join_looper_legs(run, legs, fits);
    if (wants(run, TPC_WANT_STAGES)) record_pairs(run, &joined.pairs, history);
    TpcDecisions *decisions = decisions_of(run, history);
    if (decisions) {
        decisions->legs = HOST_COPY(run, legs->at, legs->count);
        decisions->leg_fits = HOST_COPY(run, fits, legs->count);
        decisions->turns = HOST_COPY(run, joined.turns, (int64_t)TURNS_PER_LEG * legs->count);
    }
    RELEASE(run, joined.pairs.at, joined.turns);
    return joined;
}

FinalLegs finish_tracks(Run *run, HitSet *hits, const TrackSet *merged, const TpcTrdData *trd, TpcResult *result) {
    TrackSet legs = choose_final_hits(run, hits, merged, &result->history);
    device_stage(run->device, "fit");
    const FittedTracks fitted = fit_final_tracks(run, hits, &legs);
    const Flights flights = join_legs(run, &legs, fitted.fits, &result->history).flights;

    device_stage(run->device, "finish");
    const LegSet finished = {VIEW_OF(legs), VIEW_OF(*merged), flights, FINISHED, fitted.fits};
    const bool with_trd = trd->points && run->context.settings.trd;
    TrackTable table = list_tracks(run, &finished);
    const DedxJob dedx_job = begin_dedx(run, hits, &legs, fitted.fits, fitted.order);
    if (!with_trd) hand_over_fits(run, &table, &result->tracks);
    export_track_hits(run, hits, &finished, fitted.residuals, &table, result);
    const Dedx *dedx = end_dedx(run, &dedx_job);
    tabulate_tracks(run, &finished, dedx, &table);
    TpcTracks matches = {0};
    if (with_trd) {
        device_stage(run->device, "trd");
        matches = match_trd(run, trd, fitted.fits, flights.paths, &table);
        device_stage(run->device, "finish");
    }
    hand_over_table(run, &table, &result->tracks);
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence == TPC_WITH_TRD) tpc_array_point(&result->tracks, array, tpc_array_values(&matches, array));

    if (wants(run, TPC_WANT_CLUSTER_OWNERS)) {
        const ClusterOwners owners = attach_clusters(run, hits, &legs, fitted.fits, table.track_of);
        result->cluster_track = EXPORT(run, owners.track, hits->count);
        result->cluster_class = EXPORT(run, owners.kind, hits->count);
    }
    if (wants(run, TPC_WANT_STAGES)) result->history.track_of = EXPORT(run, table.track_of, legs.count);
    return (FinalLegs){legs, fitted.fits};
}

static TrackSet find_merged_tracks(Run *run, ClusterSet *clusters, HitSet *hits, TpcResult *result) {
    device_stage(run->device, "prepare");
    SectorSearch search;
    *hits = prepare_and_link(run, clusters, &search, result);
    TrackSet pieces = find_pieces(run, hits, &search, &result->history);
    const TrackSet merged = merge_pieces(run, hits, &pieces, &result->history);
    RELEASE(run, pieces.at);
    return merged;
}

void track_clusters(Run *run, ClusterSet *clusters, const TpcTrdData *trd, TpcResult *result) {
    HitSet hits;
    const TrackSet merged = find_merged_tracks(run, clusters, &hits, result);
    const FinalLegs final = finish_tracks(run, &hits, &merged, trd, result);
    if (!run->context.settings.compress) return;
    device_stage(run->device, "compress");
    result->compressed = compress_clusters(run, clusters->at, &hits, &final.legs, final.fits);
}

void chain_track(Device *device, const TpcDetector *detector, const TpcSettings *settings, const TpcEvent *event,
                 unsigned want, TpcResult *result) {
    Run run;
    device_stage(device, "prepare");
    run_begin(&run, device, detector, settings, want);
    begin_debug_rows(&run);
    ClusterSet clusters = clusters_of_event(&run, event, result);
    track_clusters(&run, &clusters, &event->trd, result);
    end_debug_rows(&run, result);
}

TrackSamples chain_sample(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                          const TpcEvent *event, int32_t most, TpcResult *result) {
    Run run;
    HitSet hits;
    device_stage(device, "prepare");
    run_begin(&run, device, detector, settings, 0);
    ClusterSet clusters = clusters_of_event(&run, event, result);
    const TrackSet merged = find_merged_tracks(&run, &clusters, &hits, result);
    TrackSet tracks = choose_final_hits(&run, &hits, &merged, &result->history);
    device_stage(device, "fit");
    const FittedTracks fitted = fit_final_tracks(&run, &hits, &tracks);
    device_stage(device, "sample");
    return sample_tracks(&run, &hits, &tracks, fitted.fits, most);
}

void chain_find_clusters(Device *device, const TpcDetector *detector, const TpcSettings *settings,
                         const TpcEvent *event, unsigned want, TpcResult *result) {
    Run run;
    device_stage(device, "prepare");
    run_begin(&run, device, detector, settings, want);
    const ClusterSet clusters = clusters_of_event(&run, event, result);
    for (Planes part = clusters.planes; next_planes(&run, &clusters, &part);) continue;
    result->clusters = download_clusters(&run, &clusters);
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
    Run run;
    device_stage(device, "prepare");
    run_begin(&run, device, detector, settings, 0);
    ClusterSet clusters = clusters_of_event(&run, event, result);
    check_stored_hits(device, tracks, result->cluster_count);
    if (device_failed(device)) return;
    device_stage(device, "prepare");
    const HitSet hits = prepare_hits(&run, &clusters, result);
    device_stage(device, "refit");
    result->tracks = refit_stored_tracks(&run, &hits, tracks);
}
