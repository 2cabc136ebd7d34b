/* The records of a raw page. A page holds samples of one stream and one orbit. */
#ifndef TPC_READOUT_PAGE_FORMAT_H
#define TPC_READOUT_PAGE_FORMAT_H

#include "tpctrack.h"

enum { PAGE_BYTES = TPC_PAGE_BYTES, CROSSINGS_PER_BIN = 8, CROSSINGS_PER_ORBIT = 3564 };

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

/* A dense page is made of blocks, one for each time bin. A block's first word has the number of its links and, above
 * that, its bunch crossing. A link's first byte has its number, whether it has all groups of channels, and if not,
 * whether it has the last two. */
enum { DENSE_VERSION = 4, CROSSING_SHIFT = 4, TRIGGER_BYTES = 16 };
enum { GROUP_CHANNELS = 8, GROUPS = 10, ALL_GROUPS = (1 << GROUPS) - 1 };
enum { HAS_ALL_GROUPS = 1 << 5, LAST_GROUPS_SHIFT = 6 };

/* A value is a charge in quarters of an ADC count, except in version 1. */
enum { VALUE_BITS = 12, STEPS_PER_COUNT = 4 };

/* Pages by row. */
enum { ROW_DESCRIPTOR_BYTES = 8, ENDPOINT_BIT = 15, MAX_ENDPOINT_ROWS = 15 };
/* Pages by link. */
enum { LINK_HEAD_BYTES = 16, WORD_VALUES = 5, LINK_MAGIC = 0xfc };

#endif
