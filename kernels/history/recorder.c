/* See recorder.h. */
#include "history/recorder.h"

#include "backend/overlap.h"
#include "history/decisions.h"
#include "history/lists/kernels.h"
#include "track/order/order.h"
#include "track/sets/bundle.h"

#include <string.h>

LISTS_KERNELS(USE_KERNEL)

static bool records(const Recorder *recorder, unsigned bits) { return (recorder->want & bits) == bits; }

bool records_residuals(const Recorder *recorder) {
    return records(recorder, TPC_WANT_HISTORY) || records(recorder, TPC_WANT_RESIDUALS);
}

SeedLog seed_log(const Recorder *recorder, const HitSet *hits) {
    return (SeedLog){records(recorder, TPC_WANT_HISTORY), hits->cluster_of, recorder->reaches};
}

/* ---- TPC_WANT_STAGES: the tracks of each stage, and how they were joined ---- */

/* `set` says how far these tracks have got. What that does not give is 0. */
static TpcTracks copy_tracks(Run *run, const HitSet *hits, const TrackSet *tracks, LegSet set) {
    OWN_SCRATCH(run);
    int32_t *no_links;
    SCRATCH_FILLED(run, no_links, tracks->count, ALL_NONE);
    set.legs = set.before = (TrackView)VIEW_OF(*tracks);
    set.flights.paths = (Paths){no_links, no_links};
    const Listing listing = list_as_they_are(run, &set);
    TpcTracks copy = {.count = (uint64_t)listing.count, .hit_count = (uint64_t)listing.hit_count};
    const Bundle bundle = take_bundle(run, ARRAYS_BUT_TRD, &copy);
    device_fill(run->device, bundle.memory, 0, bundle.bytes);
    export_tracks(run, &set, &listing, &copy);
    export_hit_clusters(run, hits, &set, &listing, &copy);
    export_hit_states(run, &set, &listing, &copy);
    release_listing(run, &listing);
    point_into_copy(&bundle, EXPORT(run, bundle.memory, bundle.bytes), &copy);
    return copy;
}

/* The merger fits only the ends that could merge. */
static TpcTracks copy_fitted_tracks(Run *run, const HitSet *hits, const TrackSet *tracks) {
    OWN_SCRATCH(run);
    TrackSet own = *tracks;
    device_copy(run->device, SCRATCH(run, own.at, own.count), tracks->at, (uint64_t)own.count * sizeof *own.at);
    const TrackFit *fits = fit_ends(run, hits, &own, order_by_rows(run, hits, &own), ALL_ENDS);
    const TpcTracks copy = copy_tracks(run, hits, &own, (LegSet){.progress = ENDS_FITTED, .fits = fits});
    RELEASE(run, fits);
    return copy;
}

static void add_pairs(Run *run, const PairList *pairs, TpcHistory *history) {
    TpcMergePair *all = device_take_host(run->device, history->pair_count + (uint64_t)pairs->count, sizeof *all);
    if (!all) return;
    if (history->pair_count) memcpy(all, history->pairs, history->pair_count * sizeof *all);
    device_download(run->device, all + history->pair_count, pairs->at, (uint64_t)pairs->count * sizeof *all);
    history->pairs = all;
    history->pair_count += (uint64_t)pairs->count;
}

static void record_stages(Run *run, TpcHistory *history, Step step, const Products *made) {
    const HitSet *hits = &made->prepared.hits;
    switch (step) {
    case MADE_SECTOR_TRACKS: history->sector_tracks = copy_fitted_tracks(run, hits, &made->sector_tracks); break;
    case MADE_MERGED_TRACKS:
        add_pairs(run, &made->merged.pairs, history);
        history->collected_of = HOST_COPY(run, made->merged.collected_of, made->sector_tracks.count);
        history->collected = copy_tracks(run, hits, &made->merged.tracks, (LegSet){.progress = HIT_LISTS_ONLY});
        break;
    case MADE_FLIGHTS: add_pairs(run, &made->joined.pairs, history); break;
    case MADE_TIMES: history->track_of = HOST_COPY(run, made->listing.track_of, made->legs.tracks.count); break;
    default: break;
    }
}

/* ---- TPC_WANT_HISTORY: links, seeds and candidates ---- */

/* A part's clusters have the same range of indices as its hits. */
static void clear_links(Run *run, Recorder *recorder, const Products *made) {
    const HitSet *hits = &made->prepared.hits;
    const Planes part = planes_in(hits->starts, made->part);
    if (made->part.first == 0 || hits->capacity > recorder->link_capacity) {
        GROW(run, recorder->cluster_link, part.first_item, hits->capacity);
        GROW(run, recorder->reaches, part.first_item, hits->capacity);
    }
    recorder->link_capacity = hits->capacity;
    if (recorder->cluster_link)
        device_fill(run->device, recorder->cluster_link + part.first_item, ALL_NONE,
                    (uint64_t)part.items * sizeof(uint32_t));
}

static void add_seeds(Run *run, Recorder *recorder, const Products *made) {
    const int32_t segments = made->segments.followed;
    RecordSeeds args = {.segments = made->segments.list,
                        .plane_start = made->pass.planes.start,
                        .origins = made->pass.origins,
                        .sort = take_sort_pairs(run, segments),
                        .seeds = take_counter(run),
                        .rows = take_counter(run)};
    LAUNCH_WITH(run, key_seeds, segments, args);
    const int32_t count = (int32_t)read_counter(run, args.seeds);
    sorted_order(run, args.sort, count, FIRST_HIT_KEY_BITS);
    args.made = append_tracks(run, &recorder->seeds, count, read_counter(run, args.rows));
    LAUNCH_WITH(run, record_seeds, count, args);
}

static void list_candidates(Run *run, Recorder *recorder, const TrackSet *legs) {
    int32_t *first_candidate;
    SCRATCH(run, first_candidate, legs->count + 1);
    LAUNCH(run, count_candidate_hits, legs->count, .tracks = VIEW_OF(*legs), .counts = first_candidate);
    recorder->candidate_count = device_scan(run->device, first_candidate, legs->count);
    TAKE(run, recorder->candidates, recorder->candidate_count);
    TAKE(run, recorder->candidate_hits, recorder->candidate_count);
    LAUNCH(run, list_candidate_hits, legs->count, .tracks = VIEW_OF(*legs), .first_candidate = first_candidate,
           .candidates = recorder->candidates, .hits = recorder->candidate_hits);
}

static void mark_candidates(Run *run, const Recorder *recorder, const Products *made) {
    const int32_t count = recorder->candidate_count;
    LAUNCH(run, mark_candidates, count, .tracks = VIEW_OF(made->legs.tracks), .hits = recorder->candidate_hits,
           .cluster_of = made->prepared.hits.cluster_of, .candidates = recorder->candidates);
    RELEASE(run, recorder->candidate_hits);
    recorder->history->candidates = EXPORT(run, recorder->candidates, count);
    recorder->history->candidate_count = (uint64_t)count;
}

static void record_lists(Run *run, Recorder *recorder, Step step, const Products *made) {
    const HitSet *hits = &made->prepared.hits;
    switch (step) {
    case MADE_HITS: clear_links(run, recorder, made); break;
    case MADE_LINKS:
        LAUNCH(run, record_links, made->pass.planes.items, .origins = made->pass.origins,
               .first_hit = made->pass.planes.first_item, .up = made->links.up, .cluster_of = hits->cluster_of,
               .cluster_link = recorder->cluster_link);
        break;
    case ENDED_PASS: add_seeds(run, recorder, made); break;
    case MADE_SECTOR_TRACKS:
        recorder->history->link = EXPORT(run, recorder->cluster_link, hits->count);
        recorder->history->seeds = copy_tracks(run, hits, &recorder->seeds, (LegSet){.progress = HIT_LISTS_ONLY});
        release_tracks(run, &recorder->seeds);
        recorder->history->decisions = begin_decisions(run, EXPORT(run, recorder->reaches, hits->count));
        break;
    case CHOSE_HITS: list_candidates(run, recorder, &made->legs.tracks); break;
    case MADE_LEGS:
        if (run->context.settings.rebuild) mark_candidates(run, recorder, made);
        break;
    default: break;
    }
}

void record_step(Run *run, Recorder *recorder, Step step, const Products *made) {
    if (!records(recorder, TPC_WANT_STAGES) && !records_residuals(recorder)) return;
    STAGE(run, "history");
    const DebugStream debug = run->context.debug;
    run->context.debug = (DebugStream){0}; /* the stages' kernels that it repeats have written their rows */
    if (records(recorder, TPC_WANT_STAGES)) record_stages(run, recorder->history, step, made);
    if (records(recorder, TPC_WANT_HISTORY)) {
        record_lists(run, recorder, step, made);
        record_decisions(run, recorder->history, step, made);
    }
    if (records_residuals(recorder) && step == MADE_FITS) {
        const LegSet legs = finished_legs(made);
        Residual *residuals = export_residuals(run, made->fitted.residuals, &legs, &made->listing);
        recorder->history->hit_residual = EXPORT(run, residuals, made->listing.hit_count);
    }
    run->context.debug = debug;
}
