#include "io/event_clusters.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"

unsigned event_wants(const Event *event, unsigned want) {
    if (event->tpc.input == TPC_INPUT_CLUSTERS) return want & ~(unsigned)TPC_WANT_CLUSTERS;
    return want & TPC_WANT_CLUSTERS && event->digit_labels.labels ? want | TPC_WANT_PEAKS : want;
}

/* Notes for each cluster of a sector the digit at its peak, plus 1. Digits and each row's peaks are in order of time,
 * so one pass finds them all. */
static void find_peak_digits(const TpcEvent *event, int sector, const uint32_t *peaks, uint32_t *digit_of) {
    const uint32_t *start = event->plane_start + (ptrdiff_t)sector * TPC_ROWS;
    uint32_t next[TPC_ROWS];
    memcpy(next, start, sizeof next);
    for (uint32_t i = 0; i < event->digits.count[sector]; i++) {
        const TpcDigit *digit = &event->digits.at[sector][i];
        if (digit->row >= TPC_ROWS) continue; /* digits that come with pages are not checked */
        const uint32_t end = start[digit->row + 1], cell = TPC_PEAK(digit->time, digit->pad);
        uint32_t *first = &next[digit->row];
        while (*first < end && peaks[*first] < TPC_PEAK(digit->time, 0)) ++*first;
        for (uint32_t cluster = *first; cluster < end && peaks[cluster] <= cell; cluster++)
            if (peaks[cluster] == cell && !digit_of[cluster]) digit_of[cluster] = i + 1;
    }
}

/* The number of labels of the digit before `digit_after`, and the first of them. */
static uint32_t labels_of(const DigitLabels *labels, int sector, uint32_t digit_after, const uint32_t **first) {
    const uint32_t *start = labels->start[sector];
    if (!start || !digit_after) return 0;
    *first = labels->labels + start[digit_after - 1];
    return start[digit_after] - start[digit_after - 1];
}

/* Counts the clusters' labels into truth->label_start, and copies them too once truth->labels has room. */
static void take_labels(Event *event, const uint32_t *digit_of) {
    Truth *truth = &event->truth;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = event->tpc.plane_start[plane]; i < event->tpc.plane_start[plane + 1]; i++) {
            const uint32_t *first = NULL;
            const uint32_t count = labels_of(&event->digit_labels, plane / TPC_ROWS, digit_of[i], &first);
            truth->label_start[i + 1] = truth->label_start[i] + count;
            if (truth->labels && count) memcpy(truth->labels + truth->label_start[i], first, count * sizeof *first);
        }
}

/* A cluster has the labels of the digit at its peak. */
static bool label_clusters(Event *event, const uint32_t *peaks, TpcError *error) {
    Truth *truth = &event->truth;
    const uint32_t count = event_clusters(event);
    uint32_t *digit_of = allocate_array(count, sizeof *digit_of, "the labels", error);
    if (digit_of) truth->label_start = allocate_array(count + 1ULL, sizeof *truth->label_start, "the labels", error);
    if (truth->label_start) {
#pragma omp parallel for schedule(dynamic)
        for (int sector = 0; sector < TPC_SECTORS; sector++) find_peak_digits(&event->tpc, sector, peaks, digit_of);
        take_labels(event, digit_of);
        truth->labels = allocate_array(truth->label_start[count], sizeof *truth->labels, "the labels", error);
    }
    if (truth->labels) take_labels(event, digit_of);
    free(digit_of);
    return truth->labels;
}

static void forget_labels(Truth *truth) {
    free(truth->label_start);
    free(truth->labels);
    truth->label_start = truth->labels = NULL;
}

static bool adopt_clusters(Event *event, const TpcResult *result, TpcError *error) {
    const TpcEvent *found = result->clusters;
    TpcCluster *copy = allocate_array(result->cluster_count, sizeof *copy, "the clusters", error);
    if (!copy) return false;
    if (result->cluster_count) memcpy(copy, found->clusters, result->cluster_count * sizeof *copy);
    free((void *)event->tpc.clusters);
    event->tpc.clusters = copy;
    memcpy(event->tpc.plane_start, found->plane_start, sizeof found->plane_start);
    forget_labels(&event->truth);
    if (!event->digit_labels.labels || label_clusters(event, result->cluster_peak, error)) return true;
    forget_labels(&event->truth);
    return false;
}

const TpcResult *event_find_clusters(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                                     const TpcSettings *settings, TpcError *error) {
    const unsigned want = event_wants(event, TPC_WANT_CLUSTERS);
    const TpcResult *result = tpc_find_clusters(tracker, detector, settings, &event->tpc, want, error);
    return result && (!want || adopt_clusters(event, result, error)) ? result : NULL;
}

const TpcResult *event_track(Event *event, TpcTracker *tracker, const TpcDetector *detector,
                             const TpcSettings *settings, unsigned want, TpcError *error) {
    const TpcResult *result = tpc_track(tracker, detector, settings, &event->tpc, event_wants(event, want), error);
    return result && (!result->clusters || adopt_clusters(event, result, error)) ? result : NULL;
}

bool event_replace_by_block(Event *event, const TpcCompressed *block, TpcError *error) {
    const Event bare = {
        .index = event->index,
        .tpc = {.input = TPC_INPUT_COMPRESSED, .trd = event->tpc.trd, .collision_times = event->tpc.collision_times},
        .allocator = event->allocator};
    event->tpc.trd = (TpcTrdData){0};
    event_free(event);
    *event = bare;
    void *bytes = event_allocate_input(event, block->size, error);
    if (bytes) event->tpc.compressed = (TpcCompressed){memcpy(bytes, block->bytes, block->size), block->size, 0};
    return bytes;
}
