/* See survey.h. */
#include "run/survey.h"

#include "formats/compressed/block.h"
#include "track/sets/hit.h"

/* A plane is overfull if it has more than this many times the mean number of clusters. */
enum { OVERFULL = 64 };

/* The times are those of each plane's first and last cluster, which is a sample if clusters are unsorted. An overfull
 * plane is read whole: cells that miss its times would leave all its hits to one team's sort. */
void sample_cluster_times(const TpcEvent *event, int32_t *first, int32_t *last) {
    const uint32_t overfull = OVERFULL * (event->plane_start[TPC_PLANES] / TPC_PLANES + 1);
    *first = HIT_TIME;
    *last = 0;
    for (const uint32_t *start = event->plane_start; start < event->plane_start + TPC_PLANES; start++) {
        const uint32_t count = start[1] - start[0], stride = count > overfull || count < 2 ? 1 : count - 1;
        for (uint32_t i = start[0]; i < start[1]; i += stride) {
            *first = min_int(*first, cluster_tick(&event->clusters[i]));
            *last = max_int(*last, cluster_tick(&event->clusters[i]));
        }
    }
}

/* Returns whether both are known to be measured. */
static bool compare_clusters(const TpcCluster *a, const TpcCluster *b, Measured *measured) {
    measured->widths |= a->sigma_pad != b->sigma_pad || a->sigma_time != b->sigma_time;
    measured->charges |= a->q_total != b->q_total;
    return measured->widths && measured->charges;
}

Measured measured_in_clusters(const TpcEvent *event) {
    Measured measured = {0};
    for (uint32_t i = 1; i < event->plane_start[TPC_PLANES]; i++)
        if (compare_clusters(event->clusters, &event->clusters[i], &measured)) break;
    return measured;
}

/* The widths and charge of a block's attached clusters, and after them of its loose ones. */
static TpcCluster shape_in_block(const BlockArrays *arrays, uint32_t attached, uint32_t i) {
    if (i < attached)
        return (TpcCluster){.sigma_pad = arrays->attached_sigma_pad[i],
                            .sigma_time = arrays->attached_sigma_time[i],
                            .q_total = arrays->attached_q_total[i]};
    i -= attached;
    return (TpcCluster){.sigma_pad = arrays->loose_sigma_pad[i],
                        .sigma_time = arrays->loose_sigma_time[i],
                        .q_total = arrays->loose_q_total[i]};
}

Measured measured_in_block(const void *block) {
    const BlockHead head = block_head(block);
    const BlockArrays arrays = block_arrays(block);
    Measured measured = {0};
    for (uint32_t i = 1; i < head.attached + head.loose; i++) {
        const TpcCluster before = shape_in_block(&arrays, head.attached, i - 1),
                         cluster = shape_in_block(&arrays, head.attached, i);
        if (compare_clusters(&before, &cluster, &measured)) break;
    }
    return measured;
}
