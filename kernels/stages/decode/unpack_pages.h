/* Turns the strips of a page into its batch of samples, by a counting sort over rows in a block's own memory.
 *
 * Strips have from 1 to 80 samples, so threads that work strip by strip mostly wait for each other. That step only
 * names the samples, and the rest is done sample by sample. */
#ifndef TPC_DECODE_UNPACK_PAGES_H
#define TPC_DECODE_UNPACK_PAGES_H

#include "stages/decode/common.h"
#include "stages/decode/strips.h"

/* The part of a block that may lie in the next page, and what reading by words touches beyond it. */
enum { LONGEST_REST = 2 + MAX_BLOCK_LINKS * (LONGEST_LINK + LINK_CHANNELS * VALUE_BITS / 8) + 8 };

/* A sample takes a word of the lists, and a string or a strip two. The most for a page's bytes are the five of a dense
 * block with one sample, in seven bytes. */
enum { LIST_WORDS = ((PAGE_BYTES - HEADER_BYTES) * 5 / 7 + 2 + MAX_BLOCK_LINKS * (2 + LINK_CHANNELS) + 1) / 2 * 2 };

typedef struct {
    /* The page, with the rest of its last block in the place of its descriptor. */
    union WIDE {
        uint8_t bytes[PAGE_BYTES + LONGEST_REST];
        uint32_t words[(PAGE_BYTES + LONGEST_REST) / 4];
    } page;
    ChannelPads pads;
    /* The page's strings, then the name of each sample, and from the end backwards the strips of a dense page. */
    union {
        ValueString strings[LIST_WORDS / 2];
        uint32_t words[LIST_WORDS];
        Strip strips[LIST_WORDS / 2];
    } lists;
    int32_t strip_count;
    int32_t row_next[MAX_REGION_ROWS + 1]; /* first the rows' counts */
} PageScratch;

INLINE ChannelOrder channel_order(int32_t version) {
    return version < LINK_VERSION ? CHANNELS_BY_ROW : CHANNELS_BY_LINK;
}

INLINE int32_t gains_index(int32_t sector, ChannelOrder order, int32_t region) {
    return (sector * CHANNEL_ORDERS + (int32_t)order) * REGIONS + region;
}

KERNEL order_gains(const Context *ctx, const OrderGains *args, int32_t item, int32_t member) {
    (void)ctx;
    const int32_t region = item % REGIONS, order = item / REGIONS % CHANNEL_ORDERS;
    const int32_t sector = item / REGIONS / CHANNEL_ORDERS, first_row = region_first_row(region);
    EACH_SHARE (channel, member, MAX_REGION_PADS) {
        const int32_t pad = args->read_out.tables->pads[order][region].at[channel];
        args->gains[item].at[channel] = pad_gain(&args->read_out, sector, first_row + (pad >> 8), pad & 0xff);
    }
}

INLINE Strip *listed_strip(PageScratch *scratch, int32_t number) {
    return &scratch->lists.strips[LIST_WORDS / 2 - 1 - number];
}

/* Lists the strips of a dense block, in any order. The walk has checked them. */
INLINE void list_links(PageScratch *scratch, int32_t number) {
    const ValueString string = scratch->lists.strings[number];
    int32_t first_sample = string.first_sample;
    NO_UNROLL for (int32_t at = string.links; at < string.offset;) {
        const ChannelMask record = read_twelve(scratch->page.words, (uint32_t)at);
        const Strip strip = {(uint16_t)at, (uint16_t)first_sample, (uint16_t)(link_number(record) * LINK_CHANNELS),
                             (uint16_t)number};
        const int32_t samples = link_samples(record);
        if (samples) *listed_strip(scratch, shared_add(&scratch->strip_count, 1)) = strip;
        first_sample += samples;
        at += link_bytes(record);
    }
}

INLINE ChannelMask drop_bytes(ChannelMask mask, uint32_t bytes) {
    ChannelMask rest;
    UNROLL for (int32_t i = 0; i < MASK_WORDS; i++) rest.words[i] =
        (uint32_t)(((uint64_t)(i + 1 < MASK_WORDS ? mask.words[i + 1] : 0) << 32 | mask.words[i]) >> 8 * bytes);
    return rest;
}

/* The channels of a dense link. */
INLINE ChannelMask spread_groups(ChannelMask record) {
    /* By which of four groups are present: the choice that takes their bytes to their places. */
    static const uint16_t CHOICES[16] = {0x4444, 0x4440, 0x4404, 0x4410, 0x4044, 0x4140, 0x4104, 0x4210,
                                         0x0444, 0x1440, 0x1404, 0x2410, 0x1044, 0x2140, 0x2104, 0x3210};
    const uint32_t head = record.words[0];
    const uint32_t groups =
        head & HAS_ALL_GROUPS ? (uint32_t)ALL_GROUPS : (head >> LAST_GROUPS_SHIFT & 3) << 8 | (head >> 8 & 0xff);
    ChannelMask packed = drop_bytes(record, link_head_bytes(record)), mask;
    UNROLL for (int32_t word = 0; word < MASK_WORDS; word++) {
        const uint32_t present = groups >> 4 * word & 15;
        mask.words[word] = pick_bytes(packed.words[0], CHOICES[present]);
        packed = drop_bytes(packed, (uint32_t)count_bits(present));
    }
    return mask;
}

INLINE ChannelMask strip_mask(const uint32_t *page, int32_t version, Strip strip) {
    const ChannelMask all = {{UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    if (version < LINK_VERSION) return first_bits(all, strip.channels);
    const ChannelMask record = read_twelve(page, strip.channels);
    return version == LINK_VERSION ? first_bits(record, LINK_CHANNELS) : spread_groups(record);
}

/* A sample's name is its string << 16 | its channel. */
INLINE void name_samples(const PageScratch *scratch, uint32_t *names, int32_t version, Strip strip) {
    const ChannelMask mask = strip_mask(scratch->page.words, version, strip);
    const uint32_t first_name = (uint32_t)strip.string << 16 | strip.first_channel;
    uint32_t *next = &names[strip.first_sample + count_channels(mask)];
    UNROLL for (int32_t word = MASK_WORDS - 1; word >= 0; word--) {
        for (uint32_t bits = mask.words[word]; bits;)
            *--next = first_name + (uint32_t)(32 * word + take_highest_bit(&bits));
    }
}

/* A sample's value in ADC counts. Version 3 has four unused bits after every five values. */
INLINE float read_value(const uint32_t *page, int32_t version, ValueString string, int32_t sample) {
    const uint32_t bits = (uint32_t)value_bits(version), number = (uint32_t)sample - string.first_sample;
    const uint32_t unused = version == LINK_VERSION ? number / WORD_VALUES * (64 - WORD_VALUES * VALUE_BITS) : 0;
    const uint32_t bit = 8 * (uint32_t)string.offset + number * bits + unused;
    const uint32_t value = join_words(page[bit / 32], page[bit / 32 + 1], bit) & ((1u << bits) - 1);
    return (float)(int32_t)value * (version == 1 ? 1.0f : 1.0f / STEPS_PER_COUNT);
}

/* The names follow the strings. */
INLINE uint32_t *names_of(PageScratch *scratch, const PagePlan *plan) {
    return &scratch->lists.words[2 * (int64_t)plan->string_count];
}

INLINE void name_all_samples(const UnpackPages *args, PageScratch *scratch, const PagePlan *plan, int32_t member) {
    uint32_t *names = names_of(scratch, plan);
    if (plan->layout.version != DENSE_VERSION) {
        EACH_SHARE (strip, member, plan->strip_count)
            name_samples(scratch, names, plan->layout.version, args->strips[plan->first_strip + strip]);
        return;
    }
    EACH_SHARE (string, member, plan->string_count) list_links(scratch, string);
    block_sync();
    const int32_t strips = scratch->strip_count;
    EACH_SHARE (strip, member, strips) name_samples(scratch, names, DENSE_VERSION, *listed_strip(scratch, strip));
}

INLINE void place_samples(const UnpackPages *args, PageScratch *scratch, const PagePlan *plan, int32_t version,
                          bool has_gains, int32_t member) {
    const uint32_t *names = names_of(scratch, plan);
    const int32_t region = stream_region(plan->stream), line_cells = region_line_cells(region);
    const int32_t gains = gains_index(plan->stream / SECTOR_STREAMS, channel_order(version), region);
    EACH_SHARE (i, member, plan->sample_count) {
        const uint32_t channel = names[i] & 0xffff;
        const ValueString string = scratch->lists.strings[names[i] >> 16];
        const int32_t pad = scratch->pads.at[channel];
        const float gain = has_gains ? args->gains[gains].at[channel] : 1.0f;
        const int32_t charge = scaled_charge(read_value(scratch->page.words, version, string, i), gain);
        const uint32_t place = (uint32_t)shared_add(&scratch->row_next[pad >> 8], 1);
        args->samples[place] = make_sample(string.line * line_cells, pad & 0xff, charge);
    }
}

/* One team turns the rows' counts into their first samples. */
INLINE void start_batch(PageScratch *scratch, SampleBatch *batch, int32_t first_sample, int32_t member) {
    for (int32_t row = member; row - member <= MAX_REGION_ROWS; row += TEAM_SIZE) {
        int32_t all;
        const int32_t start =
            first_sample + team_prefix(row < MAX_REGION_ROWS ? scratch->row_next[row] : 0, member, &all);
        if (row <= MAX_REGION_ROWS) scratch->row_next[row] = batch->row_start[row] = start;
        first_sample += all;
    }
}

INLINE void load_page(const UnpackPages *args, PageScratch *scratch, const PagePlan *plan, int32_t item,
                      int32_t member) {
    const uint8_t *page = args->part.pages + (int64_t)item * PAGE_BYTES;
    const ChannelPads *pads = args->part.read_out.tables->pads[channel_order(plan->layout.version)];
    const int32_t wide_bytes = plan->layout.end & -WIDE_BYTES;
    block_copy_some(&scratch->page, page, wide_bytes, PAGE_BYTES, member);
    EACH_SHARE (offset, wide_bytes + block_size() - 1 - member, plan->end_offset)
        scratch->page.bytes[offset] = (uint8_t)page_byte(page, plan->layout, (uint32_t)offset);
    block_copy(&scratch->pads, &pads[stream_region(plan->stream)], sizeof scratch->pads, member);
    EACH_SHARE (string, member, plan->string_count)
        scratch->lists.strings[string] = args->strings[plan->first_strip + string];
    EACH_SHARE (row, member, MAX_REGION_ROWS) scratch->row_next[row] = 0;
    if (member == 0) scratch->strip_count = 0;
}

KERNEL unpack_pages(const Context *ctx, const UnpackPages *args, int32_t item, int32_t member) {
    (void)ctx;
    BLOCK_SHARED PageScratch scratch;
    const PagePlan plan = args->plans[item];
    if (!plan.sample_count) return;
    load_page(args, &scratch, &plan, item, member);
    block_sync();
    name_all_samples(args, &scratch, &plan, member);
    block_sync();
    const uint32_t *names = names_of(&scratch, &plan);
    EACH_SHARE (i, member, plan.sample_count) shared_add(&scratch.row_next[scratch.pads.at[names[i] & 0xffff] >> 8], 1);
    block_sync();
    if (member < TEAM_SIZE) start_batch(&scratch, &args->batches[item], plan.first_sample, member);
    block_sync();
    /* Real data get a copy of the loop in which their kind is a constant. */
    const bool has_gains = args->part.read_out.has_gains;
    if (plan.layout.version == DENSE_VERSION && has_gains)
        place_samples(args, &scratch, &plan, DENSE_VERSION, true, member);
    else
        place_samples(args, &scratch, &plan, plan.layout.version, has_gains, member);
}

#endif
