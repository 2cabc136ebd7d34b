/* See arena.h. A run has some hundred buffers, so they are simply kept in a sorted array. */
#include "backend/arena.h"

#include <stdlib.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TPC_ASAN
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(TPC_ASAN)
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 64 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)(memory), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)(memory), (void)(bytes))
enum { GUARD_BYTES = 0 };
#endif

enum { ALIGNMENT = 256, SLACK_DIVISOR = 32 }; /* the slab gets 3% more, since the next event may be a little larger */

/* Tells AddressSanitizer which part of the slab is in use. */
static void set_usable(const Arena *arena, char *memory, uint64_t bytes, bool usable) {
    if (!arena->backend->is_host || !memory) return;
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    if (usable) ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

static uint64_t start_of_gap(const Arena *arena, size_t index) {
    return index ? arena->buffers[index - 1].offset + arena->buffers[index - 1].span : 0;
}

/* The index of the buffer before which `span` bytes fit most tightly; `count` for the end of the row. */
static size_t tightest_gap(const Arena *arena, uint64_t span) {
    size_t best = arena->count;
    uint64_t best_width = UINT64_MAX;
    for (size_t i = 0; i < arena->count; i++) {
        const uint64_t width = arena->buffers[i].offset - start_of_gap(arena, i);
        if (width < span || width >= best_width) continue;
        best = i;
        best_width = width;
    }
    return best;
}

static bool make_entry(Arena *arena) {
    if (arena->count < arena->capacity) return true;
    const size_t capacity = 2 * arena->capacity + 64;
    ArenaBuffer *buffers = realloc(arena->buffers, capacity * sizeof *buffers);
    if (!buffers) return false;
    arena->buffers = buffers;
    arena->capacity = capacity;
    return true;
}

static bool find_memory(Arena *arena, ArenaBuffer *buffer, uint64_t bytes) {
    buffer->separate = buffer->offset + buffer->span > arena->slab_bytes;
    if (!buffer->separate) {
        buffer->memory = arena->slab + buffer->offset;
        set_usable(arena, buffer->memory, bytes, true);
        return true;
    }
    if (!arena->limit || arena->slab_bytes + arena->separate_bytes + buffer->span <= arena->limit)
        buffer->memory = arena->backend->allocate(arena->state, arena->kind, bytes ? bytes : 1);
    if (buffer->memory)
        arena->separate_bytes += buffer->span;
    else
        arena->crowded = arena->slab != NULL;
    return buffer->memory != NULL;
}

static uint64_t span_of(uint64_t bytes) {
    return ((bytes ? bytes : 1) + GUARD_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

bool arena_within_peak(const Arena *arena, uint64_t bytes) { return arena->used + span_of(bytes) <= arena->peak; }

void *arena_take(Arena *arena, const char *name, uint64_t bytes, TpcError *error) {
    const uint64_t span = span_of(bytes);
    const double wanted_mb = (double)bytes / 1e6, used_mb = (double)arena->used / 1e6;
    if (arena->limit && arena->used + span > arena->limit) {
        tpc_fail(error, TPC_NO_RESOURCE,
                 "the memory limit of %.1f MB is too low: buffer '%s' needs %.1f MB beside the %.1f MB in use",
                 (double)arena->limit / 1e6, name, wanted_mb, used_mb);
        return NULL;
    }
    const size_t index = tightest_gap(arena, span);
    ArenaBuffer buffer = {.name = name, .offset = start_of_gap(arena, index), .span = span};
    if (!make_entry(arena) || !find_memory(arena, &buffer, bytes)) {
        tpc_fail(error, TPC_NO_RESOURCE, "out of %s memory: buffer '%s' needs %.1f MB beside the %.1f MB in use",
                 arena->backend->is_host || arena->kind == MEMORY_HOST ? "host" : "device", name, wanted_mb, used_mb);
        return NULL;
    }
    memmove(&arena->buffers[index + 1], &arena->buffers[index], (arena->count++ - index) * sizeof buffer);
    arena->buffers[index] = buffer;
    arena->used += span;
    if (arena->used > arena->peak) arena->peak = arena->used;
    if (buffer.offset + span > arena->reach) arena->reach = buffer.offset + span;
    return buffer.memory;
}

static void release_at(Arena *arena, size_t index) {
    ArenaBuffer *buffer = &arena->buffers[index];
    if (buffer->separate) {
        arena->backend->free(arena->state, arena->kind, buffer->memory);
        arena->separate_bytes -= buffer->span;
    } else {
        set_usable(arena, buffer->memory, buffer->span, false);
    }
    arena->used -= buffer->span;
    memmove(buffer, buffer + 1, (--arena->count - index) * sizeof *buffer);
}

void arena_release(Arena *arena, const void *memory) {
    for (size_t i = 0; i < arena->count; i++)
        if (arena->buffers[i].memory == memory) {
            release_at(arena, i);
            return;
        }
}

static void release_all(Arena *arena) {
    while (arena->count) release_at(arena, arena->count - 1);
    arena->peak = arena->reach = 0;
    arena->crowded = false;
}

/* If the new slab cannot be had there is none, and runs go on with separate buffers. */
static void replace_slab(Arena *arena, uint64_t bytes) {
    set_usable(arena, arena->slab, arena->slab_bytes, true);
    if (arena->slab) arena->backend->free(arena->state, arena->kind, arena->slab);
    arena->slab = bytes ? arena->backend->allocate(arena->state, arena->kind, bytes) : NULL;
    arena->slab_bytes = arena->slab ? bytes : 0;
    set_usable(arena, arena->slab, arena->slab_bytes, false);
}

void arena_reset(Arena *arena) {
    const uint64_t reach = arena->reach, ample = reach + reach / SLACK_DIVISOR;
    release_all(arena);
    if (arena->keep_separate || reach <= arena->slab_bytes) return;
    if (!arena->limit || ample <= arena->limit)
        replace_slab(arena, ample);
    else
        replace_slab(arena, reach <= arena->limit ? arena->limit : 0);
}

void arena_clear(Arena *arena) {
    release_all(arena);
    replace_slab(arena, 0);
    free(arena->buffers);
    arena->buffers = NULL;
    arena->capacity = 0;
}
