#include "io/event.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

enum { STEPS = 64, TIME_MASK = 0xffffff, FLAGS_SHIFT = 24 };

bool cluster_pack(double pad, double time, unsigned flags, TpcCluster *cluster) {
    const double pad_steps = round(pad * STEPS), time_steps = round(time * STEPS);
    if (!(pad_steps >= 0 && pad_steps <= UINT16_MAX && time_steps >= 0 && time_steps <= TIME_MASK)) return false;
    /* A minimum-ionising particle's: 0.5 pads and 0.6 time bins wide. */
    *cluster = (TpcCluster){.time_flags = (uint32_t)time_steps | flags << FLAGS_SHIFT,
                            .pad = (uint16_t)pad_steps,
                            .sigma_time = 19,
                            .sigma_pad = 16,
                            .q_max = 20,
                            .q_total = 70};
    return true;
}

void event_note(Event *event, const char *what, uint64_t count) {
    if (count && event->note_count < EVENT_NOTES) event->notes[event->note_count++] = (TpcNote){what, count, 0};
}

static void release_input(const Allocator *allocator, const void *input) {
    if (!allocator->allocate)
        free((void *)input);
    else if (input && allocator->release)
        allocator->release(allocator->context, (void *)input);
}

void *event_allocate_input(Event *event, uint64_t bytes, TpcError *error) {
    const Allocator *allocator = &event->allocator;
    return allocator->allocate ? allocator->allocate(allocator->context, bytes, error)
                               : allocate_array(bytes, 1, "the event's TPC data", error);
}

TpcCluster *event_allocate_clusters(Event *event, uint32_t count, TpcError *error) {
    TpcCluster *clusters = event_allocate_input(event, count * sizeof *clusters, error);
    event->tpc.clusters = clusters;
    return clusters;
}

static bool reorder_labels(Truth *truth, const uint32_t *order, uint32_t kept, uint32_t count, TpcError *error) {
    if (!truth->label_start) return true;
    uint32_t *start = allocate_array(kept + 1ULL, sizeof *start, "the labels", error);
    uint32_t *labels = start ? allocate_array(truth->label_start[count], sizeof *labels, "the labels", error) : NULL;
    if (!labels) {
        free(start);
        return false;
    }
    for (uint32_t i = 0; i < kept; i++) {
        const uint32_t first = truth->label_start[order[i]], number = truth->label_start[order[i] + 1] - first;
        memcpy(labels + start[i], truth->labels + first, number * sizeof *labels);
        start[i + 1] = start[i] + number;
    }
    free(truth->label_start);
    free(truth->labels);
    truth->label_start = start;
    truth->labels = labels;
    return true;
}

/* A stable counting sort. Returns each kept cluster's index in the file, or NULL. */
static uint32_t *order_by_plane(const uint16_t *planes, uint32_t count, uint32_t *start, TpcError *error) {
    memset(start, 0, (TPC_PLANES + 1) * sizeof *start);
    for (uint32_t i = 0; i < count; i++)
        if (planes[i] != NO_PLANE) start[planes[i] + 1]++;
    for (int plane = 0; plane < TPC_PLANES; plane++) start[plane + 1] += start[plane];
    uint32_t next[TPC_PLANES];
    memcpy(next, start, sizeof next);
    uint32_t *order = allocate_array(start[TPC_PLANES], sizeof *order, "the order of the clusters", error);
    for (uint32_t i = 0; order && i < count; i++)
        if (planes[i] != NO_PLANE) order[next[planes[i]]++] = i;
    return order;
}

bool event_arrange(Event *event, const TpcCluster *clusters, const uint16_t *planes, uint32_t count, TpcError *error) {
    uint32_t *order = order_by_plane(planes, count, event->tpc.plane_start, error);
    if (!order) return false;
    const uint32_t kept = event_clusters(event);
    /* The event's own clusters are by plane already, so they only move towards the front. */
    TpcCluster *sorted =
        clusters == event->tpc.clusters ? (TpcCluster *)clusters : event_allocate_clusters(event, kept, error);
    bool ok = sorted && reorder_labels(&event->truth, order, kept, count, error);
    for (uint32_t i = 0; ok && i < kept; i++) sorted[i] = clusters[order[i]];
    for (uint32_t i = 0; ok && event->file_index && i < kept; i++) order[i] = event->file_index[order[i]];
    free(event->file_index);
    event->file_index = order;
    event->dropped += count - kept;
    return ok;
}

bool event_cut_time(Event *event, int time_bin, TpcError *error) {
    const uint32_t count = event_clusters(event), *start = event->tpc.plane_start;
    uint16_t *planes = allocate_array(count, sizeof *planes, "the time cut", error);
    if (!planes) return false;
    bool any = false;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = start[plane]; i < start[plane + 1]; i++) {
            const bool late = cluster_time(&event->tpc.clusters[i]) >= time_bin;
            planes[i] = late ? NO_PLANE : (uint16_t)plane;
            any |= late;
        }
    const bool ok = !any || event_arrange(event, event->tpc.clusters, planes, count, error);
    free(planes);
    return ok;
}

void event_free(Event *event) {
    const TpcEvent *tpc = &event->tpc;
    /* Clusters that were made from other input are not the allocator's. */
    release_input(tpc->input == TPC_INPUT_CLUSTERS ? &event->allocator : &(Allocator){0}, tpc->clusters);
    release_input(&event->allocator, tpc->pages.bytes);
    release_input(&event->allocator, tpc->compressed.bytes);
    release_input(&event->allocator, event->digit_block);
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        if (!event->digit_block) free((void *)tpc->digits.at[sector]);
        free(event->digit_labels.start[sector]);
    }
    free(event->digit_labels.labels);
    const Truth *truth = &event->truth;
    const TpcTrdData *trd = &event->tpc.trd;
    const void *arrays[] = {truth->label_start,     truth->labels,      truth->particles,
                            truth->collisions,      trd->tracklets,     trd->points,
                            trd->trigger_time,      trd->trigger_first, trd->trigger_used,
                            truth->tracklet_labels, event->file_index};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free((void *)arrays[i]);
    *event = (Event){0};
}
