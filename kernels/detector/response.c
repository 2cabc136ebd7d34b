/* See response.h. */
#include "detector/response.h"

#include "api/environment.h"
#include "tpctrack_host.h"
#include "tpctrack_o2.h"

#include <stdlib.h>

static bool check_gains(const float *gains, int per_sector, const char *name, TpcError *error) {
    for (int i = 0; gains && i < TPC_SECTORS * per_sector; i++)
        if (!(gains[i] >= TPC_LEAST_GAIN && gains[i] <= TPC_MOST_GAIN))
            return tpc_fail(error, TPC_BAD_INPUT, "the %s %d of sector %d is %g; it must be from %g to %g", name,
                            i % per_sector, i / per_sector, gains[i], TPC_LEAST_GAIN, TPC_MOST_GAIN);
    return true;
}

static float gain_at(const float *gains, int index) { return gains ? gains[index] : 1; }

static void pack_plane(const TpcResponseTables *tables, const PadPlane *pads, int plane, TpcResponse *response) {
    const int sector = plane / TPC_ROWS, row = plane % TPC_ROWS;
    const int chamber = sector * CHAMBERS_PER_SECTOR + chamber_of_row(row);
    const float chamber_gain = gain_at(tables->chamber_gains, chamber);
    response->per_peak_gain[chamber] = chamber_gain / gain_at(tables->chamber_peak_gains, chamber);
    response->has_gains |= response->per_peak_gain[chamber] != 1;
    for (int pad = 0; pad < RESPONSE_PADS; pad++) {
        const int from = sector * TPC_SECTOR_PADS + pads->first_pad[row] + min_int(pad, row_pads(pads, row) - 1);
        const int to = plane * RESPONSE_PADS + pad;
        const bool dead = tables->dead_pads && tables->dead_pads[from];
        response->per_gain[to] = 1 / (chamber_gain * gain_at(tables->pad_gains, from));
        response->dead[to / 32] |= (int32_t)((uint32_t)dead << to % 32);
        response->has_gains |= response->per_gain[to] != 1;
        response->has_dead_pads |= dead;
    }
}

bool tpc_response_create(const TpcResponseTables *tables, TpcResponse **response, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    if (!tables || !response) return tpc_fail(error, TPC_BAD_INPUT, "the tables and the response must not be NULL");
    *response = NULL;
    if (!check_gains(tables->pad_gains, TPC_SECTOR_PADS, "gain of pad", error) ||
        !check_gains(tables->chamber_gains, CHAMBERS_PER_SECTOR, "gain of chamber", error) ||
        !check_gains(tables->chamber_peak_gains, CHAMBERS_PER_SECTOR, "peak gain of chamber", error))
        return false;
    TpcResponse *block = calloc(1, sizeof *block);
    if (!block) return tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the pads' response");
    PadPlane pads;
    describe_pad_plane(&pads);
    for (int plane = 0; plane < TPC_PLANES; plane++) pack_plane(tables, &pads, plane, block);
    block->hash = tpc_hash_bytes(0, block, sizeof *block);
    if (block->has_gains || block->has_dead_pads)
        *response = block;
    else
        free(block);
    return true;
}

void tpc_response_destroy(TpcResponse *response) { free(response); }
