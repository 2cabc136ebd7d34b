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
        qa_fill_2d(map, row->x * cosine - y * sine, row->x * sine + y * cosine, on_pad[pad]);
    }
}

static bool on_wrong_track(const QaEvent *event, uint32_t cluster) {
    const TpcResult *result = event->result;
    if (result->cluster_class[cluster] != TPC_CLASS_ON_TRACK) return false;
    const uint32_t particle = event->field.match.tracks[result->cluster_track[cluster]].particle;
    return qa_find_label(event->field.census, cluster, particle) == TPC_NONE;
}

static void add(Tally tally, int class, bool wrong, int64_t weight) {
    tally[class] += weight, tally[WRONG] += wrong * weight, tally[ALL] += weight;
}

/* `of_particle` is NULL without truth. */
static void fill_plane(Clusters *clusters, const QaEvent *event, int plane, Tally *of_particle) {
    const uint32_t *start = event->event->tpc.plane_start, *label_start = event->event->truth.label_start;
    Tally tally = {0};
    int64_t several_labels = 0;
    for (uint32_t i = start[plane]; i < start[plane + 1]; i++) {
        const int class = event->result->cluster_class[i];
        const bool wrong = of_particle && on_wrong_track(event, i);
        add(tally, class, wrong, 1);
        if (!of_particle) continue;
        several_labels += label_start[i + 1] - label_start[i] > 1;
        for (uint32_t label = label_start[i]; label < label_start[i + 1]; label++) {
            const uint32_t particle = qa_label_particle(event->field.census, i, label);
            if (particle == TPC_NONE) continue;
            add(of_particle[particle], class, wrong, QA_WHOLE_WEIGHT / (label_start[i + 1] - label_start[i]));
        }
    }
    for (int i = 0; i < CLASSES; i++)
        qa_fill_weight(clusters->by_row[i], plane % TPC_ROWS + 0.5, tally[i] * QA_WHOLE_WEIGHT);
    for (int i = 0; i < TPC_CLASS_COUNT; i++) qa_ratio_add(&clusters->shares[i]->ratio, tally[i], tally[ALL]);
    if (of_particle) qa_ratio_add(&clusters->several_labels->ratio, several_labels, tally[ALL]);
}

/* A track's clusters come and go together. Each track takes its own away from the unattached ones. */
static bool attribute_to_tracks(Clusters *clusters, const QaEvent *event) {
    const TpcResult *result = event->result;
    struct {
        uint32_t attached, claimed;
    } *counts = calloc(result->tracks.count + 1, sizeof *counts);
    if (!counts) return false;
    const uint32_t all = event_clusters(event->event);
    for (uint32_t i = 0; i < all; i++) {
        if (result->cluster_class[i] == TPC_CLASS_UNATTACHED || result->cluster_track[i] >= result->tracks.count)
            continue;
        counts[result->cluster_track[i]].attached += result->cluster_class[i] == TPC_CLASS_ON_TRACK;
        counts[result->cluster_track[i]].claimed++;
    }
    QaFigure *attached = clusters->shares[TPC_CLASS_ON_TRACK], *unattached = clusters->shares[TPC_CLASS_UNATTACHED];
    qa_attribute(attached, TPC_NONE, 0, all);
    qa_attribute(unattached, TPC_NONE, all, all);
    for (uint64_t track = 0; track < result->tracks.count; track++) {
        qa_attribute(attached, qa_track_object(track), counts[track].attached, 0);
        qa_attribute(unattached, qa_track_object(track), -(double)counts[track].claimed, 0);
    }
    free(counts);
    return true;
}

static bool fill(void *state, const QaEvent *event) {
    Clusters *clusters = state;
    for (int plane = 0; plane < TPC_PLANES; plane++) fill_map(clusters->map, event, plane);
    if (!event->result->cluster_class) return true;
    const Truth *truth = &event->event->truth;
    Tally *of_particle = event->has_truth ? calloc((size_t)truth->particle_count + 1, sizeof *of_particle) : NULL;
    if (event->has_truth && !of_particle) return false;
    for (int plane = 0; plane < TPC_PLANES; plane++) fill_plane(clusters, event, plane, of_particle);
    for (uint32_t particle = 0; of_particle && truth->particles && particle < truth->particle_count; particle++)
        for (int i = 0; i < CLASSES; i++)
            if (of_particle[particle][i])
                qa_fill_weight(clusters->by_pt[i], event->field.census->particles[particle].pt,
                               of_particle[particle][i]);
    free(of_particle);
    return attribute_to_tracks(clusters, event);
}

const QaTopic qa_clusters_topic = {sizeof(Clusters), false, book, fill};
