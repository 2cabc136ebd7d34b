/* What the walk and the unpacking both read of a page's records. */
#ifndef TPC_DECODE_STRIPS_H
#define TPC_DECODE_STRIPS_H

#include "stages/decode/page.h"

enum { CHANNEL_BITS = 11, LINE_BITS = 9, VALUE_NUMBER_SHIFT = CHANNEL_BITS + LINE_BITS };

INLINE Strip make_strip(int32_t channels, int32_t values, int32_t first_channel, int32_t line, int32_t first_value) {
    const Strip strip = {(uint16_t)channels, (uint16_t)values,
                         (uint32_t)(first_channel | line << CHANNEL_BITS | first_value << VALUE_NUMBER_SHIFT)};
    return strip;
}
INLINE int32_t strip_channel(Strip strip) { return (int32_t)(strip.place & ((1 << CHANNEL_BITS) - 1)); }
INLINE int32_t strip_line(Strip strip) { return (int32_t)(strip.place >> CHANNEL_BITS & ((1 << LINE_BITS) - 1)); }
INLINE uint32_t strip_value(Strip strip) { return strip.place >> VALUE_NUMBER_SHIFT; }

INLINE int32_t value_bits(PageLayout layout) { return layout.version == 1 ? 10 : VALUE_BITS; }

INLINE uint32_t page_byte(const uint8_t *page, PageLayout layout, uint32_t offset) {
    return page[offset + (offset < (uint32_t)layout.end ? 0 : (uint32_t)layout.gap)];
}

/* A bit for each channel of a link. It also holds the twelve bytes that a link's record may take. */
enum { MASK_WORDS = 3, LONGEST_LINK = 4 * MASK_WORDS };
typedef struct {
    uint32_t words[MASK_WORDS];
} ChannelMask;

INLINE int32_t count_channels(ChannelMask mask) {
    return count_bits(mask.words[0]) + count_bits(mask.words[1]) + count_bits(mask.words[2]);
}

INLINE ChannelMask drop_bytes(ChannelMask mask, uint32_t bytes) {
    const ChannelMask rest = {{join_words(mask.words[0], mask.words[1], 8 * bytes),
                               join_words(mask.words[1], mask.words[2], 8 * bytes), mask.words[2] >> 8 * bytes}};
    return rest;
}

INLINE ChannelMask first_bits(ChannelMask mask, int32_t bits) {
    UNROLL for (int32_t word = 0; word < MASK_WORDS; word++) {
        mask.words[word] &= low_bits((uint32_t)max_int(bits - 32 * word, 0));
    }
    return mask;
}

/* Twelve bytes from any offset. At least 16 lie behind every place at which a link's record can start. */
INLINE ChannelMask read_twelve(const uint8_t *page, PageLayout layout, uint32_t offset) {
    ChannelMask bytes = {{0, 0, 0}};
    if (layout.gap && offset + LONGEST_LINK > (uint32_t)layout.end) {
        UNROLL for (uint32_t i = 0; i < LONGEST_LINK; i++) bytes.words[i / 4] |= page_byte(page, layout, offset + i)
                                                                                 << 8 * (i % 4);
        return bytes;
    }
    const uint32_t *words = (const uint32_t *)page + offset / 4;
    UNROLL for (int32_t i = 0; i < MASK_WORDS; i++) bytes.words[i] = join_words(words[i], words[i + 1], 8 * offset);
    return bytes;
}

/* A link in a dense page. */
typedef struct {
    int32_t number, bytes;
    uint32_t groups;    /* a bit for each that is present */
    ChannelMask packed; /* the masks of those alone */
} DenseLink;

INLINE DenseLink read_dense_link(const uint8_t *page, PageLayout layout, int32_t offset) {
    const ChannelMask record = read_twelve(page, layout, (uint32_t)offset);
    const uint32_t head = record.words[0], head_bytes = head & HAS_ALL_GROUPS ? 1 : 2;
    DenseLink link;
    link.number = (int32_t)(head % HAS_ALL_GROUPS);
    link.groups =
        head & HAS_ALL_GROUPS ? (uint32_t)ALL_GROUPS : (head >> LAST_GROUPS_SHIFT & 3) << 8 | (head >> 8 & 0xff);
    link.bytes = (int32_t)head_bytes + count_bits(link.groups);
    link.packed = first_bits(drop_bytes(record, head_bytes), GROUP_CHANNELS * count_bits(link.groups));
    return link;
}

INLINE ChannelMask spread_groups(DenseLink link) {
    ChannelMask mask = {{0, 0, 0}};
    UNROLL for (int32_t group = 0; group < GROUPS; group++) {
        const uint32_t present = link.groups >> group & 1;
        mask.words[group / 4] |= (link.packed.words[0] & 0xff) * present << 8 * (group % 4);
        link.packed = drop_bytes(link.packed, present);
    }
    return mask;
}

INLINE ChannelMask strip_mask(const uint8_t *page, PageLayout layout, Strip strip) {
    const ChannelMask all = {{UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    if (layout.version == DENSE_VERSION) return spread_groups(read_dense_link(page, layout, strip.channels));
    if (layout.version == LINK_VERSION) return first_bits(read_twelve(page, layout, strip.channels), LINK_CHANNELS);
    return first_bits(all, strip.channels);
}

#endif
