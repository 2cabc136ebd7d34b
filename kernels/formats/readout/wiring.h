/* How pads are wired to the read-out, which is the same in every sector.
 *
 * A sector has ten regions of pad rows, each read by one unit. A link brings 80 channels of a region to its unit. The
 * unit has two endpoints, which share its links and each write a stream of pages. A front-end card serves one link in
 * each of two neighbouring regions, and the link mapping says which pad each of its inputs is. */
#ifndef TPC_READOUT_WIRING_H
#define TPC_READOUT_WIRING_H

#include "math/prelude.h"

enum { REGIONS = 10, ENDPOINTS = 2, SECTOR_STREAMS = REGIONS * ENDPOINTS, STREAMS = TPC_STREAMS };
enum { LINK_CHANNELS = 80, MAX_REGION_LINKS = 20, MAX_REGION_PADS = MAX_REGION_LINKS * LINK_CHANNELS };
enum { MAX_REGION_ROWS = 18, MAX_ROW_PADS = 138, SECTOR_PADS = TPC_SECTOR_PADS };
enum { CARDS = 91, CARD_INPUTS = 256 };

/* For `region` = REGIONS it is TPC_ROWS. */
INLINE int32_t region_first_row(int32_t region) {
    static const uint8_t FIRST_ROW[REGIONS + 1] = {0, 17, 32, 48, 63, 81, 97, 113, 127, 140, TPC_ROWS};
    return FIRST_ROW[region];
}

INLINE int32_t region_rows(int32_t region) { return region_first_row(region + 1) - region_first_row(region); }

INLINE int32_t stream_region(int32_t stream) { return stream % SECTOR_STREAMS / ENDPOINTS; }

/* That of a pair of regions. */
INLINE int32_t first_card(int32_t pair) {
    static const uint8_t FIRST_CARD[REGIONS / 2 + 1] = {0, 15, 33, 51, 71, CARDS};
    return FIRST_CARD[pair];
}

INLINE int32_t region_links(int32_t region) { return first_card(region / 2 + 1) - first_card(region / 2); }

/* A channel's place in the link mapping. A link takes turns among five blocks of 16 inputs, two channels at a time. */
INLINE int32_t link_input(int32_t region, int32_t link, int32_t channel) {
    static const uint8_t BLOCK_START[2][5] = {{0, 16, 32, 48, 64}, {96, 112, 128, 144, 80}};
    const int32_t input = BLOCK_START[region % 2][channel % 10 / 2] + 2 * (channel / 10) + channel % 2;
    return CARD_INPUTS * (first_card(region / 2) + link) + input;
}

/* The rows of a sector. The read-out fixes them, whatever geometry a detector has. */
typedef struct {
    uint16_t first_pad[TPC_ROWS + 1]; /* the number of pads in all earlier rows */
    uint8_t region[TPC_ROWS];
} PadPlane;

INLINE int32_t row_pads(const PadPlane *plane, int32_t row) {
    return plane->first_pad[row + 1] - plane->first_pad[row];
}

void describe_pad_plane(PadPlane *plane);

#endif
