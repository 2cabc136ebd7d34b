/* dEdxCalibContainer.dump. Taken is what describes the detector: its gains and its dead pads. The thresholds, and the
 * factors for a track's angles in the buffer, belong to O2's own formula for dE/dx. */
#include <math.h>
#include <stdlib.h>

#include "io/o2/calibration/files.h"
#include "io/o2/dedx_file.h"

enum { ALL_PADS = TPC_SECTORS * SECTOR_PADS };

typedef struct {
    float pad_gains[ALL_PADS], gain_map[ALL_PADS], chamber_gains[CHARGE_KINDS][TPC_CHAMBERS];
    uint8_t dead_pads[ALL_PADS];
} Tables;

/* A stack's divisor for a typical track, with a tan(lambda) of 0.5 and no inclination along the row. */
static double divisor_of(const DedxHead *head, int kind, int stack, int sector) {
    enum { POWERS_OF_TGL = 5 };
    const float *parameters = head->stack_divisors[kind][stack][sector];
    if (head->stack_angles <= 0) return head->stack_angles < 0 ? 1 : parameters[0];
    double divisor = 0;
    for (int power = POWERS_OF_TGL - 1; power >= 0; power--) divisor = 0.5 * divisor + parameters[power];
    return divisor;
}

static bool is_fitted(double divisor) { return isfinite(divisor) && divisor > 0; }

/* What all sectors' divisors have in common holds only with O2's formula. What tells them apart is their gain. */
static void find_chamber_gains(const DedxHead *head, int kind, int stack, float gains[TPC_CHAMBERS]) {
    double divisors[TPC_SECTORS], sum = 0;
    int fitted = 0;
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        divisors[sector] = divisor_of(head, kind, stack, sector);
        if (!is_fitted(divisors[sector])) continue;
        sum += divisors[sector];
        fitted++;
    }
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        gains[sector * SECTOR_STACKS + stack] =
            is_fitted(divisors[sector]) ? (float)(divisors[sector] * fitted / sum) : 1;
}

/* O2 gives a gain of 0 to a pad that it could not measure. */
static float measured_or_one(float gain) { return gain >= 0 && gain < TPC_LEAST_GAIN ? 1 : gain; }

static bool is_uneven(const float *gains, int count) {
    for (int i = 0; i < count; i++)
        if (gains[i] != 1) return true;
    return false;
}

static void fill_tables(Blob *blob, const DedxHead *head, Tables *tables, ResponseReport *report) {
    read_pad_map(blob, &head->residual_gains, tables->pad_gains);
    report->has_residual_gains = is_uneven(tables->pad_gains, ALL_PADS);
    if (head->divide_by_gains) read_pad_map(blob, &head->gains, tables->gain_map);
    report->has_gain_map = head->divide_by_gains && is_uneven(tables->gain_map, ALL_PADS);
    check_first_pads(blob, head->dead_first_pad);
    for (int i = 0; i < ALL_PADS; i++) {
        tables->pad_gains[i] =
            measured_or_one(tables->pad_gains[i] * (head->divide_by_gains ? tables->gain_map[i] : 1));
        tables->dead_pads[i] = pad_is_dead(&head->dead, i / SECTOR_PADS, i % SECTOR_PADS);
        report->dead_pads += tables->dead_pads[i];
    }
    for (int kind = 0; kind < CHARGE_KINDS; kind++) {
        for (int stack = 0; stack < SECTOR_STACKS; stack++)
            find_chamber_gains(head, kind, stack, tables->chamber_gains[kind]);
        report->has_chamber_gains |= is_uneven(tables->chamber_gains[kind], TPC_CHAMBERS);
    }
}

bool is_dedx_container(uint64_t layout) { return layout == sizeof(DedxHead); }

bool read_dedx_container(Blob *blob, TpcDetector *detector, ResponseReport *report) {
    blob_flat_buffer(blob);
    Tables *tables = blob_allocate(blob, 1, sizeof *tables, "the gains for dE/dx");
    if (!tables) return false;
    fill_tables(blob, (const DedxHead *)(blob->bytes + FLAT_HEAD), tables, report);
    const TpcResponseTables all = {tables->pad_gains, tables->dead_pads, tables->chamber_gains[CHARGE_TOTAL],
                                   tables->chamber_gains[CHARGE_PEAK]};
    TpcError cause;
    if (blob->ok && !tpc_response_create(&all, (TpcResponse **)&detector->response, &cause))
        blob->ok = cause.status == TPC_BAD_INPUT ? blob_fail(blob, FLAT_HEAD, "%s", cause.message)
                                                 : tpc_fail(blob->error, cause.status, "%s", cause.message);
    free(tables);
    return blob->ok;
}
