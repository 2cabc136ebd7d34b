/* Two clusters of different particles that lie two to three pads apart have samples in common, but seldom each other's
 * signal at their peaks. So with wide labels about 70% of them name their neighbour's particle, and otherwise about
 * 15%, whatever the occupancy. */
#include "io/label_kind.h"

#include <math.h>
#include <stdlib.h>

#include "io/input.h"

static const double NEAREST_PADS = 2, FARTHEST_PADS = 3, FARTHEST_BINS = 2;
/* What is expected counts as so many neighbours seen, of which these are named. */
enum { EXPECTED_NEIGHBOURS = 20, NAMED_IF_WIDE = 14, NAMED_IF_NARROW = 3 };
/* The limits of the sample. The step between its planes reaches them all. */
enum { ENOUGH_NEIGHBOURS = 2000, ENOUGH_CLUSTERS = 200000, MOST_FOLLOWERS = 16, PLANE_STEP = 1009 };

typedef struct {
    double time, pad;
    uint32_t cluster, particle;
} Spot;

typedef struct {
    uint64_t clusters, neighbours, named;
} Sample;

static int by_time(const void *first, const void *second) {
    const Spot *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->pad > b->pad) - (a->pad < b->pad);
}

static bool names(const Truth *truth, uint32_t cluster, uint32_t particle) {
    for (uint32_t label = truth->label_start[cluster]; label < truth->label_start[cluster + 1]; label++)
        if (truth->labels[label] == particle) return true;
    return false;
}

/* The clusters whose first label is a particle, in order of time. Returns their number. */
static uint32_t list_spots(const Event *event, int plane, Spot *spots) {
    const uint32_t *start = event->truth.label_start, *labels = event->truth.labels;
    uint32_t count = 0;
    for (uint32_t i = event->tpc.plane_start[plane]; i < event->tpc.plane_start[plane + 1]; i++) {
        const TpcCluster *cluster = &event->tpc.clusters[i];
        if (start[i] < start[i + 1] && labels[start[i]] != TPC_NONE)
            spots[count++] = (Spot){cluster_time(cluster), cluster_pad(cluster), i, labels[start[i]]};
    }
    qsort(spots, count, sizeof *spots, by_time);
    return count;
}

static void count_neighbours(const Truth *truth, const Spot *spots, uint32_t count, Sample *sample) {
    for (const Spot *a = spots; a < spots + count; a++)
        for (const Spot *b = a + 1; b < spots + count && b - a <= MOST_FOLLOWERS && b->time - a->time < FARTHEST_BINS;
             b++) {
            const double pads = fabs(a->pad - b->pad);
            if (a->particle == b->particle || pads < NEAREST_PADS || pads >= FARTHEST_PADS) continue;
            sample->neighbours += 2;
            sample->named += names(truth, a->cluster, b->particle) + names(truth, b->cluster, a->particle);
        }
    sample->clusters += count;
}

bool event_judge_labels(Event *event, bool expect_wide, TpcError *error) {
    Sample sample = {.neighbours = EXPECTED_NEIGHBOURS, .named = expect_wide ? NAMED_IF_WIDE : NAMED_IF_NARROW};
    for (int i = 0; i < TPC_PLANES && sample.neighbours < ENOUGH_NEIGHBOURS && sample.clusters < ENOUGH_CLUSTERS; i++) {
        const int plane = i * PLANE_STEP % TPC_PLANES;
        const uint32_t clusters = event->tpc.plane_start[plane + 1] - event->tpc.plane_start[plane];
        if (clusters < 2) continue;
        Spot *spots = allocate_array(clusters, sizeof *spots, "the labels", error);
        if (!spots) return false;
        count_neighbours(&event->truth, spots, list_spots(event, plane, spots), &sample);
        free(spots);
    }
    event->truth.wide_labels = 2 * sample.named > sample.neighbours;
    return true;
}
