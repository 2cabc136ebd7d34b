/* Reads the header and descriptor of a raw page, which may be damaged in any way. The host uses this too. */
#ifndef TPC_DECODE_PAGE_H
#define TPC_DECODE_PAGE_H

#include "stages/decode/kernels.h"
#include "tpctrack_o2.h"

enum { HEADER_BYTES = sizeof(PageHeader), DESCRIPTOR_BYTES = sizeof(PageDescriptor), KIND_MASK = 63 };
enum { LINK_VERSION = 3, EXPERIMENTAL_VERSION = 5, MAX_BLOCK_LINKS = (1 << CROSSING_SHIFT) - 1 };
/* A dense page full of values, and a last block whose values lie in the next. */
enum { MAX_PAGE_SAMPLES = (PAGE_BYTES - HEADER_BYTES) * 8 / VALUE_BITS + MAX_BLOCK_LINKS * LINK_CHANNELS };

typedef struct {
    const uint8_t *bytes;
    DecodeFault fault;
    PageLayout layout; /* of version 0 if the page is empty or has a fault; the rest is then 0 too */
    int32_t span, first_crossing, samples, data_start, blocks, flags;
} PageView;

INLINE const PageHeader *header_of(const uint8_t *page) { return (const PageHeader *)page; }
INLINE int32_t read_u16(const uint8_t *bytes) { return bytes[0] | bytes[1] << 8; }

INLINE DecodeFault check_version(int32_t kind, int32_t version) {
    if (kind == PAGES_DENSE && version == EXPERIMENTAL_VERSION) return FAULT_VERSION_5;
    const bool known = (kind == PAGES_DENSE && version == DENSE_VERSION) ||
                       (kind == PAGES_BY_LINK && version == LINK_VERSION) ||
                       (kind == PAGES_BY_ROW && (version == 1 || version == 2));
    return known ? NO_DECODE_FAULT : FAULT_PAGE_DAMAGED;
}

INLINE PageView blank_page(const uint8_t *bytes, DecodeFault fault) {
    const PageView page = {bytes, fault, {0, 0, 0}, 0, 0, 0, 0, 0, 0};
    return page;
}

/* A dense page's descriptor may lie at any offset, so it is read byte by byte. */
INLINE PageView view_page(const uint8_t *bytes) {
    const int32_t used = header_of(bytes)->used_bytes, kind = header_of(bytes)->source & KIND_MASK;
    if (used == HEADER_BYTES) return blank_page(bytes, NO_DECODE_FAULT);
    const int32_t least = HEADER_BYTES + (kind == PAGES_BY_ROW ? (int32_t)ROW_DESCRIPTOR_BYTES : DESCRIPTOR_BYTES);
    if (used < least || used > PAGE_BYTES) return blank_page(bytes, FAULT_PAGE_DAMAGED);

    PageDescriptor descriptor;
    const uint8_t *from = bytes + (kind == PAGES_DENSE ? used - DESCRIPTOR_BYTES : HEADER_BYTES);
    UNROLL for (int32_t i = 0; i < DESCRIPTOR_BYTES; i++)((uint8_t *)&descriptor)[i] = from[i];
    const DecodeFault fault = check_version(kind, descriptor.version);
    if (fault != NO_DECODE_FAULT) return blank_page(bytes, fault);
    if (descriptor.samples > MAX_PAGE_SAMPLES || (kind != PAGES_BY_ROW && descriptor.magic != DESCRIPTOR_MAGIC))
        return blank_page(bytes, FAULT_PAGE_DAMAGED);

    PageView page = {bytes,
                     fault,
                     {descriptor.version, used, 0},
                     descriptor.span,
                     descriptor.first_crossing,
                     descriptor.samples,
                     descriptor.data_start,
                     descriptor.blocks,
                     0};
    if (kind != PAGES_DENSE) return page;
    page.flags = descriptor.flags;
    page.span += page.flags & PAGE_SPAN_PLUS_256 ? 256 : 0;
    page.layout.end -= DESCRIPTOR_BYTES + (page.flags & PAGE_HAS_TRIGGER ? TRIGGER_BYTES : 0);
    const bool fits = page.layout.end >= HEADER_BYTES && (page.data_start >= HEADER_BYTES || !page.blocks);
    return fits ? page : blank_page(bytes, FAULT_PAGE_DAMAGED);
}

enum { MOST_ORBITS = (LAST_TIME_BIN + 1) * CROSSINGS_PER_BIN / CROSSINGS_PER_ORBIT + 1 };

/* The bunch crossings from the start of time to the page's orbit. For an orbit before the first, or far too late, they
 * are merely beyond the last time bin. */
INLINE int32_t orbit_crossings(const uint8_t *page, uint32_t first_orbit) {
    const uint32_t orbits = header_of(page)->orbit - first_orbit;
    return (int32_t)(orbits < MOST_ORBITS ? orbits : (uint32_t)MOST_ORBITS) * CROSSINGS_PER_ORBIT;
}

#endif
