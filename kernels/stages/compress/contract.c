/* The block is one that a reader accepts, and holds as many clusters as the event. */
#include "stages/compress/compress.h"

#include "tpctrack_o2.h"

Breach breach_of_compress(Audit *audit, int32_t clusters, TpcCompressed block) {
    const char *bytes = block.bytes;
    FETCH(audit, bytes, (int64_t)block.size);
    TpcError error;
    MUST(block_check(&(TpcCompressed){.bytes = bytes, .size = block.size}, &error), "the block agrees with itself");
    const BlockHead head = block_head(bytes);
    MUST((int64_t)head.attached + head.loose == clusters, "the block holds as many clusters as the event");
    return NO_BREACH;
}
