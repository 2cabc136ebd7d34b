#include "io/o2/wiring.h"

#include <string.h>

/* By pair of regions. */
static const int FIRST_CARD[REGIONS / 2 + 1] = {0, 15, 33, 51, 71, CARDS};

int region_first_row(int region) {
    static const int FIRST_ROW[REGIONS + 1] = {0, 17, 32, 48, 63, 81, 97, 113, 127, 140, TPC_ROWS};
    return FIRST_ROW[region];
}

int region_links(int region) { return FIRST_CARD[region / 2 + 1] - FIRST_CARD[region / 2]; }

int link_endpoint(int region, int link) { return link >= (region_links(region) + 1) / 2; }

/* A link takes turns among five blocks of 16 inputs, two channels at a time. */
static int input_index(int region, int link, int channel) {
    static const int BLOCK_START[2][5] = {{0, 16, 32, 48, 64}, {96, 112, 128, 144, 80}};
    const int input = BLOCK_START[region % 2][channel % 10 / 2] + 2 * (channel / 10) + channel % 2;
    return CARD_INPUTS * (FIRST_CARD[region / 2] + link) + input;
}

PadAddress link_mapping_pad(const LinkMapping *mapping, int region, int link, int channel) {
    return mapping->inputs[input_index(region, link, channel)];
}

/* Sweeps across the region: each channel gets the next pad of the row that has used the least share of its pads. */
static void wire_region(LinkMapping *mapping, int region, const TpcRow *rows) {
    const int first = region_first_row(region), end = region_first_row(region + 1);
    int used[TPC_ROWS] = {0};
    for (int link = 0; link < region_links(region); link++)
        for (int channel = 0; channel < LINK_CHANNELS; channel++) {
            int next = first;
            for (int row = first + 1; row < end; row++)
                if (used[row] * rows[next].pads < used[next] * rows[row].pads) next = row;
            mapping->inputs[input_index(region, link, channel)] = (PadAddress){(uint8_t)next, (uint8_t)used[next]++};
        }
}

void link_mapping_invent(LinkMapping *mapping) {
    const TpcDetector detector = tpc_detector_nominal();
    memset(mapping, 0, sizeof *mapping);
    for (int region = 0; region < REGIONS; region++) wire_region(mapping, region, detector.rows);
}
