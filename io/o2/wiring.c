#include "io/o2/wiring.h"

#include <string.h>

int link_endpoint(int region, int link) { return link >= (region_links(region) + 1) / 2; }

PadAddress link_mapping_pad(const LinkMapping *mapping, int region, int link, int channel) {
    return mapping->inputs[link_input(region, link, channel)];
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
            mapping->inputs[link_input(region, link, channel)] = (PadAddress){(uint8_t)next, (uint8_t)used[next]++};
        }
}

void link_mapping_invent(LinkMapping *mapping) {
    const TpcDetector detector = tpc_detector_nominal();
    memset(mapping, 0, sizeof *mapping);
    for (int region = 0; region < REGIONS; region++) wire_region(mapping, region, detector.rows);
}
