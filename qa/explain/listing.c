/* See listing.h. */
#include "qa/explain/listing.h"

#include <stdlib.h>

#include "qa/topics/topic.h"

/* A track that passes the beam line within this distance (cm) counts as a primary. */
static const double PRIMARY_DISTANCE = 3;

static bool points_to_beam(const HistoryIndex *index, uint32_t track) {
    const float *param = &index->tracks->param[5 * (size_t)track];
    const double x = index->tracks->x[track], y = param[0], sine = param[2], cosine = sqrt(fmax(0, 1 - sine * sine));
    /* The distance of a circle from the origin, in a form that holds for a straight line too. */
    const double curvature = QA_CURVATURE * index->detector->bz * param[4];
    const double power = curvature * (x * x + y * y) + 2 * (y * cosine - x * sine);
    return fabs(power) / (1 + sqrt(fmax(0, 1 + curvature * power))) < PRIMARY_DISTANCE;
}

static bool passes(const HistoryIndex *index, const ListFilter *filter, float pt, Numbers clusters, bool primary) {
    bool in_sector = filter->sector == ANY_SECTOR;
    for (uint32_t i = 0; !in_sector && i < clusters.count; i++)
        in_sector = cluster_plane(index, clusters.items[i]) / TPC_ROWS == filter->sector;
    return in_sector && pt >= filter->min_pt && pt <= filter->max_pt && (primary || !filter->primaries);
}

static Subject subject_of(const Listing *listing, uint32_t entry) {
    if (listing->kind < LIST_SUSPECTS) return (Subject){TPC_NONE, entry};
    if (listing->kind == LIST_SUSPECTS) return (Subject){listing->suspects.items[entry].track, TPC_NONE};
    return change_subject(&listing->changes->items[entry]);
}

static bool entry_passes(const Listing *listing, const ListFilter *filter, uint32_t entry) {
    const HistoryIndex *index = listing->index;
    const Subject subject = subject_of(listing, entry);
    if (subject.particle != TPC_NONE) {
        const QaParticle *particle = &index->census.particles[subject.particle];
        return passes(index, filter, particle->pt, particle_clusters(index, subject.particle), particle->primary);
    }
    if (subject.track != TPC_NONE)
        return passes(index, filter, track_pt(index->tracks, subject.track), hits_of(index->tracks, subject.track),
                      points_to_beam(index, subject.track));
    const Change *gone = &listing->changes->items[entry];
    return passes(index, filter, gone->pt, hits_of(&listing->changes->earlier.tracks, gone->number), false);
}

static bool is_of_kind(const Listing *listing, uint32_t entry) {
    if (listing->kind < LIST_SUSPECTS) return listing->index->particle_faults[entry] & FAULT_LOST << listing->kind;
    return listing->kind < LIST_WORSE ||
           change_trend(listing->changes->items[entry].kind) == (listing->kind == LIST_WORSE ? WORSE : BETTER);
}

bool listing_open(Listing *listing, const HistoryIndex *index, const Changes *changes, ListKind kind, ListFilter filter,
                  TpcError *error) {
    *listing = (Listing){.index = index, .changes = changes, .kind = kind};
    if (kind >= LIST_CHANGED && !changes_known(changes))
        return tpc_fail(error, TPC_BAD_INPUT, "there is no earlier run to compare with: give one with --against");
    if (kind != LIST_SUSPECTS && kind != LIST_CHANGED && !index->has_truth)
        return tpc_fail(error, TPC_BAD_INPUT, "event %d has no truth, so it has no particles; try %s",
                        index->event->index, kind < LIST_SUSPECTS ? "suspects" : "changed");
    if (kind == LIST_SUSPECTS && !suspects_find(&listing->suspects, index, error)) return false;
    const uint32_t count = kind < LIST_SUSPECTS    ? index->faulty.count
                           : kind == LIST_SUSPECTS ? listing->suspects.count
                                                   : changes->count;
    listing->entries.items = calloc((size_t)count + 1, sizeof *listing->entries.items);
    if (!listing->entries.items) {
        listing_close(listing);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the list");
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t entry = kind < LIST_SUSPECTS ? index->faulty.items[i] : i;
        if (is_of_kind(listing, entry) && entry_passes(listing, &filter, entry))
            listing->entries.items[listing->entries.count++] = entry;
    }
    return true;
}

void listing_close(Listing *listing) {
    free(listing->suspects.items);
    free(listing->entries.items);
    *listing = (Listing){0};
}

Subject listing_subject(const Listing *listing, uint32_t position) {
    return subject_of(listing, listing->entries.items[position]);
}

bool listing_diagnose(Diagnosis *diagnosis, const Listing *listing, uint32_t position, TpcError *error) {
    const uint32_t entry = listing->entries.items[position];
    if (listing->kind < LIST_SUSPECTS)
        return diagnosis_of_fault(diagnosis, listing->index, subject_of(listing, entry), FAULT_LOST << listing->kind,
                                  error);
    if (listing->kind == LIST_SUSPECTS)
        return suspect_diagnose(diagnosis, listing->index, &listing->suspects.items[entry], error);
    return change_diagnose(diagnosis, listing->index, listing->changes, &listing->changes->items[entry], error);
}

bool listing_causes(CauseTally *tally, const Listing *listing, TpcError *error) {
    const uint32_t stride = (listing->entries.count + MOST_DIAGNOSED - 1) / MOST_DIAGNOSED;
    *tally = (CauseTally){0};
    for (uint32_t i = 0; i < listing->entries.count; i += stride) {
        Diagnosis diagnosis;
        if (!listing_diagnose(&diagnosis, listing, i, error)) return false;
        cause_tally_add(tally, &diagnosis.cause, &diagnosis.obstacles);
        diagnosis_free(&diagnosis);
    }
    return true;
}

static int group_at(const Listing *listing, uint32_t position) {
    const uint32_t entry = listing->entries.items[position];
    return listing->kind == LIST_SUSPECTS ? listing->suspects.items[entry].grade
                                          : (int)listing->changes->items[entry].kind;
}

ListGroup listing_group(const Listing *listing, uint32_t first) {
    const bool of_suspects = listing->kind == LIST_SUSPECTS;
    const int number = group_at(listing, first);
    ListGroup group = {of_suspects ? suspect_grade_phrase(number)
                                   : string_format("%s", change_kind_name((ChangeKind)number)),
                       0, of_suspects ? suspect_grade_percent(number) : 0, 0};
    for (uint32_t i = first; i < listing->entries.count && group_at(listing, i) == number; i++) {
        group.count++;
        group.real += of_suspects && listing->suspects.items[listing->entries.items[i]].real;
    }
    return group;
}
