/* The kernels of the stage decode. */
#ifndef TPC_DECODE_KERNELS_H
#define TPC_DECODE_KERNELS_H

#include "context.h"
#include "math/bits.h"
#include "math/block.h"
#include "readout/samples.h"

/* A region's pads are its channels. Pages by link number them 80 link + channel, and pages by row by row and pad. */
typedef enum { CHANNELS_BY_ROW, CHANNELS_BY_LINK, CHANNEL_ORDERS } ChannelOrder;

typedef struct {
    PadPlane plane;
    uint16_t pad_of[CHANNEL_ORDERS][REGIONS][MAX_REGION_PADS]; /* per channel: row within the region << 8 | pad */
    int32_t stream_start[STREAMS + 1];                         /* the event's pages before each stream */
    uint32_t first_orbit[TPC_SECTORS];
} DecodeTables;

/* What every decoding kernel knows of the detector. */
typedef struct {
    const DecodeTables *tables;
    const float *gains; /* if has_gains */
    bool has_gains, has_mapping;
    int32_t time_cut; /* samples of later bins are left out */
} ReadOut;

/* The first three are gone past, and the others end the run. */
typedef enum {
    FAULT_PAGE_DAMAGED,
    FAULT_PAGE_OUT_OF_TIME,
    FAULT_NEXT_PAGE_LOST,
    FAULT_VERSION_5,
    FAULT_NO_MAPPING,
    FAULT_BAD_DIGIT,
    DECODE_FAULTS,
    NO_DECODE_FAULT = DECODE_FAULTS
} DecodeFault;

/* Sums over one part of the event. It starts as all zero, so a least value is kept as the largest complement. */
typedef struct {
    Counter sample_room, strip_room;
    Counter faults[DECODE_FAULTS];
    Counter first_fault[DECODE_FAULTS]; /* ~ the page's number in the event, or ~ (sector << 32 | digit) */
    int32_t earliest, end_time;         /* LAST_TIME_BIN - the first time bin; the last + 1, or 0 without samples */
} DecodeTally;

/* Up to 80 neighbouring channels in one time bin, whose values follow each other: a link, or part of a run of pads. */
typedef struct __attribute__((aligned(8))) {
    uint16_t channels; /* the offset of a link's record, which says which of them have a sample; or a run's length */
    uint16_t values;   /* the offset of a string of values */
    uint32_t place;    /* the first channel, the line in the batch, and the first value's number in that string */
} Strip;

/* What it takes to read a page's records. Offsets from `end` on lie `gap` bytes further, in the next page. */
typedef struct {
    int32_t version, end, gap;
} PageLayout;

/* A page's places in the arrays of its part, and what the walk found. */
typedef struct {
    int32_t first_sample, first_strip, strip_count;
    PageLayout layout;
} PagePlan;

/* The pages of one part. */
typedef struct {
    ReadOut read_out;
    const uint8_t *pages;
    int32_t first_page; /* the number in the event of the first of them */
} PagePart;

typedef struct {
    PagePart part;
    PagePlan *plans;
    DecodeTally *tally;
} PlanPages;

typedef struct {
    PagePart part;
    PagePlan *plans; /* gets the rest */
    Strip *strips;
    SampleBatch *batches; /* gets all but the rows' starts */
    DecodeTally *tally;
} WalkPages;

typedef struct {
    PagePart part;
    const PagePlan *plans;
    const Strip *strips;
    SampleBatch *batches; /* gets the rows' starts */
    Sample *samples;
} UnpackPages;

/* ADC counts. Its quarters still fit an integer. */
#define MAX_DIGIT_CHARGE 1e8f

/* One sector's digits. Each item is a stretch of so many time bins, and makes a batch for each region. */
typedef struct {
    ReadOut read_out;
    const TpcDigit *digits;
    int32_t sector, count, stretch_bins, stretches;
    int32_t first_sample;
    SampleBatch *batches; /* the sector's, by region and stretch */
    Sample *samples;
    DecodeTally *tally;
} SortDigits;

#define DECODE_KERNELS(X)                                                                                              \
    X(plan_pages, ITEM, PlanPages)                                                                                     \
    X(walk_pages, ITEM, WalkPages)                                                                                     \
    X(unpack_pages, BLOCK, UnpackPages)                                                                                \
    X(sort_digits, BLOCK, SortDigits)

#endif
