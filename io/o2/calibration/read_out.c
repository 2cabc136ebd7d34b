/* tpcpadgaincalib.dump and tpczslinkmapping.dump. */
#include <inttypes.h>
#include <string.h>

#include "io/o2/calibration/files.h"
#include "io/o2/wiring.h"
#include "tpctrack_host.h"

static bool has_payload(Blob *blob, uint64_t size) {
    if (blob_layout(blob) == size) return blob_has_length(blob, PLAIN_PAYLOAD + size);
    return blob_fail(blob, 0, "unknown layout %" PRIu64 " (known: %" PRIu64 ")", blob_layout(blob), size);
}

static uint64_t offset_of(const Blob *blob, const void *part) {
    return (uint64_t)((const uint8_t *)part - blob->bytes);
}

void check_first_pads(Blob *blob, const uint16_t first_pad[TPC_ROWS]) {
    PadPlane plane;
    describe_pad_plane(&plane);
    for (int row = 0; row < TPC_ROWS; row++)
        if (first_pad[row] != plane.first_pad[row])
            blob_fail(blob, offset_of(blob, first_pad + row), "row %d starts at pad %d; in the TPC it starts at %d",
                      row, first_pad[row], plane.first_pad[row]);
}

void read_pad_map(Blob *blob, const GainFile *map, float *values) {
    check_first_pads(blob, map->first_pad);
    for (const SectorGains *sector = map->sectors; sector < map->sectors + TPC_SECTORS; sector++) {
        const float low = sector->low, high = sector->high;
        if (!(low <= high))
            blob_fail(blob, offset_of(blob, sector), "the lowest gain factor is %g, and the highest %g", low, high);
        for (int pad = 0; pad < SECTOR_PADS; pad++)
            *values++ = low + (high - low) * (float)sector->codes[pad] / MAX_GAIN_CODE;
    }
}

bool read_pad_gains(Blob *blob, TpcDetector *detector) {
    if (!has_payload(blob, sizeof(GainFile))) return false;
    float *gains = blob_allocate(blob, TPC_SECTORS, sizeof(float[SECTOR_PADS]), "the pad gains");
    detector->pad_gains = gains;
    if (gains) read_pad_map(blob, (const GainFile *)(blob->bytes + PLAIN_PAYLOAD), gains);
    TpcError cause;
    return blob->ok && (tpc_check_pad_gains(gains, &cause) || blob_fail(blob, PLAIN_PAYLOAD, "%s", cause.message));
}

/* The decoder checks where the channels lead. */
bool read_link_mapping(Blob *blob, TpcDetector *detector) {
    if (!has_payload(blob, sizeof(LinkMapping))) return false;
    void *mapping = blob_allocate(blob, 1, sizeof(LinkMapping), "the link mapping");
    if (mapping) detector->link_mapping = memcpy(mapping, blob->bytes + PLAIN_PAYLOAD, sizeof(LinkMapping));
    return blob->ok;
}
