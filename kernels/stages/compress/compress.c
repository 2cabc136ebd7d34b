/* See compress.h. */
#include "stages/compress/compress.h"

#include "formats/compressed/import.h"
#include "track/order/order.h"

COMPRESS_KERNELS(USE_KERNEL)

/* Takes the memory of a part whose counts the head has, and zeroes the padding at its end. */
static BlockWriter begin_part(Run *run, GrowingBlock *block, BlockPart part) {
    block_lay_out(&block->head);
    const uint64_t size = block_part_bytes(&block->head, part).size, tail = size ? PART_ALIGNMENT : 0;
    block->part = part;
    TAKE(run, block->bytes, size);
    if (device_failed(run->device)) return (BlockWriter){0};
    device_fill(run->device, block->bytes + size - tail, 0, tail);
    return block_part_writer(&block->head, part, block->bytes);
}

/* A strand's first cluster takes more room than a step, so the most is with a strand for each. */
static uint64_t most_bytes(BlockHead head, int32_t clusters) {
    head.strands = head.attached;
    head.loose = (uint32_t)clusters - head.attached;
    block_lay_out(&head);
    return head.bytes;
}

GrowingBlock compress_attached(Run *run, const TpcCluster *clusters, const HitSet *hits, const TrackSet *legs,
                               const Owners *owners) {
    STAGE(run, "compress");
    const TpcDetector *detector = run->detector;
    GrowingBlock block = {
        .head = {.planes = TPC_PLANES, .mode = ALL_MODES, .bz = detector->bz, .frame_bins = detector->frame_bins},
        .drafts.count = legs->count};
    TAKE(run, block.drafts.start, legs->count + 1);
    LAUNCH(run, size_drafts, legs->count, .owners = *owners, .drafts = block.drafts);
    block.head.attached = (uint32_t)device_scan(run->device, block.drafts.start, legs->count);
    block.most_bytes = most_bytes(block.head, hits->count);
    TAKE(run, block.drafts.points, block.head.attached);
    const BlockWriter writer = begin_part(run, &block, PART_ATTACHED);
    LAUNCH(run, draft_strands, legs->count, .legs = VIEW_OF(*legs), .clusters = clusters,
           .cluster_of = hits->cluster_of, .owners = *owners, .drafts = block.drafts, .block = writer);
    return block;
}

void compress_strands(Run *run, const TrackFit *fits, GrowingBlock *block) {
    STAGE(run, "compress");
    BlockHead *head = &block->head;
    EncodedDrafts encoded = {.drafts = block->drafts};
    const int32_t count = encoded.drafts.count;
    const StrandModel *model = import_strand_model(run, head->bz, head->frame_bins);
    SCRATCH(run, encoded.qpt_code, count);
    SCRATCH(run, encoded.first_strand, count + 1);
    const SortPairs pairs = take_sort_pairs(run, count);
    LAUNCH(run, key_drafts, count, .drafts = encoded.drafts, .out = pairs);
    LAUNCH(run, encode_strands, count, .order = sorted_order(run, pairs, count, DRAFT_KEY_BITS), .model = model,
           .fits = fits, .encoded = encoded);
    head->strands = (uint32_t)device_scan(run->device, encoded.first_strand, count);
    head->steps = head->attached - head->strands;
    const BlockWriter writer = begin_part(run, block, PART_STRANDS);
    LAUNCH(run, write_strands, count, .encoded = encoded, .block = writer);
    RELEASE(run, block->drafts.start, block->drafts.points);
}

void compress_loose(Run *run, const TpcCluster *clusters, const HitSet *hits, const Owners *owners,
                    GrowingBlock *block) {
    STAGE(run, "compress");
    const Planes planes = planes_in(hits->starts, ALL_SECTORS);
    Counter *attached = take_counter(run);
    int32_t *loose_start, *loose_cluster;
    SCRATCH(run, loose_start, TPC_PLANES + 1);
    LAUNCH(run, count_loose, TPC_PLANES, .plane_start = planes.start, .owners = *owners, .loose_start = loose_start,
           .attached = attached);
    const int32_t count = device_scan(run->device, loose_start, TPC_PLANES);
    if (read_counter(run, attached) != block->head.attached)
        device_fail(run->device, TPC_NO_RESOURCE, "internal error: a track names one cluster twice");
    block->head.loose = (uint32_t)count;
    const BlockWriter writer = begin_part(run, block, PART_LOOSE);
    SCRATCH(run, loose_cluster, count);
    LAUNCH(run, list_loose, TPC_PLANES, .plane_start = planes.start, .owners = *owners, .loose_start = loose_start,
           .cluster_of = hits->cluster_of, .loose_cluster = loose_cluster, .loose_in_plane = writer.loose_in_plane);
    const Planes loose = {.start = loose_start,
                          .end = TPC_PLANES,
                          .items = count,
                          .widest = (int32_t)((int64_t)planes.widest * count / (planes.items + 1))};
    LAUNCH_PLANES(run, write_loose, &loose, .clusters = clusters, .loose_start = loose_start,
                  .loose_cluster = loose_cluster, .block = writer);
}
