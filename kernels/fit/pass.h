/* A pass of a batch of tracks over their rows. All lanes are in the same row; each takes part in its own range. */
#ifndef TPC_PASS_H
#define TPC_PASS_H

#include "fit/slots.h"

/* The rows of a pass, in the order in which it takes them. */
typedef struct {
    Int from, to;
    int32_t step;
    Mask live;
} Pass;

INLINE int32_t first_row_of(const Pass *pass) {
    return pass->step * smallest(pick_int(pass->live, pass->from * pass->step, TPC_ROWS));
}

#define EACH_ROW(row, pass)                                                                                            \
    for (int32_t row = first_row_of(&(pass)),                                                                          \
                 last_ = largest(pick_int((pass).live, (pass).to * (pass).step, -TPC_ROWS));                           \
         (row) * (pass).step <= last_; (row) += (pass).step)

INLINE Mask in_pass(const Pass *pass, int32_t row) {
    return pass->live & ((row - pass->from) * pass->step >= 0) & ((pass->to - row) * pass->step >= 0);
}

/* Passes read their slots a row early, so that the hits are under way while the walker steps. */
INLINE Slots slots_in_pass(const Work *w, const Tracks *tracks, const Pass *pass, int32_t row) {
    const Slots slots = load_slots(&w->tracks, tracks, INT(row), in_pass(pass, row));
    prefetch(w->hits, sizeof(Hit), greater_int(slots.hit, 0));
    return slots;
}

#endif
