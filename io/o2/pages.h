/* Raw pages: their headers, and lists of them in memory. A page holds samples of one stream and one orbit. */
#ifndef IO_O2_PAGES_H
#define IO_O2_PAGES_H

#include "io/o2/wiring.h"

enum { PAGE_BYTES = 8192, CROSSINGS_PER_BIN = 8, CROSSINGS_PER_ORBIT = 3564 };

/* What a page's source says of its format. */
typedef enum { PAGES_BY_ROW = 15, PAGES_BY_LINK = 21, PAGES_DENSE = 22 } PageKind;

/* The raw data header, with which every page starts. */
typedef struct {
    uint8_t version, header_bytes;
    uint16_t source; /* bits 0 to 5: the kind; from bit 6: the stream, 20 sector + 2 region + endpoint */
    uint8_t unused_4[6];
    uint16_t used_bytes; /* with this header */
    uint8_t kind, packet_counter;
    uint8_t unused_14[6];
    uint32_t orbit;
    uint8_t unused_24[12];
    uint16_t page_counter; /* within the orbit */
    uint8_t unused_38[10];
    uint32_t data_type;
    uint8_t unused_52[12];
} PageHeader;

/* Bits of a dense page's flags. */
enum { PAGE_HAS_TRIGGER = 1, PAGE_SPAN_PLUS_256 = 2, PAGE_CONTINUES = 4 };
enum { DESCRIPTOR_MAGIC = 0xfd };

/* It ends a dense page, and follows the header of any other. Pages by row have it only up to `samples`. */
typedef struct {
    uint8_t version, span; /* the span is in time bins */
    uint16_t unit, first_crossing, samples;
    uint16_t data_start, blocks;
    uint8_t flags, unused[2], magic;
} PageDescriptor;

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
