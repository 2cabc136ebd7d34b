/* See plan.h. A run has some hundred buffers, so plain searches do. */
#include "backend/plan.h"

#include "hash.h"

#include <stdlib.h>
#include <string.h>

Slot *plan_add(Plan *plan, const char *name, uint64_t span) {
    if (plan->count == plan->capacity) {
        const size_t capacity = 2 * plan->capacity + 64;
        Slot *slots = realloc(plan->slots, capacity * sizeof *slots);
        if (!slots) return NULL;
        plan->slots = slots;
        plan->capacity = capacity;
    }
    Slot *slot = &plan->slots[plan->count];
    *slot = (Slot){.label = tpc_hash_bytes(0, name, strlen(name)), .taken = plan->count++, .released = SIZE_MAX};
    slot->span = span;
    for (const Slot *earlier = plan->slots; earlier < slot; earlier++) slot->turn += earlier->label == slot->label;
    return slot;
}

const Slot *plan_find(const Plan *plan, const Slot *buffer) {
    for (size_t i = 0; i < plan->count; i++)
        if (plan->slots[i].label == buffer->label && plan->slots[i].turn == buffer->turn) return &plan->slots[i];
    return NULL;
}

static int by_taking(const Slot *a, const Slot *b) { return (a->taken > b->taken) - (a->taken < b->taken); }

static int largest_first(const void *first, const void *second) {
    const Slot *a = first, *b = second;
    return a->span != b->span ? (a->span < b->span) - (a->span > b->span) : by_taking(a, b);
}

static int last_released_first(const void *first, const void *second) {
    const Slot *a = first, *b = second;
    return a->released != b->released ? (a->released < b->released) - (a->released > b->released) : by_taking(a, b);
}

static int first_taken_first(const void *first, const void *second) { return by_taking(first, second); }

/* The lowest place for `slot` beside the `count` placed ones, which are in order of offset. */
static uint64_t lowest_place(const Slot *placed, size_t count, const Slot *slot) {
    uint64_t offset = 0;
    for (const Slot *other = placed; other < placed + count && other->offset < offset + slot->span; other++) {
        const bool together = other->taken < slot->released && slot->taken < other->released;
        if (together && other->offset + other->span > offset) offset = other->offset + other->span;
    }
    return offset;
}

static uint64_t pack_in_order(Plan *plan, int (*order)(const void *, const void *)) {
    uint64_t length = 0;
    qsort(plan->slots, plan->count, sizeof *plan->slots, order);
    for (size_t i = 0; i < plan->count; i++) {
        Slot slot = plan->slots[i];
        slot.offset = lowest_place(plan->slots, i, &slot);
        size_t at = i;
        for (; at > 0 && plan->slots[at - 1].offset > slot.offset; at--) plan->slots[at] = plan->slots[at - 1];
        plan->slots[at] = slot;
        if (slot.offset + slot.span > length) length = slot.offset + slot.span;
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
