/* The kernels of the stage decode. */
#ifndef TPC_DECODE_KERNELS_H
#define TPC_DECODE_KERNELS_H

#include "context/context.h"
#include "formats/readout/samples.h"
#include "math/bits.h"
#include "math/block.h"

/* A region's pads are its channels. Pages by link number them 80 link + channel, and pages by row by row and pad. */
typedef enum { CHANNELS_BY_ROW, CHANNELS_BY_LINK, CHANNEL_ORDERS } ChannelOrder;

typedef struct WIDE {
    uint16_t at[MAX_REGION_PADS]; /* row within the region << 8 | pad */
} ChannelPads;

typedef struct WIDE {
    float at[MAX_REGION_PADS];
} ChannelGains;

typedef struct {
    PadPlane plane;
    ChannelPads pads[CHANNEL_ORDERS][REGIONS];
    int32_t stream_start[STREAMS + 1]; /* the event's pages before each stream */
    uint32_t first_orbit;
} DecodeTables;

/* What every decoding kernel knows of the detector. */
typedef struct {
    const DecodeTables *tables;
    const float *gains; /* if has_gains */
    bool has_gains, has_mapping;
    int32_t time_cut; /* samples of later bins are left out */
} ReadOut;

/* Those before FAULT_VERSION_5 are gone past, and the others end the run. */
typedef enum {
    FAULT_PAGE_DAMAGED,
    FAULT_PAGE_OUT_OF_TIME,
    FAULT_NEXT_PAGE_LOST,
    FAULT_EARLIER_PAGE_LOST,
    FAULT_FOREIGN_PAGE,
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

/* Values of one time bin that follow each other in a page: those of a block, a link or a row, by its version. */
typedef struct __attribute__((aligned(8))) {
    uint16_t offset, first_sample; /* samples are numbered within their page */
    uint16_t line;                 /* in the batch */
    uint16_t links;                /* of a dense block: the offset of their records, which end at the values */
} ValueString;

/* Up to 80 neighbouring channels whose values lie in one string: a link, or part of a run of pads. */
typedef struct __attribute__((aligned(8))) {
    uint16_t channels; /* the offset of a link's record, which says which of them have a sample; or a run's length */
    uint16_t first_sample, first_channel, string;
} Strip;

/* What it takes to read a page's records. Offsets from `end` on lie `gap` bytes further, in the next page. */
typedef struct {
    int32_t version, end, gap;
} PageLayout;

/* A page's places in the arrays of its part, and what the walk found. Its strings start at `first_strip` too. */
typedef struct WIDE {
    int32_t first_sample, first_strip, strip_count, sample_count;
    int32_t string_count, stream, end_offset; /* the latter of its last values */
    PageLayout layout;
} PagePlan;

/* Each item is one of the ChannelGains. */
typedef struct {
    ReadOut read_out;
    ChannelGains *gains;
} OrderGains;

/* The pages of one part. */
typedef struct {
    ReadOut read_out;
    const uint8_t *pages;
    int32_t first_page; /* the number in the event of the first of them */
} PagePart;

/* Each item is GPU_TEAM_SIZE pages. */
typedef struct {
    PagePart part;
    int32_t count;
    PagePlan *plans;
    DecodeTally *tally;
} PlanPages;

typedef struct {
    PagePart part;
    PagePlan *plans; /* gets the rest */
    Strip *strips;
    ValueString *strings;
    SampleBatch *batches; /* gets all but the rows' starts */
    DecodeTally *tally;
} WalkPages;

typedef struct {
    PagePart part;
    const PagePlan *plans;
    const Strip *strips;
    const ValueString *strings;
    const ChannelGains *gains; /* if has_gains: by sector, order and region */
    SampleBatch *batches;      /* gets the rows' starts */
    Sample *samples;
} UnpackPages;

/* ADC counts. Its quarters still fit an integer. */
#define MAX_DIGIT_CHARGE 1e8f

/* One sector's digits. Each item is a period of so many time bins, and makes a batch for each region. */
typedef struct {
    ReadOut read_out;
    const TpcDigit *digits;
    int32_t sector, count, period_bins, periods;
    int32_t first_sample;
    SampleBatch *batches; /* the sector's, by region and period */
    Sample *samples;
    DecodeTally *tally;
} SortDigits;

#define DECODE_KERNELS(X)                                                                                              \
    X(order_gains, BLOCK, OrderGains)                                                                                  \
    X(plan_pages, TEAM, PlanPages)                                                                                     \
    X(walk_pages, ITEM, WalkPages)                                                                                     \
    X(unpack_pages, BLOCK, UnpackPages)                                                                                \
    X(sort_digits, BLOCK, SortDigits)

#endif
