#include "tests/support/raw_event.h"

#include <math.h>
#include <stdlib.h>

#include "io/o2/dataset_writer.h"
#include "io/o2/event_writer.h"
#include "io/o2/page_encoder.h"
#include "io/output.h"
#include "tests/support/helpers.h"

/* A line is a row of the endpoint in versions 1 and 2, and a link in version 3. A place is a pad, or a channel. */
typedef struct {
    int32_t stream, time, line, place, value;
} Sample;

typedef struct {
    const Sample *first, *end;
} Samples;

static int compare_samples(const void *first, const void *second) {
    const Sample *a = first, *b = second;
    if (a->stream != b->stream) return a->stream - b->stream;
    if (a->time != b->time) return a->time - b->time;
    return a->line != b->line ? a->line - b->line : a->place - b->place;
}

static Sample sample_of(const PageEncoder *encoder, const Digit *digit, int version) {
    const PadWire wire = encoder->wires[digit->row][digit->pad];
    const int value =
        (int)(version == 1 ? fmin(floor(digit->charge + 0.5), 1023) : fmin(floor(4.0 * digit->charge + 0.5), 4095));
    if (version == 3) return (Sample){wire.stream, digit->time, wire.link, wire.channel, value};
    const int region = wire.stream / ENDPOINTS, row = digit->row - region_first_row(region);
    const int half = (region_first_row(region + 1) - region_first_row(region)) / 2, endpoint = row >= half;
    return (Sample){ENDPOINTS * region + endpoint, digit->time, row - endpoint * half, digit->pad, value};
}

/* The leading samples that are of this time bin. */
static Samples in_bin(Samples samples, int time) {
    const Sample *end = samples.first;
    while (end < samples.end && end->time == time) end++;
    return (Samples){samples.first, end};
}

static Samples first_line(Samples samples) {
    const Sample *end = samples.first;
    while (end < samples.end && end->line == samples.first->line) end++;
    return (Samples){samples.first, end};
}

static void put_bits(uint8_t *bytes, int first_bit, int bits, int value) {
    for (int i = 0; i < bits; i++) bytes[(first_bit + i) / 8] |= (value >> i & 1) << (first_bit + i) % 8;
}

/* ---- versions 1 and 2 ---- */

static int put_row(uint8_t *bytes, int at, Samples row, int bits) {
    uint8_t *runs = &bytes[at++];
    int count = 0;
    for (const Sample *sample = row.first; sample < row.end; sample++) {
        if (sample == row.first || sample->place != sample[-1].place + 1) {
            ++*runs;
            bytes[at] = (uint8_t)sample->place;
            at += 2;
        }
        bytes[at - 1] = (uint8_t)++count;
    }
    for (int i = 0; i < count; i++) put_bits(bytes + at, i * bits, bits, row.first[i].value);
    return at + (count * bits + 7) / 8;
}

/* Writes a time bin's record at the even offset `start` of zeroed bytes, and returns its end. */
static int put_time_bin(uint8_t *bytes, int start, Samples bin, int bits) {
    int mask = 0;
    for (const Sample *sample = bin.first; sample < bin.end; sample++)
        mask |= 1 << sample->line | sample->stream % ENDPOINTS << ENDPOINT_BIT;
    put_bits(bytes + start, 0, 16, mask);
    const int rows = __builtin_popcount(mask & ((1 << MAX_ENDPOINT_ROWS) - 1));
    int at = start + 2 * (rows ? rows : 1);
    for (int i = 0; i < rows; i++) {
        if (i) put_bits(bytes + start, 16 * i, 16, at);
        const Samples row = first_line(bin);
        at = put_row(bytes, at, row, bits);
        bin.first = row.end;
    }
    return at;
}

static bool within_reach(int first_bin, int bin) {
    return bin - first_bin < UINT8_MAX && bunch_time(bin).orbit == bunch_time(first_bin).orbit;
}

/* These two fill a page with leading samples, and return the first that is left over. */
static const Sample *fill_by_rows(Page *page, PageDescriptor descriptor, Samples left) {
    const int first_bin = left.first->time, bits = descriptor.version == 1 ? 10 : 12;
    uint8_t bytes[2 * PAGE_BYTES] = {0}; /* a record may be tried beyond the page's end */
    int at = sizeof(PageHeader) + ROW_DESCRIPTOR_BYTES;
    for (bool full = false; !full && left.first < left.end && within_reach(first_bin, left.first->time);) {
        const int start = at + at % 2;
        if (start + 2 > PAGE_BYTES) break;
        Samples bin = in_bin(left, first_bin + descriptor.span++);
        while ((at = put_time_bin(bytes, start, bin, bits)) > PAGE_BYTES) {
            memset(bytes + start, 0, (size_t)(at - start));
            bin.end--;
            full = true;
        }
        descriptor.samples += bin.end - bin.first;
        left.first = bin.end;
    }
    page->header.used_bytes = (uint16_t)at;
    memcpy(bytes + sizeof(PageHeader), &descriptor, ROW_DESCRIPTOR_BYTES);
    memcpy(page->bytes + sizeof(PageHeader), bytes + sizeof(PageHeader), PAGE_BYTES - sizeof(PageHeader));
    return left.first;
}

/* ---- version 3 ---- */

static const Sample *fill_by_links(Page *page, PageDescriptor descriptor, Samples left) {
    const int first_bin = left.first->time;
    descriptor.data_start = page->header.orbit % 2; /* every other orbit has room for triggers */
    descriptor.magic = DESCRIPTOR_MAGIC;
    int at = (int)(sizeof(PageHeader) + sizeof descriptor) + 16 * descriptor.data_start;
    while (left.first < left.end && within_reach(first_bin, left.first->time)) {
        const Samples link = first_line(in_bin(left, left.first->time));
        const int count = (int)(link.end - link.first), word_pairs = (count + 2 * WORD_VALUES - 1) / (2 * WORD_VALUES);
        if (at + LINK_HEAD_BYTES + 16 * word_pairs > PAGE_BYTES) break;
        uint8_t *block = page->bytes + at;
        descriptor.span = (uint8_t)(link.first->time - first_bin);
        put_bits(block + 10, 0, 16, CROSSINGS_PER_BIN * descriptor.span | word_pairs << 12);
        block[13] = (uint8_t)link.first->line;
        block[15] = LINK_MAGIC;
        for (int i = 0; i < count; i++) {
            put_bits(block, link.first[i].place, 1, 1);
            put_bits(block + LINK_HEAD_BYTES + 8 * (i / WORD_VALUES), 12 * (i % WORD_VALUES), 12, link.first[i].value);
        }
        descriptor.blocks++;
        descriptor.samples += count;
        at += LINK_HEAD_BYTES + 16 * word_pairs;
        left.first = link.end;
    }
    page->header.used_bytes = (uint16_t)at;
    memcpy(page->bytes + sizeof(PageHeader), &descriptor, sizeof descriptor);
    return left.first;
}

/* ---- events ---- */

static void add_old_sector(const PageEncoder *encoder, int version, int sector, const SectorDigits *in, Pages *pages) {
    TpcError error;
    Sample *samples = calloc(in->count + 1, sizeof *samples);
    for (uint32_t i = 0; i < in->count; i++) samples[i] = sample_of(encoder, &in->digits[i], version);
    qsort(samples, in->count, sizeof *samples, compare_samples);
    PageStream streams[SECTOR_STREAMS];
    Samples left = {samples, samples};
    for (int s = 0; s < SECTOR_STREAMS; s++) {
        PageStream *stream = &streams[s];
        *stream =
            (PageStream){.stream = SECTOR_STREAMS * sector + s, .kind = version == 3 ? PAGES_BY_LINK : PAGES_BY_ROW};
        while (left.end < samples + in->count && left.end->stream == s) left.end++;
        while (left.first < left.end) {
            const BunchTime time = bunch_time(left.first->time);
            Page *page = page_stream_add(stream, encoder->first_orbit + time.orbit, &error);
            REQUIRE(page);
            const PageDescriptor descriptor = {.version = (uint8_t)version,
                                               .unit = (uint16_t)(stream->stream / ENDPOINTS),
                                               .first_crossing = time.crossing};
            left.first = (version == 3 ? fill_by_links : fill_by_rows)(page, descriptor, left);
        }
    }
    REQUIRE(pages_take_sector(pages, &streams, 1, encoder->first_orbit, &error));
    free(samples);
}

Pages raw_event_pages(const RawEvent *event, int version) {
    TpcError error;
    LinkMapping mapping;
    link_mapping_invent(&mapping);
    PageEncoder encoder;
    ASSERT_OK(page_encoder_init(&encoder, &mapping, event->first_orbit, &error));
    Pages pages = {0};
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        if (version == 4)
            ASSERT_OK(page_encoder_add_sector(&encoder, sector, &event->sectors[sector], &pages, &error));
        else
            add_old_sector(&encoder, version, sector, &event->sectors[sector], &pages);
    return pages;
}

static void put_all_digits(FILE *file, const RawEvent *event) {
    bool labelled = false;
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        event_put_digits(file, sector, &event->sectors[sector]);
        labelled = labelled || event->sectors[sector].label_start;
    }
    for (int sector = 0; labelled && sector < TPC_SECTORS; sector++)
        event_put_digit_labels(file, sector, &event->sectors[sector]);
}

void raw_event_write(const RawEvent *event, bool with_digits, const Pages *pages, const char *folder) {
    TpcError error;
    Output output;
    ASSERT_OK(make_folder(folder, &error) && output_open(&output, path_join(folder, "event.0.dump").text, &error));
    event_put_head(output.file);
    if (with_digits) put_all_digits(output.file, event);
    if (pages) event_put_pages(output.file, pages);
    event_put_frame_settings(output.file, event->first_orbit, event->frame_bins);
    if (with_digits) event_put_truth(output.file, &event->truth);
    ASSERT_OK(output_commit(&output, &error));

    const DumpSettings settings = {.bz = event->bz, .frame_bins = event->frame_bins, .needs_cluster_finder = true};
    LinkMapping mapping;
    link_mapping_invent(&mapping);
    ASSERT_OK(settings_file_write(folder, &settings, SETTINGS_OF_2024, &error));
    ASSERT_OK(link_mapping_write(folder, &mapping, &error) && unit_gains_write(folder, &error));
}

void raw_event_free(RawEvent *event) {
    for (int sector = 0; sector < TPC_SECTORS; sector++) sector_digits_free(&event->sectors[sector]);
    free(event->truth.particles);
    free(event->truth.collisions);
    *event = (RawEvent){0};
}
