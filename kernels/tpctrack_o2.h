/* O2's formats, as far as both the kernels that decode them and the code that reads or writes their files need them.
 * The rest of the project may include this header; it is not installed. */
#ifndef TPCTRACK_O2_H
#define TPCTRACK_O2_H

#include "tpctrack.h"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TPC_INLINE static __device__ __forceinline__
#else
#define TPC_INLINE static inline __attribute__((always_inline, unused))
#endif

/* ---- wiring ---- */

/* How pads are wired to the read-out, which is the same in every sector.
 *
 * A sector has ten regions of pad rows, each read by one unit. A link brings 80 channels of a region to its unit. The
 * unit has two endpoints, which share its links and each write a stream of pages. A front-end card serves one link in
 * each of two neighbouring regions, and the link mapping says which pad each of its inputs is. */
enum { REGIONS = 10, ENDPOINTS = 2, SECTOR_STREAMS = REGIONS * ENDPOINTS, STREAMS = TPC_STREAMS };
enum { LINK_CHANNELS = 80, MAX_REGION_LINKS = 20, MAX_REGION_PADS = MAX_REGION_LINKS * LINK_CHANNELS };
enum { MAX_REGION_ROWS = 18, MAX_ROW_PADS = 138, SECTOR_PADS = TPC_SECTOR_PADS };
enum { CARDS = 91, CARD_INPUTS = 256 };

/* For `region` = REGIONS it is TPC_ROWS. */
TPC_INLINE int32_t region_first_row(int32_t region) {
    static const uint8_t FIRST_ROW[REGIONS + 1] = {0, 17, 32, 48, 63, 81, 97, 113, 127, 140, TPC_ROWS};
    return FIRST_ROW[region];
}

TPC_INLINE int32_t region_rows(int32_t region) { return region_first_row(region + 1) - region_first_row(region); }

TPC_INLINE int32_t stream_region(int32_t stream) { return stream % SECTOR_STREAMS / ENDPOINTS; }

/* That of a pair of regions. */
TPC_INLINE int32_t first_card(int32_t pair) {
    static const uint8_t FIRST_CARD[REGIONS / 2 + 1] = {0, 15, 33, 51, 71, CARDS};
    return FIRST_CARD[pair];
}

TPC_INLINE int32_t region_links(int32_t region) { return first_card(region / 2 + 1) - first_card(region / 2); }

/* A channel's place in the link mapping. A link takes turns among five blocks of 16 inputs, two channels at a time. */
TPC_INLINE int32_t link_input(int32_t region, int32_t link, int32_t channel) {
    static const uint8_t BLOCK_START[2][5] = {{0, 16, 32, 48, 64}, {96, 112, 128, 144, 80}};
    const int32_t input = BLOCK_START[region % 2][channel % 10 / 2] + 2 * (channel / 10) + channel % 2;
    return CARD_INPUTS * (first_card(region / 2) + link) + input;
}

/* The rows of a sector. The read-out fixes them, whatever geometry a detector has. */
typedef struct {
    uint16_t first_pad[TPC_ROWS + 1]; /* the number of pads in all earlier rows */
    uint8_t region[TPC_ROWS];
} PadPlane;

TPC_INLINE int32_t row_pads(const PadPlane *plane, int32_t row) {
    return plane->first_pad[row + 1] - plane->first_pad[row];
}

void describe_pad_plane(PadPlane *plane);

/* ---- raw pages: each holds samples of one stream and one orbit ---- */

enum { PAGE_BYTES = TPC_PAGE_BYTES, CROSSINGS_PER_BIN = 8, CROSSINGS_PER_ORBIT = 3564 };

/* What a page's source says of its format. */
typedef enum { PAGES_BY_ROW = 15, PAGES_BY_LINK = 21, PAGES_DENSE = 22 } PageKind;

enum { PAGE_STREAM_SHIFT = 6 };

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

/* A value is a charge in quarters of an ADC count, except in version 1. A higher charge saturates. */
enum { VALUE_BITS = 12, STEPS_PER_COUNT = 4, MAX_PAGE_VALUE = (1 << VALUE_BITS) - 1 };

/* Pages by row. */
enum { ROW_DESCRIPTOR_BYTES = 8, ENDPOINT_BIT = 15, MAX_ENDPOINT_ROWS = 15 };
/* Pages by link. */
enum { LINK_HEAD_BYTES = 16, WORD_VALUES = 5, LINK_MAGIC = 0xfc };

/* ---- the block of compressed clusters: a head, and arrays of integers ---- */

/* X(name, type, the count that gives its length), in the order of the head's offsets. */
#define BLOCK_ARRAYS(X)                                                                                                \
    X(attached_q_total, uint16_t, attached)                                                                            \
    X(attached_q_max, uint16_t, attached)                                                                              \
    X(attached_flags, uint8_t, attached)                                                                               \
    X(row_code, uint8_t, steps)                                                                                        \
    X(sector_code, uint8_t, steps)                                                                                     \
    X(pad_residual, uint16_t, steps)                                                                                   \
    X(time_residual, uint32_t, steps)                                                                                  \
    X(attached_sigma_pad, uint8_t, attached)                                                                           \
    X(attached_sigma_time, uint8_t, attached)                                                                          \
    X(qpt_code, uint8_t, strands)                                                                                      \
    X(first_row, uint8_t, strands)                                                                                     \
    X(first_sector, uint8_t, strands)                                                                                  \
    X(first_tick, uint32_t, strands)                                                                                   \
    X(first_pad, uint16_t, strands)                                                                                    \
    X(loose_q_total, uint16_t, loose)                                                                                  \
    X(loose_q_max, uint16_t, loose)                                                                                    \
    X(loose_flags, uint8_t, loose)                                                                                     \
    X(pad_code, uint16_t, loose)                                                                                       \
    X(time_code, uint32_t, loose)                                                                                      \
    X(loose_sigma_pad, uint8_t, loose)                                                                                 \
    X(loose_sigma_time, uint8_t, loose)                                                                                \
    X(strand_length, uint16_t, strands)                                                                                \
    X(loose_in_plane, uint32_t, planes)

#define BLOCK_ARRAY_NUMBER(name, type, count) ARRAY_##name,
enum { BLOCK_ARRAYS(BLOCK_ARRAY_NUMBER) BLOCK_ARRAY_COUNT };

/* Byte for byte. */
typedef struct {
    uint32_t strands, attached, loose, steps, planes;
    uint8_t mode, padding[3];
    float bz;           /* kG, as the encoder used it */
    int32_t frame_bins; /* likewise; 0 in triggered data */
    uint64_t offsets[BLOCK_ARRAY_COUNT];
    uint64_t bytes, unused;
} BlockHead;

/* The field and the frame's length in blocks from before November 2022. */
enum { BLOCK_UNKNOWN = -1000000 };

/* Fails if the block contradicts itself, with the offset of the field at fault. The codes and residuals of a block that
 * passes may still be nonsense, but they lead no decoder outside it. */
bool block_check(const TpcCompressed *block, TpcError *error);

/* Of a block that passed. */
BlockHead block_head(const void *block);

typedef struct {
    const char *name;
    uint64_t element_bytes, bytes;
} ArrayShape;

ArrayShape block_array_shape(const BlockHead *head, int array);

#endif
