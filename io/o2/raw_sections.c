#include "io/o2/raw_sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/o2/event_file.h"
#include "tpctrack_o2.h"

bool raw_read_digits(Input *input, int sector, uint64_t count, Event *event, TpcError *error) {
    if (!count) return true;
    if (count > TPC_MAX_SECTOR_DIGITS)
        return input_fail(input, input->offset, error, "sector %d has %" PRIu64 " digits; the limit is %d", sector,
                          count, TPC_MAX_SECTOR_DIGITS);
    TpcDigits *digits = &event->tpc.digits;
    event->tpc.input = TPC_INPUT_DIGITS;
    digits->count[sector] = (uint32_t)count;
    TpcDigit *room = event->digit_block ? event->digit_block + event->section_count[ID_DIGITS]
                                        : allocate_array(count, sizeof *room, "the digits", error);
    digits->at[sector] = room;
    return room && input_read(input, room, count * sizeof *room, "the digits", error);
}

static bool append_labels(RawLabels *all, const RawLabels *more, TpcError *error) {
    const uint64_t count = (uint64_t)all->count + more->count;
    if (count >= TPC_NONE) return tpc_fail(error, TPC_BAD_INPUT, "the digits have 2^32 labels or more");
    uint64_t *labels = reallocarray(all->labels, count + 1, sizeof *labels);
    if (!labels) return tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the labels of the digits");
    memcpy(labels + all->count, more->labels, more->count * sizeof *labels);
    all->blocks[all->block_count++] = (LabelBlock){all->count, more->blocks[0].offset};
    all->labels = labels;
    all->count = (uint32_t)count;
    return true;
}

bool raw_read_digit_labels(Input *input, int sector, uint64_t bytes, Event *event, RawLabels *labels, TpcError *error) {
    if (!bytes) return true;
    const uint32_t digits = event->tpc.digits.count[sector], earlier = labels->count;
    Truth block = {0};
    RawLabels own = {0};
    const bool ok = truth_read_labels(input, bytes, digits, &block, &own, error) && append_labels(labels, &own, error);
    free(own.labels);
    event->digit_labels.start[sector] = block.label_start;
    for (uint32_t i = 0; ok && i <= digits; i++) block.label_start[i] += earlier;
    return ok;
}

static int named_stream(const TpcPages *pages, uint64_t page) {
    return ((const PageHeader *)((const char *)pages->bytes + page * PAGE_BYTES))->source >> PAGE_STREAM_SHIFT;
}

/* Finds for each stream the place in the file at which its pages lie, or -1. Returns the number of streams that are out
 * of place; 0 also if the headers at the ends of each place do not settle it. */
static int find_streams(const TpcPages *pages, const uint64_t *start, int place_of[STREAMS]) {
    int misplaced = 0;
    for (int stream = 0; stream < STREAMS; stream++) place_of[stream] = -1;
    for (int place = 0; place < STREAMS; place++) {
        if (!pages->stream_pages[place]) continue;
        const int first = named_stream(pages, start[place]), last = named_stream(pages, start[place + 1] - 1);
        const int stream = first == last && first < STREAMS ? first : place;
        if (place_of[stream] >= 0) return 0;
        place_of[stream] = place;
        misplaced += stream != place;
    }
    return misplaced;
}

/* Every page names its stream, so whole streams that have changed places can be put back. */
static bool restore_streams(Event *event, char *bytes, TpcError *error) {
    TpcPages *pages = &event->tpc.pages;
    uint64_t start[STREAMS + 1] = {0};
    for (int place = 0; place < STREAMS; place++) start[place + 1] = start[place] + pages->stream_pages[place];
    int place_of[STREAMS];
    const int misplaced = find_streams(pages, start, place_of);
    if (!misplaced) return true;
    char *as_read = allocate_array(start[STREAMS], PAGE_BYTES, "the raw pages", error);
    if (!as_read) return false;
    memcpy(as_read, bytes, start[STREAMS] * PAGE_BYTES);
    for (int stream = 0; stream < STREAMS; stream++) {
        const int place = place_of[stream];
        const uint64_t count = place < 0 ? 0 : start[place + 1] - start[place];
        if (count) memcpy(bytes, as_read + start[place] * PAGE_BYTES, count * PAGE_BYTES);
        bytes += count * PAGE_BYTES;
        pages->stream_pages[stream] = (uint32_t)count;
    }
    free(as_read);
    event_note(event, "streams of pages put back where their headers say, which other notes' offsets assume",
               (uint64_t)misplaced);
    return true;
}

bool raw_read_pages(Input *input, uint64_t bytes, Event *event, TpcError *error) {
    const uint64_t count = bytes / TPC_PAGE_BYTES;
    if (bytes % TPC_PAGE_BYTES)
        return input_fail(input, input->offset - sizeof bytes, error,
                          "%" PRIu64 " bytes are no whole number of raw pages", bytes);
    if (count > TPC_MAX_PAGES)
        return input_fail(input, input->offset - sizeof bytes, error,
                          "the event has %" PRIu64 " raw pages; the limit is %d. Dump shorter time frames", count,
                          TPC_MAX_PAGES);
    TpcPages *pages = &event->tpc.pages;
    void *memory = event_allocate_input(event, bytes, error);
    event->tpc.input = TPC_INPUT_PAGES;
    pages->bytes = memory;
    pages->file_offset = input->offset;
    if (!memory || !input_read(input, memory, bytes, "the raw pages", error) ||
        !input_read(input, pages->stream_pages, sizeof pages->stream_pages, "the page counts of the streams", error))
        return false;
    uint64_t sum = 0;
    for (int stream = 0; stream < TPC_STREAMS; stream++) sum += pages->stream_pages[stream];
    if (sum == count) return restore_streams(event, memory, error);
    return input_fail(input, pages->file_offset + bytes, error,
                      "the streams have %" PRIu64 " pages in all, but the section has %" PRIu64, sum, count);
}

bool raw_read_frame_settings(Input *input, uint64_t count, Event *event, TpcError *error) {
    struct {
        uint32_t has_first_orbit, first_orbit, others[6];
    } settings = {0};
    for (uint64_t i = 0; i < count; i++)
        if (!input_read(input, &settings, sizeof settings, "the time-frame settings", error)) return false;
    event->tpc.pages.has_first_orbit = settings.has_first_orbit;
    event->tpc.pages.first_orbit = settings.first_orbit;
    return true;
}

void raw_finish(Event *event) {
    if (event->tpc.input != TPC_INPUT_PAGES && event->tpc.input != TPC_INPUT_DIGITS) return;
    event->digit_labels.labels = event->truth.labels;
    event->truth.labels = NULL;
    if (event->tpc.input == TPC_INPUT_DIGITS || event->digit_labels.labels) return;
    for (int sector = 0; sector < TPC_SECTORS; sector++) free((void *)event->tpc.digits.at[sector]);
    event->tpc.digits = (TpcDigits){0};
}
