#include "sim/full/clusters.h"

#include <omp.h>

#include "io/event_clusters.h"
#include "io/input.h"
#include "io/o2/event_writer.h"

struct FrameClusters {
    const Frame *frame;
    TpcTracker *tracker;
    TpcSettings *settings;
    TpcDetector detector;
    LIST(TpcCluster) clusters;
    LIST(uint32_t) label_start, labels;
    Event whole; /* it borrows the lists and the frame's truth */
};

static bool fail_on_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "no memory for the simulated clusters");
}

static bool set_up(FrameClusters *clusters, TpcError *error) {
    const FullSim *sim = clusters->frame->sim;
    clusters->detector = tpc_detector_nominal();
    clusters->detector.continuous = !sim->options.triggered;
    clusters->detector.frame_bins = full_sim_frame_bins(sim);
    clusters->settings = tpc_settings_create();
    if (!clusters->settings || (sim->options.truth && !LIST_ADD(&clusters->label_start, 0)))
        return fail_on_memory(error);
    const TpcTrackerOptions options = {.backend = TPC_BACKEND_CPU, .threads = omp_get_max_threads()};
    clusters->tracker = tpc_tracker_create(&options, error);
    return clusters->tracker;
}

FrameClusters *frame_clusters_create(const Frame *frame, TpcError *error) {
    FrameClusters *clusters = allocate_array(1, sizeof *clusters, "the simulated clusters", error);
    if (!clusters) return NULL;
    clusters->frame = frame;
    if (set_up(clusters, error)) return clusters;
    frame_clusters_destroy(clusters);
    return NULL;
}

void frame_clusters_destroy(FrameClusters *clusters) {
    if (!clusters) return;
    tpc_tracker_destroy(clusters->tracker);
    tpc_settings_destroy(clusters->settings);
    free(clusters->clusters.items);
    free(clusters->label_start.items);
    free(clusters->labels.items);
    free(clusters);
}

static bool resolve_labels(const Truth *truth, const SectorDigits *digits, DigitLabels *labels, TpcError *error) {
    if (!digits->label_start) return true;
    const uint32_t count = digits->label_start[digits->count];
    labels->labels = allocate_array(count, sizeof *labels->labels, "the labels", error);
    for (uint32_t i = 0; labels->labels && i < count; i++)
        labels->labels[i] = o2_label_particle(truth, digits->labels[i]);
    return labels->labels;
}

static bool append(FrameClusters *all, int sector, const Event *found, TpcError *error) {
    const uint32_t count = event_clusters(found), earlier = (uint32_t)all->clusters.count;
    if (earlier + count > TPC_MAX_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT, "the event has more than the %d clusters that it may have",
                        TPC_MAX_CLUSTERS);
    for (int plane = TPC_ROWS * sector; plane < TPC_ROWS * (sector + 1); plane++)
        all->whole.tpc.plane_start[plane + 1] = earlier + found->tpc.plane_start[plane + 1];
    if (!count) return true;
    if (!LIST_RESERVE(&all->clusters, count)) return fail_on_memory(error);
    memcpy(all->clusters.items + earlier, found->tpc.clusters, count * sizeof(TpcCluster));
    all->clusters.count += count;
    const Truth *truth = &found->truth;
    for (uint32_t i = 0; truth->label_start && i < count; i++) {
        for (uint32_t k = truth->label_start[i]; k < truth->label_start[i + 1]; k++)
            if (!LIST_ADD(&all->labels, truth->labels[k])) return fail_on_memory(error);
        if (!LIST_ADD(&all->label_start, (uint32_t)all->labels.count)) return fail_on_memory(error);
    }
    return true;
}

bool frame_clusters_add_sector(FrameClusters *clusters, int sector, const SectorDigits *digits, TpcError *error) {
    Event event = {.tpc.input = TPC_INPUT_DIGITS};
    event.tpc.digits.at[sector] = digits->digits;
    event.tpc.digits.count[sector] = digits->count;
    event.digit_labels.start[sector] = digits->label_start;
    const bool ok = resolve_labels(&clusters->frame->truth, digits, &event.digit_labels, error) &&
                    event_find_clusters(&event, clusters->tracker, &clusters->detector, clusters->settings, error) &&
                    append(clusters, sector, &event, error);
    /* These two were only lent. */
    event.tpc.digits.at[sector] = NULL;
    event.digit_labels.start[sector] = NULL;
    event_free(&event);
    return ok;
}

const Event *frame_clusters_event(FrameClusters *clusters) {
    Event *event = &clusters->whole;
    event->tpc.clusters = clusters->clusters.items;
    event->truth = clusters->frame->truth;
    event->truth.label_start = clusters->label_start.items;
    event->truth.labels = clusters->labels.items;
    return event;
}
