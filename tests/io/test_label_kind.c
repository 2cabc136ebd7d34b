/* Wide labels are told from the peak's own by what they say, and in a small event by where the particles are. */
#include "io/dataset.h"
#include "io/label_kind.h"
#include "tests/support/dumps.h"
#include "tests/support/helpers.h"

static bool has_wide_labels(const char *path) {
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, path, &error) && dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error));
    const bool wide = event.truth.wide_labels;
    event_free(&event);
    dataset_close(&data);
    return wide;
}

/* One row has pairs of clusters 2.5 pads apart, and 30 lone ones for each. So many pairs in ten name each other. */
static bool is_judged_wide(int pairs, int named_in_ten, bool expect_wide) {
    enum { MOST_PAIRS = 100, PER_PAIR = 32 };
    static TpcCluster clusters[MOST_PAIRS * PER_PAIR];
    static uint32_t start[MOST_PAIRS * PER_PAIR + 1], labels[2 * MOST_PAIRS * PER_PAIR];
    static Event event = {.tpc.clusters = clusters, .truth = {.label_start = start, .labels = labels}};
    const uint32_t count = (uint32_t)pairs * PER_PAIR;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t pair = i / PER_PAIR, member = i % PER_PAIR;
        cluster_pack(member == 1 ? 12.5 : 10, 5.0 * (member == 1 ? i - 1 : i), 0, &clusters[i]);
        start[i + 1] = start[i];
        labels[start[i + 1]++] = i;
        if (member < 2 && (int)pair % 10 < named_in_ten) labels[start[i + 1]++] = i ^ 1;
    }
    event.tpc.plane_start[TPC_PLANES] = count;
    TpcError error;
    ASSERT_OK(event_judge_labels(&event, expect_wide, &error));
    return event.truth.wide_labels;
}

START_TEST(neighbours_that_name_each_other_decide_even_in_sparse_data) {
    for (int expect_wide = 0; expect_wide < 2; expect_wide++) {
        ck_assert(is_judged_wide(100, 7, expect_wide));
        ck_assert(!is_judged_wide(100, 2, expect_wide));
        ck_assert(is_judged_wide(1, 10, expect_wide) == expect_wide);
    }
}

START_TEST(our_own_labels_are_narrow_and_those_beside_an_mc_file_are_expected_wide) {
    ck_assert(!has_wide_labels(SOURCE_FOLDER "/testdata/sample"));
    write_labelled_event("event.0.dump");
    write_mc_file("mc.0.dump");
    ck_assert(has_wide_labels("event.0.dump"));
    shell_ok("tpctrack run event.0.dump --qa -o out && tr -d ' \\n' <out/run.json | grep -q "
             "'\"particles\":true,\"wide_labels\":true'");
}

START_TEST(o2s_labels_are_wide_and_those_of_its_digits_narrow) {
    for (int i = 0; i < 2; i++) {
        const String set = string_format("%s/raw/%s-digits", o2_samples(), i ? "hard" : "pp");
        ck_assert(has_wide_labels(string_format("%s-clusters.dump.gz", set.text).text));
        shell_ok("tpctrack convert %s.dump.gz --to clusters -o found%d", set.text, i);
        ck_assert(!has_wide_labels(string_format("found%d", i).text));
    }
}

Suite *label_kind_suite(void) {
    Suite *suite = suite_create("label_kind");
    TCase *all = add_case(suite);
    ADD_TESTS(all, neighbours_that_name_each_other_decide_even_in_sparse_data,
              our_own_labels_are_narrow_and_those_beside_an_mc_file_are_expected_wide);
    if (o2_samples()) ADD_TESTS(all, o2s_labels_are_wide_and_those_of_its_digits_narrow);
    return suite;
}
