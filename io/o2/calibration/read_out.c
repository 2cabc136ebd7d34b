/* tpcpadgaincalib.dump and tpczslinkmapping.dump. */
#include <inttypes.h>
#include <string.h>

#include "io/o2/calibration/files.h"
#include "io/o2/gain_file.h"
#include "io/o2/wiring.h"
#include "tpctrack_host.h"

static bool has_payload(Blob *blob, uint64_t size) {
    if (blob_layout(blob) == size) return blob_has_length(blob, PLAIN_PAYLOAD + size);
    return blob_fail(blob, 0, "unknown layout %" PRIu64 " (known: %" PRIu64 ")", blob_layout(blob), size);
}

bool read_pad_gains(Blob *blob, TpcDetector *detector) {
    if (!has_payload(blob, sizeof(GainFile))) return false;
    const GainFile *file = (const GainFile *)(blob->bytes + PLAIN_PAYLOAD);
    PadPlane plane;
    describe_pad_plane(&plane);
    for (uint64_t row = 0; row < TPC_ROWS; row++)
        if (file->first_pad[row] != plane.first_pad[row])
            return blob_fail(blob, PLAIN_PAYLOAD + row * sizeof *file->first_pad,
                             "row %" PRIu64 " starts at pad %d; in the TPC it starts at %d", row, file->first_pad[row],
                             plane.first_pad[row]);
    float *gains = blob_allocate(blob, TPC_SECTORS, sizeof(float[SECTOR_PADS]), "the pad gains");
    detector->pad_gains = gains;
    float *next = gains;
    for (const SectorGains *sector = file->sectors; gains && sector < file->sectors + TPC_SECTORS; sector++) {
        const uint64_t offset = (uint64_t)((const uint8_t *)sector - blob->bytes);
        const float low = blob_f32(blob, offset), high = blob_f32(blob, offset + sizeof low);
        if (!(low <= high)) blob_fail(blob, offset, "the lowest gain factor is %g, and the highest %g", low, high);
        for (int pad = 0; pad < SECTOR_PADS; pad++)
            *next++ = low + (high - low) * (float)sector->codes[pad] / MAX_GAIN_CODE;
    }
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
