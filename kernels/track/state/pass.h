/* A pass of a batch of tracks over their rows. All lanes are in the same row; each takes part in its own range. */
#ifndef TPC_PASS_H
#define TPC_PASS_H

#include "detector/rows.h"
#include "track/search/window.h"
#include "track/sets/row_hits.h"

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

/* A pass reads its rows two ahead and their hits one ahead, so that these are under way while the track is propagated.
 * A GPU answers loads in order, so what the present row needs must be asked for between read_row and read_ahead. */
typedef struct {
    RowHits next, after_next;
    Hits next_hit;
    Hits hit; /* of the row last read */
    Rows row; /* likewise */
} Reader;

INLINE RowHits row_of_pass(const TrackSource *source, const Tracks *tracks, const Pass *pass, int32_t row) {
    return load_row_hits(&source->tracks, tracks, INT(row), in_pass(pass, row));
}

INLINE void start_reading(const TrackSource *source, const Tracks *tracks, const Pass *pass, Reader *reader) {
    const int32_t row = first_row_of(pass);
    reader->next = row_of_pass(source, tracks, pass, row);
    reader->after_next = row_of_pass(source, tracks, pass, row + pass->step);
    reader->next_hit = load_hits(&source->hits, reader->next.hit, reader->next.hit >= 0);
}

INLINE RowHits read_row(const Context *ctx, int32_t row, Reader *reader) {
    reader->row = one_row(ctx, row);
    reader->hit = reader->next_hit;
    return reader->next;
}

INLINE void read_ahead(const TrackSource *source, const Tracks *tracks, const Pass *pass, int32_t row, Reader *reader) {
    reader->next = reader->after_next;
    reader->next_hit = load_hits(&source->hits, reader->next.hit, reader->next.hit >= 0);
    reader->after_next = row_of_pass(source, tracks, pass, row + 2 * pass->step);
    prefetch(source->hits.at, sizeof(Hit), vmax_int(reader->after_next.hit, 0));
    if (row % ROWS_PER_CACHE_LINE == 0)
        prefetch_rows(source->tracks.row_hits, tracks->row_hits + (row + 2 * ROWS_PER_CACHE_LINE * pass->step));
}

#endif
