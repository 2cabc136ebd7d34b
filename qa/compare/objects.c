/* Pairs the objects of two runs on the same clusters. A particle is the same in both. A track's partner is the track
 * of the other run that has more than half of its hits, and tracks that are connected by partnership count as one
 * object: so do a track and its pieces. */
#include "qa/compare/pairing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "qa/objects.h"

enum {
    FEWEST_HITS_TO_MISS = 40, /* shorter tracks are often chance, and their loss is no fault */
    FEWEST_HITS_OF_A_PIECE = 10
};

/* A value this many times the threshold counts 1/(1 + times^4) as below it. */
static const double THRESHOLD_SHARPNESS = 4;

enum { BASE, NEW, SIDES };

/* A track's own hits; and how many of them are on its partner, and on any track of the other run. */
typedef struct {
    uint32_t hits, partner, on_partner, on_any;
} Overlap;

typedef struct {
    Npz track_files[SIDES]; /* for the arrays that objects of format 1 lack */
    QaObjects sides[SIDES];
    uint32_t *group;            /* of BASE's tracks, then NEW's: a track of the same object, or itself */
    Overlap *overlaps;          /* likewise: with the other run */
    double (*amounts)[MOMENTS]; /* of each track, each particle, and the rest; zero between figures */
} Pairing;

static uint32_t first_track(const Pairing *pairing, int side) { return side == NEW ? pairing->sides[BASE].tracks : 0; }

static uint32_t hits_of(const QaObjects *side, uint32_t track) {
    uint32_t count = 0;
    for (uint64_t hit = side->hit_offset[track]; hit < side->hit_offset[track + 1]; hit++)
        count += qa_objects_is_own(side, hit);
    return count;
}

static uint32_t find_group(uint32_t *group, uint32_t track) {
    while (group[track] != track) track = group[track] = group[group[track]];
    return track;
}

/* ---- tracks ---- */

/* Boyer and Moore's vote: if any track has the majority, it is the one left standing. */
static Overlap find_overlap(const QaObjects *side, uint32_t track, const uint32_t *other_owner) {
    const uint64_t first = side->hit_offset[track], end = side->hit_offset[track + 1];
    Overlap overlap = {.hits = hits_of(side, track), .partner = TPC_NONE};
    uint32_t lead = 0;
    for (uint64_t hit = first; hit < end; hit++) {
        if (!qa_objects_is_own(side, hit)) continue;
        const uint32_t owner = other_owner[side->hit_cluster[hit]];
        if (lead == 0) overlap.partner = owner;
        lead = owner == overlap.partner ? lead + 1 : lead - 1;
    }
    for (uint64_t hit = first; hit < end; hit++) {
        if (!qa_objects_is_own(side, hit)) continue;
        overlap.on_partner += other_owner[side->hit_cluster[hit]] == overlap.partner;
        overlap.on_any += other_owner[side->hit_cluster[hit]] != TPC_NONE;
    }
    if (2 * overlap.on_partner <= overlap.hits) overlap.partner = TPC_NONE;
    return overlap;
}

static void list_track(PhysicsChange *physics, TrackFate fate, int event, const QaObjects *side, uint32_t track) {
    physics->tracks[physics->track_count++] =
        (TrackChange){fate, event, track, hits_of(side, track), qa_objects_pt(side, track)};
    physics->fates[fate]++;
}

/* Looks for the partners of one side's tracks. That shows which of them the other side lacks, and which of the other
 * side's are in pieces here. */
static bool match_side(PhysicsChange *physics, Pairing *pairing, int side, int event, TpcError *error) {
    const QaObjects *own = &pairing->sides[side], *other = &pairing->sides[!side];
    uint32_t *owner = allocate_array((uint64_t)other->clusters + other->tracks, sizeof *owner, "the clusters", error);
    if (!owner) return false;
    uint32_t *pieces = owner + other->clusters;
    memset(owner, 0xff, other->clusters * sizeof *owner);
    for (uint32_t track = 0; track < other->tracks; track++)
        for (uint64_t hit = other->hit_offset[track]; hit < other->hit_offset[track + 1]; hit++)
            if (qa_objects_is_own(other, hit)) owner[other->hit_cluster[hit]] = track;
    for (uint32_t track = 0; track < own->tracks; track++) {
        const Overlap overlap = find_overlap(own, track, owner);
        pairing->overlaps[first_track(pairing, side) + track] = overlap;
        if (overlap.hits >= FEWEST_HITS_TO_MISS && 2 * overlap.on_any < overlap.hits)
            list_track(physics, side == BASE ? TRACK_LOST : TRACK_GAINED, event, own, track);
        if (overlap.partner == TPC_NONE) continue;
        const uint32_t group = find_group(pairing->group, first_track(pairing, !side) + overlap.partner);
        pairing->group[find_group(pairing->group, first_track(pairing, side) + track)] = group;
        if (overlap.on_partner >= FEWEST_HITS_OF_A_PIECE && ++pieces[overlap.partner] == 2)
            list_track(physics, side == NEW ? TRACK_SPLIT : TRACK_JOINED, event, other, overlap.partner);
    }
    free(owner);
    return true;
}

static bool match_tracks(PhysicsChange *physics, Pairing *pairing, int event, TpcError *error) {
    const uint32_t tracks = pairing->sides[BASE].tracks + pairing->sides[NEW].tracks;
    TrackChange *list = reallocarray(physics->tracks, physics->track_count + 2 * (size_t)tracks + 1, sizeof *list);
    if (!list) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to list the tracks");
    physics->tracks = list;
    pairing->group = allocate_array(tracks, sizeof *pairing->group, "the tracks", error);
    pairing->overlaps = allocate_array(tracks, sizeof *pairing->overlaps, "the tracks", error);
    if (!pairing->group || !pairing->overlaps) return false;
    for (uint32_t track = 0; track < tracks; track++) pairing->group[track] = track;
    return match_side(physics, pairing, BASE, event, error) && match_side(physics, pairing, NEW, event, error);
}

/* Compares the tracks that are each other's partner. */
static bool pair_arrays(PhysicsChange *physics, const Pairing *pairing, const json_t *record, TpcError *error) {
    TrackPair *pairs = allocate_array(pairing->sides[BASE].tracks, sizeof *pairs, "the pairs of tracks", error);
    if (!pairs) return false;
    size_t count = 0;
    for (uint32_t track = 0; track < pairing->sides[BASE].tracks; track++) {
        const Overlap there = pairing->overlaps[track];
        if (there.partner == TPC_NONE) continue;
        const Overlap back = pairing->overlaps[first_track(pairing, NEW) + there.partner];
        if (back.partner == track)
            pairs[count++] =
                (TrackPair){track, there.partner, there.on_partner == there.hits && back.hits == there.hits};
    }
    TrackSet sets[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const QaObjects *objects = &pairing->sides[side];
        sets[side] = (TrackSet){objects, objects->format == 1 ? &pairing->track_files[side] : &objects->file};
    }
    const double drift_velocity = json_number_at(json_object_get(record, "detector"), "drift_velocity");
    const bool ok = arrays_add_event(physics->arrays, sets, pairs, count, drift_velocity, error);
    free(pairs);
    return ok;
}

/* ---- figures ---- */

static double *amounts_of(const Pairing *pairing, int side, uint32_t object) {
    const size_t rest = (size_t)pairing->sides[BASE].tracks + pairing->sides[NEW].tracks;
    if (object == TPC_NONE) return pairing->amounts[rest];
    if (object < QA_FIRST_TRACK_OBJECT) return pairing->amounts[rest + 1 + object];
    return pairing->amounts[find_group(pairing->group, first_track(pairing, side) + (object - QA_FIRST_TRACK_OBJECT))];
}

/* A quantile grows as the share of the values above a fixed threshold does, and that share is a ratio like any other.
 * The threshold lies between the two runs' results. It is soft, so that every pair near it has a say, and not only the
 * few that cross it. */
static double part_of(const FigureChange *figure, int side, QaAmount amount) {
    const QaFigureKind kind = figure->now.kind;
    const bool relative = kind == QA_RELATIVE_WIDTH || kind == QA_BAND_WIDTH;
    if (!relative && kind != QA_QUANTILE && kind != QA_MEDIAN) return amount.part;
    const double median = side == BASE ? figure->base.median : figure->now.median;
    const double size = fabs(relative ? 100 * (amount.part / median - 1) : amount.part);
    const double threshold = (figure->base.value + figure->now.value) / 2;
    return isnan(size) ? amount.whole : amount.whole / (1 + pow(threshold / size, THRESHOLD_SHARPNESS));
}

static void pair_figure(FigureChange *figure, const Pairing *pairing) {
    const String key = figure_key(figure);
    QaEntries entries[SIDES];
    for (int side = 0; side < SIDES; side++)
        if (!qa_objects_entries(&pairing->sides[side], key.text, &entries[side])) return;
    for (int side = 0; side < SIDES; side++)
        for (size_t i = 0; i < entries[side].count; i++) {
            double *amounts = amounts_of(pairing, side, entries[side].objects[i]);
            amounts[side == BASE ? BASE_PART : NEW_PART] += part_of(figure, side, entries[side].amounts[i]);
            amounts[side == BASE ? BASE_WHOLE : NEW_WHOLE] += entries[side].amounts[i].whole;
        }
    for (int side = 0; side < SIDES; side++)
        for (size_t i = 0; i < entries[side].count; i++) {
            double *amounts = amounts_of(pairing, side, entries[side].objects[i]);
            moments_add(&figure->moments, amounts);
            memset(amounts, 0, MOMENTS * sizeof *amounts);
        }
    figure->moments.events++;
}

static bool pair_sides(PhysicsChange *physics, Pairing *pairing, int event, TpcError *error) {
    const QaObjects *base = &pairing->sides[BASE], *now = &pairing->sides[NEW];
    if (base->clusters != now->clusters)
        return tpc_fail(error, TPC_BAD_INPUT,
                        "the objects of event %d are not those of the runs: their clusters differ", event);
    if (base->compressed_hash && now->compressed_hash) {
        physics->blocks.count++;
        physics->blocks.differing += base->compressed_hash != now->compressed_hash;
    }
    const uint64_t particles = base->particles > now->particles ? base->particles : now->particles;
    pairing->amounts =
        allocate_array(particles + base->tracks + now->tracks + 1, sizeof *pairing->amounts, "the objects", error);
    if (!pairing->amounts || !match_tracks(physics, pairing, event, error)) return false;
    for (int i = 0; i < physics->count; i++) pair_figure(&physics->figures[i], pairing);
    return true;
}

static bool read_side(Pairing *pairing, int side, const RunFolder *folder, int event, TpcError *error) {
    if (!qa_objects_read(&pairing->sides[side], qa_objects_path(folder->main.text, event).text, error)) return false;
    const String tracks = string_format("%s/tracks.%d.npz", folder->main.text, event);
    return pairing->sides[side].format > 1 || !record_lists_file(folder->record, tracks.text) ||
           npz_read(tracks.text, &pairing->track_files[side], error);
}

static bool pair_event(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, int event,
                       TpcError *error) {
    Pairing pairing = {0};
    const bool ok = read_side(&pairing, BASE, base, event, error) && read_side(&pairing, NEW, now, event, error) &&
                    pair_sides(physics, &pairing, event, error) && pair_arrays(physics, &pairing, now->record, error);
    for (int side = 0; side < SIDES; side++) {
        npz_free(&pairing.sides[side].file);
        npz_free(&pairing.track_files[side]);
    }
    free(pairing.overlaps);
    free(pairing.group);
    free(pairing.amounts);
    return ok;
}

static bool has_objects(const RunFolder *folder) {
    const size_t events = record_event_count(folder->record);
    for (size_t i = 0; i < events; i++)
        if (!record_lists_file(folder->record,
                               qa_objects_path(folder->main.text, record_event_index(folder->record, i)).text))
            return false;
    return events > 0;
}

static int by_interest(const void *first, const void *second) {
    const TrackChange *a = first, *b = second;
    if (a->fate != b->fate) return (int)a->fate - (int)b->fate;
    if (a->pt < b->pt || a->pt > b->pt) return a->pt < b->pt ? 1 : -1;
    if (a->event != b->event) return a->event > b->event ? 1 : -1;
    return (a->track > b->track) - (a->track < b->track);
}

bool pair_objects(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, TpcError *error) {
    if (!has_objects(base) || !has_objects(now)) return true;
    physics->arrays = arrays_create();
    if (!physics->arrays) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to compare the tracks");
    for (size_t i = 0; i < record_event_count(now->record); i++)
        if (!pair_event(physics, base, now, record_event_index(now->record, i), error)) return false;
    qsort(physics->tracks, physics->track_count, sizeof *physics->tracks, by_interest);
    physics->tracks_paired = true;
    return true;
}
