/* The digits of one time bin are scattered to their links. Each stream that got any then writes one block: the time,
 * a mask of channels for each link, and the 12-bit values. Blocks follow without gaps, and are cut at a page's end. */
#include "io/o2/page_encoder.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_ALIGNMENT = 16 };
enum { PAYLOAD_END = PAGE_BYTES - sizeof(PageDescriptor) };
enum { MAX_BLOCK_SAMPLES = MAX_REGION_LINKS / ENDPOINTS * LINK_CHANNELS };
enum { MAX_BLOCK_BYTES = 2 + MAX_REGION_LINKS / ENDPOINTS * (2 + GROUPS) + MAX_BLOCK_SAMPLES * VALUE_BITS / 8 };
static const float MAX_CHARGE = 1e8f; /* ADC counts; its quarters still fit an integer */

typedef struct {
    uint16_t groups;       /* bit g: masks[g] is not 0 */
    uint8_t masks[GROUPS]; /* the channels that have a value */
    uint16_t values[LINK_CHANNELS];
} Link;

typedef struct {
    uint8_t bytes[MAX_BLOCK_BYTES + 1]; /* values are packed in pairs, so an odd last one writes a byte too many */
    int size, samples;
} Block;

typedef struct {
    uint32_t active_links; /* in the time bin at hand */
    Link links[MAX_REGION_LINKS];
    Page *page; /* the open one, or NULL */
    int filled; /* its bytes up to the end of the payload so far */
    PageDescriptor descriptor;
    int last_crossing;
} Endpoint;

/* No page spans two orbits, so threads can share a sector in parts of whole orbits. */
enum { PARTS = 64 };

typedef struct {
    uint32_t first, end; /* digits */
    PageStream *streams;
    Endpoint endpoints[SECTOR_STREAMS];
} Part;

bool page_encoder_init(PageEncoder *encoder, const LinkMapping *mapping, uint32_t first_orbit, TpcError *error) {
    const TpcDetector detector = tpc_detector_nominal();
    encoder->first_orbit = first_orbit;
    memset(encoder->wires, UNWIRED, sizeof encoder->wires);
    for (int region = 0; region < REGIONS; region++)
        for (int link = 0; link < region_links(region); link++)
            for (int channel = 0; channel < LINK_CHANNELS; channel++) {
                const PadAddress to = link_mapping_pad(mapping, region, link, channel);
                const bool in_region = to.row >= region_first_row(region) && to.row < region_first_row(region + 1) &&
                                       to.pad < detector.rows[to.row].pads;
                if (!in_region || encoder->wires[to.row][to.pad].stream != UNWIRED)
                    return tpc_fail(error, TPC_BAD_INPUT,
                                    "the link mapping leads channel %d of link %d in region %d to pad %d of row %d, "
                                    "which %s",
                                    channel, link, region, to.pad, to.row,
                                    in_region ? "has a channel already" : "is not in that region");
                const int stream = ENDPOINTS * region + link_endpoint(region, link);
                encoder->wires[to.row][to.pad] = (PadWire){(uint8_t)stream, (uint8_t)link, (uint8_t)channel};
            }
    return true;
}

/* ---- blocks ---- */

/* Writes a link's number and masks at `at`, moves its values to the block's, and returns the end of what it wrote. */
static uint8_t *drain_link(Link *link, int number, uint8_t *at, uint16_t *values, int *samples) {
    if (link->groups == ALL_GROUPS) {
        *at++ = (uint8_t)(number | HAS_ALL_GROUPS);
    } else {
        *at++ = (uint8_t)(number | link->groups >> 8 << LAST_GROUPS_SHIFT);
        *at++ = (uint8_t)link->groups;
    }
    int count = *samples;
    for (unsigned groups = link->groups; groups; groups &= groups - 1) {
        const int group = __builtin_ctz(groups);
        *at++ = link->masks[group];
        for (unsigned mask = link->masks[group]; mask; mask &= mask - 1)
            values[count++] = link->values[GROUP_CHANNELS * group + __builtin_ctz(mask)];
        link->masks[group] = 0;
    }
    link->groups = 0;
    *samples = count;
    return at;
}

static void drain_links(Endpoint *endpoint, int crossing, Block *block) {
    uint16_t values[MAX_BLOCK_SAMPLES + 1];
    const uint16_t head = (uint16_t)(crossing << CROSSING_SHIFT | __builtin_popcount(endpoint->active_links));
    memcpy(block->bytes, &head, sizeof head);
    uint8_t *at = block->bytes + sizeof head;
    int samples = 0;
    for (; endpoint->active_links; endpoint->active_links &= endpoint->active_links - 1) {
        const int link = __builtin_ctz(endpoint->active_links);
        at = drain_link(&endpoint->links[link], link, at, values, &samples);
    }
    block->samples = samples;
    block->size = (int)(at - block->bytes) + (samples * VALUE_BITS + 7) / 8;
    values[samples] = 0;
    for (int i = 0; i < samples; i += 2) {
        const uint32_t pair = values[i] | (uint32_t)values[i + 1] << VALUE_BITS;
        memcpy(at + i / 2 * 3, &pair, 3);
    }
}

/* ---- pages ---- */

static bool open_page(Endpoint *endpoint, PageStream *stream, BunchTime time, TpcError *error) {
    endpoint->page = page_stream_add(stream, time.orbit, error);
    endpoint->filled = sizeof(PageHeader);
    endpoint->last_crossing = time.crossing;
    endpoint->descriptor = (PageDescriptor){.version = DENSE_VERSION,
                                            .unit = (uint16_t)(stream->stream / ENDPOINTS),
                                            .first_crossing = time.crossing,
                                            .data_start = sizeof(PageHeader),
                                            .magic = DESCRIPTOR_MAGIC};
    return endpoint->page;
}

static void close_page(Endpoint *endpoint, int flags) {
    PageDescriptor *descriptor = &endpoint->descriptor;
    const int span = (endpoint->last_crossing - descriptor->first_crossing) / CROSSINGS_PER_BIN;
    descriptor->span = (uint8_t)span;
    descriptor->flags = (uint8_t)(flags | (span > UINT8_MAX ? PAGE_SPAN_PLUS_256 : 0));
    const int end = (endpoint->filled + PAGE_ALIGNMENT - 1) / PAGE_ALIGNMENT * PAGE_ALIGNMENT +
                    (flags & PAGE_HAS_TRIGGER ? TRIGGER_BYTES : 0);
    memcpy(endpoint->page->bytes + end, descriptor, sizeof *descriptor);
    endpoint->page->header.used_bytes = (uint16_t)(end + sizeof *descriptor);
    endpoint->page = NULL;
}

/* An orbit's last page gets a trigger word without triggers, if there is room. */
static void close_orbit(Endpoint *endpoint) {
    if (endpoint->page) close_page(endpoint, endpoint->filled + TRIGGER_BYTES <= PAYLOAD_END ? PAGE_HAS_TRIGGER : 0);
}

static void fill(Endpoint *endpoint, const uint8_t *bytes, int size) {
    memcpy(endpoint->page->bytes + endpoint->filled, bytes, (size_t)size);
    endpoint->filled += size;
}

static bool write_block(Endpoint *endpoint, PageStream *stream, BunchTime time, TpcError *error) {
    Block block;
    drain_links(endpoint, time.crossing, &block);
    if (endpoint->page && endpoint->page->header.orbit != time.orbit) close_orbit(endpoint);
    if (endpoint->page && endpoint->filled == PAYLOAD_END) close_page(endpoint, 0);
    if (!endpoint->page && !open_page(endpoint, stream, time, error)) return false;

    /* A block counts for the page in which it starts. */
    if (!endpoint->descriptor.blocks++) endpoint->descriptor.first_crossing = time.crossing;
    endpoint->descriptor.samples += block.samples;
    endpoint->last_crossing = time.crossing;
    const int room = PAYLOAD_END - endpoint->filled;
    fill(endpoint, block.bytes, block.size < room ? block.size : room);
    if (block.size <= room) return true;

    close_page(endpoint, PAGE_CONTINUES);
    if (!open_page(endpoint, stream, time, error)) return false;
    fill(endpoint, block.bytes + room, block.size - room);
    endpoint->descriptor.data_start = (uint16_t)endpoint->filled;
    return true;
}

/* ---- digits ---- */

/* Returns what is wrong with the digit, or NULL. */
static const char *scatter(const PageEncoder *encoder, const Digit *digit, Endpoint *endpoints) {
    if (digit->row >= TPC_ROWS || digit->pad >= MAX_ROW_PADS) return "lies off the pad plane";
    const PadWire wire = encoder->wires[digit->row][digit->pad];
    if (wire.stream == UNWIRED) return "lies off the pad plane";
    if (!(digit->charge >= 0 && digit->charge < MAX_CHARGE)) return "has a charge that a page cannot hold";
    Link *link = &endpoints[wire.stream].links[wire.link];
    const int group = wire.channel / GROUP_CHANNELS, bit = 1 << wire.channel % GROUP_CHANNELS;
    if (link->masks[group] & bit) return "is the second in its cell";
    endpoints[wire.stream].active_links |= 1u << wire.link;
    link->groups |= 1 << group;
    link->masks[group] |= bit;
    const double halves_up = STEPS_PER_COUNT * (double)digit->charge + 0.5;
    link->values[wire.channel] = (uint16_t)(halves_up < MAX_PAGE_VALUE ? halves_up : MAX_PAGE_VALUE);
    return NULL;
}

static bool write_time_bin(Part *part, int32_t time_bin, uint32_t first_orbit, TpcError *error) {
    BunchTime time = bunch_time(time_bin);
    time.orbit += first_orbit;
    for (int s = 0; s < SECTOR_STREAMS; s++)
        if (part->endpoints[s].active_links && !write_block(&part->endpoints[s], &part->streams[s], time, error))
            return false;
    return true;
}

static bool encode(const PageEncoder *encoder, int sector, const SectorDigits *in, Part *part, TpcError *error) {
    int32_t time_bin = part->first && in->digits[part->first - 1].time > 0 ? in->digits[part->first - 1].time : 0;
    for (uint32_t i = part->first; i < part->end; i++) {
        const Digit *digit = &in->digits[i];
        if (digit->time > time_bin) {
            if (!write_time_bin(part, time_bin, encoder->first_orbit, error)) return false;
            time_bin = digit->time;
        }
        const char *fault = digit->time < time_bin ? "goes back in time" : scatter(encoder, digit, part->endpoints);
        if (fault)
            return tpc_fail(error, TPC_BAD_INPUT, "digit %u of sector %d (row %d, pad %d, time bin %d, charge %g) %s",
                            i, sector, digit->row, digit->pad, digit->time, digit->charge, fault);
    }
    if (!write_time_bin(part, time_bin, encoder->first_orbit, error)) return false;
    for (int s = 0; s < SECTOR_STREAMS; s++) close_orbit(&part->endpoints[s]);
    return true;
}

/* The first digit that is of a later orbit than digit `index`. */
static uint32_t end_of_orbit(const SectorDigits *in, uint32_t index) {
    const uint32_t orbit = bunch_time(in->digits[index].time).orbit;
    uint32_t low = index, high = in->count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        *(bunch_time(in->digits[middle].time).orbit <= orbit ? &low : &high) = middle;
    }
    return high;
}

/* Returns the number of parts, at least 1; `starts` gets one entry more. */
static int cut_into_parts(const SectorDigits *in, uint32_t starts[PARTS + 1]) {
    int count = 0;
    starts[0] = 0;
    do {
        const uint64_t last = (uint64_t)starts[count] + in->count / PARTS;
        starts[++count] = last < in->count ? end_of_orbit(in, (uint32_t)last) : in->count;
    } while (starts[count] < in->count);
    return count;
}

bool page_encoder_add_sector(const PageEncoder *encoder, int sector, const SectorDigits *digits, Pages *pages,
                             TpcError *error) {
    uint32_t starts[PARTS + 1];
    const int parts = cut_into_parts(digits, starts);
    PageStream streams[PARTS][SECTOR_STREAMS];
    int first_failed = parts;
#pragma omp parallel for schedule(dynamic) if (parts > 1)
    for (int p = 0; p < parts; p++) {
        for (int s = 0; s < SECTOR_STREAMS; s++)
            streams[p][s] = (PageStream){.stream = SECTOR_STREAMS * sector + s, .kind = PAGES_DENSE};
        Part part = {.first = starts[p], .end = starts[p + 1], .streams = streams[p]};
        TpcError own_error;
        if (encode(encoder, sector, digits, &part, &own_error)) continue;
#pragma omp critical(page_encoder_error)
        if (p < first_failed) {
            first_failed = p;
            if (error) *error = own_error;
        }
    }
    const bool ok = first_failed == parts && pages_take_sector(pages, streams, parts, encoder->first_orbit, error);
    for (int p = 0; p < parts; p++)
        for (int s = 0; s < SECTOR_STREAMS; s++) free(streams[p][s].pages);
    return ok;
}
