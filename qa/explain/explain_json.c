/* What explain.c prints, as JSON. docs/tables.md names the fields. */
#include "qa/explain/explain.h"

#include <jansson.h>
#include <math.h>

enum { EXPLAIN_FORMAT = 1, FLOAT_DIGITS = 9 };

static json_t *number(uint32_t value) { return value == TPC_NONE ? json_null() : json_integer(value); }
static json_t *real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *reals(const float *values, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(list, real(values[i]));
    return list;
}

static json_t *cause_json(const HistoryIndex *index, TpcCause cause) {
    if (!cause.stage) return json_null();
    return json_pack("{ss ss ss? ss? so so s[oo] so so so}", "stage", cause.stage, "what", cause.what, "setting",
                     cause.setting, "quantity", cause.quantity, "value", real(cause.quantity ? cause.value : NAN),
                     "limit", real(cause.quantity ? cause.limit : NAN), "collected", number(cause.collected[0]),
                     number(cause.collected[1]), "pair", number(cause.pair), "rival_pair", number(cause.rival),
                     "rival_track", number(removal_rival(index, &cause)));
}

static json_t *obstacles_json(const HistoryIndex *index, const TpcObstacles *obstacles) {
    json_t *list = json_array();
    for (int i = 0; i < obstacles->count; i++) {
        json_t *cause = cause_json(index, obstacles->causes[i]);
        json_object_set_new(cause, "passing", real(obstacles->passing[i]));
        json_array_append_new(list, cause);
    }
    return list;
}

static json_t *tally_json(const CauseTally *tally) {
    json_t *list = json_array();
    for (const CauseCount *kind = tally->kinds; kind < tally->kinds + tally->kind_count; kind++)
        json_array_append_new(list, json_pack("{si ss? ss? ss ss?}", "count", kind->count, "stage", kind->cause.stage,
                                              "setting", kind->cause.setting, "settings", kind->settings, "what",
                                              kind->cause.what));
    return list;
}

static json_t *sector_track_json(const HistoryIndex *index, uint32_t sector_track) {
    const Numbers hits = hits_of(index->sector_tracks, sector_track);
    const RowRange rows = row_range(index, hits);
    return json_pack("{so so so si s[ii] so so so so}", "piece", number(sector_track), "collected",
                     number(index->result->history.collected_of[sector_track]), "track",
                     number(final_track_of(index, sector_track)), "hits", (int)hits.count, "rows", rows.first,
                     rows.last, "pt", real(track_pt(index->sector_tracks, sector_track)), "particle",
                     number(sector_track_particle(index, sector_track)), "purity",
                     real(index->has_truth ? index->sector_track_match.tracks[sector_track].purity : NAN), "cause",
                     cause_json(index, sector_track_removal(index, sector_track)));
}

static json_t *pair_json(const HistoryIndex *index, uint32_t place) {
    static const char *const KINDS[] = {"within_sector", "across_sectors", "across_electrode", "looper_legs"};
    const TpcMergePair *pair = &index->result->history.pairs[place];
    return json_pack("{so s[oo] ss ss sb si so so so so so so}", "pair", number(place), "pieces",
                     number(pair_sector_track(index, pair, 0)), number(pair_sector_track(index, pair, 1)), "kind",
                     KINDS[pair->kind], "verdict", VERDICT_NAMES[pair->verdict], "misjudged",
                     pair_misjudged(index, pair), "gap", pair->gap, "chi2", real(pair->chi2), "cost", real(pair->cost),
                     "limit", real(pair->limit), "residual", reals(pair->residual, TRACK_PARAMETERS), "sigma",
                     reals(pair->sigma, TRACK_PARAMETERS), "cause",
                     cause_json(index, tpc_why_refused(&index->result->history, place)));
}

static json_t *hit_json(const HistoryIndex *index, uint64_t hit) {
    const uint32_t cluster = index->tracks->hit_cluster[hit];
    const uint8_t state = index->tracks->hit_state[hit];
    const float *residual = &index->result->history.hit_residual[4 * hit];
    const int plane = cluster_plane(index, cluster);
    return json_pack("{so si si si ss so so so}", "cluster", number(cluster_in_file(index, cluster)), "sector",
                     plane / TPC_ROWS, "row", plane % TPC_ROWS, "state", state, "rebuild", FATE_NAMES[hit_fate(state)],
                     "residual", residual[2] > 0 ? reals(residual, 2) : json_null(), "sigma",
                     residual[2] > 0 ? reals(residual + 2, 2) : json_null(), "particle",
                     number(cluster_particle(index, cluster)));
}

static json_t *track_json(const HistoryIndex *index, uint32_t track) {
    const TpcTracks *tracks = index->tracks;
    json_t *hits = json_array();
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++)
        json_array_append_new(hits, hit_json(index, hit));
    return json_pack("{so so so sb so si so so so so so so si si so so}", "track", number(track), "particle",
                     number(track_particle(index, track)), "purity",
                     real(index->has_truth ? index->match.tracks[track].purity : NAN), "clone",
                     (track_faults(index, track) & FAULT_CLONE) != 0, "pt", real(track_pt(tracks, track)), "charge",
                     track_charge(tracks, track), "x", real(tracks->x[track]), "alpha", real(tracks->alpha[track]),
                     "param", reals(&tracks->param[5 * (size_t)track], 5), "cov",
                     reals(&tracks->cov[15 * (size_t)track], 15), "time0", real(tracks->time0[track]), "chi2",
                     real(tracks->chi2[track]), "ndf", tracks->ndf[track], "flags", tracks->flags[track], "dedx_total",
                     real(tracks->dedx_total[track]), "hits", hits);
}

static json_t *list_json(const HistoryIndex *index, Numbers numbers, json_t *(*each)(const HistoryIndex *, uint32_t)) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < numbers.count; i++) json_array_append_new(list, each(index, numbers.items[i]));
    return list;
}

static json_t *number_json(const HistoryIndex *index, uint32_t value) {
    (void)index;
    return number(value);
}

static json_t *finding_json(const HistoryIndex *index, const Diagnosis *diagnosis) {
    const QaParticle *particle = diagnosis->particle == TPC_NONE ? NULL : &index->census.particles[diagnosis->particle];
    return json_pack("{so so so so ss so so ss ss so}", "track", number(diagnosis->track), "particle",
                     number(diagnosis->particle), "pt", real(particle ? particle->pt : NAN), "eta",
                     real(particle ? particle->eta : NAN), "finding", diagnosis->finding.text, "cause",
                     cause_json(index, diagnosis->cause), "obstacles", obstacles_json(index, &diagnosis->obstacles),
                     "remedy", remedy_phrase(&diagnosis->obstacles).text, "remark", diagnosis->remark.text,
                     "earlier_tracks", list_json(index, diagnosis->earlier_tracks, number_json));
}

/* Takes over the parts, of which any may be NULL for lack of memory. */
static bool print_json(FILE *out, const HistoryIndex *index, json_t *first, json_t *second, TpcError *error) {
    json_t *root = json_pack("{si si}", "format", EXPLAIN_FORMAT, "event", index->event->index);
    const bool ok = !json_object_update(root, first) && !json_object_update(root, second);
    if (ok) json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(FLOAT_DIGITS));
    if (ok) fputc('\n', out);
    json_decref(root);
    json_decref(first);
    json_decref(second);
    return ok || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the history as JSON");
}

bool explain_diagnosis_json(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis, TpcError *error) {
    json_t *lists = json_pack("{so so so}", "pieces", list_json(index, diagnosis->sector_tracks, sector_track_json),
                              "pairs", list_json(index, diagnosis->pairs, pair_json), "tracks",
                              list_json(index, diagnosis->tracks, track_json));
    return print_json(out, index, finding_json(index, diagnosis), lists, error);
}

static json_t *groups_json(const Listing *listing) {
    const bool of_suspects = listing->kind == LIST_SUSPECTS;
    json_t *list = json_array();
    for (uint32_t first = 0; first < listing->entries.count;) {
        const ListGroup group = listing_group(listing, first);
        json_array_append_new(
            list, json_pack("{so ss so so}", "count", number(group.count), "what", group.what.text, "expected_share",
                            real(of_suspects ? group.expected_percent / 100.0 : NAN), "real",
                            number(of_suspects && listing->index->has_truth ? group.real : TPC_NONE)));
        first += group.count;
    }
    return list;
}

bool explain_listing_json(FILE *out, const Listing *listing, uint32_t limit, TpcError *error) {
    const bool of_faults = listing->kind < LIST_SUSPECTS;
    CauseTally tally = {0};
    if (of_faults && !listing_causes(&tally, listing, error)) return false;
    json_t *entries = json_array();
    for (uint32_t i = 0; i < listing->entries.count && i < limit; i++) {
        Diagnosis diagnosis;
        if (!listing_diagnose(&diagnosis, listing, i, error)) {
            json_decref(entries);
            return false;
        }
        json_array_append_new(entries, finding_json(listing->index, &diagnosis));
        diagnosis_free(&diagnosis);
    }
    return print_json(out, listing->index,
                      json_pack("{so so}", "count", number(listing->entries.count), of_faults ? "causes" : "kinds",
                                of_faults ? tally_json(&tally) : groups_json(listing)),
                      json_pack("{so}", of_faults ? "particles" : "entries", entries), error);
}
