/* The threads of the CPU backend. OpenMP's do not serve a library whose cores may be shared: they spin for
 * milliseconds, each of hundreds of launches waits for all of them, and one that cannot start ends the process. */
#ifndef TPC_POOL_H
#define TPC_POOL_H

#include "tpctrack.h"

typedef struct Pool Pool;
typedef void PoolWork(const void *job, int32_t part);

/* `threads` counts the caller's. NULL on failure. */
Pool *pool_create(int threads, TpcError *error);
void pool_destroy(Pool *pool);

/* Does parts 0 up to `parts`, each once, and returns when all are done. The caller takes parts too, and all of them if
 * `pool` is NULL. Callers on several threads take turns. */
void pool_run(Pool *pool, PoolWork *work, const void *job, int32_t parts);
/* Likewise, but the caller works alone rather than wait for its turn. */
void pool_run_if_free(Pool *pool, PoolWork *work, const void *job, int32_t parts);

#endif
