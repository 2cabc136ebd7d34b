/* A pass of a batch of tracks over their rows. All lanes are in the same row; each takes part in its own range. */
#ifndef TPC_PASS_H
#define TPC_PASS_H

#include "fit/slots.h"
#include "prepare/window.h"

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

/* A pass reads its slots a row early, so that the hits are under way while the walker steps. */
typedef struct {
    Slots next;
    Hits hit; /* of the slot last read */
} Reader;

INLINE Reader start_reading(const Work *w, const Tracks *tracks, const Pass *pass) {
    const int32_t row = first_row_of(pass);
    const Reader reader = {load_slots(&w->tracks, tracks, INT(row), in_pass(pass, row)), {INT(0), INT(0)}};
    return reader;
}

INLINE Slots read_row(const Work *w, const Tracks *tracks, const Pass *pass, int32_t row, Reader *reader) {
    const Slots slot = reader->next;
    reader->hit = load_hits(w, slot.hit, slot.hit >= 0);
    reader->next = load_slots(&w->tracks, tracks, INT(row + pass->step), in_pass(pass, row + pass->step));
    prefetch(w->hits, sizeof(Hit), greater_int(reader->next.hit, 0));
    return slot;
}

#endif
