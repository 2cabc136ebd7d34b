/* The full simulation, and `tpctrack generate` with its presets. */
#include "tests/support/helpers.h"

#include "sim/full/library.h"
#include "tests/support/dumps.h"
#include "tests/support/full_sample.h"

#define TINY "--preset full-pp --collisions 3"

/* The sums are those of the digitiser that made the reference workloads. They hold for x86-64 with glibc. */
START_TEST(digits_keep_their_bytes) {
    static const char *const SAMPLES[][2] = {
        {TINY, "8db1644ecd28704016f089613b5ee3c0"},
        {"--preset full-faint --library pp --collisions 3 --rate-khz 500", "c6dacff013c51378f954bd79c6a5e63b"},
        {"--preset full-pp --collisions 2 --triggered --noise 0 --label-share 0 --gain 30",
         "c33363c0ec1f8aa5382c36a3f1c7c4b1"}};
    const Outcome sum = shell_ok("OMP_NUM_THREADS=%d tpctrack generate data --as digits %s && md5sum data/event.0.dump",
                                 _i + 1, SAMPLES[_i][0]);
    ASSERT_CONTAINS(sum.out, SAMPLES[_i][1]);
}
END_TEST

/* Every effect at once, with gain enough to saturate; and a fluctuation alone, which has no map. */
START_TEST(distorted_digits_and_their_map_keep_their_bytes) {
    const Outcome all = shell_ok("tpctrack generate data --as digits --preset full-run3 --library pp --collisions 3 "
                                 "--rate-khz 500 --drift 1.01 --t0-offset 2 --apart-us 20 --gain 8 && md5sum data/*");
    ASSERT_CONTAINS(all.out, "e6a86437509c4eabf68900e6756c73ab  data/event.0.dump");
    ASSERT_CONTAINS(all.out, "59d03476065d25ae6f334161695b1c71  data/tpctransform.dump");
    const Outcome alone = shell_ok("tpctrack generate data --as digits " TINY " --fluctuation 1 && md5sum data/*");
    ASSERT_CONTAINS(alone.out, "79482f7ac3d30d293302d5a7a50b8059  data/event.0.dump");
    ASSERT_CONTAINS(shell_ok("tpctrack info data").out, "distortion  none");
}
END_TEST

/* The sum is that of the reference workloads' own cluster finder. */
START_TEST(clusters_keep_their_bytes_and_give_the_tracks_of_the_pages) {
    const Outcome sum = shell_ok("tpctrack generate clusters " TINY " && md5sum clusters/event.0.dump");
    ASSERT_CONTAINS(sum.out, "442593 digits, 11228 clusters, 124 particles\n30b34960f28b262aaf3a3881dad6b75f");
    shell_ok("tpctrack generate pages " TINY " --as pages");
    shell_ok(
        "for form in clusters pages; do tpctrack run $form --backend cpu --tracks --qa -o $form/out || exit; done");
    shell_ok("cmp clusters/out/tracks.0.npz pages/out/tracks.0.npz");
    shell_ok("cmp clusters/out/histograms.root pages/out/histograms.root");
}
END_TEST

START_TEST(an_event_may_be_empty_in_every_form) {
    write_library("one.lib");
    const Outcome run =
        shell_ok("for form in clusters digits pages; do tpctrack generate $form --as $form --preset full-pp "
                 "--library one.lib --dead 1 --triggered --collisions 1 && tpctrack run $form --backend cpu || exit; "
                 "done | grep -c '^0 tracks from 0 clusters'");
    ck_assert_str_eq(run.out, "3\n");
}
END_TEST

START_TEST(the_built_in_libraries_are_whole) {
    TpcError error;
    Library library;
    ASSERT_OK(library_read("pbpb", &library, &error));
    ck_assert(library.collisions.count == 8 && library.bz == -5.00668f);
    library_free(&library);
    ASSERT_OK(library_read(SOURCE_FOLDER "/sim/full/libraries/open-pp.lib", &library, &error));
    ck_assert_uint_eq(library.collisions.count, 120);
    library_free(&library);
}
END_TEST

START_TEST(a_library_gives_its_arcs) {
    TpcError error;
    Library library;
    write_library("one.lib");
    ASSERT_OK(library_read("one.lib", &library, &error));
    LibraryCollision *collision = library.collisions.items;
    ASSERT_OK(library_locate_arcs(collision, &error));
    ck_assert(library.bz == 2 && collision->particles.count == 1 && collision->arcs.count == 2);
    const McParticle *pion = collision->particles.items;
    ck_assert(pion->charge == -3 && pion->primary && pion->pid == 2 && pion->x == 100 && pion->z == -50);
    const Arc *second = &collision->arcs.items[1];
    ck_assert(second->x == 130 && second->y == 10 && second->z == -90 && second->length_xy == 60 &&
              second->rise == -80);
    ck_assert_float_eq_tol(second->ionisation, 200, 1e-4);
    ck_assert_float_eq_tol(second->time, 0.003 / 0.19960636, 1e-6);
    ck_assert_uint_eq(collision->arc_sectors[1], 1 << 18);
    library_free(&library);
}
END_TEST

/* The first event's placements are in the sums above; this is the second use, turned by 7 sectors and mirrored. */
START_TEST(a_reused_collision_has_its_digits_where_its_truth_says) {
    write_library("one.lib");
    FullOptions options = full_preset(FULL_DEMO);
    options.library = "one.lib";
    options.collisions = 2;
    options.noise = 0;
    RawEvent event = full_sample(options, 0, TPC_SECTORS);
    const McParticle *again = &event.truth.particles[1];
    ck_assert_float_eq_tol(atan2f(again->y, again->x), atan2f(10, 100) + 7 * M_PI / 9, 1e-5);
    ck_assert(again->z == 50 && again->pz > 0);
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        const SectorDigits *digits = &event.sectors[sector];
        REQUIRE(sector == 7 || sector == 18 ? digits->count > 500 : digits->count == 0);
        for (uint32_t i = 0; i < digits->count; i++)
            REQUIRE(digits->label_start[i] == i && digits->labels[i] == LABEL(0, sector == 7, 0));
    }
    raw_event_free(&event);
}
END_TEST

START_TEST(pages_hold_the_digits_and_bring_them_along_for_truth) {
    FullOptions options = full_preset(FULL_PP);
    options.collisions = 3;
    RawEvent event = full_sample(options, 0, TPC_SECTORS);
    Pages pages = raw_event_pages(&event, 4);
    raw_event_write(&event, true, &pages, "both");
    raw_event_write(&event, false, &pages, "alone");
    pages_free(&pages);
    raw_event_free(&event);
    shell_ok("tpctrack generate data " TINY
             " --as pages && diff -r -x generated.json -x 'tpctr*' -x 'dEdx*' data both");
    shell_ok("tpctrack generate data " TINY
             " --as pages --truth 0 && diff -r -x generated.json -x 'tpctr*' -x 'dEdx*' data alone");
}
END_TEST

START_TEST(events_differ_and_the_first_is_that_of_a_sample_of_one) {
    write_library("one.lib");
    shell_ok("tpctrack generate one " TINY " --library one.lib --threshold 4 --as digits");
    shell_ok("tpctrack generate two " TINY " --library one.lib --threshold 4 --as digits --events 2");
    shell_ok("cmp one/event.0.dump two/event.0.dump");
    ck_assert_int_eq(shell("cmp two/event.0.dump two/event.1.dump").status, 1);
}
END_TEST

START_TEST(only_generated_files_are_replaced) {
    const char *pages = "tpctrack generate data --preset full-pp --collisions 0 --noise 0 --as pages";
    const char *toy = "tpctrack generate data --collisions 1 --dndeta 1";
    shell_ok("%s && %s", pages, toy);
    ck_assert_str_eq(shell_ok("LC_ALL=C ls -A data | xargs").out,
                     "dEdxCalibContainer.dump event.0.dump generated.json settings.dump tpctransform.dump "
                     "tpctransformhelper.dump\n");
    shell_ok("echo mine > data/tpcpadgaincalib.dump && %s", toy);
    shell_fails(pages, 2, "has tpcpadgaincalib.dump, which `generate` did not write");
    shell_ok("echo mine > data/event.1.dump");
    shell_fails(toy, 2, "has event.1.dump, which `generate` did not write");
    ck_assert_str_eq(shell_ok("cat data/tpcpadgaincalib.dump data/event.1.dump").out, "mine\nmine\n");
}
END_TEST

START_TEST(impossible_requests_are_refused) {
    static const char *const CASES[][2] = {{"--as pages", "the toy invents its clusters"},
                                           {"--preset pbpb --gain 2", "--gain belongs to the full simulation"},
                                           {"--preset pbpb --space-charge 8", "--space-charge belongs to the full"},
                                           {"--preset full-pp --distortion 8", "takes --space-charge CM"},
                                           {"--preset full-pp --bz 2", "--bz belongs to the toy"},
                                           {"--preset full-pp --trd", "--trd belongs to the toy"},
                                           {"--preset full-pp --rate-khz 1", "time field holds 262144"},
                                           {"--preset full-pp --rate-khz 3 --threshold 0", "the limits are"},
                                           {"--preset full-pp --library absent", "absent"},
                                           {"--preset full-pp --library text", "not a collision library"},
                                           {"--preset full-pp --library cut", "damaged: it is cut off"}};
    write_library("one.lib");
    shell_ok("echo words > text && head -c -1 one.lib > cut");
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        shell_fails(string_format("tpctrack generate data %s", CASES[i][0]).text, 2, CASES[i][1]);
        ck_assert(!path_exists("data"));
    }
}
END_TEST

START_TEST(a_full_disk_leaves_nothing) {
    shell_fails("trap '' XFSZ; ulimit -f 500; tpctrack generate data " TINY " --as pages", 3, "File too large");
    ck_assert(!path_exists("data"));
}
END_TEST

Suite *full_sim_suite(void) {
    Suite *suite = suite_create("full_sim");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, digits_keep_their_bytes, 0, 3);
    ADD_TESTS(tests, distorted_digits_and_their_map_keep_their_bytes,
              clusters_keep_their_bytes_and_give_the_tracks_of_the_pages, an_event_may_be_empty_in_every_form,
              the_built_in_libraries_are_whole, a_library_gives_its_arcs,
              a_reused_collision_has_its_digits_where_its_truth_says,
              pages_hold_the_digits_and_bring_them_along_for_truth,
              events_differ_and_the_first_is_that_of_a_sample_of_one, only_generated_files_are_replaced,
              impossible_requests_are_refused, a_full_disk_leaves_nothing);
    return suite;
}
