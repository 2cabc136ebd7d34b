/* See compress.h. */
#include "stages/compress/compress.h"

#include "compression/import.h"
#include "stages/compress/kernels.h"
#include "track/order/order.h"

COMPRESS_KERNELS(USE_KERNEL)

/* The drafts with their residuals, and where each goes in the block. */
typedef struct {
    Drafts drafts;
    uint8_t *qpt_code;
    int32_t *attached_start, *chain_of;
    int32_t count, attached, chains;
} EncodedChains;

static Drafts draft_legs(Chain *chain, const DraftLegs *from, const HitClusters *hits, int32_t *owner) {
    const int32_t count = from->legs.count;
    Drafts drafts;
    TAKE(chain, drafts.start, count + 1);
    TAKE(chain, drafts.length, count);
    LAUNCH(chain, claim_for_chains, count, .from = *from, .owner = owner, .draft_room = drafts.start);
    const int32_t entries = device_scan(chain->device, drafts.start, count);
    TAKE(chain, drafts.hit, entries);
    TAKE(chain, drafts.points, entries);
    LAUNCH(chain, draft_chains, count, .from = *from, .hits = *hits, .owner = owner, .drafts = drafts);
    return drafts;
}

static EncodedChains encode_drafts(Chain *chain, const DraftLegs *from, const TrackFit *fits, Drafts drafts) {
    EncodedChains encoded = {.drafts = drafts, .count = from->legs.count};
    const ChainModel *model = import_chain_model(chain, chain->detector->bz, chain->detector->frame_bins);
    TAKE(chain, encoded.qpt_code, encoded.count);
    TAKE(chain, encoded.attached_start, encoded.count + 1);
    TAKE(chain, encoded.chain_of, encoded.count + 1);
    LAUNCH(chain, encode_chains, encoded.count, .model = model, .order = from->order, .fits = fits, .drafts = drafts,
           .qpt_code = encoded.qpt_code, .chain_length = encoded.attached_start, .is_chain = encoded.chain_of);
    encoded.attached = device_scan(chain->device, encoded.attached_start, encoded.count);
    encoded.chains = device_scan(chain->device, encoded.chain_of, encoded.count);
    RELEASE(chain, model);
    return encoded;
}

/* Takes the block, and writes its head. */
static uint8_t *begin_block(Chain *chain, const EncodedChains *encoded, int32_t clusters, BlockHead *head) {
    *head = (BlockHead){.chains = (uint32_t)encoded->chains,
                        .attached = (uint32_t)encoded->attached,
                        .loose = (uint32_t)(clusters - encoded->attached),
                        .steps = (uint32_t)(encoded->attached - encoded->chains),
                        .planes = TPC_PLANES,
                        .mode = ALL_MODES,
                        .bz = chain->detector->bz,
                        .frame_bins = chain->detector->frame_bins};
    block_lay_out(head);
    uint8_t *compressed;
    TAKE(chain, compressed, head->bytes);
    device_upload(chain->device, compressed, head, sizeof *head);
    return compressed;
}

/* The hits that no chain owns, `count` in all. */
static void write_unowned(Chain *chain, const HitClusters *from, const Planes *planes, const int32_t *owner,
                          int32_t count, const BlockWriter *block) {
    int32_t *loose_start, *loose_cluster;
    TAKE(chain, loose_start, TPC_PLANES + 1);
    TAKE(chain, loose_cluster, count);
    LAUNCH(chain, count_loose, TPC_PLANES, .plane_start = planes->start, .owner = owner, .loose_start = loose_start);
    if (device_scan(chain->device, loose_start, TPC_PLANES) != count)
        device_fail(chain->device, TPC_NO_RESOURCE, "internal error: a track names one cluster twice");
    LAUNCH(chain, list_loose, TPC_PLANES, .plane_start = planes->start, .owner = owner, .loose_start = loose_start,
           .cluster_of = from->cluster_of, .loose_cluster = loose_cluster, .loose_in_plane = block->loose_in_plane);
    const Planes loose = {loose_start, 0, TPC_PLANES, count, planes->widest_share};
    LAUNCH_PLANES(chain, write_loose, &loose, .clusters = from->clusters, .loose_start = loose_start,
                  .loose_cluster = loose_cluster, .block = *block);
    RELEASE(chain, loose_start, loose_cluster);
}

TpcCompressed compress_clusters(Chain *chain, const TpcCluster *clusters, const HitSet *hits, const TrackSet *legs,
                                const TrackFit *fits) {
    const HitClusters sorted = {clusters, hits->cluster_of};
    const DraftLegs from = {VIEW_OF(*legs), order_by_place(chain, hits, legs)};
    int32_t *owner;
    TAKE_FILLED(chain, owner, hits->count, ALL_NONE);
    const Drafts drafts = draft_legs(chain, &from, &sorted, owner);
    const EncodedChains encoded = encode_drafts(chain, &from, fits, drafts);

    BlockHead *head = device_take_host(chain->device, 1, sizeof *head);
    uint8_t *compressed = head ? begin_block(chain, &encoded, hits->count, head) : NULL;
    if (device_failed(chain->device)) return (TpcCompressed){0};
    const BlockWriter block = block_writer(head, compressed);
    LAUNCH(chain, write_chains, encoded.count, .hits = sorted, .drafts = drafts, .qpt_code = encoded.qpt_code,
           .attached_start = encoded.attached_start, .chain_of = encoded.chain_of, .owner = owner, .block = block);
    RELEASE(chain, from.order, drafts.start, drafts.length, drafts.hit, drafts.points, encoded.qpt_code,
            encoded.attached_start, encoded.chain_of);
    write_unowned(chain, &sorted, &hits->planes, owner, (int32_t)head->loose, &block);
    RELEASE(chain, owner);
    return (TpcCompressed){.bytes = EXPORT(chain, compressed, head->bytes), .size = head->bytes};
}
