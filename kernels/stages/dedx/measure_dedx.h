/* dE/dx: the mean of the lowest samples of charge per path length, for the total and for the peak charge. */
#ifndef TPC_DEDX_MEASURE_DEDX_H
#define TPC_DEDX_MEASURE_DEDX_H

#include "stages/dedx/kernels.h"
#include "track/pass.h"

/* Stands for a row that gives no sample, and for one whose cluster stayed below the threshold. */
#define NO_SAMPLE 1e30f
#define FAINT_SAMPLE 0.0f
enum { DEDX_HALVINGS = 7, DEDX_SAMPLES = 4 };

/* Finds the cut by bisection instead of sorting. Samples short of the wanted number count as lying at the cut, so
 * an error in the cut enters only in second order. A faint sample counts as `least`. */
ROUTINE Real truncated_mean(const Real *samples, const Pass *rows, Real least, Real mean, Real wanted) {
    Real low = least, high = 2.0f * mean, result = REAL(0.0f);
    for (int halving = 0; halving < DEDX_HALVINGS; halving++) {
        const Real cut = 0.5f * (low + high);
        Real below = REAL(0.0f), sum = REAL(0.0f);
        EACH_ROW (row, *rows) {
            const Real sample = vmax(samples[row], least);
            below += pick(sample < cut, 1.0f, 0.0f);
            sum += pick(sample < cut, sample, 0.0f);
        }
        result = mad(wanted - below, cut, sum) / wanted;
        low = pick(below < wanted, cut, low), high = pick(below < wanted, high, cut);
    }
    return vmax(result, least); /* a few huge samples make the cut too coarse for the rest */
}

/* The total and the peak charge of a row's hits. */
INLINE void charges_of(const int32_t *charges, RowHits row_hit, Mask mask, Real charge[2]) {
    const Int own = load_ints(charges, row_hit.hit, mask);
    Int total = own & 0xffff, peak = (own >> 16) & 0xffff;
    const Mask split = mask & has_flag(row_hit.info, ROW_HIT_SPLIT);
    for (int k = 0; k < ROW_HIT_OTHERS && any(split); k++) {
        const Int distance = OTHER_DISTANCE(row_hit.info, k);
        const Int part = load_ints(charges, row_hit.hit + distance, split & (distance != 0));
        total += part & 0xffff, peak += (part >> 16) & 0xffff;
    }
    charge[0] = to_real(total), charge[1] = to_real(peak);
}

/* Merged, shared and edge clusters give no sample. A single empty row between two clean hits of one sector had a
 * cluster below the threshold. A track with too few samples gets 0. */
KERNEL measure_dedx(const Context *ctx, const MeasureDedx *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    const Tracks tracks = load_tracks(&args->tracks, index, live);
    const Pass rows = {tracks.first_row, tracks.last_row, 1, (Mask)(live & (tracks.hits > 0))};
    Real samples[2][TPC_ROWS], least[2] = {REAL(NO_SAMPLE), REAL(NO_SAMPLE)}, sum[2] = {REAL(0.0f), REAL(0.0f)};
    Int seen = INT(0), faint = INT(0), clean_row = INT(-TPC_ROWS), clean_sector = INT(0);
    Mask after_gap = everywhere(false);
    EACH_ROW (row, rows) {
        const RowHits row_hit = load_row_hits(&args->tracks, &tracks, INT(row), rows.live);
        const Mask clean = (row_hit.hit >= 0) &
                           ((row_hit.info & (ROW_HIT_VERDICT | ROW_HIT_LOST | ROW_HIT_BLURRED)) == VERDICT_FITTED);
        const Real slant =
            DECODE_LOGARITHM((row_hit.info & ROW_HIT_SLANT) >> ROW_HIT_SLANT_SHIFT, SLANT_ZERO, SLANT_STEP_BITS);
        const Real per_path = 1.0f / (slant * ctx->geometry->rows[row].pad_height);
        const Mask bridges =
            clean & after_gap & (clean_row == row - 2) & (clean_sector == (row_hit.info & ROW_HIT_SECTOR));
        Real charge[2];
        charges_of(args->charges, row_hit, clean, charge);
        UNROLL for (int k = 0; k < 2; k++) {
            samples[k][row] = pick(clean, charge[k] * per_path, NO_SAMPLE);
            if (any(bridges)) samples[k][row - 1] = pick(bridges, FAINT_SAMPLE, samples[k][row - 1]);
            least[k] = vmin(least[k], samples[k][row]);
            sum[k] += pick(clean, samples[k][row], 0.0f);
        }
        seen += one_if(clean), faint += one_if(bridges);
        clean_row = pick_int(clean, row, clean_row),
        clean_sector = pick_int(clean, row_hit.info & ROW_HIT_SECTOR, clean_sector);
        after_gap = row_hit.hit < 0;
    }
    const Mask enough = rows.live & (seen >= DEDX_SAMPLES);
    const Real wanted = SETTING(ctx, dedx_fraction) * to_real(seen + faint);
    SCATTER(args->dedx, index, total, truncated_mean(samples[0], &rows, least[0], sum[0] / to_real(seen), wanted),
            enough);
    SCATTER(args->dedx, index, peak, truncated_mean(samples[1], &rows, least[1], sum[1] / to_real(seen), wanted),
            enough);
}

#endif
