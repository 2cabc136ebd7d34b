/* What became of the clusters: by pad row, and with truth by their particle's pT. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>

/* After the tracker's classes: those of the attached clusters that their track's particle did not make, and all. */
enum { WRONG = TPC_CLASS_COUNT, ALL, CLASSES };
enum { PAD_UNITS = 64, MOST_PADS = (UINT16_MAX + PAD_UNITS / 2) / PAD_UNITS + 1 };

typedef struct {
    QaCounts *by_pt[CLASSES], *by_row[CLASSES], *map;
    QaFigure *shares[TPC_CLASS_COUNT], *several_labels;
} Clusters;

typedef int64_t Tally[CLASSES];

static const struct {
    const char *name, *figure, *title;
} CLASS[CLASSES] = {[TPC_CLASS_UNATTACHED] = {"Unattached", "unattached", "Unattached clusters"},
                    [TPC_CLASS_LOOPER] = {"Looper", "looper", "Clusters on a looper's path"},
                    [TPC_CLASS_ADJACENT] = {"Adjacent", "adjacent", "Clusters beside a hit"},
                    [TPC_CLASS_REJECTED] = {"Rejected", "rejected", "Clusters rejected by their track"},
                    [TPC_CLASS_ON_TRACK] = {"Attached", "attached", "Clusters on a track"},
                    [WRONG] = {"Wrong", NULL, "Clusters on another particle's track"},
                    [ALL] = {"All", NULL, "All clusters"}};

static void book_axis(QaCounts *counts[CLASSES], QaSums *sums, HistogramAxis axis, const char *suffix) {
    for (int i = 0; i < CLASSES; i++)
        counts[i] = qa_book(sums, string_format("clusters%s%s", CLASS[i].name, suffix).text, CLASS[i].title, axis,
                            (HistogramAxis){.title = "clusters"});
    for (int i = 0; i < ALL; i++)
        qa_book_derived(sums, string_format("clusterShare%s%s", CLASS[i].name, suffix).text, CLASS[i].title,
                        "share of clusters (%)", QA_SHARE, counts[i], (QaCounts *[]){counts[ALL], NULL});
}

/* Only the two ends are judged: a cluster that moves between the classes in the middle is no better off. */
static QaAim aim_of(int class) {
    if (class == TPC_CLASS_ON_TRACK) return QA_ON_SAME_DATA(QA_HIGHER);
    if (class == TPC_CLASS_UNATTACHED) return QA_ON_SAME_DATA(QA_LOWER);
    return QA_NOT_JUDGED("it trades with the attached and the unattached clusters, which are judged");
}

static void book(void *state, QaSums *sums) {
    Clusters *clusters = state;
    book_axis(clusters->by_pt, sums, QA_AXIS[QA_VS_PT], "");
    book_axis(clusters->by_row, sums, QA_ROW_AXIS, "VsRow");
    clusters->map = qa_book(sums, "clXY", "Clusters", (HistogramAxis){"x (cm)", 130, -260, 260, false},
                            (HistogramAxis){"y (cm)", 130, -260, 260, false});
    for (int i = TPC_CLASS_COUNT - 1; i >= 0; i--) {
        const String name = string_format("clusters_%s", CLASS[i].figure);
        clusters->shares[i] = qa_book_figure(sums, QA_BLOCK_TRACKS,
                                             (QaFigureInfo){name.text, CLASS[i].title, QA_PERCENT, aim_of(i), NULL});
    }
    clusters->several_labels = qa_book_figure(
        sums, QA_BLOCK_FIELD,
        (QaFigureInfo){"several_labels", "Clusters with several labels", QA_PERCENT, QA_OF_THE_INPUT, NULL});
}

/* ---- counting, on all threads ---- */

typedef struct {
    Tally classes;
    int64_t several_labels;
} PlaneTally;

typedef struct {
    uint32_t attached, claimed; /* clusters on the track, and those of any class that name it */
} TrackTally;

typedef struct {
    Clusters *clusters;
    const QaEvent *event;
    QaTiles tiles;
    PlaneTally *planes;
    TrackTally *tracks;
    uint8_t *pt_bins; /* of the particles; NULL if their momenta are not known */
} Filling;

typedef struct {
    uint32_t track;
    TrackTally tally;
} Slot;

/* What one span has yet to add to the shared counts. */
typedef struct {
    Slot *slots;
    uint32_t mask;
    Tally by_pt[UINT8_MAX + 1]; /* by bin, and without ALL */
} Pending;

/* Clusters count at the nominal centre of their pad, which spares a transform for each. */
static void fill_map(QaCounts *map, const QaEvent *event, int plane) {
    const TpcEvent *tpc = &event->event->tpc;
    const TpcRow *row = &event->detector->rows[plane % TPC_ROWS];
    uint32_t on_pad[MOST_PADS] = {0};
    for (uint32_t i = tpc->plane_start[plane]; i < tpc->plane_start[plane + 1]; i++)
        on_pad[(tpc->clusters[i].pad + PAD_UNITS / 2) / PAD_UNITS]++;
    const double alpha = tpc_sector_alpha(plane / TPC_ROWS), cosine = cos(alpha), sine = sin(alpha);
    for (int pad = 0; pad < MOST_PADS; pad++) {
        if (!on_pad[pad]) continue;
        const double y = (plane < TPC_PLANES / 2 ? 1 : -1) * (pad - 0.5 * (row->pads - 1)) * row->pad_width;
        int64_t *cell = qa_cell_2d(map, row->x * cosine - y * sine, row->x * sine + y * cosine);
#pragma omp atomic
        *cell += (int64_t)on_pad[pad] * QA_WHOLE_WEIGHT;
    }
}

static bool map_planes(void *context, QaSpan planes) {
    const Filling *filling = context;
    for (uint64_t plane = planes.first; plane < planes.end; plane++)
        fill_map(filling->clusters->map, filling->event, (int)plane);
    return true;
}

static bool find_pt_bins(void *context, QaSpan particles) {
    const Filling *filling = context;
    for (uint64_t i = particles.first; i < particles.end; i++)
        filling->pt_bins[i] = (uint8_t)histogram_bin(&QA_AXIS[QA_VS_PT], filling->event->field.census->particles[i].pt);
    return true;
}

static void empty_slot(const Filling *filling, Slot *slot) {
    if (slot->tally.claimed == 0) return;
    TrackTally *tally = &filling->tracks[slot->track];
#pragma omp atomic
    tally->attached += slot->tally.attached;
#pragma omp atomic
    tally->claimed += slot->tally.claimed;
    slot->tally = (TrackTally){0};
}

static void count_owners(const Filling *filling, const Pending *pending, QaSpan clusters, PlaneTally *tally) {
    const uint8_t *classes = filling->event->result->cluster_class;
    const uint32_t *owners = filling->event->result->cluster_track, mask = pending->mask;
    const uint64_t tracks = filling->event->result->tracks.count;
    for (uint64_t i = clusters.first; i < clusters.end; i++) {
        const uint32_t class = classes[i], track = owners[i];
        tally->classes[class]++;
        if (class == TPC_CLASS_UNATTACHED || track >= tracks) continue;
        Slot *slot = &pending->slots[track & mask];
        if (slot->track != track) empty_slot(filling, slot);
        slot->track = track;
        slot->tally.attached += class == TPC_CLASS_ON_TRACK;
        slot->tally.claimed++;
    }
}

/* By the field's rules, each particle counts as itself. */
static void count_labels(const Filling *filling, Pending *pending, QaSpan clusters, PlaneTally *tally) {
    const QaEvent *event = filling->event;
    const uint32_t *start = event->event->truth.label_start, *labels = event->event->truth.labels;
    const uint8_t *classes = event->result->cluster_class, *pt_bins = filling->pt_bins;
    for (uint32_t i = (uint32_t)clusters.first; i < clusters.end; i++) {
        const uint32_t class = classes[i], count = start[i + 1] - start[i];
        bool wrong = false;
        if (class == TPC_CLASS_ON_TRACK) {
            const uint32_t owner = event->field.match.tracks[event->result->cluster_track[i]].particle;
            const bool plainly_right = count > 0 && labels[start[i]] == owner && owner != TPC_NONE;
            wrong = !plainly_right && qa_find_label(event->field.census, i, owner) == TPC_NONE;
        }
        if (wrong) tally->classes[WRONG]++;
        if (count > 1) tally->several_labels++;
        for (uint32_t label = start[i]; pt_bins && label < start[i + 1]; label++) {
            const uint32_t particle =
                label == start[i] ? labels[label] : qa_label_particle(event->field.census, i, label);
            if (particle == TPC_NONE) continue;
            const int64_t weight = count == 1 ? QA_WHOLE_WEIGHT : QA_WHOLE_WEIGHT / count;
            pending->by_pt[pt_bins[particle]][class] += weight;
            if (wrong) pending->by_pt[pt_bins[particle]][WRONG] += weight;
        }
    }
}

static void count_row(const Filling *filling, Pending *pending, uint64_t tile, int row) {
    const QaSpan clusters = qa_tile_clusters(&filling->tiles, tile, row);
    PlaneTally tally = {.classes[ALL] = (int64_t)(clusters.end - clusters.first)};
    count_owners(filling, pending, clusters, &tally);
    if (filling->event->has_truth) count_labels(filling, pending, clusters, &tally);
    PlaneTally *plane = &filling->planes[qa_tile_plane(&filling->tiles, tile, row)];
    for (int i = 0; i < CLASSES; i++) {
#pragma omp atomic
        plane->classes[i] += tally.classes[i];
    }
#pragma omp atomic
    plane->several_labels += tally.several_labels;
}

static void fill_pt_bin(Clusters *clusters, int bin, const Tally tally) {
    for (int i = 0; i < ALL; i++) clusters->by_pt[i]->cells[bin] += tally[i];
    for (int i = 0; i < TPC_CLASS_COUNT; i++) clusters->by_pt[ALL]->cells[bin] += tally[i];
}

static bool count_tiles(void *context, QaSpan tiles) {
    const Filling *filling = context;
    const uint32_t slot_count = qa_slot_count(filling->event->result->tracks.count);
    Pending pending = {.slots = calloc(slot_count, sizeof(Slot)), .mask = slot_count - 1};
    if (!pending.slots) return false;
    for (uint64_t tile = tiles.first; tile < tiles.end; tile++)
        for (int row = 0; row < TPC_ROWS; row++) count_row(filling, &pending, tile, row);
    for (uint32_t slot = 0; slot < slot_count; slot++) empty_slot(filling, &pending.slots[slot]);
    free(pending.slots);
#pragma omp critical(qa_clusters)
    for (int bin = 0; bin < QA_AXIS[QA_VS_PT].bins + 2; bin++) fill_pt_bin(filling->clusters, bin, pending.by_pt[bin]);
    return true;
}

/* ---- filling ---- */

static void fill_plane(Clusters *clusters, const QaEvent *event, int plane, const PlaneTally *tally) {
    const int64_t all = tally->classes[ALL];
    for (int i = 0; i < CLASSES; i++)
        qa_fill_weight(clusters->by_row[i], plane % TPC_ROWS + 0.5, tally->classes[i] * QA_WHOLE_WEIGHT);
    for (int i = 0; i < TPC_CLASS_COUNT; i++) qa_ratio_add(&clusters->shares[i]->ratio, tally->classes[i], all);
    if (event->has_truth) qa_ratio_add(&clusters->several_labels->ratio, tally->several_labels, all);
}

/* A track's clusters come and go together. Each track takes its own away from the unattached ones. */
static void attribute_to_tracks(Clusters *clusters, const QaEvent *event, const TrackTally *tallies) {
    const uint32_t all = event_clusters(event->event);
    QaFigure *attached = clusters->shares[TPC_CLASS_ON_TRACK], *unattached = clusters->shares[TPC_CLASS_UNATTACHED];
    qa_attribute(attached, TPC_NONE, 0, all);
    qa_attribute(unattached, TPC_NONE, all, all);
    for (uint64_t track = 0; track < event->result->tracks.count; track++) {
        qa_attribute(attached, qa_track_object(track), tallies[track].attached, 0);
        qa_attribute(unattached, qa_track_object(track), -(double)tallies[track].claimed, 0);
    }
}

static bool fill(void *state, const QaEvent *event) {
    Filling filling = {.clusters = state, .event = event, .tiles = qa_tiles(&event->event->tpc)};
    qa_in_spans(event->threads, TPC_PLANES, map_planes, &filling);
    if (!event->result->cluster_class) return true;
    const Truth *truth = &event->event->truth;
    const uint32_t particles = event->has_truth && truth->particles ? truth->particle_count : 0;
    filling.planes = calloc(TPC_PLANES, sizeof *filling.planes);
    filling.tracks = calloc(event->result->tracks.count + 1, sizeof *filling.tracks);
    filling.pt_bins = particles ? malloc(particles) : NULL;
    const bool ok = filling.planes && filling.tracks && (filling.pt_bins || !particles) &&
                    qa_in_spans(event->threads, particles, find_pt_bins, &filling) &&
                    qa_in_spans(event->threads, filling.tiles.count, count_tiles, &filling);
    for (int plane = 0; ok && plane < TPC_PLANES; plane++) fill_plane(state, event, plane, &filling.planes[plane]);
    if (ok) attribute_to_tracks(state, event, filling.tracks);
    free(filling.planes);
    free(filling.tracks);
    free(filling.pt_bins);
    return ok;
}

const QaTopic qa_clusters_topic = {sizeof(Clusters), false, book, fill};
