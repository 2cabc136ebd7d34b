#include "tests/support/dedx_files.h"

#include <math.h>
#include <string.h>

#include "tpctrack.h"

enum { HEAD_BYTES = 3683776, FIRST_RECORD = 304, RECORD_BYTES = 29128 };

void poke_pad_gain(Bytes file, size_t map, size_t sector, size_t pad, double gain) {
    const uint16_t code = (uint16_t)lrint(gain * 32767);
    memcpy(file.bytes + map + FIRST_RECORD + RECORD_BYTES * sector + 8 + 2 * pad, &code, sizeof code);
}

static void poke_first_pads(Bytes file, size_t map) {
    const TpcDetector detector = tpc_detector_nominal();
    uint16_t first = 0;
    for (size_t row = 0; row < TPC_ROWS; first += detector.rows[row++].pads)
        memcpy(file.bytes + map + 2 * row, &first, sizeof first);
}

Bytes unset_dedx_file(void) {
    const Bytes file = zero_bytes(16 + HEAD_BYTES);
    poke_u64(file, 0, HEAD_BYTES);
    for (size_t map = DEDX_GAIN_MAP; map < DEDX_DEAD; map += DEDX_RESIDUALS - DEDX_GAIN_MAP) {
        poke_first_pads(file, map);
        for (size_t sector = 0; sector < TPC_SECTORS; sector++) {
            poke_f32(file, map + FIRST_RECORD + RECORD_BYTES * sector + 4, 2);
            for (size_t pad = 0; pad < TPC_SECTOR_PADS; pad++) poke_pad_gain(file, map, sector, pad, 1);
        }
    }
    poke_first_pads(file, DEDX_DEAD);
    poke_i32(file, DEDX_ANGLES, -1);
    return file;
}
