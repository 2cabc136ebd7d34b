/* See decompress.h.
 *
 * On a GPU the block takes far longer to arrive than to decode, so it travels in the order in which it is needed. The
 * filter runs while the attached clusters' charges are on their way, and each part of those is placed as it arrives.
 * The loose clusters come last, in parts of whole sectors, on which the next stages start while the others travel.
 *
 * Each piece is sent only once the kernels that are to run beside it have been launched: see device_import_later. */
#include "stages/decompress/decompress.h"

#include "formats/compressed/import.h"
#include "stages/decompress/kernels.h"

DECOMPRESS_KERNELS(USE_KERNEL)

/* A part costs some tens of calls, which pays only if it takes about a millisecond to arrive. */
enum { CLUSTERS_PER_PART = 1 << 22, MOST_PARTS = 6 };

/* The block's arrays by the kernel that needs them. The lists end with NONE. */
static const int CHAIN_ARRAYS[] = {
    ARRAY_chain_length, ARRAY_qpt_code, ARRAY_first_row, ARRAY_first_sector, ARRAY_first_tick, ARRAY_first_pad, NONE};
static const int STEP_ARRAYS[] = {ARRAY_row_code, ARRAY_sector_code, ARRAY_pad_residual, ARRAY_time_residual, NONE};
static const int ATTACHED_ARRAYS[] = {ARRAY_attached_q_total,   ARRAY_attached_q_max,      ARRAY_attached_flags,
                                      ARRAY_attached_sigma_pad, ARRAY_attached_sigma_time, NONE};
static const int LOOSE_ARRAYS[] = {ARRAY_time_code,   ARRAY_pad_code,        ARRAY_loose_q_total,    ARRAY_loose_q_max,
                                   ARRAY_loose_flags, ARRAY_loose_sigma_pad, ARRAY_loose_sigma_time, NONE};

/* Arrays that travel in parts. Part i has their elements from start[i] up to start[i + 1]. */
typedef struct {
    int count;
    bool grow;
    int32_t start[MOST_PARTS + 1];
    Arrival arrivals[MOST_PARTS];
} Parts;

/* It lies in host memory that lasts as long as the run. */
typedef struct {
    const char *block;
    BlockHead head;
    BlockArrays host, device;
    const void *device_arrays[BLOCK_ARRAY_COUNT]; /* the same as `device`, by number */
    int32_t loose_start[TPC_PLANES + 1], loose_in_plane[TPC_PLANES];
    uint32_t plane_start[TPC_PLANES + 1];
    Parts attached, loose;
    DecodeLoose loose_decoder;
    int loose_parts_done;
} Decompressor;

/* ---- the block's way to the device ---- */

static void import_arrays(Run *run, Decompressor *job) {
#define IMPORT(name, type, count)                                                                                      \
    job->device_arrays[ARRAY_##name] = job->device.name =                                                              \
        device_import_later(run->device, #name, job->host.name, job->head.count, sizeof(type));
    BLOCK_ARRAYS(IMPORT)
}

static void release_arrays(Run *run, const Decompressor *job, const int *arrays) {
    for (; *arrays != NONE; arrays++) RELEASE(run, job->device_arrays[*arrays]);
}

static Arrival send_elements(Run *run, const Decompressor *job, const int *arrays, uint64_t first, uint64_t end) {
    for (; *arrays != NONE && first < end; arrays++) {
        const uint64_t size = block_array_shape(&job->head, *arrays).element_bytes;
        device_send(run->device, job->device_arrays[*arrays], job->block + job->head.offsets[*arrays], first * size,
                    (end - first) * size);
    }
    return device_sent(run->device);
}

static void send_parts(Run *run, const Decompressor *job, const int *arrays, Parts *parts) {
    for (int i = 0; i < parts->count; i++)
        parts->arrivals[i] = send_elements(run, job, arrays, parts->start[i], parts->start[i + 1]);
}

/* If most clusters are attached, the loose ones arrive faster than the next stages deal with them. Then their parts are
 * few, and grow, each about as much as the work on the last one allows. */
enum { MOST_GROWING_PARTS = 4 };

static int32_t first_plane_of(const Parts *loose, int part) {
    const int share = loose->grow ? part * (part + 2) : part,
              whole = loose->grow ? loose->count * (loose->count + 2) : loose->count;
    return TPC_SECTORS * share / whole * TPC_ROWS;
}

static void divide_into_parts(Decompressor *job) {
    Parts *attached = &job->attached, *loose = &job->loose;
    attached->count = min_int(1 + (int32_t)job->head.attached / CLUSTERS_PER_PART, MOST_PARTS);
    loose->grow = job->head.attached > job->head.loose;
    loose->count =
        min_int(1 + (int32_t)job->head.loose / CLUSTERS_PER_PART, loose->grow ? MOST_GROWING_PARTS : MOST_PARTS);
    for (int i = 0; i <= attached->count; i++)
        attached->start[i] = (int32_t)((int64_t)job->head.attached * i / attached->count);
    for (int i = 0; i <= loose->count; i++) loose->start[i] = job->loose_start[first_plane_of(loose, i)];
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

static const ChainModel *model_of_block(Run *run, const BlockHead *head) {
    return import_chain_model(run, head->bz == BLOCK_UNKNOWN ? run->detector->bz : head->bz,
                              head->frame_bins == BLOCK_UNKNOWN ? run->detector->frame_bins : head->frame_bins);
}

/* The block is decoded by what it says itself, but the tracks will be fitted by what the detector says. */
static void note_contradictions(const BlockHead *head, const TpcDetector *detector, TpcResult *result) {
    const float same_field = 0.01f; /* kG */
    const uint64_t clusters = (uint64_t)head->attached + head->loose;
    if (head->bz != BLOCK_UNKNOWN && !(fabsf(head->bz - detector->bz) <= same_field))
        add_note(result,
                 (TpcNote){"clusters compressed in another field than the one that they are tracked in", clusters, 0});
    if (detector->continuous ? head->frame_bins == 0 && detector->frame_bins : head->frame_bins > 0)
        add_note(
            result,
            (TpcNote){"clusters compressed for another read-out, triggered or continuous, than they are tracked for",
                      clusters, 0});
}

/* The attached clusters with their pads and times, and the counts of what went wrong. */
typedef struct {
    ChainPoint *points;
    Counter *failed_chains, *lost_clusters;
} FollowedChains;

/* Sends what the filter needs, and launches it. */
static FollowedChains follow_chains(Run *run, const Decompressor *job) {
    const BlockHead *head = &job->head;
    const ChainModel *model = model_of_block(run, head);
    FollowedChains followed = {.failed_chains = take_counter(run), .lost_clusters = take_counter(run)};
    int32_t *chain_start;
    TAKE(run, chain_start, head->chains + 1);
    TAKE(run, followed.points, head->attached);
    device_await(run->device, send_elements(run, job, CHAIN_ARRAYS, 0, head->chains));
    LAUNCH(run, copy_chain_lengths, head->chains, .chain_length = job->device.chain_length, .chain_start = chain_start);
    device_scan(run->device, chain_start, head->chains);
    device_await(run->device, send_elements(run, job, STEP_ARRAYS, 0, head->steps));
    LAUNCH(run, decode_chains, head->chains, .block = job->device, .differences = head->mode & MODE_DIFFERENCES,
           .model = model, .chain_start = chain_start, .points = followed.points,
           .failed_chains = followed.failed_chains, .lost_clusters = followed.lost_clusters);
    RELEASE(run, model, chain_start);
    release_arrays(run, job, CHAIN_ARRAYS);
    release_arrays(run, job, STEP_ARRAYS);
    return followed;
}

/* `kept` clusters came out. */
static void note_losses(Run *run, const BlockHead *head, const FollowedChains *followed, int32_t kept,
                        TpcResult *result) {
    const uint64_t failed = (uint64_t)read_counter(run, followed->failed_chains);
    const uint64_t lost = (uint64_t)read_counter(run, followed->lost_clusters);
    add_note(result, (TpcNote){"chains of compressed clusters that could not be followed to their end", failed, 0});
    add_note(result, (TpcNote){"clusters lost with those chains", lost, 0});
    add_note(result, (TpcNote){"compressed clusters dropped as beyond the time cut",
                               head->attached + head->loose - lost - (uint64_t)kept, 0});
}

/* Works out where each goes within its plane, and adds their numbers to `plane_sizes`. */
static PlaceAttached sort_attached(Run *run, Decompressor *job, const ChainPoint *points, int32_t *plane_sizes) {
    const int32_t attached = (int32_t)job->head.attached, groups = (attached + ATTACHED_GROUP - 1) / ATTACHED_GROUP;
    int32_t *group_counts, *attached_in_plane;
    uint16_t *rank;
    TAKE_FILLED(run, group_counts, (int64_t)groups * TPC_PLANES, 0);
    TAKE(run, rank, attached);
    job->loose_decoder.attached_in_plane = TAKE(run, attached_in_plane, TPC_PLANES);
    LAUNCH(run, rank_attached, groups, .points = points, .attached = attached,
           .tick_cut = job->loose_decoder.loose.tick_cut, .group_counts = group_counts, .rank = rank);
    LAUNCH(run, sum_groups, TPC_PLANES, .groups = groups, .group_counts = group_counts,
           .attached_in_plane = attached_in_plane, .plane_sizes = plane_sizes);
    return (PlaceAttached){.block = job->device, .points = points, .rank = rank, .group_start = group_counts};
}

static void place_parts(Run *run, const Decompressor *job, PlaceAttached placing) {
    const Parts *parts = &job->attached;
    for (int i = 0; i < parts->count; i++) {
        placing.first_cluster = parts->start[i];
        device_await(run->device, parts->arrivals[i]);
        device_launch(run->device, &place_attached_kernel, &run->context, &placing,
                      parts->start[i + 1] - parts->start[i]);
    }
    RELEASE(run, placing.points, placing.rank, placing.group_start);
    release_arrays(run, job, ATTACHED_ARRAYS);
}

/* ---- the stage ---- */

static bool complete_next_part(Run *run, void *decompressor, Planes *part) {
    Decompressor *job = decompressor;
    DecodeLoose *decoder = &job->loose_decoder;
    if (job->loose_parts_done == job->loose.count || device_failed(run->device)) return false;
    const int index = job->loose_parts_done++;
    part->first = decoder->first_plane = first_plane_of(&job->loose, index);
    part->end = first_plane_of(&job->loose, index + 1);
    device_stage(run->device, "decompress");
    device_await(run->device, job->loose.arrivals[index]);
    device_launch(run->device, &decode_loose_kernel, &run->context, decoder, part->end - part->first);
    if (part->end == TPC_PLANES) {
        release_arrays(run, job, LOOSE_ARRAYS);
        RELEASE(run, job->device.loose_in_plane, decoder->loose.loose_start, decoder->attached_in_plane);
    }
    return true;
}

static Decompressor *begin_job(Run *run, const void *block) {
    Decompressor *job = device_take_host(run->device, 1, sizeof *job);
    if (!job) return NULL;
    *job = (Decompressor){.block = block, .head = block_head(block), .host = block_arrays(block)};
    for (uint32_t plane = 0; plane < TPC_PLANES; plane++) {
        if (plane < job->head.planes) job->loose_in_plane[plane] = (int32_t)job->host.loose_in_plane[plane];
        job->loose_start[plane + 1] = job->loose_start[plane] + job->loose_in_plane[plane];
    }
    divide_into_parts(job);
    import_arrays(run, job);
    const int32_t cut = run->detector->time_cut, latest_bin = TIME_CODE_MASK / TICKS_PER_BIN;
    job->loose_decoder.loose = (LooseClusters){
        .block = job->device,
        .differences = job->head.mode & MODE_DIFFERENCES,
        .tick_cut = TICKS_PER_BIN * (cut > 0 && cut <= latest_bin ? cut : latest_bin + 1),
        .loose_start = device_import(run->device, "loose_start", job->loose_start, TPC_PLANES + 1, sizeof(int32_t))};
    return job;
}

ClusterSet decompress_clusters(Run *run, const TpcCompressed *compressed, TpcResult *result) {
    Device *device = run->device;
    device_stage(device, "decompress");
    Decompressor *job = begin_job(run, compressed->bytes);
    if (!job) return (ClusterSet){0};
    const LooseClusters *loose = &job->loose_decoder.loose;
    int32_t *plane_start;
    TAKE(run, plane_start, TPC_PLANES + 1);
    device_upload(device, plane_start, job->loose_in_plane, sizeof job->loose_in_plane);
    const FollowedChains followed = follow_chains(run, job);
    send_parts(run, job, ATTACHED_ARRAYS, &job->attached);
    const TickRange range = sample_ticks(job, loose->tick_cut);

    /* With a time cut, the sizes of the planes depend on the loose clusters themselves. */
    const bool cuts = loose->tick_cut <= TIME_CODE_MASK;
    if (cuts) {
        send_parts(run, job, LOOSE_ARRAYS, &job->loose);
        device_await(device, device_sent(device));
        LAUNCH(run, count_loose_in_time, TPC_PLANES, .loose = *loose, .plane_sizes = plane_start);
    }
    PlaceAttached placing = sort_attached(run, job, followed.points, plane_start);
    const int32_t count = device_scan(device, plane_start, TPC_PLANES);
    device_download(device, job->plane_start, plane_start, sizeof job->plane_start);
    note_contradictions(&job->head, run->detector, result);
    note_losses(run, &job->head, &followed, count, result);
    if (!cuts) send_parts(run, job, LOOSE_ARRAYS, &job->loose);

    TpcCluster *clusters;
    placing.clusters = job->loose_decoder.clusters = TAKE(run, clusters, count);
    placing.plane_start = job->loose_decoder.plane_start = plane_start;
    place_parts(run, job, placing);
    ClusterSet set = describe_scanned_clusters(clusters, plane_start, job->plane_start, range.first, range.last);
    set.complete_next = complete_next_part;
    set.maker = job;
    return set;
}
