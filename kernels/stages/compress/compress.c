/* See compress.h. */
#include "stages/compress/compress.h"

#include "formats/compressed/import.h"
#include "stages/compress/kernels.h"
#include "track/order/order.h"

COMPRESS_KERNELS(USE_KERNEL)

/* The drafts with their residuals, and where each goes in the block. */
typedef struct {
    Drafts drafts;
    uint8_t *qpt_code;
    int32_t *attached_start, *strand_of;
    int32_t count, attached, strands;
} EncodedStrands;

static Drafts draft_legs(Run *run, const DraftLegs *from, const HitClusters *hits, int32_t *owner) {
    const int32_t count = from->legs.count;
    Drafts drafts;
    SCRATCH(run, drafts.start, count + 1);
    SCRATCH(run, drafts.length, count);
    LAUNCH(run, claim_for_strands, count, .from = *from, .owner = owner, .draft_room = drafts.start);
    const int32_t entries = device_scan(run->device, drafts.start, count);
    SCRATCH(run, drafts.hit, entries);
    SCRATCH(run, drafts.points, entries);
    LAUNCH(run, draft_strands, count, .from = *from, .hits = *hits, .owner = owner, .drafts = drafts);
    return drafts;
}

static EncodedStrands encode_drafts(Run *run, const DraftLegs *from, const TrackFit *fits, Drafts drafts) {
    EncodedStrands encoded = {.drafts = drafts, .count = from->legs.count};
    const StrandModel *model = import_strand_model(run, run->detector->bz, run->detector->frame_bins);
    SCRATCH(run, encoded.qpt_code, encoded.count);
    SCRATCH(run, encoded.attached_start, encoded.count + 1);
    SCRATCH(run, encoded.strand_of, encoded.count + 1);
    LAUNCH(run, encode_strands, encoded.count, .model = model, .order = from->order, .fits = fits, .drafts = drafts,
           .qpt_code = encoded.qpt_code, .strand_length = encoded.attached_start, .is_strand = encoded.strand_of);
    encoded.attached = device_scan(run->device, encoded.attached_start, encoded.count);
    encoded.strands = device_scan(run->device, encoded.strand_of, encoded.count);
    return encoded;
}

/* Takes the block, and writes its head. */
static uint8_t *begin_block(Run *run, const EncodedStrands *encoded, int32_t clusters, BlockHead *head) {
    *head = (BlockHead){.strands = (uint32_t)encoded->strands,
                        .attached = (uint32_t)encoded->attached,
                        .loose = (uint32_t)(clusters - encoded->attached),
                        .steps = (uint32_t)(encoded->attached - encoded->strands),
                        .planes = TPC_PLANES,
                        .mode = ALL_MODES,
                        .bz = run->detector->bz,
                        .frame_bins = run->detector->frame_bins};
    block_lay_out(head);
    uint8_t *compressed;
    TAKE(run, compressed, head->bytes);
    device_upload(run->device, compressed, head, sizeof *head);
    return compressed;
}

/* The hits that no strand owns, `count` in all. */
static void write_unowned(Run *run, const HitClusters *from, const Planes *planes, const int32_t *owner, int32_t count,
                          const BlockWriter *block) {
    int32_t *loose_start, *loose_cluster;
    SCRATCH(run, loose_start, TPC_PLANES + 1);
    SCRATCH(run, loose_cluster, count);
    LAUNCH(run, count_loose, TPC_PLANES, .plane_start = planes->start, .owner = owner, .loose_start = loose_start);
    if (device_scan(run->device, loose_start, TPC_PLANES) != count)
        device_fail(run->device, TPC_NO_RESOURCE, "internal error: a track names one cluster twice");
    LAUNCH(run, list_loose, TPC_PLANES, .plane_start = planes->start, .owner = owner, .loose_start = loose_start,
           .cluster_of = from->cluster_of, .loose_cluster = loose_cluster, .loose_in_plane = block->loose_in_plane);
    const Planes loose = {.start = loose_start,
                          .end = TPC_PLANES,
                          .items = count,
                          .widest = (int32_t)((int64_t)planes->widest * count / (planes->items + 1))};
    LAUNCH_PLANES(run, write_loose, &loose, .clusters = from->clusters, .loose_start = loose_start,
                  .loose_cluster = loose_cluster, .block = *block);
}

TpcCompressed compress_clusters(Run *run, const TpcCluster *clusters, const HitSet *hits, const TrackSet *legs,
                                const TrackFit *fits) {
    STAGE(run, "compress");
    const HitClusters sorted = {clusters, hits->cluster_of};
    const DraftLegs from = {VIEW_OF(*legs), order_by_place(run, hits, legs)};
    int32_t *owner;
    SCRATCH_FILLED(run, owner, hits->count, ALL_NONE);
    const Drafts drafts = draft_legs(run, &from, &sorted, owner);
    const EncodedStrands encoded = encode_drafts(run, &from, fits, drafts);

    BlockHead *head = device_take_host(run->device, 1, sizeof *head);
    uint8_t *compressed = head ? begin_block(run, &encoded, hits->count, head) : NULL;
    if (device_failed(run->device)) return (TpcCompressed){0};
    const BlockWriter block = block_writer(head, compressed);
    LAUNCH(run, write_strands, encoded.count, .hits = sorted, .drafts = drafts, .qpt_code = encoded.qpt_code,
           .attached_start = encoded.attached_start, .strand_of = encoded.strand_of, .owner = owner, .block = block);
    const Planes planes = planes_in(hits->starts, ALL_SECTORS);
    write_unowned(run, &sorted, &planes, owner, (int32_t)head->loose, &block);
    return (TpcCompressed){.bytes = compressed, .size = head->bytes};
}
