/* Where an arena's buffers should lie, worked out from a run that has ended. With hindsight, buffers pack almost as
 * tightly as the most that are in use at once; placed as they come, they leave gaps. */
#ifndef TPC_PLAN_H
#define TPC_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One buffer of a run. The same buffer of another run has the same label and turn. */
typedef struct {
    uint64_t label;         /* a hash of its name */
    size_t turn;            /* how many of that name came before it */
    size_t taken, released; /* it was in use while buffers `taken` up to `released` were taken */
    uint64_t offset, span;
} Placement;

typedef struct {
    Placement *placements;
    size_t count, capacity;
} Plan;

/* Notes a buffer that is taken now and not yet released. NULL if memory is short. */
Placement *plan_add(Plan *plan, const char *name, uint64_t span);
/* The placement of `plan` for the same buffer, or NULL. */
const Placement *plan_find(const Plan *plan, const Placement *buffer);
/* Reorders the placements and gives them offsets, so that two that are in use together never overlap. Returns the
 * length that they need. */
uint64_t plan_pack(Plan *plan);

#endif
