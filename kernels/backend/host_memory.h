/* Large blocks of host memory, for the CPU's arena and for what a GPU pins. */
#ifndef TPC_HOST_MEMORY_H
#define TPC_HOST_MEMORY_H

#include "backend/pool.h"

#include <stdint.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* Memory that begins on a page, or NULL; `free` releases it. The pool, which may be NULL, helps to claim its pages. */
void *tpc_claim_memory(Pool *pool, uint64_t bytes);

#endif
