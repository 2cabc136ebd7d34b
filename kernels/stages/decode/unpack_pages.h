/* Turns the strips of a page into its batch of samples, by a counting sort over rows in a block's own memory.
 *
 * Strips have from 1 to 80 samples, so threads that work strip by strip mostly wait for each other. That step only
 * names the samples, and the rest is done sample by sample. */
#ifndef TPC_DECODE_UNPACK_PAGES_H
#define TPC_DECODE_UNPACK_PAGES_H

#include "stages/decode/common.h"
#include "stages/decode/strips.h"

/* A sample's name: its strip, its number among that strip's samples, and its channel within the strip. */
enum { NAME_FIELD_BITS = 7, NAME_FIELD = (1 << NAME_FIELD_BITS) - 1 };

typedef struct {
    uint32_t samples[MAX_PAGE_SAMPLES]; /* first their names */
    float gain[MAX_REGION_PADS];        /* by channel */
    uint16_t pad_of[MAX_REGION_PADS];
    uint8_t row[MAX_PAGE_SAMPLES];
    int32_t row_next[MAX_REGION_ROWS + 1]; /* first the rows' counts */
    int32_t count;
} PageScratch;

INLINE void load_channels(PageScratch *scratch, const ReadOut *read_out, PageLayout layout, int32_t stream,
                          int32_t member) {
    const int32_t region = stream % SECTOR_STREAMS / ENDPOINTS, first_row = region_first_row(region);
    const ChannelOrder order = layout.version < LINK_VERSION ? CHANNELS_BY_ROW : CHANNELS_BY_LINK;
    const int32_t channels = region_links(region) * LINK_CHANNELS;
    EACH_SHARE (channel, member, channels) {
        const uint16_t pad = read_out->tables->pad_of[order][region][channel];
        scratch->pad_of[channel] = pad;
        scratch->gain[channel] = pad_gain(read_out, stream / SECTOR_STREAMS, first_row + (pad >> 8), pad & 0xff);
    }
}

INLINE void name_samples(PageScratch *scratch, ChannelMask mask, int32_t strip) {
    uint32_t *next = &scratch->samples[shared_add(&scratch->count, count_channels(mask))];
    uint32_t name = (uint32_t)strip << 2 * NAME_FIELD_BITS;
    UNROLL for (uint32_t word = 0; word < MASK_WORDS; word++) {
        for (uint32_t bits = mask.words[word]; bits; bits &= bits - 1) {
            *next++ = name + 32 * word + (uint32_t)trailing_zeros(bits);
            name += 1 << NAME_FIELD_BITS;
        }
    }
}

/* Value `number` of the string at `values`, in ADC counts. Version 3 has four spare bits after every five values. */
INLINE float read_value(const uint8_t *page, PageLayout layout, uint32_t values, uint32_t number) {
    const uint32_t bits = (uint32_t)value_bits(layout);
    const uint32_t spare = layout.version == LINK_VERSION ? number / WORD_VALUES * (64 - WORD_VALUES * VALUE_BITS) : 0;
    const uint32_t bit = number * bits + spare, at = values + bit / 8;
    const uint32_t pair = page_byte(page, layout, at) | page_byte(page, layout, at + 1) << 8;
    return (float)(int32_t)(pair >> bit % 8 & ((1u << bits) - 1)) *
           (layout.version == 1 ? 1.0f : 1.0f / STEPS_PER_COUNT);
}

/* Replaces the names by the samples, and counts those of each row. */
INLINE void read_samples(PageScratch *scratch, const uint8_t *page, PageLayout layout, const Strip *strips,
                         int32_t count, int32_t member) {
    EACH_SHARE (i, member, count) {
        const uint32_t name = scratch->samples[i];
        const Strip strip = strips[name >> 2 * NAME_FIELD_BITS];
        const int32_t channel = strip_channel(strip) + (int32_t)(name & NAME_FIELD), pad = scratch->pad_of[channel];
        const uint32_t number = strip_value(strip) + (name >> NAME_FIELD_BITS & NAME_FIELD);
        const int32_t charge = scaled_charge(read_value(page, layout, strip.values, number), scratch->gain[channel]);
        scratch->samples[i] = make_sample(strip_line(strip), pad & 0xff, charge);
        scratch->row[i] = (uint8_t)(pad >> 8);
        shared_add(&scratch->row_next[pad >> 8], 1);
    }
}

KERNEL unpack_pages(const Context *ctx, const UnpackPages *args, int32_t item, int32_t member) {
    (void)ctx;
    BLOCK_SHARED PageScratch scratch;
    const PagePlan plan = args->plans[item];
    if (!plan.strip_count) return;
    const uint8_t *page = args->part.pages + (int64_t)item * PAGE_BYTES;
    const Strip *strips = args->strips + plan.first_strip;
    SampleBatch *batch = &args->batches[item];

    EACH_SHARE (row, member, MAX_REGION_ROWS) scratch.row_next[row] = 0;
    if (member == 0) scratch.count = 0;
    block_sync();
    load_channels(&scratch, &args->part.read_out, plan.layout, batch->stream, member);
    EACH_SHARE (strip, member, plan.strip_count)
        name_samples(&scratch, strip_mask(page, plan.layout, strips[strip]), strip);
    block_sync();
    const int32_t count = scratch.count;
    /* The version of real data gets a copy of the loop in which it is a constant. */
    const PageLayout dense = {DENSE_VERSION, plan.layout.end, plan.layout.gap};
    if (plan.layout.version == DENSE_VERSION)
        read_samples(&scratch, page, dense, strips, count, member);
    else
        read_samples(&scratch, page, plan.layout, strips, count, member);
    block_sync();
    if (member == 0) {
        start_rows(scratch.row_next, MAX_REGION_ROWS, plan.first_sample);
        for (int32_t row = 0; row <= MAX_REGION_ROWS; row++) batch->row_start[row] = scratch.row_next[row];
    }
    block_sync();
    EACH_SHARE (i, member, count) args->samples[shared_add(&scratch.row_next[scratch.row[i]], 1)] = scratch.samples[i];
}

#endif
