/* Turns digits into batches of samples, by a counting sort over rows for each period of time. */
#ifndef TPC_DECODE_SORT_DIGITS_H
#define TPC_DECODE_SORT_DIGITS_H

#include "stages/decode/common.h"
#include "tpctrack_o2.h"

/* The first digit of a period. Even if times are out of order, a later period never starts earlier. */
INLINE int32_t first_digit(const SortDigits *args, int32_t period) {
    if (period == 0) return 0;
    if (period == args->periods) return args->count;
    int32_t low = 0, high = args->count;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        const bool before = args->digits[middle].time < period * args->period_bins;
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

INLINE bool is_sound(const SortDigits *args, int32_t index, int32_t origin) {
    const TpcDigit *digit = &args->digits[index];
    return digit->time >= origin && digit->time < origin + args->period_bins && digit->time <= LAST_TIME_BIN &&
           (index == 0 || digit->time >= digit[-1].time) && digit->row < TPC_ROWS &&
           digit->pad < row_pads(&args->read_out.tables->plane, digit->row) && digit->charge > -MAX_DIGIT_CHARGE &&
           digit->charge < MAX_DIGIT_CHARGE;
}

INLINE bool is_used(const Context *ctx, const SortDigits *args, int32_t index) {
    return args->digits[index].time <= args->read_out.time_cut &&
           (SETTING(ctx, round_digits) || index != args->count - 1);
}

/* The charge that a page would hold. A negative one counts as none. */
INLINE float rounded_charge(float charge) {
    const int32_t value = min_int(round_half_up(STEPS_PER_COUNT * scalar_max(charge, 0.0f)), MAX_PAGE_VALUE);
    return (float)value * (1.0f / STEPS_PER_COUNT);
}

INLINE void describe_batch(const SortDigits *args, int32_t period, int32_t region, const int32_t *row_start) {
    SampleBatch *batch = &args->batches[region * args->periods + period];
    const int32_t *start = row_start + region_first_row(region), rows = region_rows(region);
    batch->stream = args->sector * SECTOR_STREAMS + region * ENDPOINTS;
    batch->origin = batch->first_time = period * args->period_bins;
    batch->last_time = start[rows] > start[0] ? min_int(batch->origin + args->period_bins - 1, LAST_TIME_BIN) : NONE;
    for (int32_t row = 0; row <= rows; row++) batch->row_start[row] = start[row];
    tally_times(args->tally, batch->first_time, batch->last_time);
}

KERNEL sort_digits(const Context *ctx, const SortDigits *args, int32_t period, int32_t member) {
    BLOCK_SHARED int32_t row_next[TPC_ROWS + 1]; /* first the rows' counts */
    const int32_t first = first_digit(args, period), end = first_digit(args, period + 1);
    const int32_t origin = period * args->period_bins;

    EACH_SHARE (row, member, TPC_ROWS) row_next[row] = 0;
    block_sync();
    EACH_SHARE (i, first + member, end) {
        if (!is_sound(args, i, origin))
            tally_fault(args->tally, FAULT_BAD_DIGIT, (uint64_t)args->sector << 32 | (uint32_t)i);
        else if (is_used(ctx, args, i))
            shared_add(&row_next[args->digits[i].row], 1);
    }
    block_sync();
    if (member == 0) start_rows(row_next, TPC_ROWS, args->first_sample + first);
    block_sync();
    EACH_SHARE (region, member, REGIONS) describe_batch(args, period, region, row_next);
    block_sync();
    EACH_SHARE (i, first + member, end) {
        if (!is_sound(args, i, origin) || !is_used(ctx, args, i)) continue;
        const TpcDigit digit = args->digits[i];
        const float counts = SETTING(ctx, round_digits) ? rounded_charge(digit.charge) : digit.charge;
        const int32_t charge = scaled_charge(counts, pad_gain(&args->read_out, args->sector, digit.row, digit.pad));
        const int32_t line_cells = region_line_cells(args->read_out.tables->plane.region[digit.row]);
        args->samples[shared_add(&row_next[digit.row], 1)] =
            make_sample((digit.time - origin) * line_cells, digit.pad, charge);
    }
}

#endif
