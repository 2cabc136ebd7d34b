/* Faults planted in the tracker through its settings: compare must fail on each, and name what broke. The values are
 * far beyond any tuning. */
#include "tests/support/helpers.h"

#include "io/text/record.h"

typedef struct {
    const char *options, *figure;
} Fault;

static bool names_regression(const json_t *verdict, const char *figure) {
    size_t i;
    const json_t *check;
    json_array_foreach (json_object_get(verdict, "checks"), i, check) {
        if (!strcmp(json_text_at(check, "name"), figure)) return !strcmp(json_text_at(check, "verdict"), "regression");
    }
    return false;
}

#define RUN "tpctrack run data --qa --backend cpu --threads 1 "

static void plant(const Fault *faults, int count) {
    shell_ok(RUN "-o base");
    for (const Fault *fault = faults; fault < faults + count; fault++) {
        shell_ok(RUN "-o new %s", fault->options);
        const Outcome outcome = shell("tpctrack compare base new --require physics --json verdict.json | tail -n 1");
        json_t *verdict = json_load_file("verdict.json", 0, NULL);
        ck_assert_msg(names_regression(verdict, fault->figure), "%s does not show in %s. %.900s%.500s", fault->options,
                      fault->figure, outcome.out, outcome.err);
        json_decref(verdict);
        shell_ok("rm verdict.json");
    }
}

START_TEST(a_fault_in_each_stage_is_named) {
    static const Fault FAULTS[] = {{"--set link_slope_z=0.1 --set link_steep_factor=0", "strict.eff_core"},
                                   {"--set seed_hits=40", "matched.lost"},
                                   {"--set search_window=1", "strict.attached"},
                                   {"--set rebuild=0", "stages.rightly_filled"},
                                   {"--set rebuild_fill=0", "strict.covered"},
                                   {"--set reject_chi2=2", "strict.eff_whole"},
                                   {"--set looper_chi2=4", "strict.clone_all"},
                                   {"--set follow_loopers=off", "tracks.clusters_unattached"},
                                   {"--set dedx=0", "strict.dedx_missing"},
                                   {"--set dedx_drift=2", "tracks.dedx_band"},
                                   {"--set reference_x=200", "strict.res_z_mm"},
                                   {"--set error_floor=0.5", "tracks.cluster_pull_y"},
                                   {"--set gas_energy_loss=1e-4", "strict.res_qpt_pct"}};
    shell_ok("tpctrack generate data --preset full-demo --collisions 16");
    plant(FAULTS, COUNT_OF(FAULTS));
}
END_TEST

/* Wrong partners take a crowded event. A loose looper_chi2 does harm only if looper_cost lets it. */
START_TEST(wrong_and_missed_partners_are_named) {
    static const Fault FAULTS[] = {{"--set merge_chi2=0.1", "stages.clone_collected"},
                                   {"--set merge_chi2=1000 --set merge_mismatch=1000", "strict.wrong_hits"},
                                   {"--set looper_chi2=400 --set looper_cost=1000", "stages.wrong_looper_legs"},
                                   {"--set trd_chi2=1", "stages.trd_efficiency"}};
    shell_ok("tpctrack generate data --triggered --collisions 1 --dndeta 300 --loopers 0.7 --trd");
    plant(FAULTS, COUNT_OF(FAULTS));
}
END_TEST

START_TEST(a_fault_in_the_cluster_finder_is_named) {
    static const Fault FAULTS[] = {{"--set peak_threshold=20", "tracks.clusters"}};
    shell_ok("tpctrack generate data --preset full-demo --collisions 2 --as pages");
    plant(FAULTS, COUNT_OF(FAULTS));
}
END_TEST

START_TEST(lost_tracks_are_named_without_truth) {
    static const Fault FAULTS[] = {{"--set min_hits=135", "tracks.tracks"}, {"--set dedx=0", "tracks.without_dedx"}};
    shell_ok("tpctrack generate data --preset full-demo --collisions 4 --truth 0");
    plant(FAULTS, COUNT_OF(FAULTS));
    ASSERT_CONTAINS(shell("tpctrack compare base new").out, "GONE");
    ASSERT_CONTAINS(shell_ok(RUN "-o again >log && tpctrack compare base again").out, "no regression in physics");
}
END_TEST

SUITE(gate, a_fault_in_each_stage_is_named, wrong_and_missed_partners_are_named, a_fault_in_the_cluster_finder_is_named,
      lost_tracks_are_named_without_truth)
