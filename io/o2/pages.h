/* Lists of raw pages in memory. */
#ifndef IO_O2_PAGES_H
#define IO_O2_PAGES_H

#include "io/o2/wiring.h"
#include "tpctrack_o2.h"

typedef union {
    PageHeader header;
    uint8_t bytes[PAGE_BYTES];
} Page;

/* The pages of one stream while they are written. Start from {.stream = ..., .kind = ...}. */
typedef struct {
    int stream;
    PageKind kind;
    Page *pages;
    uint32_t count, capacity;
} PageStream;

/* Adds a page that has its header and is otherwise empty. Earlier pages may move. NULL on failure. */
Page *page_stream_add(PageStream *stream, uint32_t orbit, TpcError *error);

/* Pages as an event holds them, stream after stream. All zero: there are none. */
typedef struct {
    Page *pages;
    uint64_t count;
    uint32_t stream_pages[STREAMS];
} Pages;

/* Moves a sector's streams, in their order, to the end of `pages`. They come in parts that follow each other in time.
 * As in O2, a stream without samples gets one empty page, of `first_orbit`. */
bool pages_take_sector(Pages *pages, PageStream parts[][SECTOR_STREAMS], int part_count, uint32_t first_orbit,
                       TpcError *error);
void pages_free(Pages *pages);

/* Where a time bin starts, counted from the time frame's first orbit. */
typedef struct {
    uint32_t orbit;
    uint16_t crossing;
} BunchTime;

static inline BunchTime bunch_time(int32_t time_bin) {
    const int64_t crossings = (int64_t)time_bin * CROSSINGS_PER_BIN;
    return (BunchTime){(uint32_t)(crossings / CROSSINGS_PER_ORBIT), (uint16_t)(crossings % CROSSINGS_PER_ORBIT)};
}

#endif
