/* The stage decode: time, and all that can be wrong with pages and digits. test_cluster.c has the sound cases. */
#include <stdlib.h>

#include "sim/random.h"
#include "tests/support/finder.h"
#include "tests/support/helpers.h"

enum { FILE_OFFSET = 100, ROW = 3, FULL_BINS = 150 };

typedef struct {
    RawEvent raw;
    Pages pages;
    TpcEvent event;
    TpcDetector detector;
} Case;

static Case encode(RawEvent raw, int version) {
    sort_digits_by_time(&raw);
    Case made = {raw, raw_event_pages(&raw, version), .detector = wired_detector()};
    made.event = event_of_pages(&made.pages, raw.first_orbit);
    made.event.pages.file_offset = FILE_OFFSET;
    return made;
}

static void free_case(Case *made) {
    pages_free(&made->pages);
    raw_event_free(&made->raw);
}

/* Samples on every pad of one row and of few others, so that stream 0 fills several pages. */
static Case full_stream(int version) {
    RawEvent raw = {.first_orbit = 9};
    Random random = 5;
    for (int time = 0; time < FULL_BINS; time++)
        for (int cell = 0; cell < 4 * 30; cell++)
            add_digit(&raw, 0, ROW + cell / 30, cell % 30, time, (float)(1 + random_bits(&random) % 200));
    const Case made = encode(raw, version);
    ck_assert_uint_ge(made.pages.stream_pages[0], 3);
    return made;
}

static const TpcResult *find(const Case *made) {
    TpcError error;
    const TpcResult *result = find_everywhere(&made->event, &made->detector, "", &error);
    ASSERT_OK(result);
    return result;
}

static void assert_refused(const TpcEvent *event, const TpcDetector *detector, const char *message) {
    TpcError error;
    ck_assert(!find_everywhere(event, detector, "", &error) && error.status == TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, message);
}

static void assert_note(const TpcResult *result, const char *words, int page) {
    ck_assert_int_eq(result->note_count, 1);
    ASSERT_CONTAINS(result->notes[0].what, words);
    ck_assert_uint_eq(result->notes[0].count, 1);
    ck_assert_uint_eq(result->notes[0].offset, FILE_OFFSET + (uint64_t)page * PAGE_BYTES);
}

static PageDescriptor *descriptor_of(Page *page) {
    const bool dense = page->header.source % 64 == PAGES_DENSE;
    return (PageDescriptor *)(page->bytes + (dense ? page->header.used_bytes - sizeof(PageDescriptor) : 64));
}

static int first_bin_of(Page *page) { return descriptor_of(page)->first_crossing / CROSSINGS_PER_BIN; }

static void erase_bins(RawEvent *raw, int first, int end) {
    SectorDigits *sector = &raw->sectors[0];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sector->count; i++)
        if (sector->digits[i].time < first || sector->digits[i].time >= end) sector->digits[kept++] = sector->digits[i];
    sector->count = kept;
}

START_TEST(a_lost_page_takes_the_block_that_was_cut_for_it) {
    Case made = full_stream(4);
    Page *pages = made.pages.pages;
    ck_assert(descriptor_of(&pages[0])->flags & PAGE_CONTINUES && made.pages.stream_pages[1] == 1);
    erase_bins(&made.raw, first_bin_of(&pages[1]) - 1, first_bin_of(&pages[2]));
    memmove(&pages[1], &pages[2], (made.pages.count - 2) * sizeof *pages);
    made.event.pages.stream_pages[0]--;
    const TpcResult *result = find(&made);
    assert_note(result, "next page is missing", 0);
    assert_plain_clusters(result, &made.raw, &made.detector, 4);
    free_case(&made);
}

/* The first page of an orbit, and in the versions that cut no blocks a later one too. */
START_TEST(a_gap_in_the_page_counters_is_noted) {
    const int version = 4 - _i;
    for (int lost = 0; lost <= (version < 4); lost++) {
        Case made = full_stream(version);
        Page *page = &made.pages.pages[lost];
        memmove(page, page + 1, (made.pages.count - 1 - lost) * sizeof *page);
        made.event.pages.stream_pages[0]--;
        assert_note(find(&made), "others of their orbit are missing", lost);
        free_case(&made);
    }
}

START_TEST(a_page_of_another_unit_is_left_out) {
    RawEvent raw = {0};
    add_digit(&raw, 0, 0, 5, 10, 50);
    add_digit(&raw, 1, 0, 6, 20, 50);
    Case made = encode(raw, 4);
    made.pages.pages[0] = made.pages.pages[SECTOR_STREAMS];
    const TpcResult *result = find(&made);
    assert_note(result, "another read-out unit", 0);
    ck_assert(result->cluster_count == 1 && result->clusters->plane_start[TPC_ROWS] == 0);
    free_case(&made);
}

START_TEST(a_mapping_that_tears_the_clusters_apart_is_noted) {
    RawEvent raw = {0};
    for (int i = 0; i < 60 * 3; i++) add_digit(&raw, i / 3 % 36, 0, 30 + i % 3, i / 3, i % 3 == 1 ? 80 : 40);
    Case made = encode(raw, 4);
    ck_assert_int_eq(find(&made)->note_count, 0);
    static LinkMapping other;
    link_mapping_invent(&other);
    for (int i = 0; i < first_card(1) * CARD_INPUTS; i++) /* 5 and 66, the pads of the row, have no common divisor */
        if (other.inputs[i].row == 0) other.inputs[i].pad = (uint8_t)(other.inputs[i].pad * 5 % 66);
    made.detector.link_mapping = other.inputs;
    const TpcResult *result = find(&made);
    ck_assert(result->note_count == 1 && result->notes[0].count == 180);
    ASSERT_CONTAINS(result->notes[0].what, "link mapping");
    other.inputs[1] = other.inputs[0];
    assert_refused(&made.event, &made.detector, "which has a channel already");
    free_case(&made);
}

START_TEST(a_damaged_page_counts_up_to_the_damage) {
    Case made = full_stream(4);
    Page *last = &made.pages.pages[made.pages.stream_pages[0] - 1];
    descriptor_of(last)->samples--; /* so its last block has one too many */
    erase_bins(&made.raw, FULL_BINS - 1, FULL_BINS);
    assert_note(find(&made), "damaged pages", (int)(last - made.pages.pages));
    assert_plain_clusters(find(&made), &made.raw, &made.detector, 4);
    free_case(&made);
}

/* The smallest blocks take the most of the unpacker's memory. No read-out writes as many as this page has. */
START_TEST(a_page_may_be_full_of_blocks) {
    enum { BLOCK_BYTES = 7, BLOCKS = (PAGE_BYTES - 64 - sizeof(PageDescriptor)) / BLOCK_BYTES, BINS = 400 };
    RawEvent raw = {0};
    add_digit(&raw, 0, 0, 0, 0, 50);
    Case made = encode(raw, 4);
    Page *page = made.pages.pages;
    PageDescriptor descriptor = *descriptor_of(page);
    descriptor.samples = descriptor.blocks = BLOCKS;
    descriptor.data_start = 64;
    descriptor.flags = 0;
    page->header.used_bytes = PAGE_BYTES;
    *descriptor_of(page) = descriptor;
    made.raw.sectors[0].count = 0;
    for (int block = 0; block < BLOCKS; block++) {
        const int time = block % BINS, link = block / BINS, counts = 10 + block % 37;
        const int head = 1 | time * CROSSINGS_PER_BIN << CROSSING_SHIFT;
        const uint8_t bytes[BLOCK_BYTES] = {head & 0xff, head >> 8, link, 1, 1, counts * STEPS_PER_COUNT, 0};
        memcpy(page->bytes + 64 + (size_t)block * BLOCK_BYTES, bytes, BLOCK_BYTES);
        const TpcPadAddress pad = made.detector.link_mapping[link_input(0, link, 0)];
        add_digit(&made.raw, 0, pad.row, pad.pad, time, (float)counts);
    }
    sort_digits_by_time(&made.raw);
    TpcError error;
    const TpcResult *result = find_everywhere(&made.event, &made.detector, "noisy_saturation=0", &error);
    ASSERT_OK(result);
    ck_assert_int_eq(result->note_count, 0);
    ck_assert_uint_gt(assert_plain_clusters(result, &made.raw, &made.detector, 4), 20);
    free_case(&made);
}

/* Here the page names, as its only block, a sound one of the next page. */
START_TEST(a_cut_block_starts_in_its_own_page) {
    Case made = full_stream(4);
    Page *pages = made.pages.pages;
    PageDescriptor *own = descriptor_of(&pages[0]), *next = descriptor_of(&pages[1]);
    const int end = pages[0].header.used_bytes - (int)sizeof *own;
    ck_assert(own->flags == PAGE_CONTINUES);
    static const uint8_t BLOCK[] = {1, 0, 0, 1, 1, 200, 0};
    enum { SKIPPED = 4000 };
    memcpy(pages[1].bytes + 64 + SKIPPED, BLOCK, sizeof BLOCK);
    own->samples = own->blocks = 1;
    own->data_start = (uint16_t)(end + SKIPPED);
    next->data_start = 64 + SKIPPED + sizeof BLOCK;
    next->samples = next->blocks = 0;
    assert_note(find(&made), "damaged pages", 0);
    free_case(&made);
}

START_TEST(each_contradiction_is_noted_with_its_page) {
    enum { BODY = 64 + sizeof(PageDescriptor) };
    static const struct {
        int version, offset, byte;         /* a negative offset counts from the end of the bytes used */
    } DAMAGE[] = {{4, 11, 0x21},           /* more bytes used than a page has */
                  {4, 2, 9},               /* an unknown kind */
                  {4, -16, 3},             /* another kind's version */
                  {4, -1, 0},              /* no magic */
                  {4, -9, 0xff},           /* more samples than a page holds */
                  {4, -7, 0x7f},           /* data that start beyond the page */
                  {4, -5, 1},              /* too many blocks */
                  {4, 66, 31},             /* no such link */
                  {3, 64 + 9, 0x7f},       /* data that start beyond the page */
                  {3, BODY + 16 + 15, 0},  /* a block without its magic */
                  {3, BODY + 16 + 13, 15}, /* no such link */
                  {3, BODY + 16 + 11, 0},  /* samples without values */
                  {2, 64 + 1, 0xff},       /* too many time bins */
                  {2, 73, 0xff},           /* rows that the region lacks */
                  {2, 74, 0},              /* a row's offset is wrong */
                  {1, 81, 60}};            /* a run beyond its row */
    for (int i = 0; i < COUNT_OF(DAMAGE); i++) {
        Case made = full_stream(DAMAGE[i].version);
        Page *page = made.pages.pages;
        page->bytes[DAMAGE[i].offset + (DAMAGE[i].offset < 0 ? page->header.used_bytes : 0)] = (uint8_t)DAMAGE[i].byte;
        const TpcResult *result = find(&made);
        assert_note(result, "damaged pages", 0);
        ck_assert_uint_gt(result->cluster_count, 100);
        free_case(&made);
    }
}

START_TEST(what_cannot_be_read_at_all_is_refused) {
    Case made = full_stream(4);
    TpcDetector detector = tpc_detector_nominal();
    assert_refused(&made.event, &detector, "page at offset 100 names channels of links, but there is no link mapping");
    static LinkMapping crossed;
    link_mapping_invent(&crossed);
    crossed.inputs[1].row = 17;
    detector.link_mapping = crossed.inputs;
    assert_refused(&made.event, &detector, "leads channel 1 of link 0 in region 0 to pad 0 of row 17");

    made.event.pages.first_orbit++;
    assert_refused(&made.event, &made.detector, "page at offset 100 lies before the first orbit");
    made.event.pages.first_orbit--;
    descriptor_of(&made.pages.pages[2])->version = 5;
    assert_refused(&made.event, &made.detector, "page at offset 16484 is of version 5");
    memset(made.pages.pages, 0, made.pages.count * PAGE_BYTES);
    assert_refused(&made.event, &made.detector, "page at offset 100 is damaged or of an unknown format");
    made.event.pages.stream_pages[9] = TPC_MAX_PAGES;
    assert_refused(&made.event, &made.detector, "raw pages; the limit is 2097152");
    free_case(&made);
}

START_TEST(time_starts_with_the_first_orbit_and_ends_at_the_cut) {
    RawEvent raw = {.first_orbit = 7};
    add_digit(&raw, 2, 100, 30, 446, 50);
    add_digit(&raw, 2, 100, 40, 1000, 50);
    Case made = encode(raw, 4 - _i);
    const TpcResult *result = find(&made);
    ck_assert(result->cluster_count == 2 && result->cluster_peak[0] == TPC_PEAK(446, 30));
    /* Without one given, it is the earliest of any stream, even if its page is empty, unless it is out of all reach. */
    made.event.pages.has_first_orbit = false;
    made.pages.pages[2 * SECTOR_STREAMS].header.orbit = 5;
    ck_assert_uint_eq(find(&made)->cluster_peak[1], TPC_PEAK(1000 + 891, 40));
    for (int wild = 0; wild < 2; wild++) {
        made.pages.pages[2 * SECTOR_STREAMS].header.orbit = wild ? 7u - 1000 : 9;
        result = find(&made);
        ck_assert(result->cluster_count == 2 && result->cluster_peak[0] == TPC_PEAK(446, 30) && !result->note_count);
    }

    made.event.pages.has_first_orbit = true;
    made.event.pages.first_orbit = 9;
    result = find(&made);
    ck_assert(result->cluster_count == 1 && result->cluster_peak[0] == TPC_PEAK(1000 - 891, 40));
    assert_note(result, "before the first orbit", 2 * SECTOR_STREAMS + 2 * 6);

    made.event.pages.first_orbit = 7;
    made.detector.time_cut = 999;
    made.detector.cluster_rules = TPC_RULES_OF_2025;
    ck_assert_uint_eq(find(&made)->cluster_count, 2);
    made.detector.cluster_rules = TPC_RULES_LATER;
    for (int cut = 999; cut <= 1000; cut++) {
        made.detector.time_cut = cut;
        ck_assert_uint_eq(find(&made)->cluster_count, cut - 998);
    }
    made.event = event_of_digits(&made.raw);
    made.detector.time_cut = 999;
    ck_assert_uint_eq(find(&made)->cluster_count, 1);
    free_case(&made);
}

START_TEST(an_event_may_have_no_samples) {
    Case made = encode((RawEvent){0}, 4);
    ck_assert_uint_eq(find(&made)->cluster_count, 0);
    made.event = (TpcEvent){.input = TPC_INPUT_PAGES};
    ck_assert_uint_eq(find(&made)->cluster_count, 0);
    made.event.input = TPC_INPUT_DIGITS;
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(NULL, &error);
    TpcSettings *settings = tpc_settings_create();
    const TpcResult *result = tpc_track(tracker, &made.detector, settings, &made.event, TPC_WANT_CLUSTERS, &error);
    ASSERT_OK(result);
    ck_assert(result->tracks.count == 0 && result->clusters->plane_start[TPC_PLANES] == 0);
    tpc_settings_destroy(settings);
    tpc_tracker_destroy(tracker);
    free_case(&made);
}

START_TEST(an_impossible_digit_is_named) {
    static const struct {
        Digit digit;
        const char *message;
    } CASES[] = {{{9, 5, 0, 1, 2}, "digit 1 of sector 20 (row 1, pad 2, time bin 9, charge 5) is out of order"},
                 {{10, 5, 0, 152, 2}, "lies off the pad plane"},
                 {{10, 5, 0, 1, 66}, "lies off the pad plane"},
                 {{10, NAN, 0, 1, 2}, "has no possible charge"},
                 {{-1, 5, 0, 1, 2}, "lies outside the time bins"},
                 {{INT32_MAX, 5, 0, 1, 2}, "lies outside the time bins"}};
    const TpcDetector detector = tpc_detector_nominal();
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Digit digits[] = {{10, 5, 0, 0, 0}, CASES[i].digit};
        const TpcEvent event = event_of_digits(&(RawEvent){.sectors[20] = {.digits = digits, .count = 2}});
        assert_refused(&event, &detector, CASES[i].message);
    }
}

/* Whatever happens to the pages of one stream, all backends agree, and no other region's clusters change. */
START_TEST(damage_stays_in_its_region) {
    Case made = encode(hard_digits(7, 0, 100), 4 - _i);
    const uint32_t *start = find(&made)->clusters->plane_start;
    const uint32_t others = start[TPC_PLANES] - start[region_first_row(1)];
    const size_t size = (size_t)made.pages.stream_pages[0] * PAGE_BYTES;
    uint8_t *bytes = made.pages.pages->bytes, *sound = memcpy(malloc(size), bytes, size);
    Random random = (Random)_i;
    int noted = 0;
    for (int trial = 0; trial < 12; trial++) {
        memcpy(bytes, sound, size);
        if (trial == 0) memcpy(bytes + PAGE_BYTES, bytes, PAGE_BYTES); /* every cell twice */
        for (int change = 0; change < trial * trial; change++) {
            const size_t page = random_bits(&random) % size / PAGE_BYTES * PAGE_BYTES;
            const size_t offset = 64 + random_bits(&random) % (PAGE_BYTES - 64);
            bytes[page + offset] ^= (uint8_t)(1 << random_bits(&random) % 8);
        }
        const TpcResult *result = find(&made);
        ck_assert_uint_eq(result->cluster_count - result->clusters->plane_start[region_first_row(1)], others);
        noted += result->note_count > 0;
    }
    ck_assert_int_gt(noted, 2);
    free(sound);
    free_case(&made);
}

Suite *decode_suite(void) {
    Suite *suite = suite_create("decode");
    TCase *all = add_case(suite);
    ADD_TESTS(all, a_lost_page_takes_the_block_that_was_cut_for_it, a_damaged_page_counts_up_to_the_damage,
              each_contradiction_is_noted_with_its_page, what_cannot_be_read_at_all_is_refused,
              a_page_may_be_full_of_blocks, a_cut_block_starts_in_its_own_page, an_event_may_have_no_samples,
              an_impossible_digit_is_named, a_page_of_another_unit_is_left_out,
              a_mapping_that_tears_the_clusters_apart_is_noted);
    tcase_add_loop_test(all, a_gap_in_the_page_counters_is_noted, 0, 4);
    tcase_add_loop_test(all, time_starts_with_the_first_orbit_and_ends_at_the_cut, 0, 3);
    tcase_add_loop_test(all, damage_stays_in_its_region, 0, 4);
    return suite;
}
