#include "io/o2/dataset_writer.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/o2/gain_file.h"
#include "io/output.h"

/* O2's plain framing: the payload's size, and the payload. */
static bool write_plain(const char *folder, const char *name, const void *payload, uint64_t size, TpcError *error) {
    Output output;
    if (!output_open(&output, path_join(folder, name).text, error)) return false;
    fwrite(&size, sizeof size, 1, output.file);
    fwrite(payload, size, 1, output.file);
    return output_commit(&output, error);
}

bool settings_file_write(const char *folder, const DumpSettings *settings, SettingsLayout layout, TpcError *error) {
    return write_plain(folder, "settings.dump", settings, layout, error);
}

bool link_mapping_write(const char *folder, const LinkMapping *mapping, TpcError *error) {
    return write_plain(folder, "tpczslinkmapping.dump", mapping, sizeof *mapping, error);
}

bool unit_gains_write(const char *folder, TpcError *error) {
    GainFile *gains = allocate_array(1, sizeof *gains, "the pad gains", error);
    if (!gains) return false;
    PadPlane plane;
    describe_pad_plane(&plane);
    memcpy(gains->first_pad, plane.first_pad, sizeof gains->first_pad);
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        gains->sectors[sector].high = 2;
        for (int pad = 0; pad < SECTOR_PADS; pad++) gains->sectors[sector].codes[pad] = MAX_GAIN_CODE / 2;
    }
    const bool ok = write_plain(folder, "tpcpadgaincalib.dump", gains, sizeof *gains, error);
    free(gains);
    return ok;
}
