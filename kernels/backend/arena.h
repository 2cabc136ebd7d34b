/* An arena of named buffers that costs no allocation once it is warm.
 *
 * In the first run every buffer is allocated on its own. Before the next, that run's buffers are packed into one slab
 * (plan.h). A buffer then goes to its planned place; if it has outgrown that, to the tightest gap; and failing that it
 * is allocated on its own again, which brings a new plan. Since all work on a device is queued in order, a released
 * place can be given out again at once. */
#ifndef TPC_ARENA_H
#define TPC_ARENA_H

#include "backend/backend.h"
#include "backend/plan.h"

typedef struct {
    char *memory;
    uint64_t offset, span; /* in the slab; the offset is ARENA_SEPARATE for one allocated on its own */
    size_t placement;      /* in this run's record */
    bool is_scratch;
} ArenaBuffer;

#define ARENA_SEPARATE UINT64_MAX

enum { KEPT_SLOTS = 2 };
typedef struct {
    char *memory;
    uint64_t span;
} KeptBuffer;

/* Set the first five members and zero the rest. */
typedef struct {
    const Backend *backend;
    void *state;
    MemoryKind kind;
    uint64_t limit;     /* of the bytes in use, and of those allocated; 0: none */
    bool keep_separate; /* never make a slab, so that memory checkers see each buffer's bounds */

    char *slab;
    KeptBuffer kept[KEPT_SLOTS];
    uint64_t slab_bytes, separate_bytes, kept_bytes;
    ArenaBuffer *buffers; /* those in use, by offset */
    size_t count, capacity;
    Plan plan, record;             /* of the slab, and of this run */
    uint64_t used, peak, reserved; /* in this run: the bytes in use, the most in use, the most allocated */
    bool outgrown;                 /* a buffer of this run found no place in the slab */
    bool crowded;                  /* a buffer was refused that might have fitted without the slab */
} Arena;

void *arena_take(Arena *arena, const char *name, uint64_t bytes, TpcError *error);
/* Replaces one of the buffers that outlast a reset. It counts as in use. With no bytes there is none. */
void *arena_keep(Arena *arena, int slot, const char *name, uint64_t bytes, TpcError *error);
/* Whether `bytes` more in use would leave the peak of this run as it is. */
bool arena_within_peak(const Arena *arena, uint64_t bytes);
/* Whether `memory` points into a buffer that is in use. */
bool arena_holds(const Arena *arena, const void *memory);
/* False if that is no buffer in use. */
bool arena_release(Arena *arena, const void *memory);
/* How many buffers this run has taken. */
static inline size_t arena_taken(const Arena *arena) { return arena->record.count; }
void arena_mark_scratch(Arena *arena, const void *memory);
/* Releases the scratch among the buffers from the `first` on. */
void arena_release_scratch(Arena *arena, size_t first);
/* Releases every buffer, and makes the slab fit a run like the last. If the next will need more, the slab
 * is given up instead, since it would lie half empty beside the buffers that have outgrown it. */
void arena_reset(Arena *arena, bool expect_more);
/* Gives all memory back. The arena can be used again. */
void arena_clear(Arena *arena);

#endif
