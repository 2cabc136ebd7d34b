/* Linux promises more than it has and kills the process that finds out, so a large
 * request is held against what the machine and the process's control group have left, and its pages are claimed at
 * once. They are huge pages where the system allows, which spares the kernels' scattered reads most TLB misses. */
#include "backend/host_memory.h"

#include "backend/host_limits.h"

#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    volatile char *start;
    uint64_t bytes;
} Block;

static void claim_huge_page(const void *job, int32_t index) {
    const Block *block = job;
    const uint64_t first = (uint64_t)index * HUGE_PAGE;
    for (uint64_t at = first; at < first + HUGE_PAGE && at < block->bytes; at += PAGE) block->start[at] = 0;
}

void *tpc_claim_memory(Pool *pool, uint64_t bytes) {
    if (!tpc_host_has_room(bytes)) return NULL;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? PAGE : HUGE_PAGE, bytes) != 0) return NULL;
    if (bytes < HUGE_PAGE) return memory;
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    pool_run_if_free(pool, claim_huge_page, &(Block){memory, bytes}, (int32_t)((bytes - 1) / HUGE_PAGE + 1));
    return memory;
}
