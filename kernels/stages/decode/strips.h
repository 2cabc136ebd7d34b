/* What the walk and the unpacking both read of a page's records. */
#ifndef TPC_DECODE_STRIPS_H
#define TPC_DECODE_STRIPS_H

#include "stages/decode/page.h"

INLINE int32_t value_bits(int32_t version) { return version == 1 ? 10 : VALUE_BITS; }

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

INLINE ChannelMask first_bits(ChannelMask mask, int32_t bits) {
    UNROLL for (int32_t word = 0; word < MASK_WORDS; word++) {
        mask.words[word] &= low_bits((uint32_t)max_int(bits - 32 * word, 0));
    }
    return mask;
}

/* At least 16 bytes lie behind every place at which a link's record can start. */
INLINE ChannelMask read_twelve(const uint32_t *words, uint32_t offset) {
    ChannelMask bytes;
    words += offset / 4;
    UNROLL for (int32_t i = 0; i < MASK_WORDS; i++) bytes.words[i] = join_words(words[i], words[i + 1], 8 * offset);
    return bytes;
}

/* The record of a link in a dense page is a head, and a byte of mask for each group that is present. */
INLINE int32_t link_number(ChannelMask record) { return (int32_t)(record.words[0] % HAS_ALL_GROUPS); }
INLINE uint32_t link_head_bytes(ChannelMask record) { return record.words[0] & HAS_ALL_GROUPS ? 1 : 2; }

INLINE int32_t link_bytes(ChannelMask record) {
    const int32_t groups = count_bits(record.words[0] & ALL_GROUPS << LAST_GROUPS_SHIFT);
    return record.words[0] & HAS_ALL_GROUPS ? 1 + GROUPS : 2 + groups;
}

INLINE int32_t link_samples(ChannelMask record) {
    ChannelMask masks = first_bits(record, 8 * link_bytes(record));
    masks.words[0] >>= 8 * link_head_bytes(record);
    return count_channels(masks);
}

#endif
