#include "io/o2/pages.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(PageHeader) == 64 && sizeof(PageDescriptor) == 16, "the records must have no padding");

enum { HEADER_VERSION = 7, ZERO_SUPPRESSED_DATA = 2 };

static bool resize(Page **pages, uint64_t count, TpcError *error) {
    Page *moved = realloc(*pages, count * sizeof *moved);
    if (moved) *pages = moved;
    return moved || tpc_fail(error, TPC_NO_RESOURCE, "no memory for the raw pages");
}

Page *page_stream_add(PageStream *stream, uint32_t orbit, TpcError *error) {
    if (stream->count == stream->capacity) {
        if (!resize(&stream->pages, 2 * stream->capacity + 1, error)) return NULL;
        stream->capacity = 2 * stream->capacity + 1;
    }
    Page *page = &stream->pages[stream->count];
    const bool same_orbit = stream->count && page[-1].header.orbit == orbit;
    memset(page, 0, sizeof *page);
    page->header = (PageHeader){.version = HEADER_VERSION,
                                .header_bytes = sizeof(PageHeader),
                                .source = (uint16_t)(stream->stream << PAGE_STREAM_SHIFT | stream->kind),
                                .used_bytes = sizeof(PageHeader),
                                .kind = (uint8_t)stream->kind,
                                .orbit = orbit,
                                .page_counter = same_orbit ? page[-1].header.page_counter + 1 : 0,
                                .data_type = ZERO_SUPPRESSED_DATA};
    stream->count++;
    return page;
}

static void take_stream(Pages *pages, PageStream *stream) {
    for (uint32_t i = 0; i < stream->count; i++) {
        Page *page = &pages->pages[pages->count++];
        *page = stream->pages[i];
        page->header.packet_counter = (uint8_t)pages->stream_pages[stream->stream]++;
    }
    free(stream->pages);
    *stream = (PageStream){0};
}

bool pages_take_sector(Pages *pages, PageStream parts[][SECTOR_STREAMS], int part_count, uint32_t first_orbit,
                       TpcError *error) {
    uint64_t total = pages->count;
    for (int s = 0; s < SECTOR_STREAMS; s++) {
        uint64_t count = 0;
        for (int part = 0; part < part_count; part++) count += parts[part][s].count;
        if (!count && !page_stream_add(&parts[0][s], first_orbit, error)) return false;
        total += count ? count : 1;
    }
    if (!resize(&pages->pages, total, error)) return false;
    for (int s = 0; s < SECTOR_STREAMS; s++)
        for (int part = 0; part < part_count; part++) take_stream(pages, &parts[part][s]);
    return true;
}

void pages_free(Pages *pages) {
    free(pages->pages);
    *pages = (Pages){0};
}
