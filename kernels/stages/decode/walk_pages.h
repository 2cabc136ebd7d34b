/* Walks the records of raw pages, and lists their strings and strips. Where a record starts depends on all before
 * it, so a page is one thread's work. It checks each record: whatever a page holds, its strips name only channels of
 * its region and values that are there. A page counts up to its first damaged record.
 *
 * The strips of dense pages are left to the unpacking, as storing them from here would double the walk's time. */
#ifndef TPC_DECODE_WALK_PAGES_H
#define TPC_DECODE_WALK_PAGES_H

#include "stages/decode/common.h"
#include "stages/decode/strips.h"

/* Of strings, and of strips. Only those with samples are listed, and no strips of dense pages. */
INLINE int32_t most_strips(const PageView *page) {
    return page->layout.version < LINK_VERSION ? page->samples : min_int(page->samples, page->blocks);
}

/* atomic_add_wide with one access for a whole team. */
INLINE int32_t take_room(Counter *room, int32_t count, int32_t member) {
    int32_t all;
    const uint32_t before = (uint32_t)team_prefix(count, member, &all);
    return (int32_t)(before + (uint32_t)team_read(member == 0 ? (int32_t)atomic_add_wide(room, (uint64_t)all) : 0, 0));
}

/* Makes room for what each page announces. The order of the pages' places shows in no result. */
KERNEL plan_pages(const Context *ctx, const PlanPages *args, int32_t item, int32_t member) {
    (void)ctx;
    for (int32_t number = item * GPU_TEAM_SIZE + member; number < (item + 1) * GPU_TEAM_SIZE; number += TEAM_SIZE) {
        const bool exists = number < args->count;
        const PageView page = view_page(args->part.pages + (int64_t)(exists ? number : 0) * PAGE_BYTES);
        const int32_t first_sample = take_room(&args->tally->sample_room, exists ? page.samples : 0, member);
        const int32_t first_strip = take_room(&args->tally->strip_room, exists ? most_strips(&page) : 0, member);
        if (!exists) continue;
        args->plans[number].first_sample = first_sample;
        args->plans[number].first_strip = first_strip;
    }
}

typedef struct {
    int32_t strips, samples;
} Listed;

typedef struct {
    PageView page;
    int32_t region, links, time_cut;
    int32_t crossings, origin; /* before the page's orbit; the time bin of line 0 */
    Strip *strips;
    ValueString *strings;
    Listed listed, kept; /* with the record at hand; of the earlier ones, which have turned out sound */
    int32_t kept_strings, end_offset;
    int32_t unread; /* of the samples announced, before the record at hand */
    int32_t first_time, last_time;
} Walk;

INLINE int32_t time_of(const Walk *walk, int32_t crossing) {
    return (int32_t)((uint32_t)(walk->crossings + crossing) / CROSSINGS_PER_BIN);
}

INLINE DecodeFault check_time(const Walk *walk, int32_t time) {
    if (time > LAST_TIME_BIN) return FAULT_PAGE_OUT_OF_TIME;
    return time - walk->origin < BATCH_BINS ? NO_DECODE_FAULT : FAULT_PAGE_DAMAGED;
}

INLINE int32_t record_samples(const Walk *walk) { return walk->listed.samples - walk->kept.samples; }

/* False if the page has more samples than it announced. */
INLINE bool list_strip(Walk *walk, int32_t channels, int32_t first_channel, int32_t samples) {
    const Strip strip = {(uint16_t)channels, (uint16_t)walk->listed.samples, (uint16_t)first_channel,
                         (uint16_t)walk->kept_strings};
    walk->listed.samples += samples;
    const bool announced = record_samples(walk) <= walk->unread;
    if (announced & (samples > 0)) walk->strips[walk->listed.strips++] = strip;
    return announced;
}

/* Ends a sound record of this time bin, whose values lie from `offset` up to `end`. */
INLINE void keep_record(Walk *walk, int32_t time, int32_t links, int32_t offset, int32_t end) {
    walk->unread -= record_samples(walk);
    if (time > walk->time_cut) walk->listed = walk->kept;
    if (!record_samples(walk)) return;
    const ValueString string = {(uint16_t)offset, (uint16_t)walk->kept.samples, (uint16_t)(time - walk->origin),
                                (uint16_t)links};
    walk->strings[walk->kept_strings++] = string;
    walk->kept = walk->listed;
    walk->end_offset = end;
    walk->first_time = min_int(walk->first_time, time);
    walk->last_time = max_int(walk->last_time, time);
}

/* ---- version 4 ---- */

/* A warp would wait for memory at nearly every link, as one of its threads crosses into the next 32 bytes. So it loads
 * the whole of a block's links at once. Prefetch instructions gain half as much. The result is always true, which the
 * compiler cannot know, and so it keeps the loads. */
INLINE bool load_links_ahead(const Walk *walk, uint32_t block_start) {
    int32_t bits = 0;
    UNROLL for (uint32_t ahead = 32; ahead <= 96; ahead += 32) bits |=
        walk->page.bytes[(block_start + ahead) % PAGE_BYTES];
    return bits - UINT8_MAX <= walk->time_cut;
}

/* The longest record's worth of bytes from `offset` on. Only a block that is `cut` may go on in the next page. */
INLINE ChannelMask read_record(const PageView *page, int32_t offset, bool cut) {
    if (!cut || offset + LONGEST_LINK <= page->layout.end)
        return read_twelve((const uint32_t *)page->bytes, (uint32_t)offset);
    ChannelMask bytes = {{0, 0, 0}};
    UNROLL for (uint32_t i = 0; i < LONGEST_LINK; i++) bytes.words[i / 4] |=
        page_byte(page->bytes, page->layout, (uint32_t)offset + i) << 8 * (i % 4);
    return bytes;
}

/* The block starts at `*offset`, which moves to its end, and must end by `limit`. The loops of this version have one
 * way out, since a GPU's threads that leave by several do not meet again. A page takes as long as the walk from each
 * link to the next, so the next is loaded before the samples of this one are counted. */
INLINE DecodeFault walk_dense_block(Walk *walk, int32_t *offset, int32_t limit, bool cut) {
    const PageView *page = &walk->page;
    const PageLayout layout = {DENSE_VERSION, page->layout.end, cut ? page->layout.gap : 0};
    const uint32_t start = (uint32_t)min_int(*offset, limit);
    const uint32_t block_head = page_byte(page->bytes, layout, start) | page_byte(page->bytes, layout, start + 1) << 8;
    const int32_t time = time_of(walk, (int32_t)(block_head >> CROSSING_SHIFT));
    int32_t at = (int32_t)start + 2, last_link = 0;
    ChannelMask record = read_record(page, min_int(at, limit), cut);
    const bool loaded = !TPC_GPU || load_links_ahead(walk, start);
    NO_UNROLL for (uint32_t left = block_head & MAX_BLOCK_LINKS; left > 0; left--) {
        at += link_bytes(record);
        const ChannelMask next = read_record(page, min_int(at, limit), cut);
        walk->listed.samples += link_samples(record);
        last_link = max_int(last_link, link_number(record));
        record = next;
    }
    *offset = at + (int32_t)((uint32_t)(record_samples(walk) * VALUE_BITS + 7) / 8);
    const bool sound = loaded & (*offset <= limit) & (last_link < walk->links) & (record_samples(walk) <= walk->unread);
    const DecodeFault fault = sound ? check_time(walk, time) : FAULT_PAGE_DAMAGED;
    if (fault == NO_DECODE_FAULT) keep_record(walk, time, (int32_t)start + 2, at, *offset);
    return fault;
}

/* The bytes of this page's last block that the next page has; NONE if that is not the page that should follow. */
INLINE int32_t continued_bytes(const uint8_t *page) {
    const PageView next = view_page(page + PAGE_BYTES);
    const bool follows = header_of(next.bytes)->page_counter == (uint16_t)(header_of(page)->page_counter + 1);
    if (!follows || next.layout.version != DENSE_VERSION) return NONE;
    return max_int(min_int(next.data_start, next.layout.end) - HEADER_BYTES, 0);
}

INLINE DecodeFault walk_dense(Walk *walk, bool has_next_page) {
    PageView *page = &walk->page;
    const bool cut = page->flags & PAGE_CONTINUES && page->blocks;
    const int32_t continued = cut && has_next_page ? continued_bytes(page->bytes) : NONE;
    const bool lost = cut && continued == NONE;
    if (continued > 0) page->layout.gap = PAGE_BYTES + HEADER_BYTES - page->layout.end;
    int32_t at = page->data_start;
    DecodeFault fault = NO_DECODE_FAULT;
    for (int32_t block = 0; (fault == NO_DECODE_FAULT) & (block < page->blocks - cut); block++)
        fault = walk_dense_block(walk, &at, page->layout.end, false);
    if (!cut || fault != NO_DECODE_FAULT) return fault;
    if (lost) return FAULT_NEXT_PAGE_LOST;
    if (at > page->layout.end) return FAULT_PAGE_DAMAGED;
    return walk_dense_block(walk, &at, page->layout.end + continued, true);
}

/* ---- version 3 ---- */

/* A block is a head of 16 bytes and W pairs of words. The head has the mask, then a u16 with the crossing and W. */
INLINE DecodeFault walk_links(Walk *walk) {
    enum { CROSSING_AT = 10, LINK_AT = 13, MAGIC_AT = 15, PAIRS_SHIFT = 12, PAIR_BYTES = 16 };
    const PageView *page = &walk->page;
    int32_t at = HEADER_BYTES + DESCRIPTOR_BYTES + PAIR_BYTES * page->data_start;
    for (int32_t block = 0; block < page->blocks; block++) {
        const int32_t values = at + LINK_HEAD_BYTES;
        if (values > page->layout.end) return FAULT_PAGE_DAMAGED;
        const uint8_t *head = page->bytes + at;
        const int32_t pairs = read_u16(head + CROSSING_AT) >> PAIRS_SHIFT, link = head[LINK_AT];
        const int32_t time = time_of(walk, page->first_crossing + read_u16(head + CROSSING_AT) % (1 << PAIRS_SHIFT));
        const DecodeFault fault = check_time(walk, time);
        if (fault != NO_DECODE_FAULT) return fault;
        const int32_t samples = count_channels(first_bits(read_record(page, at, false), LINK_CHANNELS));
        at = values + PAIR_BYTES * pairs;
        if (head[MAGIC_AT] != LINK_MAGIC || link >= walk->links || at > page->layout.end ||
            samples > 2 * WORD_VALUES * pairs ||
            !list_strip(walk, values - LINK_HEAD_BYTES, link * LINK_CHANNELS, samples))
            return FAULT_PAGE_DAMAGED;
        keep_record(walk, time, 0, values, at);
    }
    return NO_DECODE_FAULT;
}

/* ---- versions 1 and 2 ---- */

/* A row's record is the number of runs, each run's first pad and the samples up to its end, and the values. Returns
 * the record's end, or NONE if it is damaged. */
INLINE int32_t walk_row(Walk *walk, const PadPlane *plane, int32_t row, int32_t time, int32_t at) {
    const PageView *page = &walk->page;
    if (at >= page->layout.end) return NONE;
    const int32_t values = at + 1 + 2 * page->bytes[at];
    if (values > page->layout.end) return NONE;
    const int32_t row_channel = plane->first_pad[row] - plane->first_pad[region_first_row(walk->region)];
    int32_t value = 0;
    for (int32_t run = at + 1; run < values; run += 2) {
        const int32_t end_value = page->bytes[run + 1];
        int32_t pad = page->bytes[run];
        if (end_value < value || pad + end_value - value > row_pads(plane, row)) return NONE;
        while (value < end_value) {
            const int32_t length = min_int(end_value - value, LINK_CHANNELS);
            if (!list_strip(walk, length, row_channel + pad, length)) return NONE;
            value += length;
            pad += length;
        }
    }
    const int32_t end = values + (value * value_bits(page->layout.version) + 7) / 8;
    if (end > page->layout.end) return NONE;
    keep_record(walk, time, 0, values, end);
    return end;
}

/* A time bin's record is a mask of rows, the offsets of all their records but the first, and those records. */
INLINE DecodeFault walk_rows(Walk *walk, const PadPlane *plane) {
    const PageView *page = &walk->page;
    const int32_t rows = region_rows(walk->region);
    int32_t at = HEADER_BYTES + ROW_DESCRIPTOR_BYTES;
    for (int32_t time = walk->origin; time < walk->origin + page->span; time++) {
        const int32_t head = at + at % 2;
        if (head + 2 > page->layout.end) return FAULT_PAGE_DAMAGED;
        const int32_t word = read_u16(page->bytes + head), first_row = word >> ENDPOINT_BIT ? rows / 2 : 0;
        uint32_t mask = (uint32_t)word % (1 << MAX_ENDPOINT_ROWS);
        if (mask && time > LAST_TIME_BIN) return FAULT_PAGE_OUT_OF_TIME;
        at = head + 2 * max_int(count_bits(mask), 1);
        if (at > page->layout.end) return FAULT_PAGE_DAMAGED;
        for (int32_t record = 0; mask; record++, mask &= mask - 1) {
            const int32_t row = first_row + trailing_zeros(mask);
            if (row >= rows || (record && read_u16(page->bytes + head + 2 * (size_t)record) != at))
                return FAULT_PAGE_DAMAGED;
            at = walk_row(walk, plane, region_first_row(walk->region) + row, time, at);
            if (at == NONE) return FAULT_PAGE_DAMAGED;
        }
    }
    return NO_DECODE_FAULT;
}

/* ---- any version ---- */

INLINE int32_t stream_of_page(const DecodeTables *tables, int32_t page) {
    int32_t low = 0, high = STREAMS;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        const bool before = tables->stream_start[middle] <= page;
        low = before ? middle : low;
        high = before ? high : middle;
    }
    return low;
}

/* Whether pages of this one's orbit are missing just before it. A page that lost the end of a block there tells that
 * itself. The counter of an empty page means nothing. */
INLINE bool follows_gap(const PageView *page, bool has_previous_page) {
    const PageHeader *own = header_of(page->bytes);
    if (!page->layout.version || !own->page_counter) return false;
    if (!has_previous_page) return true;
    const PageHeader *previous = header_of(page->bytes - PAGE_BYTES);
    if (previous->orbit != own->orbit) return true;
    return own->page_counter > previous->page_counter + 1 &&
           !(view_page(page->bytes - PAGE_BYTES).flags & PAGE_CONTINUES);
}

INLINE DecodeFault walk_page(Walk *walk, const ReadOut *read_out, int32_t stream, bool has_next_page) {
    const PageView *page = &walk->page;
    if (!page->layout.version) return page->fault;
    /* Both endpoints of a unit are decoded alike. */
    if ((header_of(page->bytes)->source >> PAGE_STREAM_SHIFT) / ENDPOINTS != stream / ENDPOINTS)
        return FAULT_FOREIGN_PAGE;
    if (page->layout.version >= LINK_VERSION && !read_out->has_mapping) return FAULT_NO_MAPPING;
    const DecodeFault fault = page->layout.version == DENSE_VERSION  ? walk_dense(walk, has_next_page)
                              : page->layout.version == LINK_VERSION ? walk_links(walk)
                                                                     : walk_rows(walk, &read_out->tables->plane);
    return fault == NO_DECODE_FAULT && walk->unread ? FAULT_PAGE_DAMAGED : fault;
}

KERNEL walk_pages(const Context *ctx, const WalkPages *args, int32_t item) {
    (void)ctx;
    const ReadOut *read_out = &args->part.read_out;
    const int32_t number = args->part.first_page + item, stream = stream_of_page(read_out->tables, number);
    Walk walk;
    walk.page = view_page(args->part.pages + (int64_t)item * PAGE_BYTES);
    walk.region = stream_region(stream);
    walk.links = region_links(walk.region);
    walk.time_cut = read_out->time_cut;
    walk.crossings = orbit_crossings(walk.page.bytes, read_out->tables->first_orbit);
    walk.origin = time_of(&walk, walk.page.layout.version == DENSE_VERSION ? 0 : walk.page.first_crossing);
    PagePlan *plan = &args->plans[item];
    walk.strips = args->strips + plan->first_strip;
    walk.strings = args->strings + plan->first_strip;
    walk.listed.strips = walk.listed.samples = walk.kept_strings = walk.end_offset = 0;
    walk.kept = walk.listed;
    walk.unread = walk.page.samples;
    walk.first_time = LAST_TIME_BIN;
    walk.last_time = NONE;

    if (follows_gap(&walk.page, number > read_out->tables->stream_start[stream]))
        tally_fault(args->tally, FAULT_EARLIER_PAGE_LOST, (uint64_t)number);
    const DecodeFault fault =
        walk_page(&walk, read_out, stream, number + 1 < read_out->tables->stream_start[stream + 1]);
    if (fault != NO_DECODE_FAULT) tally_fault(args->tally, fault, (uint64_t)number);
    tally_times(args->tally, walk.first_time, walk.last_time);
    plan->strip_count = walk.kept.strips;
    plan->sample_count = walk.kept.samples;
    plan->string_count = walk.kept_strings;
    plan->stream = stream;
    plan->end_offset = walk.end_offset;
    plan->layout = walk.page.layout;
    SampleBatch *batch = &args->batches[item];
    batch->stream = stream;
    batch->origin = walk.origin;
    batch->first_time = walk.first_time;
    batch->last_time = walk.last_time;
}

#endif
