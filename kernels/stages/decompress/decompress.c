/* See decompress.h. */
#include "stages/decompress/decompress.h"

#include "formats/compressed/import.h"
#include "stages/decompress/kernels.h"

DECOMPRESS_KERNELS(USE_KERNEL)

/* ---- the span of time, from a sample: the strands' first clusters, and the fullest row of each sector ---- */

typedef struct {
    int32_t first, last;
} TickRange;

static void widen(TickRange *range, uint32_t code) {
    range->first = min_int(range->first, (int32_t)(code & TIME_CODE_MASK));
    range->last = max_int(range->last, (int32_t)(code & TIME_CODE_MASK));
}

static TickRange sample_ticks(const Decompressor *job, int32_t tick_cut) {
    TickRange range = {TIME_CODE_MASK, 0};
    for (uint32_t i = 0; i < job->head.strands; i++) widen(&range, job->host.first_tick[i]);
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

static const StrandModel *model_of_block(Run *run, const BlockHead *head) {
    return import_strand_model(run, head->bz == BLOCK_UNKNOWN ? run->detector->bz : head->bz,
                               head->frame_bins == BLOCK_UNKNOWN ? run->detector->frame_bins : head->frame_bins);
}

/* The block is decoded by what it says itself, but the tracks will be fitted by what the detector says. */
static void note_contradictions(Run *run, const BlockHead *head) {
    const TpcDetector *detector = run->detector;
    const float same_field = 0.01f; /* kG */
    const uint64_t clusters = (uint64_t)head->attached + head->loose;
    if (head->bz != BLOCK_UNKNOWN && !(fabsf(head->bz - detector->bz) <= same_field))
        add_note(run,
                 (TpcNote){"clusters compressed in another field than the one that they are tracked in", clusters, 0});
    if (detector->continuous ? head->frame_bins == 0 && detector->frame_bins : head->frame_bins > 0)
        add_note(
            run,
            (TpcNote){"clusters compressed for another read-out, triggered or continuous, than they are tracked for",
                      clusters, 0});
}

Decompressor *begin_decompressing(Run *run, const void *block, BlockArrays on_device) {
    STAGE(run, "decompress");
    Decompressor *job = device_take_host(run->device, 1, sizeof *job);
    if (!job) return NULL;
    *job = (Decompressor){.head = block_head(block), .host = block_arrays(block), .device = on_device};
    for (uint32_t plane = 0; plane < TPC_PLANES; plane++) {
        if (plane < job->head.planes) job->loose_in_plane[plane] = (int32_t)job->host.loose_in_plane[plane];
        job->loose_start[plane + 1] = job->loose_start[plane] + job->loose_in_plane[plane];
    }
    const int32_t cut = run->detector->time_cut, latest_bin = TIME_CODE_MASK / TICKS_PER_BIN;
    job->loose_decoder.loose = (LooseClusters){
        .block = on_device,
        .differences = job->head.mode & MODE_DIFFERENCES,
        .tick_cut = TICKS_PER_BIN * (cut > 0 && cut <= latest_bin ? cut : latest_bin + 1),
        .loose_start = device_import(run->device, "loose_start", job->loose_start, TPC_PLANES + 1, sizeof(int32_t))};
    device_upload(run->device, TAKE(run, job->device_plane_start, TPC_PLANES + 1), job->loose_in_plane,
                  sizeof job->loose_in_plane);
    job->model = model_of_block(run, &job->head);
    note_contradictions(run, &job->head);
    return job;
}

void follow_strands(Run *run, Decompressor *job) {
    STAGE(run, "decompress");
    const BlockHead *head = &job->head;
    job->failed_strands = take_counter(run);
    job->lost_clusters = take_counter(run);
    int32_t *strand_start;
    SCRATCH(run, strand_start, head->strands + 1);
    TAKE(run, job->points, head->attached);
    LAUNCH(run, copy_strand_lengths, head->strands, .strand_length = job->device.strand_length,
           .strand_start = strand_start);
    device_scan(run->device, strand_start, head->strands);
    LAUNCH(run, decode_strands, head->strands, .block = job->device, .differences = head->mode & MODE_DIFFERENCES,
           .model = job->model, .strand_start = strand_start, .points = job->points,
           .failed_strands = job->failed_strands, .lost_clusters = job->lost_clusters);
}

/* `kept` clusters came out. */
static void note_losses(Run *run, const Decompressor *job, int32_t kept) {
    const uint64_t failed = (uint64_t)read_counter(run, job->failed_strands);
    const uint64_t lost = (uint64_t)read_counter(run, job->lost_clusters);
    add_note(run, (TpcNote){"strands of compressed clusters that could not be followed to their end", failed, 0});
    add_note(run, (TpcNote){"clusters lost with those strands", lost, 0});
    add_note(run, (TpcNote){"compressed clusters dropped as beyond the time cut",
                            job->head.attached + job->head.loose - lost - (uint64_t)kept, 0});
}

/* Works out where each goes within its plane, and adds their numbers to `plane_sizes`. */
static PlaceAttached sort_attached(Run *run, Decompressor *job, int32_t *plane_sizes) {
    const int32_t attached = (int32_t)job->head.attached, groups = (attached + ATTACHED_GROUP - 1) / ATTACHED_GROUP;
    int32_t *group_counts, *attached_in_plane;
    uint16_t *rank;
    TAKE_FILLED(run, group_counts, (int64_t)groups * TPC_PLANES, 0);
    TAKE(run, rank, attached);
    job->loose_decoder.attached_in_plane = TAKE(run, attached_in_plane, TPC_PLANES);
    LAUNCH(run, rank_attached, groups, .points = job->points, .attached = attached,
           .tick_cut = job->loose_decoder.loose.tick_cut, .group_counts = group_counts, .rank = rank);
    LAUNCH(run, sum_groups, TPC_PLANES, .groups = groups, .group_counts = group_counts,
           .attached_in_plane = attached_in_plane, .plane_sizes = plane_sizes);
    return (PlaceAttached){.block = job->device, .points = job->points, .rank = rank, .group_start = group_counts};
}

bool has_time_cut(const Decompressor *job) { return job->loose_decoder.loose.tick_cut <= TIME_CODE_MASK; }

ClusterSet count_clusters(Run *run, Decompressor *job) {
    STAGE(run, "decompress");
    const LooseClusters *loose = &job->loose_decoder.loose;
    int32_t *plane_start = job->device_plane_start;
    if (has_time_cut(job)) LAUNCH(run, count_loose_in_time, TPC_PLANES, .loose = *loose, .plane_sizes = plane_start);
    job->placing = sort_attached(run, job, plane_start);
    const TickRange range = sample_ticks(job, loose->tick_cut);
    const int32_t count = device_scan(run->device, plane_start, TPC_PLANES);
    device_download(run->device, job->plane_start, plane_start, sizeof job->plane_start);
    note_losses(run, job, count);

    TpcCluster *clusters;
    job->placing.clusters = job->loose_decoder.clusters = TAKE(run, clusters, count);
    job->placing.plane_start = job->loose_decoder.plane_start = plane_start;
    return (ClusterSet){clusters, {plane_start, job->plane_start}, count, count, range.first, range.last};
}

void place_attached_clusters(Run *run, Decompressor *job) {
    STAGE(run, "decompress");
    LAUNCH_WITH(run, place_attached, job->head.attached, job->placing);
    RELEASE(run, job->points, job->placing.rank, job->placing.group_start);
}

void place_loose_clusters(Run *run, Decompressor *job, SectorRange sectors) {
    STAGE(run, "decompress");
    job->loose_decoder.first_plane = sectors.first * TPC_ROWS;
    LAUNCH_WITH(run, decode_loose, (sectors.end - sectors.first) * TPC_ROWS, job->loose_decoder);
}
