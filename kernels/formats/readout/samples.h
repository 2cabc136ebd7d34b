/* ADC samples on their way from the stage decode to the stage cluster, whatever form they came in.
 *
 * They lie in batches. A batch has samples of one stream from a short period of time, such as those of one page,
 * sorted by row and in no order within a row. Only a ninth of all cells hold a sample, so no map of them is made. */
#ifndef TPC_READOUT_SAMPLES_H
#define TPC_READOUT_SAMPLES_H

#include "math/prelude.h"
#include "tpctrack_o2.h"

/* Charges are in sixteenths of an ADC count, and include the pad's gain. */
enum { CHARGE_STEPS = 16, SAMPLE_CHARGE_BITS = 14, MAX_SAMPLE_CHARGE = (1 << SAMPLE_CHARGE_BITS) - 1 };

/* The cells of a row are numbered line by line. A line is one time bin, and starts with empty cells, which are also
 * the margin behind the line before. */
enum { LINE_MARGIN = 2, MOST_LINE_CELLS = MAX_ROW_PADS + LINE_MARGIN };

/* The region's longest row and the margin, rounded up to a multiple of 4. */
INLINE int32_t region_line_cells(int32_t region) {
    static const uint8_t LINE_CELLS[REGIONS] = {80, 88, 96, 104, 88, 96, 108, 120, 132, MOST_LINE_CELLS};
    return LINE_CELLS[region];
}

/* A cluster's time is within two bins of its peak's, and its field ends at bin 2^18. */
enum { BATCH_BINS = 512, LAST_TIME_BIN = (1 << 18) - 3 };

/* Its cell, counted from the batch's origin, above its level. That is 2 charge + 1, so that 0 can stand for a cell
 * without a sample: a sample may be of no charge. */
typedef uint32_t Sample;

/* A GPU loads samples in whole groups, so a buffer of samples has one group to spare. */
enum { GPU_GROUP_SAMPLES = 4 };
enum { LEVEL_BITS = SAMPLE_CHARGE_BITS + 1 };

INLINE int32_t level_of(int32_t charge) { return 2 * charge + 1; }
INLINE Sample make_sample(int32_t line_start, int32_t pad, int32_t charge) {
    return ((uint32_t)(line_start + LINE_MARGIN + pad) << LEVEL_BITS) + (uint32_t)level_of(charge);
}
INLINE int32_t sample_cell(Sample sample) { return (int32_t)(sample >> LEVEL_BITS); }
INLINE int32_t sample_level(Sample sample) { return (int32_t)(sample & ((1 << LEVEL_BITS) - 1)); }
INLINE int32_t sample_charge(Sample sample) { return sample_level(sample) >> 1; }

typedef struct {
    int32_t stream;
    int32_t origin;                         /* the time bin of line 0 */
    int32_t first_time, last_time;          /* its samples lie within these; first > last: it has none */
    int32_t row_start[MAX_REGION_ROWS + 1]; /* by row within the region: the first sample */
} SampleBatch;

/* The samples of some whole sectors. A stream's batches lie roughly in order of time, which only matters for speed. */
typedef struct {
    const Sample *at;
    const SampleBatch *batches;
    int32_t count, batch_count; /* the count may be too high, unless it is 0 */
    int32_t first_sector, end_sector;
    int32_t first_time, last_time;
    float share_done; /* of the event's input, with these samples */
    bool mapped;      /* the link mapping gave them their pads */
} SampleSet;

/* floor(x + 1/2) of an x that is not negative. The sum itself could round up. */
INLINE int32_t round_half_up(float x) {
    const int32_t whole = (int32_t)x;
    return whole + (x - (float)whole >= 0.5f);
}

#endif
