/* A pass of a batch of tracks over their rows. All lanes are in the same row; each takes part in its own range. */
#ifndef TPC_PASS_H
#define TPC_PASS_H

#include "track/row_hits.h"
#include "track/window.h"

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

/* A pass reads its rows one ahead, so that the hits are under way while the track is propagated. */
typedef struct {
    RowHits next;
    Hits hit; /* of the row last read */
} Reader;

INLINE Reader start_reading(const TrackSource *source, const Tracks *tracks, const Pass *pass) {
    const int32_t row = first_row_of(pass);
    const Reader reader = {load_row_hits(&source->tracks, tracks, INT(row), in_pass(pass, row)), {INT(0), INT(0)}};
    return reader;
}

INLINE RowHits read_row(const TrackSource *source, const Tracks *tracks, const Pass *pass, int32_t row,
                        Reader *reader) {
    const RowHits row_hit = reader->next;
    reader->hit = load_hits(&source->hits, row_hit.hit, row_hit.hit >= 0);
    reader->next = load_row_hits(&source->tracks, tracks, INT(row + pass->step), in_pass(pass, row + pass->step));
    prefetch(source->hits.at, sizeof(Hit), vmax_int(reader->next.hit, 0));
    return row_hit;
}

#endif
