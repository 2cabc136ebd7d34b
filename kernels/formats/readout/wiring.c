/* The pad plane of tpctrack_o2.h. */
#include "tpctrack_o2.h"

void describe_pad_plane(PadPlane *plane) {
    const TpcDetector nominal = tpc_detector_nominal();
    plane->first_pad[0] = 0;
    for (int region = 0; region < REGIONS; region++)
        for (int row = region_first_row(region); row < region_first_row(region + 1); row++) {
            plane->first_pad[row + 1] = (uint16_t)(plane->first_pad[row] + nominal.rows[row].pads);
            plane->region[row] = (uint8_t)region;
        }
}
