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

enum { ALIGNMENT = 256, SLACK_DIVISOR = 32 }; /* a place is 3% longer, since the next event may be a little larger */

/* Tells AddressSanitizer which part of the slab is in use. */
static void set_usable(const Arena *arena, char *memory, uint64_t bytes, bool usable) {
    if (!arena->backend->is_host || !memory) return;
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    if (usable) ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

/* Gap i lies before buffer i. Separate buffers come last, so the slab's last gap lies before the first of them. */
static uint64_t start_of_gap(const Arena *arena, size_t index) {
    const ArenaBuffer *before = index ? &arena->buffers[index - 1] : NULL;
    return !before ? 0 : before->offset == ARENA_SEPARATE ? arena->slab_bytes : before->offset + before->span;
}

static uint64_t end_of_gap(const Arena *arena, size_t index) {
    const bool last = index == arena->count || arena->buffers[index].offset == ARENA_SEPARATE;
    return last ? arena->slab_bytes : arena->buffers[index].offset;
}

/* Sets the buffer's offset, and returns its index among those in use. */
static size_t find_place(const Arena *arena, ArenaBuffer *buffer) {
    const Placement *planned = plan_find(&arena->plan, &arena->record.placements[buffer->placement]);
    size_t tightest = arena->count;
    uint64_t least_width = UINT64_MAX;
    buffer->offset = ARENA_SEPARATE;
    for (size_t i = 0; i <= arena->count; i++) {
        const uint64_t start = start_of_gap(arena, i), end = end_of_gap(arena, i);
        if (planned && buffer->span <= planned->span && start <= planned->offset &&
            planned->offset + buffer->span <= end) {
            buffer->offset = planned->offset;
            return i;
        }
        if (end - start < buffer->span || end - start >= least_width) continue;
        tightest = i;
        least_width = end - start;
        buffer->offset = start;
    }
    return tightest;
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

static uint64_t allocated(const Arena *arena) { return arena->slab_bytes + arena->separate_bytes + arena->kept_bytes; }

static void *allocate_separately(Arena *arena, uint64_t bytes, uint64_t span) {
    const bool allowed = !arena->limit || allocated(arena) + span <= arena->limit;
    void *memory = allowed ? arena->backend->allocate(arena->state, arena->kind, bytes ? bytes : 1) : NULL;
    if (!memory) arena->crowded = arena->slab != NULL;
    return memory;
}

static bool find_memory(Arena *arena, ArenaBuffer *buffer, uint64_t bytes) {
    if (buffer->offset != ARENA_SEPARATE) {
        buffer->memory = arena->slab + buffer->offset;
        set_usable(arena, buffer->memory, bytes, true);
        return true;
    }
    arena->outgrown = true;
    buffer->memory = allocate_separately(arena, bytes, buffer->span);
    if (buffer->memory) arena->separate_bytes += buffer->span;
    return buffer->memory != NULL;
}

static uint64_t span_of(uint64_t bytes) {
    return ((bytes ? bytes : 1) + GUARD_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

bool arena_within_peak(const Arena *arena, uint64_t bytes) { return arena->used + span_of(bytes) <= arena->peak; }

static bool within_limit(const Arena *arena, const char *name, uint64_t bytes, TpcError *error) {
    if (!arena->limit || arena->used + span_of(bytes) <= arena->limit) return true;
    return tpc_fail(error, TPC_NO_RESOURCE,
                    "the memory limit of %.1f MB is too low: buffer '%s' needs %.1f MB beside the %.1f MB in use",
                    (double)arena->limit / 1e6, name, (double)bytes / 1e6, (double)arena->used / 1e6);
}

static void *out_of_memory(const Arena *arena, const char *name, uint64_t bytes, TpcError *error) {
    tpc_fail(error, TPC_NO_RESOURCE, "out of %s memory: buffer '%s' needs %.1f MB beside the %.1f MB in use",
             arena->backend->is_host || arena->kind == MEMORY_HOST ? "host" : "device", name, (double)bytes / 1e6,
             (double)arena->used / 1e6);
    return NULL;
}

void *arena_take(Arena *arena, const char *name, uint64_t bytes, TpcError *error) {
    if (!within_limit(arena, name, bytes, error)) return NULL;
    ArenaBuffer buffer = {.span = span_of(bytes), .placement = arena->record.count};
    const bool listed = make_entry(arena) && plan_add(&arena->record, name, buffer.span);
    const size_t index = listed ? find_place(arena, &buffer) : 0;
    if (!listed || !find_memory(arena, &buffer, bytes)) return out_of_memory(arena, name, bytes, error);
    memmove(&arena->buffers[index + 1], &arena->buffers[index], (arena->count++ - index) * sizeof buffer);
    arena->buffers[index] = buffer;
    arena->used += buffer.span;
    if (arena->used > arena->peak) arena->peak = arena->used;
    if (allocated(arena) > arena->reserved) arena->reserved = allocated(arena);
    return buffer.memory;
}

void *arena_keep(Arena *arena, int slot, const char *name, uint64_t bytes, TpcError *error) {
    KeptBuffer *kept = &arena->kept[slot];
    if (kept->memory) arena->backend->free(arena->state, arena->kind, kept->memory);
    arena->used -= kept->span;
    arena->kept_bytes -= kept->span;
    *kept = (KeptBuffer){0};
    if (!bytes || !within_limit(arena, name, bytes, error)) return NULL;
    kept->memory = allocate_separately(arena, bytes, span_of(bytes));
    if (!kept->memory) return out_of_memory(arena, name, bytes, error);
    kept->span = span_of(bytes);
    arena->kept_bytes += kept->span;
    arena->used += kept->span;
    return kept->memory;
}

bool arena_holds(const Arena *arena, const void *memory) {
    for (size_t i = 0; i < arena->count; i++)
        if ((uintptr_t)memory - (uintptr_t)arena->buffers[i].memory < arena->buffers[i].span) return true;
    return false;
}

static void release_at(Arena *arena, size_t index) {
    ArenaBuffer *buffer = &arena->buffers[index];
    arena->record.placements[buffer->placement].released = arena->record.count;
    if (buffer->offset == ARENA_SEPARATE) {
        arena->backend->free(arena->state, arena->kind, buffer->memory);
        arena->separate_bytes -= buffer->span;
    } else {
        set_usable(arena, buffer->memory, buffer->span, false);
    }
    arena->used -= buffer->span;
    memmove(buffer, buffer + 1, (--arena->count - index) * sizeof *buffer);
}

/* The arena's count if there is none. */
static size_t index_of_buffer(const Arena *arena, const void *memory) {
    size_t index = 0;
    while (index < arena->count && arena->buffers[index].memory != memory) index++;
    return index;
}

bool arena_release(Arena *arena, const void *memory) {
    const size_t index = index_of_buffer(arena, memory);
    if (index == arena->count) return false;
    release_at(arena, index);
    return true;
}

void arena_mark_scratch(Arena *arena, const void *memory) {
    arena->buffers[index_of_buffer(arena, memory)].is_scratch = true;
}

void arena_release_scratch(Arena *arena, size_t first) {
    for (size_t i = arena->count; i-- > 0;)
        if (arena->buffers[i].is_scratch && arena->buffers[i].placement >= first) release_at(arena, i);
}

static void release_all(Arena *arena) {
    while (arena->count) release_at(arena, arena->count - 1);
    arena->peak = arena->reserved = 0;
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

/* Makes the record the plan. A place never shrinks, so that events of changing size soon stop outgrowing it. */
static uint64_t replan(Arena *arena) {
    for (size_t i = 0; i < arena->record.count; i++) {
        Placement *placement = &arena->record.placements[i];
        const Placement *old = plan_find(&arena->plan, placement);
        placement->span = old && old->span >= placement->span
                              ? old->span
                              : span_of(placement->span + placement->span / SLACK_DIVISOR);
    }
    const Plan retired = arena->plan;
    arena->plan = arena->record;
    arena->record = retired;
    return plan_pack(&arena->plan);
}

void arena_reset(Arena *arena, bool expect_more) {
    release_all(arena);
    const uint64_t length = arena->outgrown && !arena->keep_separate ? replan(arena) : 0;
    if (expect_more || (arena->limit && length + arena->kept_bytes > arena->limit))
        replace_slab(arena, 0);
    else if (length > arena->slab_bytes)
        replace_slab(arena, length);
    arena->record.count = 0;
    arena->outgrown = false;
}

void arena_clear(Arena *arena) {
    release_all(arena);
    replace_slab(arena, 0);
    for (int slot = 0; slot < KEPT_SLOTS; slot++) arena_keep(arena, slot, NULL, 0, NULL);
    free(arena->buffers);
    free(arena->plan.placements);
    free(arena->record.placements);
    *arena = (Arena){.backend = arena->backend,
                     .state = arena->state,
                     .kind = arena->kind,
                     .limit = arena->limit,
                     .keep_separate = arena->keep_separate};
}
