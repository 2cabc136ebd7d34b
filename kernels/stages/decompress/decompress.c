/* See decompress.h.
 *
 * On a GPU the block takes far longer to arrive than to decode, so it travels in the order in which it is needed. The
 * filter runs while the attached clusters' charges are on their way. The loose clusters come last, in parts of whole
 * sectors, and the next stages start on each part while the others travel. */
#include "stages/decompress/decompress.h"

#include "compression/import.h"
#include "stages/decompress/kernels.h"

DECOMPRESS_KERNELS(USE_KERNEL)

/* A part costs some tens of calls, which pays only if it takes a millisecond to arrive. */
enum { LOOSE_PER_PART = 1 << 22, MOST_LOOSE_PARTS = 6 };

/* The arrays by the kernel that first needs them. */
#define CHAIN_ARRAYS(X)                                                                                                \
    X(chain_length)                                                                                                    \
    X(qpt_code)                                                                                                        \
    X(first_row) X(first_sector) X(first_tick) X(first_pad) X(row_code) X(sector_code) X(pad_residual)                 \
        X(time_residual)
#define ATTACHED_ARRAYS(X)                                                                                             \
    X(attached_q_total) X(attached_q_max) X(attached_flags) X(attached_sigma_pad) X(attached_sigma_time)
#define LOOSE_ARRAYS(X)                                                                                                \
    X(time_code) X(pad_code) X(loose_q_total) X(loose_q_max) X(loose_flags) X(loose_sigma_pad) X(loose_sigma_time)

/* It lies in host memory that lasts as long as the run. */
typedef struct {
    BlockHead head;
    BlockArrays host, device;
    int32_t loose_start[TPC_PLANES + 1], loose_in_plane[TPC_PLANES];
    uint32_t plane_start[TPC_PLANES + 1];
    DecodeLoose last_step;
    int parts, parts_done;
    Arrival arrivals[MOST_LOOSE_PARTS];
} Decompressor;

/* ---- the block's way to the device ---- */

static void import_arrays(Chain *chain, Decompressor *job) {
#define IMPORT(name, type, count)                                                                                      \
    job->device.name = device_import_later(chain->device, #name, job->host.name, job->head.count, sizeof(type));
    BLOCK_ARRAYS(IMPORT)
}

#define SEND(name, first, end)                                                                                         \
    device_send(chain->device, job->device.name, job->host.name, (first) * sizeof *job->host.name,                     \
                ((end) - (first)) * sizeof *job->host.name);
#define SEND_WHOLE(name) SEND(name, 0, block_array_length(&job->head, ARRAY_##name))
#define SEND_PART(name) SEND(name, first, end)
#define RELEASE_ARRAY(name) RELEASE(chain, job->device.name);

static int32_t first_plane_of(const Decompressor *job, int part) { return TPC_SECTORS * part / job->parts * TPC_ROWS; }

static void send_loose(Chain *chain, Decompressor *job) {
    for (int part = 0; part < job->parts; part++) {
        const uint64_t first = (uint64_t)job->loose_start[first_plane_of(job, part)];
        const uint64_t end = (uint64_t)job->loose_start[first_plane_of(job, part + 1)];
        LOOSE_ARRAYS(SEND_PART)
        job->arrivals[part] = device_sent(chain->device);
    }
}

/* ---- the span of time, from a sample: the chains' first clusters, and the fullest row of each sector ---- */

typedef struct {
    int32_t first, last;
} TickRange;

static void widen(TickRange *range, uint32_t code) {
    range->first = min_int(range->first, (int32_t)(code & TIME_CODE_MASK));
    range->last = max_int(range->last, (int32_t)(code & TIME_CODE_MASK));
}

static TickRange sample_ticks(const Decompressor *job, int32_t tick_cut) {
    TickRange range = {TIME_CODE_MASK, 0};
    for (uint32_t i = 0; i < job->head.chains; i++) widen(&range, job->host.first_tick[i]);
    for (int first_plane = 0; first_plane < TPC_PLANES; first_plane += TPC_ROWS) {
        int fullest = first_plane;
        for (int plane = first_plane; plane < first_plane + TPC_ROWS; plane++)
            if (job->loose_in_plane[plane] > job->loose_in_plane[fullest]) fullest = plane;
        uint32_t tick = 0;
        for (int32_t i = job->loose_start[fullest]; i < job->loose_start[fullest + 1]; i++) {
            tick = job->host.time_code[i] + (job->head.mode & MODE_DIFFERENCES ? tick : 0);
            widen(&range, tick);
        }
    }
    range.last = min_int(range.last, tick_cut);
    return range;
}

/* ---- attached clusters ---- */

static const ChainModel *model_of_block(Chain *chain, const BlockHead *head) {
    return import_chain_model(chain, head->bz == BLOCK_UNKNOWN ? chain->detector->bz : head->bz,
                              head->frame_bins == BLOCK_UNKNOWN ? chain->detector->frame_bins : head->frame_bins);
}

/* `lost` gets the number of clusters that failed chains never reached. */
static const ChainPoint *follow_chains(Chain *chain, const Decompressor *job, const ChainModel *model, int64_t *lost,
                                       TpcResult *result) {
    const BlockHead *head = &job->head;
    int32_t *chain_start;
    ChainPoint *points;
    TAKE(chain, chain_start, head->chains + 1);
    TAKE(chain, points, head->attached);
    Counter *failed_chains = take_counter(chain), *lost_clusters = take_counter(chain);
    LAUNCH(chain, copy_chain_lengths, head->chains, .chain_length = job->device.chain_length,
           .chain_start = chain_start);
    device_scan(chain->device, chain_start, head->chains);
    LAUNCH(chain, decode_chains, head->chains, .block = job->device, .differences = head->mode & MODE_DIFFERENCES,
           .model = model, .chain_start = chain_start, .points = points, .failed_chains = failed_chains,
           .lost_clusters = lost_clusters);
    add_note(result, (TpcNote){.what = "chains of compressed clusters that could not be followed to their end",
                               .count = (uint64_t)read_counter(chain, failed_chains)});
    *lost = read_counter(chain, lost_clusters);
    add_note(result, (TpcNote){.what = "clusters lost with those chains", .count = (uint64_t)*lost});
    RELEASE(chain, model, chain_start);
    CHAIN_ARRAYS(RELEASE_ARRAY)
    return points;
}

/* Works out where each goes within its plane, and adds their numbers to `plane_sizes`. */
static PlaceAttached sort_attached(Chain *chain, Decompressor *job, const ChainPoint *points, int32_t *plane_sizes) {
    const int32_t attached = (int32_t)job->head.attached, groups = (attached + ATTACHED_GROUP - 1) / ATTACHED_GROUP;
    int32_t *group_counts, *attached_in_plane;
    uint16_t *rank;
    TAKE_FILLED(chain, group_counts, (int64_t)groups * TPC_PLANES, 0);
    TAKE(chain, rank, attached);
    job->last_step.attached_in_plane = TAKE(chain, attached_in_plane, TPC_PLANES);
    LAUNCH(chain, rank_attached, groups, .points = points, .attached = attached,
           .tick_cut = job->last_step.loose.tick_cut, .group_counts = group_counts, .rank = rank);
    LAUNCH(chain, sum_groups, TPC_PLANES, .groups = groups, .group_counts = group_counts,
           .attached_in_plane = attached_in_plane, .plane_sizes = plane_sizes);
    return (PlaceAttached){.block = job->device, .points = points, .rank = rank, .group_start = group_counts};
}

/* ---- the stage ---- */

static bool complete_next_part(Chain *chain, void *decompressor, Planes *part) {
    Decompressor *job = decompressor;
    if (job->parts_done == job->parts || device_failed(chain->device)) return false;
    part->first = job->last_step.first_plane = first_plane_of(job, job->parts_done);
    part->end = first_plane_of(job, job->parts_done + 1);
    device_stage(chain->device, "decompress");
    device_await(chain->device, job->arrivals[job->parts_done++]);
    device_launch(chain->device, &decode_loose_kernel, &chain->context, &job->last_step, part->end - part->first);
    if (job->parts_done < job->parts) return true;
    LOOSE_ARRAYS(RELEASE_ARRAY)
    RELEASE(chain, job->device.loose_in_plane, job->last_step.loose.loose_start, job->last_step.attached_in_plane);
    return true;
}

static Decompressor *begin_job(Chain *chain, const void *block) {
    Decompressor *job = device_take_host(chain->device, 1, sizeof *job);
    if (!job) return NULL;
    *job = (Decompressor){.head = block_head(block), .host = block_arrays(block)};
    job->parts = min_int(1 + (int32_t)job->head.loose / LOOSE_PER_PART, MOST_LOOSE_PARTS);
    for (uint32_t plane = 0; plane < TPC_PLANES; plane++) {
        if (plane < job->head.planes) job->loose_in_plane[plane] = (int32_t)job->host.loose_in_plane[plane];
        job->loose_start[plane + 1] = job->loose_start[plane] + job->loose_in_plane[plane];
    }
    import_arrays(chain, job);
    const int32_t cut = chain->detector->time_cut, latest_bin = TIME_CODE_MASK / TICKS_PER_BIN;
    job->last_step.loose = (LooseClusters){
        .block = job->device,
        .differences = job->head.mode & MODE_DIFFERENCES,
        .tick_cut = TICKS_PER_BIN * (cut > 0 && cut <= latest_bin ? cut : latest_bin + 1),
        .loose_start = device_import(chain->device, "loose_start", job->loose_start, TPC_PLANES + 1, sizeof(int32_t))};
    return job;
}

ClusterSet decompress_clusters(Chain *chain, const TpcCompressed *compressed, TpcResult *result) {
    Device *device = chain->device;
    device_stage(device, "decompress");
    Decompressor *job = begin_job(chain, compressed->bytes);
    if (!job) return (ClusterSet){0};
    const LooseClusters *loose = &job->last_step.loose;
    const ChainModel *model = model_of_block(chain, &job->head);
    int32_t *plane_sizes;
    TAKE(chain, plane_sizes, TPC_PLANES + 1);
    device_upload(device, plane_sizes, job->loose_in_plane, sizeof job->loose_in_plane);

    CHAIN_ARRAYS(SEND_WHOLE)
    device_await(device, device_sent(device));
    ATTACHED_ARRAYS(SEND_WHOLE)
    Arrival charges = device_sent(device);
    const TickRange range = sample_ticks(job, loose->tick_cut);
    int64_t lost;
    const ChainPoint *points = follow_chains(chain, job, model, &lost, result);

    /* With a time cut, the sizes of the planes depend on the loose clusters themselves. */
    const bool cuts = loose->tick_cut <= TIME_CODE_MASK;
    if (cuts) {
        send_loose(chain, job);
        device_await(device, device_sent(device));
        LAUNCH(chain, count_loose_in_time, TPC_PLANES, .loose = *loose, .plane_sizes = plane_sizes);
    }
    PlaceAttached placing = sort_attached(chain, job, points, plane_sizes);
    const int32_t count = device_scan(device, plane_sizes, TPC_PLANES);
    device_download(device, job->plane_start, plane_sizes, sizeof job->plane_start);
    RELEASE(chain, plane_sizes);
    add_note(result, (TpcNote){.what = "compressed clusters dropped as beyond the time cut",
                               .count = (uint64_t)(job->head.attached + job->head.loose - lost - count)});

    TpcCluster *clusters;
    ClusterSet set = describe_clusters(chain, TAKE(chain, clusters, count), job->plane_start, range.first, range.last);
    if (!cuts) send_loose(chain, job);
    placing.plane_start = job->last_step.plane_start = set.planes.start;
    placing.clusters = job->last_step.clusters = clusters;
    device_await(device, charges);
    device_launch(device, &place_attached_kernel, &chain->context, &placing, job->head.attached);
    RELEASE(chain, points, placing.rank, placing.group_start);
    ATTACHED_ARRAYS(RELEASE_ARRAY)
    set.complete_next = complete_next_part;
    set.maker = job;
    return set;
}
