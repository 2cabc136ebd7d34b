/* Each part of the block agrees with the head, and the block lacks no cluster unless some are to be removed. */
#include "stages/compress/compress.h"

Breach breach_of_compress(Audit *audit, int32_t clusters, GrowingBlock block) {
    const BlockHead *head = &block.head;
    if (block.part == PART_ATTACHED) return NO_BREACH;
    FETCH(audit, block.bytes, (int64_t)block_part_bytes(head, block.part).size);
    const BlockWriter arrays = block_part_writer(head, block.part, block.bytes);
    int64_t sum = 0;
    if (block.part == PART_STRANDS) {
        for (uint32_t strand = 0; strand < head->strands; strand++) sum += arrays.strand_length[strand];
        MUST(sum == head->attached, "the strands have all attached clusters");
        return NO_BREACH;
    }
    for (int plane = 0; plane < TPC_PLANES; plane++) sum += arrays.loose_in_plane[plane];
    MUST(sum == head->loose, "the rows have all loose clusters");
    const int64_t lacking = clusters - sum - head->attached;
    MUST(audit->run->context.settings.remove_clusters == REMOVE_NONE ? lacking == 0 : lacking >= 0,
         "the block holds as many clusters as the event, less the removed ones");
    return NO_BREACH;
}
