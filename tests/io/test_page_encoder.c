/* The writers of raw data, against bytes that were worked out from the format's description. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdlib.h>

#include "io/o2/dataset_writer.h"
#include "io/o2/page_encoder.h"
#include "tests/support/raw_event.h"

enum { FIRST_ORBIT = 1000, SECTOR = 3, FIRST_STREAM = SECTOR * SECTOR_STREAMS };

static TpcError error;
static LinkMapping mapping;
static PageEncoder encoder;

static void set_up(void) {
    link_mapping_invent(&mapping);
    ASSERT_OK(page_encoder_init(&encoder, &mapping, FIRST_ORBIT, &error));
}

/* On a channel of region 0. */
static Digit digit_on(int link, int channel, int time, float charge) {
    const PadAddress address = link_mapping_pad(&mapping, 0, link, channel);
    return (Digit){.time = time, .charge = charge, .row = address.row, .pad = address.pad};
}

static Pages encode(Digit *digits, int count) {
    Pages pages = {0};
    const SectorDigits sector = {.digits = digits, .count = (uint32_t)count};
    ASSERT_OK(page_encoder_add_sector(&encoder, SECTOR, &sector, &pages, &error));
    return pages;
}

static PageDescriptor descriptor_of(const Page *page) {
    PageDescriptor descriptor;
    memcpy(&descriptor, page->bytes + page->header.used_bytes - sizeof descriptor, sizeof descriptor);
    return descriptor;
}

START_TEST(the_invented_mapping_wires_every_pad_once) {
    set_up();
    const TpcDetector detector = tpc_detector_nominal();
    for (int row = 0; row < TPC_ROWS; row++)
        for (int pad = 0; pad < MAX_ROW_PADS; pad++)
            REQUIRE((encoder.wires[row][pad].stream != UNWIRED) == (pad < detector.rows[row].pads));
    /* Channel 79 of link 2 in region 3 is input 2 * 7 + 1 + 80 of card 15 + 2. */
    const PadAddress address = mapping.inputs[256 * 17 + 95];
    const PadWire wire = encoder.wires[address.row][address.pad];
    ck_assert(wire.stream == 6 && wire.link == 2 && wire.channel == 79);

    mapping.inputs[1] = mapping.inputs[0];
    ck_assert(!page_encoder_init(&encoder, &mapping, 0, &error));
    ASSERT_CONTAINS(error.message, "has a channel already");
    mapping.inputs[0].row = 17;
    ck_assert(!page_encoder_init(&encoder, &mapping, 0, &error));
    ASSERT_CONTAINS(error.message, "is not in that region");
}
END_TEST

START_TEST(a_dense_page_has_the_bytes_of_the_format) {
    set_up();
    /* Bin 446 is crossing 4 of the second orbit, and bin 746 crossing 2404. */
    Digit digits[] = {digit_on(5, 0, 446, 1025), digit_on(2, 79, 446, 72.7f), digit_on(2, 9, 446, 3.125f),
                      digit_on(0, 8, 746, 1023.75f)};
    Pages pages = encode(digits, COUNT_OF(digits));
    const uint8_t payload[] = {0x42, 0x00, 0x82, 0x02, 0x02, 0x80, 0x05, 0x01, 0x01, /* links 2 and 5 */
                               0x0d, 0x30, 0x12, 0xff, 0x0f,                         /* 13, 291, and 4095 for 4100 */
                               0x41, 0x96, 0x00, 0x02, 0x01, 0xff, 0x0f};
    const uint8_t descriptor[] = {4, 300 - 256, 30, 0, 4, 0, 4, 0, 64, 0, 2, 0, 3, 0, 0, 0xfd};
    const uint8_t *bytes = pages.pages[0].bytes;
    ck_assert_mem_eq(bytes, ((uint8_t[]){7, 64, 22, 15}), 4);
    ck_assert_mem_eq(bytes + 10, ((uint8_t[]){128, 0}), 2);
    ck_assert_mem_eq(bytes + 20, &(uint32_t){FIRST_ORBIT + 1}, 4);
    ck_assert_int_eq(bytes[48], 2);
    ck_assert_mem_eq(bytes + 64, payload, sizeof payload);
    ck_assert_mem_eq(bytes + 112, descriptor, sizeof descriptor);

    ck_assert_int_eq(pages.count, SECTOR_STREAMS);
    for (int s = 0; s < STREAMS; s++) REQUIRE(pages.stream_pages[s] == (s / SECTOR_STREAMS == SECTOR));
    ck_assert_int_eq(pages.pages[1].header.used_bytes, 64);
    pages_free(&pages);
}
END_TEST

START_TEST(blocks_are_cut_at_the_end_of_a_page_but_not_of_an_orbit) {
    set_up();
    /* A full link makes a block of 2 + 11 + 120 bytes, and a page has room for 8112: 60 blocks and 132 bytes. */
    enum { BINS = 62, FIRST_BIN = 446 - 61 };
    static Digit digits[BINS * LINK_CHANNELS];
    for (int i = 0; i < COUNT_OF(digits); i++)
        digits[i] = digit_on(0, i % LINK_CHANNELS, FIRST_BIN + i / LINK_CHANNELS, 1023.75f);
    Pages pages = encode(digits, COUNT_OF(digits));
    ck_assert_int_eq(pages.stream_pages[FIRST_STREAM], 3);
    const Page *page = pages.pages;
    const PageDescriptor full = descriptor_of(&page[0]), rest = descriptor_of(&page[1]), next = descriptor_of(&page[2]);
    ck_assert(page[0].header.used_bytes == PAGE_BYTES && full.flags == PAGE_CONTINUES);
    ck_assert(full.blocks == 61 && full.samples == 61 * LINK_CHANNELS && full.span == 60);
    ck_assert(page[1].header.orbit == FIRST_ORBIT && page[1].header.page_counter == 1 && page[1].bytes[64] == 0xff);
    ck_assert(rest.blocks == 0 && rest.samples == 0 && rest.data_start == 65 && rest.flags == PAGE_HAS_TRIGGER);
    ck_assert(page[2].header.orbit == FIRST_ORBIT + 1 && page[2].header.page_counter == 0);
    ck_assert(next.blocks == 1 && next.first_crossing == 4 && next.data_start == 64);
    pages_free(&pages);
}
END_TEST

START_TEST(digits_that_no_page_can_hold_are_refused) {
    set_up();
    const struct {
        Digit second;
        const char *message;
    } cases[] = {{{4, 5, 0, 0, 1}, "goes back in time"},   {{5, 5, 0, 0, 0}, "second in its cell"},
                 {{5, 5, 0, 0, 66}, "off the pad plane"},  {{5, 5, 0, 151, 138}, "off the pad plane"},
                 {{5, 5, 0, 152, 0}, "off the pad plane"}, {{5, -1, 0, 0, 1}, "a page cannot hold"},
                 {{5, NAN, 0, 0, 1}, "a page cannot hold"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Digit digits[] = {{5, 5, 0, 0, 0}, cases[i].second};
        Pages pages = {0};
        ck_assert(!page_encoder_add_sector(&encoder, 7, &(SectorDigits){.digits = digits, .count = 2}, &pages, &error));
        ASSERT_CONTAINS(error.message, "digit 1 of sector 7");
        ASSERT_CONTAINS(error.message, cases[i].message);
        ck_assert(error.status == TPC_BAD_INPUT && pages.count == 0);
    }
}
END_TEST

START_TEST(a_data_set_has_the_sections_of_digits_and_pages) {
    RawEvent event = {.bz = 2, .frame_bins = 14257, .first_orbit = 77};
    event.sectors[35] = (SectorDigits){(Digit[]){{9, 4, 0, 1, 2}}, 1, (uint32_t[]){0, 2}, (uint64_t[]){5, 6}};
    Pages pages = raw_event_pages(&event, 4);
    raw_event_write(&event, true, &pages, "raw");
    pages_free(&pages);
    const Outcome info = shell("tpctrack info raw; wc -c raw/*");
    ASSERT_CONTAINS(info.out, "5,898,240 bytes of zero-suppressed raw pages");
    ASSERT_CONTAINS(info.out, "1048920 raw/tpcpadgaincalib.dump");
    ASSERT_CONTAINS(info.out, "46600 raw/tpczslinkmapping.dump");

    size_t size;
    char *bytes = read_file("raw/event.0.dump", &size);
    const size_t labels = 8 + (4 + 36 * 8 + 12) + (4 + 35 * 8);
    ck_assert_mem_eq(bytes + labels, ((uint32_t[]){32, 0, 0x080401, 1, 2, 0, 5, 0, 6, 0, 14}), 44);
    ck_assert_mem_eq(bytes + size - 40, ((uint32_t[]){19, 1, 1, 77, 0, 0, 0, 0, 1, 33}), 40);
    free(bytes);
}
END_TEST

SUITE(page_encoder, the_invented_mapping_wires_every_pad_once, a_dense_page_has_the_bytes_of_the_format,
      blocks_are_cut_at_the_end_of_a_page_but_not_of_an_orbit, digits_that_no_page_can_hold_are_refused,
      a_data_set_has_the_sections_of_digits_and_pages)
