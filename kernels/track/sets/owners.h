/* A hit's owner is the highest claim on it, in one word:
 *
 *   class (3 bits) | kept | OWNER_LEGS - leg (27)
 *
 * So the class decides first, then a leg that is worth keeping wins, then the lower one. */
#ifndef TPC_TRACK_OWNERS_H
#define TPC_TRACK_OWNERS_H

#include "context/context.h"

enum { OWNER_CLASS_SHIFT = 28, OWNER_KEPT = 1 << 27, OWNER_LEGS = OWNER_KEPT - 1, NO_OWNER = 0 };

typedef struct {
    int32_t *of_hit;
    uint8_t *fate; /* per hit: a TpcClusterFate; NULL while only the hits that legs list have owners */
    int32_t *mark; /* per leg: its claims without their class */
    int32_t *won;  /* per leg: how many of its accepted hits it owns */
} Owners;

INLINE int32_t claim_of(TpcClusterClass kind, int32_t mark) { return (int32_t)kind << OWNER_CLASS_SHIFT | mark; }
/* These two are for lanes and scalars. */
#define owner_class(owner) ((owner) >> OWNER_CLASS_SHIFT)
#define owner_mark(owner) ((owner) & (OWNER_KEPT | OWNER_LEGS))
INLINE int32_t owner_leg(int32_t owner) { return OWNER_LEGS - (owner & OWNER_LEGS); }

INLINE bool removes_leg(const Context *ctx, int32_t mark) {
    return SETTING(ctx, remove_clusters) != REMOVE_NONE && !(mark & OWNER_KEPT);
}

INLINE bool removes_hit(const Context *ctx, const Owners *owners, int32_t hit) {
    const int32_t removal = SETTING(ctx, remove_clusters);
    return removal != REMOVE_NONE &&
           owners->fate[hit] >= (removal == REMOVE_USELESS ? TPC_FATE_USELESS : TPC_FATE_UNATTACHED);
}

#endif
