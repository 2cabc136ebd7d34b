/* What `explain --find` lists: remedies, the stories of lost particles, suspects and changes. */
#include "tests/support/helpers.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "tpctrack.h"

static json_t *explained(const char *arguments) {
    shell_ok("tpctrack explain %s --json >found.json", arguments);
    json_t *root = json_load_file("found.json", 0, NULL);
    ck_assert_ptr_nonnull(root);
    return root;
}

static int integer(const json_t *object, const char *key) {
    return (int)json_integer_value(json_object_get(object, key));
}
static const char *text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static int count_found(const char *arguments) {
    json_t *root = explained(arguments);
    const int count = integer(root, "count");
    json_decref(root);
    return count;
}

/* The defaults split too few particles that a setting could join. */
static const char STRICT_SAMPLE[] = "sample --set looper_cost=22";

static int tracks_of_particle(int particle, const char *remedy) {
    String options = string_format("%s --particle %d", STRICT_SAMPLE, particle), words = string_format("%s", remedy);
    for (char *rest = words.text, *word = NULL; *remedy && (word = strsep(&rest, " "));)
        options = string_format("%s --set %s", options.text, word);
    json_t *root = explained(options.text);
    const int count = (int)json_array_size(json_object_get(root, "tracks"));
    json_decref(root);
    return count;
}

START_TEST(four_of_five_remedies_join_the_pair) {
    enum { TRIED = 10 };
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 250 --seed 2");
    json_t *root = explained(string_format("%s --find split --limit 100", STRICT_SAMPLE).text), *entry = NULL;
    int tried = 0, joined = 0;
    size_t i = 0;
    json_array_foreach (json_object_get(root, "particles"), i, entry) {
        const char *remedy = text(entry, "remedy"), *finding = text(entry, "finding");
        if (!*remedy) ASSERT_CONTAINS(finding, "No setting would join them.");
        if (!*remedy || tried == TRIED) continue;
        tried++;
        joined +=
            tracks_of_particle(integer(entry, "particle"), remedy) < strtol(finding + strlen("Split into "), NULL, 10);
    }
    ck_assert_int_eq(tried, TRIED);
    ck_assert_int_ge(5 * joined, 4 * tried);
    json_decref(root);
}
END_TEST

/* A straight particle in sector 3, with a cluster in so many rows. */
static void write_stub(int rows) {
    FILE *file = fopen("stub.csv", "w");
    fputs("sector,row,pad,time,label\n", file);
    for (int row = 0; row < rows; row++) fprintf(file, "3,%d,30,%d,0\n", row, 400 - row);
    for (int row = 0; row < 80; row++) fprintf(file, "%d,%d,30,100,0\n", 4 + row % 9, row); /* to be findable */
    fclose(file);
}

START_TEST(a_lost_particle_has_a_story) {
    static const struct {
        int rows;
        const char *settings, *story;
    } CASES[] = {
        {1, "", "Lost: no two of its clusters"},
        {5, "", "links are too short (the clusters of the longest: 3, limit 4). Stage sector, setting seed_hits."},
        {7, "--set sector_track_hits=9", "through rows 0–6 and then given up, short of the 9 hits"},
        {7, "", "follows it, but was removed"}};
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        write_stub(CASES[i].rows);
        const Outcome lost = shell_ok("tpctrack explain stub.csv --find lost %s", CASES[i].settings);
        ASSERT_CONTAINS(lost.out, CASES[i].story);
    }
}
END_TEST

static const char BROKEN[] = "--set follow_across_sectors=0 --set merge_chi2=0 --set rebuild=0";

START_TEST(suspects_are_real_and_need_no_truth) {
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 40");
    json_t *root = explained(string_format("sample --find suspects %s", BROKEN).text), *kind = NULL;
    int likely = 0, real = 0;
    double last_share = 1;
    size_t i = 0;
    json_array_foreach (json_object_get(root, "kinds"), i, kind) {
        const double share = json_number_value(json_object_get(kind, "expected_share"));
        ck_assert_double_le(share, last_share);
        last_share = share;
        if (share < 0.25) continue;
        likely += integer(kind, "count");
        real += integer(kind, "real");
    }
    ck_assert_int_ge(likely, count_found(string_format("sample --find split %s", BROKEN).text) / 2);
    ck_assert_int_ge(10 * real, 9 * likely);

    shell_ok("tpctrack run sample --tables -o tables && rm tables/truth.0.npz");
    const String blind = string_format("tables/clusters.0.npz %s --find", BROKEN);
    ck_assert_int_eq(count_found(string_format("%s suspects", blind.text).text), integer(root, "count"));
    shell_fails(string_format("tpctrack explain %s split", blind.text).text, TPC_BAD_INPUT, "try suspects");
    json_decref(root);
}
END_TEST

START_TEST(filters_select_by_pt_origin_and_sector) {
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 40");
    for (int suspects = 0; suspects < 2; suspects++) {
        const String find = string_format("sample %s --find %s", BROKEN, suspects ? "suspects" : "split");
        const int all = count_found(find.text), soft = count_found(string_format("%s --pt :0.3", find.text).text);
        const int primaries = count_found(string_format("%s --primaries", find.text).text);
        const int in_sector = count_found(string_format("%s --sector 3", find.text).text);
        ck_assert(soft > 0 && soft < all);
        ck_assert_int_eq(count_found(string_format("%s --pt 0.3:", find.text).text), all - soft);
        ck_assert(4 * primaries > all && primaries < all);
        ck_assert(in_sector > 0 && 4 * in_sector < all);
    }
}
END_TEST

START_TEST(changes_are_exactly_the_particles_that_a_cut_broke) {
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 40 && tpctrack run sample --tracks --tables -o before");
    ck_assert_int_eq(count_found("sample --against before --find changed"), 0);
    const int lost = count_found("sample --set min_hits=140 --find lost") - count_found("sample --find lost");
    json_t *root = explained("sample --set min_hits=140 --against before --find worse");
    const json_t *kind = json_array_get(json_object_get(root, "kinds"), 0),
                 *first = json_array_get(json_object_get(root, "entries"), 0);
    ck_assert_int_gt(lost, 0);
    ck_assert_str_eq(text(kind, "what"), "Worse: it is lost");
    ck_assert_int_eq(integer(kind, "count"), lost);
    ck_assert_uint_ge(json_array_size(json_object_get(first, "earlier_tracks")), 1);
    const Outcome one = shell_ok("tpctrack explain sample --set min_hits=140 --against before --particle %d",
                                 integer(first, "particle"));
    ASSERT_CONTAINS(one.out, text(first, "remark"));
    json_decref(root);

    shell_ok("tpctrack run sample --set min_hits=140 --tracks -o strict");
    const Outcome mended = shell_ok("tpctrack explain sample --against strict --given before --find better");
    const String found = string_format("%6d  Better: it is found", lost);
    ASSERT_CONTAINS(mended.out, found.text);
}
END_TEST

START_TEST(without_truth_tracks_change) {
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 15 && tpctrack run sample --tables -o tables");
    shell_ok("rm tables/truth.0.npz && tpctrack run tables/clusters.0.npz --tracks -o whole");
    shell_ok("tpctrack run tables/clusters.0.npz %s --tracks -o broken", BROKEN);
    const char *find = "tpctrack explain tables/clusters.0.npz --find changed --limit 1 --against";
    ASSERT_CONTAINS(shell_ok("%s whole %s", find, BROKEN).out, "  Changed: it is a part of an earlier track\n");
    ASSERT_CONTAINS(shell_ok("%s broken", find).out, "  Changed: it joins earlier tracks. Only before: tracks ");
    ASSERT_CONTAINS(shell_ok("%s whole --set min_score=1000", find).out, "An earlier track: rows ");
}
END_TEST

SUITE(lists, four_of_five_remedies_join_the_pair, a_lost_particle_has_a_story, suspects_are_real_and_need_no_truth,
      filters_select_by_pt_origin_and_sector, changes_are_exactly_the_particles_that_a_cut_broke,
      without_truth_tracks_change)
