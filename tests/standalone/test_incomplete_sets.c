/* Data sets that lack a part, or whose parts are out of place. */
#include "io/o2/pages.h"
#include "tests/support/blocks.h"
#include "tests/support/dumps.h"
#include "tests/support/finder.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

START_TEST(events_after_a_gap_are_tracked_merged_and_converted) {
    shell_ok("tpctrack generate all --events 4 --collisions 1 --dndeta 3 && tpctrack run all --tracks -o whole && cp "
             "-r all data &&"
             "mv data/event.2.dump data/event.40.dump && mv data/event.3.dump data/event.100000.dump && gzip -k "
             "data/event.1.dump");
    ASSERT_CONTAINS(shell_ok("tpctrack run data --tracks --qa -o out").err, "event.2.dump is missing");
    shell_ok("cmp whole/tracks.2.npz out/tracks.40.npz && cmp whole/tracks.3.npz out/tracks.100000.npz");
    shell_ok("tpctrack compare out out");
    shell_ok("tpctrack run data --tracks --count 3 -o early && tpctrack run data --tracks --first 100000 -o late &&"
             "tpctrack merge early late -o joined && cmp joined/tracks.40.npz out/tracks.40.npz");
    shell_ok("tpctrack run data --tracks --shard 0/2 -o shard && cmp shard/tracks.40.npz out/tracks.40.npz");
    shell_fails("tpctrack merge shard late -o some", 2, "missing events: 1. ");
    shell_ok("tpctrack convert data --to clusters -o copy && cmp copy/event.100000.dump data/event.100000.dump");
    shell_fails("tpctrack run data --first 2", 2, "has the events 0 to 100000, with gaps");
}

START_TEST(labels_without_their_mc_file_are_noted_and_not_judged_against_particles) {
    write_settings("settings.dump", 2, 14257, 0);
    write_labelled_event("event.0.dump");
    write_mc_file("mc.0.dump");
    ck_assert(!strstr(shell_ok("tpctrack run . --qa -o with").err, "mc.0.dump"));
    ASSERT_CONTAINS(shell_ok("rm mc.0.dump && tpctrack run . --qa -o without").err, "by their labels alone: 3");
    shell_ok("grep -q 'no mc.0.dump' without/run.json");
    ASSERT_CONTAINS(shell_ok("tpctrack compare with without").out, "Only one run had the particles");
}

START_TEST(trd_tracklets_that_cannot_be_matched_are_counted) {
    for (int with_points = 0; with_points < 2; with_points++) {
        FILE *file = begin_event("event.0.dump");
        PUT(file, uint32_t, 8, 2, 0, 0, 0, 0);
        if (with_points) PUT(file, uint32_t, 17, 2, 0, 0, 0, 0, 0, 0, 0, 0);
        fclose(file);
        ASSERT_CONTAINS(shell_ok("tpctrack run event.0.dump").err,
                        with_points ? "lacks their triggers: 2" : "lacks their space points: 2");
    }
}

START_TEST(a_lone_block_gives_its_own_field_and_read_out) {
    const Block block = block_invent(1, 0, 10);
    block.head->bz = 2;
    block.head->frame_bins = 0;
    block_save(block, "event.0.dump");
    ASSERT_CONTAINS(shell_ok("tpctrack info event.0.dump").out, "triggered\n  field       2 kG");
    write_settings("settings.dump", -2, 0, 0);
    ASSERT_CONTAINS(shell_ok("tpctrack run .").err, "in another field than the one that they are tracked in: 10");
    free(block.head);
}

/* Stream 0 has two pages, and changes places with one of another sector and region. */
START_TEST(swapped_streams_are_put_back) {
    enum { OTHER = SECTOR_STREAMS + 2 * 6 };
    RawEvent raw = {.frame_bins = 1000};
    add_digit(&raw, 0, 0, 5, 10, 50);
    add_digit(&raw, 0, 0, 5, 600, 60);
    add_digit(&raw, 1, 100, 7, 20, 70);
    Pages pages = raw_event_pages(&raw, 4);
    raw_event_write(&raw, false, &pages, "sound");
    ck_assert(pages.stream_pages[0] == 2 && pages.stream_pages[OTHER] == 1);
    const Page first[] = {pages.pages[0], pages.pages[1]};
    pages.pages[0] = pages.pages[OTHER + 1];
    memmove(&pages.pages[1], &pages.pages[2], (OTHER - 1) * sizeof(Page));
    memcpy(&pages.pages[OTHER], first, sizeof first);
    pages.stream_pages[0] = 1;
    pages.stream_pages[OTHER] = 2;
    raw_event_write(&raw, false, &pages, "swapped");
    const Outcome converted = shell_ok("tpctrack convert swapped --to clusters -o restored");
    ASSERT_CONTAINS(converted.err, "offsets assume: 2");
    shell_ok("tpctrack convert sound --to clusters -o found && cmp found/event.0.dump restored/event.0.dump");
    pages_free(&pages);
    raw_event_free(&raw);
}

SUITE(incomplete_sets, events_after_a_gap_are_tracked_merged_and_converted,
      labels_without_their_mc_file_are_noted_and_not_judged_against_particles,
      trd_tracklets_that_cannot_be_matched_are_counted, a_lone_block_gives_its_own_field_and_read_out,
      swapped_streams_are_put_back)
