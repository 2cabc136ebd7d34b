/* See plan.h. A run has some hundred buffers, so plain searches do. */
#include "backend/plan.h"

#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

Placement *plan_add(Plan *plan, const char *name, uint64_t span) {
    if (plan->count == plan->capacity) {
        const size_t capacity = 2 * plan->capacity + 64;
        Placement *placements = realloc(plan->placements, capacity * sizeof *placements);
        if (!placements) return NULL;
        plan->placements = placements;
        plan->capacity = capacity;
    }
    Placement *placement = &plan->placements[plan->count];
    *placement =
        (Placement){.label = tpc_hash_bytes(0, name, strlen(name)), .taken = plan->count++, .released = SIZE_MAX};
    placement->span = span;
    for (const Placement *earlier = plan->placements; earlier < placement; earlier++)
        placement->turn += earlier->label == placement->label;
    return placement;
}

const Placement *plan_find(const Plan *plan, const Placement *buffer) {
    for (size_t i = 0; i < plan->count; i++)
        if (plan->placements[i].label == buffer->label && plan->placements[i].turn == buffer->turn)
            return &plan->placements[i];
    return NULL;
}

static int by_taking(const Placement *a, const Placement *b) { return (a->taken > b->taken) - (a->taken < b->taken); }

static int largest_first(const void *first, const void *second) {
    const Placement *a = first, *b = second;
    return a->span != b->span ? (a->span < b->span) - (a->span > b->span) : by_taking(a, b);
}

static int last_released_first(const void *first, const void *second) {
    const Placement *a = first, *b = second;
    return a->released != b->released ? (a->released < b->released) - (a->released > b->released) : by_taking(a, b);
}

static int first_taken_first(const void *first, const void *second) { return by_taking(first, second); }

/* The lowest place for `placement` beside the `count` placed ones, which are in order of offset. */
static uint64_t lowest_place(const Placement *placed, size_t count, const Placement *placement) {
    uint64_t offset = 0;
    for (const Placement *other = placed; other < placed + count && other->offset < offset + placement->span; other++) {
        const bool together = other->taken < placement->released && placement->taken < other->released;
        if (together && other->offset + other->span > offset) offset = other->offset + other->span;
    }
    return offset;
}

static uint64_t pack_in_order(Plan *plan, int (*order)(const void *, const void *)) {
    uint64_t length = 0;
    qsort(plan->placements, plan->count, sizeof *plan->placements, order);
    for (size_t i = 0; i < plan->count; i++) {
        Placement placement = plan->placements[i];
        placement.offset = lowest_place(plan->placements, i, &placement);
        size_t at = i;
        for (; at > 0 && plan->placements[at - 1].offset > placement.offset; at--)
            plan->placements[at] = plan->placements[at - 1];
        plan->placements[at] = placement;
        if (placement.offset + placement.span > length) length = placement.offset + placement.span;
    }
    return length;
}

/* No order is always the best, so a few are tried. */
uint64_t plan_pack(Plan *plan) {
    int (*const orders[])(const void *, const void *) = {largest_first, last_released_first, first_taken_first};
    size_t best = 0;
    uint64_t shortest = UINT64_MAX;
    if (!plan->count) return 0;
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        const uint64_t length = pack_in_order(plan, orders[i]);
        if (length >= shortest) continue;
        shortest = length;
        best = i;
    }
    return pack_in_order(plan, orders[best]);
}
