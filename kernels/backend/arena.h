/* An arena of named buffers that costs no allocation once it is warm.
 *
 * Every buffer gets a place in one long row of bytes: the tightest gap between the buffers in use, or else the end.
 * The slab backs the start of that row. A buffer whose place lies beyond the slab is allocated on its own, and before
 * the next run the slab grows to the length that the row reached. Since all work on a device is queued in order, a
 * released place can be given out again at once. */
#ifndef TPC_ARENA_H
#define TPC_ARENA_H

#include "backend/backend.h"

typedef struct {
    const char *name;
    char *memory;
    uint64_t offset, span; /* its place in the row */
    bool separate;         /* allocated on its own */
} ArenaBuffer;

/* Set the first five members and zero the rest. */
typedef struct {
    const Backend *backend;
    void *state;
    MemoryKind kind;
    uint64_t limit;     /* of the bytes in use, and of those allocated; 0: none */
    bool keep_separate; /* never make a slab, so that memory checkers see each buffer's bounds */

    char *slab;
    uint64_t slab_bytes, separate_bytes;
    ArenaBuffer *buffers; /* those in use, by offset */
    size_t count, capacity;
    uint64_t used, peak, reach; /* in this run: the bytes in use, the most in use, the row's greatest length */
    bool crowded;               /* a buffer was refused that might have fitted without the slab */
} Arena;

void *arena_take(Arena *arena, const char *name, uint64_t bytes, TpcError *error);
/* Whether `bytes` more in use would leave the peak of this run as it is. */
bool arena_within_peak(const Arena *arena, uint64_t bytes);
/* Memory that is not the arena's is ignored. */
void arena_release(Arena *arena, const void *memory);
/* Releases every buffer, and makes the slab long enough for a run like the last. */
void arena_reset(Arena *arena);
/* Gives all memory back. The arena can be used again. */
void arena_clear(Arena *arena);

#endif
