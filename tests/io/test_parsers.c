/* A property of every parser: it takes a valid file, and whatever is done to that file, it either refuses it with a
 * message or gives what it promises. The changes are random, from a fixed seed. */
#include <stdlib.h>
#include <unistd.h>

#include "backend/rtc/parts.h"
#include "io/output.h"
#include "tests/support/blocks.h"
#include "tests/support/dedx_files.h"
#include "tests/support/dumps.h"
#include "tests/support/finder.h"
#include "tests/support/helpers.h"
#include "tests/support/parsers.h"
#include "tests/support/transform_files.h"

static void lay_data_sets(void) {
    write_settings("settings.dump", 5, 1000, 350);
    write_labelled_event("event.0.dump");
    write_mc_file("mc.0.dump");
    shell_ok("for to in event gzip toy_event mc settings; do cp *.dump $to; done && gzip gzip/event.0.dump");
    write_library("library/collisions.lib");
    const Block block = block_invent(1, 20, 100);
    block_save(block, "compressed/event.0.dump");
    free(block.head);
    write_settings("compressed/settings.dump", 5, 1000, 0);
    write_toy_event("toy_event/event.0.dump");
    /* Without the calibration files, which every trial would read again. */
    shell_ok("tpctrack generate trd_event --collisions 1 --dndeta 2 --trd && "
             "rm trd_event/tpctransform* trd_event/dEdx* && cp trd_event/* trd_labels");
}

/* Only the pages of the first stream are kept. In version 4 they have a cut block. */
static void lay_pages(const RawEvent *raw, int version) {
    Pages pages = raw_event_pages(raw, version);
    pages.count = pages.stream_pages[0];
    memset(pages.stream_pages + 1, 0, sizeof pages.stream_pages - sizeof *pages.stream_pages);
    raw_event_write(raw, false, &pages, string_format("pages_%d", version).text);
    pages_free(&pages);
}

static void lay_samples(void) {
    RawEvent raw = {.frame_bins = 100};
    for (int i = 0; i < 5600; i++) add_digit(&raw, 0, i % 5, i / 5 % 28, i / 140, (float)(i * i % 61));
    for (int version = 1; version <= 4; version++) lay_pages(&raw, version);
    Digit *digits = raw.sectors[0].digits;
    raw.sectors[0] = raw.sectors[35] = (SectorDigits){digits + 5, 3, (uint32_t[]){0, 1, 1, 3}, (uint64_t[]){7, 8, 9}};
    raw_event_write(&raw, true, NULL, "digits");
    free(digits);
    shell_ok("cp pages_4/* pad_gains && cp pages_4/* link_mapping && rm pages_?/tpcpadgain* digits/tpcpadgain* "
             "link_mapping/tpcpadgain*");
}

static void lay_texts(void) {
    write_text("csv/clusters.csv", "Title\nsector;row;pad;time;qmax;qtot;flags;label;sigma_pad\n3;7;12,5;\"1.234,25\";"
                                   "20;90;4;42;0,5\n0;151;0;8;;;;;\n");
    write_text("collision_times/times.csv", "Title\nevent;time0\n1;\"1.234,25\"\n0;7,5\n1;-3\n");
    write_text("config/settings.cfg", "Title\nformat = 1\n[all]\nrebuild = off # why\n\"dedx\";1\n");
    write_text("options/words",
               "run data -o out --runs 3 --backend=cpu --qa 1 --shard 1/2 --memory-limit 6G --set a=1");
    write_text("o2_options/words",
               "-e data -c -s 1 -n 3 -r 5 --runsInit=2 --debug 6 --constBz 0 --memSize 1000 --sync");
}

static void lay_calibrations(void) {
    save_bytes("transform_2024/tpctransform.dump", transform_2024(4552, 1));
    save_bytes("transform_2026/tpctransform.dump", transform_2026(572896, 64, 1));
    shell_ok("cp transform_2024/* transform_helper && cp transform_2024/* transform_helper/tpctransformref.dump");
    const Bytes helper = zero_bytes(8 + 80), model = zero_bytes(8 + 108);
    poke_u64(helper, 0, 80);
    save_bytes("transform_helper/tpctransformhelper.dump", helper);
    poke_u64(model, 0, 108);
    save_bytes("trd_model/trdrecoparam.dump", model);
    save_bytes("material/matlut.dump", material_file());
    const Bytes dedx = unset_dedx_file();
    poke_i32(dedx, DEDX_ANGLES, 2);
    dedx.bytes[DEDX_DIVIDES] = dedx.bytes[DEDX_DEAD + 304] = 1;
    save_bytes("dedx/dEdxCalibContainer.dump", dedx);
}

static void lay_results(void) {
    shell_ok("tpctrack run trd_event --backend cpu --runs 4 --tracks --tables -o plain && tpctrack run trd_event "
             "--backend cpu "
             "--qa --dump-stages -o full");
    shell_ok("cp plain/tracks.0.npz tracks && cp -rl plain record/good && cp -rl plain record/tried");
    shell_ok(
        "cp plain/tracks.0.npz trd_event/*.dump given_tracks && cp plain/clusters.0.npz plain/run.json table_record");
    shell_ok("for to in cluster_table truth_table; do cp plain/clusters.0.npz plain/truth.0.npz $to || exit; done");
    shell_ok("for to in qa_* stages; do cp -rl full $to/good && cp -rl full $to/tried || exit; done");
    /* Otherwise merge would refuse every change unread. */
    shell_ok("sed -i 's/file_sums\"/&: {}, \"unchecked\"/' qa_sums/tried/run.json");
    ck_assert(rtc_cache_store("rtc_cache", 1, &(RtcImage){.bytes = (char[]){"some device code"}, .size = 16}));
}

static void lay_seeds(void) {
    for (const Parser *parser = PARSERS; parser->name; parser++) ck_assert(make_folder(parser->name, NULL));
    lay_data_sets();
    lay_samples();
    lay_texts();
    lay_calibrations();
    lay_results();
    for (const Parser *parser = PARSERS; parser->name; parser++)
        shell_ok("cd %s && cp %s seed", parser->name, parser->file);
    const char *keep = getenv("TPCTRACK_KEEP_SEEDS"); /* for the fuzzer */
    if (keep) shell_ok("for seed in */seed; do cp -r ${seed%%/seed} '%s' || exit; done", keep);
}

/* Half of the values are those at which counts and floats go wrong. */
static size_t draw_input(unsigned short state[3], uint8_t *input) {
    static const uint32_t edges[] = {0,          1,          0x7fffffff, 0x80000000, 0xffffffff,
                                     0x7fc00000, 0x7f800000, 0x7f7fffff, 0x15555556};
    uint8_t *end = input;
    *end++ = nrand48(state) % 2 ? INPUT_CHANGES : INPUT_MEMBER_CHANGES;
    if (*input == INPUT_MEMBER_CHANGES) *end++ = (uint8_t)nrand48(state);
    for (long changes = 1 + nrand48(state) % 3; changes; changes--, end += CHANGE_SIZE) {
        for (int i = 0; i < CHANGE_SIZE; i++) end[i] = (uint8_t)(nrand48(state) >> 8);
        if (nrand48(state) % 2) memcpy(end + CHANGE_SIZE - 4, &edges[nrand48(state) % COUNT_OF(edges)], 4);
    }
    return (size_t)(end - input);
}

static void try_changes(const Parser *parser) {
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file("seed", &size), input[2 + 3 * CHANGE_SIZE];
    const Sample seed = {bytes, size};
    ck_assert_msg(parser_try(parser, seed, (Sample){input, 0}), "%s refuses its seed", parser->name);
    const bool slow = size > 100000 || strncmp(parser->name, "transform", 9) == 0;
    unsigned short state[3] = {1, 2, 3};
    int refused = 0;
    for (int trial = 0; trial < (slow ? 12 : strncmp(parser->name, "pages", 5) == 0 ? 100 : 300); trial++)
        refused += !parser_try(parser, seed, (Sample){input, draw_input(state, input)});
    ck_assert_msg(refused > 0, "%s accepts every change", parser->name);
    free(bytes);
}

START_TEST(every_parser_accepts_or_refuses_changed_files) {
    lay_seeds();
    ck_assert(freopen("/dev/null", "w", stdout));
    for (const Parser *parser = PARSERS; parser->name; parser++) {
        ck_assert_int_eq(chdir(parser->name), 0);
        try_changes(parser);
        ck_assert_int_eq(chdir(".."), 0);
    }
}

SUITE(parsers, every_parser_accepts_or_refuses_changed_files)
