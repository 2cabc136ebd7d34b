/* The calibration files that `generate` and `convert` write for O2. */
#include <stdlib.h>

#include "io/dataset.h"
#include "io/o2/dedx_file.h"
#include "tests/support/helpers.h"

/* The sums are those of files from an independent writer, with which O2 of July 2025 gives the tracks of its own. */
START_TEST(generated_files_keep_their_bytes) {
    const Outcome sums = shell_ok("tpctrack generate data --collisions 1 --dndeta 2 --dead 0 && md5sum data/*");
    ASSERT_CONTAINS(sums.out, "736150d2f44fdd88b9050151f9442bc1  data/tpctransform.dump");
    ASSERT_CONTAINS(sums.out, "cd5f1100620b62a609086b7686b2dcef  data/tpctransformhelper.dump");
    ASSERT_CONTAINS(sums.out, "c9c5dabd4f1e47bbd416ccf9f36988f1  data/dEdxCalibContainer.dump");
}

START_TEST(the_dead_pads_are_those_without_clusters) {
    static const char *const SAMPLES[] = {"--collisions 2 --dndeta 50", "--preset full-pp --collisions 4"};
    shell_ok("tpctrack generate data %s --dead 0.3 --noise 0", SAMPLES[_i]);
    char *bytes = read_file("data/dEdxCalibContainer.dump", NULL);
    const DedxHead *head = (const DedxHead *)(bytes + 2 * sizeof(uint64_t));
    int dead = 0, on_dead = 0;
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        for (int pad = 0; pad < SECTOR_PADS; pad++) dead += pad_is_dead(&head->dead, sector, pad);
    ck_assert_double_eq_tol(dead / (double)(TPC_SECTORS * SECTOR_PADS), 0.3, 0.04);
    TpcError error;
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, "data", &error) && dataset_read(&data, 0, 0, NULL, &event, &error));
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = event.tpc.plane_start[plane]; i < event.tpc.plane_start[plane + 1]; i++)
            on_dead +=
                pad_is_dead(&head->dead, plane / TPC_ROWS,
                            head->dead_first_pad[plane % TPC_ROWS] + (int)(cluster_pad(&event.tpc.clusters[i]) + 0.5));
    ck_assert_uint_gt(event_clusters(&event), 3000);
    ck_assert_int_lt(on_dead, event_clusters(&event) / 50); /* a centre may lie just across a card's edge */
    event_free(&event);
    dataset_close(&data);
    free(bytes);
}

START_TEST(a_data_sets_own_files_are_kept) {
    shell_ok("tpctrack generate other --collisions 1 --dndeta 2 --dead 0.5 && mkdir data && cp other/dEdx* data");
    shell_ok("for again in 1 2; do tpctrack generate data --collisions 1 --dndeta 2 || exit; done");
    shell_ok("tpctrack convert data --to compressed -o packed && cmp other/dEdx* packed/dEdx*");
}

START_TEST(the_added_files_change_no_track) {
    shell_ok(
        "tpctrack generate data --collisions 1 --dndeta 10 && rm data/tpctransform* data/dEdx* && tpctrack convert "
        "data "
        "--to clusters -o whole && test -f whole/tpctransformhelper.dump && test -f whole/dEdxCalibContainer.dump");
    const Outcome run = shell_ok("tpctrack run whole --tracks -o new");
    ck_assert(!strstr(run.err, "no tpctransform"));
    shell_ok("tpctrack run data --tracks -o old && cmp old/tracks.0.npz new/tracks.0.npz");
}

Suite *o2_files_suite(void) {
    Suite *suite = suite_create("o2_files");
    TCase *all = add_case(suite);
    ADD_TESTS(all, generated_files_keep_their_bytes, a_data_sets_own_files_are_kept, the_added_files_change_no_track);
    tcase_add_loop_test(all, the_dead_pads_are_those_without_clusters, 0, 2);
    return suite;
}
