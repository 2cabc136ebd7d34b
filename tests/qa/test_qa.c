/* QA figures and histograms on events made by hand. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdlib.h>

#include "io/npz/npz.h"
#include "io/output.h"
#include "tests/support/qa_results.h"

/* Of ten particles, five are perfect and particle 9 has no track. */
static Toy *mixed_toy(void) {
    Toy *toy = toy_create(10, false);
    TpcTracks *tracks = &toy->result.tracks;
    for (uint32_t i = 0; i < 5; i++) toy_track(toy, tracks, i, 0, TOY_ROWS);
    toy_track(toy, tracks, 5, 0, 60), toy_track(toy, tracks, 5, 50, TOY_ROWS); /* split, with 10 hits on both */
    toy_track(toy, tracks, 6, 0, TOY_ROWS), spoil(toy, 9, 10);                 /* just good, and just whole */
    toy_track(toy, tracks, 7, 0, TOY_ROWS), spoil(toy, 9, 11);                 /* just fake */
    toy_track(toy, tracks, 8, 0, 7);                                           /* too short for the strict rules */
    return toy;
}

START_TEST(rates_follow_the_fields_conventions) {
    Results results = results_of(mixed_toy());
    ASSERT_FIGURE("field", "efficiency_primary_findable", 80);
    ASSERT_FIGURE("field", "clone_rate_primary", 10);
    ASSERT_FIGURE("field", "fake_rate_primary", 10);
    ck_assert(isnan(figure(&results, "field", "efficiency_secondary").value));
    ck_assert_double_eq_tol(figure(&results, "field", "efficiency_primary").error, 100 * sqrt(1.85) / 11, 1e-9);
    ASSERT_CELL("tracksAllFindablePrimVsPt", 1, 10);
    ASSERT_CELL("tracksRecPrimVsZ", 10, 8);
    ASSERT_CELL("tracksClonePrimVsY", 0, 1);
    ASSERT_CELL("tracksFakePrimVsEta", 0, 1);
    ASSERT_CELL("efficiencyFindablePrimVsPt", 1, 80);
    ASSERT_CELL("fakeRatePrimVsEta", 0, 10);
    free_results(&results);
}
END_TEST

START_TEST(the_strict_figures_ask_for_whole_tracks) {
    Results results = results_of(mixed_toy());
    ASSERT_FIGURE("strict", "tracks", 9);
    ASSERT_FIGURE("strict", "eff_core", 70);
    ASSERT_FIGURE("strict", "eff_whole", 60);
    ASSERT_FIGURE("strict", "clone_core", 100.0 / 8);
    ASSERT_FIGURE("strict", "fake", 100.0 / 9);
    ASSERT_FIGURE("strict", "attached", 65);
    ASSERT_FIGURE("strict", "attached_inner", 70);
    ASSERT_FIGURE("strict", "covered", 77.9);
    ASSERT_FIGURE("strict", "repeated_hits", 100.0 * 10 / 789);
    ASSERT_FIGURE("strict", "wrong_hits", 100.0 * 21 / 810);
    free_results(&results);
}
END_TEST

START_TEST(an_axis_lifts_its_own_cut) {
    Toy *toy = toy_create(4, false);
    McParticle *particles = toy->event.truth.particles;
    particles[1].pz = sinhf(1.2F);
    for (int i = 2; i < 4; i++) particles[i].px *= 0.07F, particles[i].py *= 0.07F;
    particles[3].primary = 0;
    Results results = results_of(toy);
    ck_assert_int_eq(figure(&results, "field", "efficiency_primary").entries, 1);
    ck_assert_int_eq(figure(&results, "field", "efficiency_secondary").entries, 0);
    ASSERT_CELL("tracksAllSecVsPt", 0.07, 1);
    ASSERT_CELL("tracksAllSecVsEta", 0, 0);
    ASSERT_CELL("tracksAllPrimVsZ", 10, 1);
    ASSERT_CELL("tracksAllPrimVsEta", 1.2, 1);
    ASSERT_CELL("tracksAllPrimVsEta", 0, 1);
    ASSERT_CELL("tracksAllPrimVsPt", 0.07, 1);
    ASSERT_CELL("tracksAllPrimVsPt", 1, 1);
    ck_assert_int_eq(figure(&results, "strict", "eff_soft").entries, 1);
    ck_assert_int_eq(figure(&results, "strict", "eff_secondary").entries, 0);
    free_results(&results);
}
END_TEST

/* Gives the particle's clusters from `first_row` up to `end_row` to another, or to noise. */
static void relabel(Toy *toy, uint32_t particle, int first_row, int end_row, uint32_t label) {
    for (int row = first_row; row < end_row; row++) toy->event.truth.labels[toy_cluster(toy, particle, row)] = label;
}

START_TEST(a_particle_enters_the_field_with_ten_clusters) {
    Toy *toy = toy_create(2, false);
    relabel(toy, 0, 10, TOY_ROWS, TPC_NONE);
    relabel(toy, 1, 9, TOY_ROWS, TPC_NONE);
    Results results = results_of(toy);
    ck_assert_int_eq(figure(&results, "field", "efficiency_primary").entries, 1);
    free_results(&results);
}
END_TEST

/* Particles 0, 2 and 4 come back through 100, 81 and 80 of their rows. The last is no looper. */
START_TEST(returning_particles_have_figures_of_their_own) {
    Toy *toy = toy_create(6, false);
    TpcTracks *tracks = &toy->result.tracks;
    McParticle *particles = toy->event.truth.particles;
    const int back[] = {TOY_ROWS, 81, 80}, found[] = {90, 89, TOY_ROWS};
    for (uint32_t i = 0; i < 6; i += 2) {
        relabel(toy, i + 1, 0, TOY_ROWS, TPC_NONE);
        relabel(toy, i + 1, 0, back[i / 2], i);
        toy_track(toy, tracks, i, 0, found[i / 2]);
        particles[i].px *= i < 4 ? 0.25F : 0.35F;
        particles[i].py *= i < 4 ? 0.25F : 0.35F;
    }
    toy_track(toy, tracks, 1, 0, 50);
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "eff_whole_looper", 50);
    ASSERT_FIGURE("strict", "clone_semisoft", 100.0 / 3);
    ck_assert_int_eq(figure(&results, "strict", "clone_core").entries, 0);
    free_results(&results);
}
END_TEST

/* Four primaries are 7.5 bins late, and three secondaries 40. The last of those was born in the gas. */
START_TEST(times_and_secondaries_are_held_against_their_errors) {
    Toy *toy = toy_create(7, false);
    TpcTracks *tracks = &toy->result.tracks;
    McParticle *particles = toy->event.truth.particles;
    const float errors[] = {2, 2.2F, 0, NAN, 10, 20, 1};
    particles[6].x *= 1.1F;
    particles[6].y *= 1.1F;
    for (uint32_t i = 0; i < 7; i++) {
        const size_t track = toy_track(toy, tracks, i, 0, TOY_ROWS);
        particles[i].primary = i < 4;
        tracks->time0[track] = i < 4 ? 7.5F : 40;
        tracks->time0_error[track] = errors[i];
        tracks->param[5 * track] = i < 4 ? 0 : 0.3F;
    }
    Results results = results_of(toy);
    ASSERT_NEAR("strict", "time0_bins", 7.5, 0.03);
    ASSERT_FIGURE("strict", "time0_missed", 60);
    ASSERT_NEAR("strict", "secondary_y_mm", 3, 0.01);
    ASSERT_NEAR("strict", "secondary_pull_y", 30, 0.1);
    ck_assert_int_eq(figure(&results, "strict", "secondary_y_mm").entries, 2);
    ck_assert_int_eq(figure(&results, "field", "pull_time").entries, 2);
    ASSERT_CELL("time0DeviationCore", 7.5, 4);
    ASSERT_CELL("time0ErrorSec", 20, 1);
    ASSERT_CELL("time0PullCore", 3.75, 1);
    ASSERT_CELL("time0PullSec", 4, 1);
    free_results(&results);
}
END_TEST

START_TEST(a_shared_cluster_counts_half_or_whole) {
    Results results = results_of(toy_create(3, true));
    ck_assert_int_eq(figure(&results, "field", "efficiency_primary").entries, 4);
    ck_assert_int_eq(figure(&results, "field", "efficiency_primary_findable").entries, 2);
    ASSERT_FIGURE("strict", "core_particles", 4);
    ASSERT_CELL("clustersAll", 1, 300);
    free_results(&results);
}
END_TEST

START_TEST(a_decay_muon_counts_as_its_parent_in_the_strict_block) {
    Toy *toy = toy_create(3, false);
    toy->event.truth.particles[1].pid = 1, toy->event.truth.particles[1].primary = 0;
    toy_track(toy, &toy->result.tracks, 0, 0, TOY_ROWS), spoil(toy, 1, 40);
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "fake", 0);
    ASSERT_FIGURE("strict", "core_particles", 1);
    ASSERT_FIGURE("field", "fake_rate_primary", 100);
    free_results(&results);
}
END_TEST

/* In 5 kG, a positive particle of 1 GeV/c turns to sin(phi) = -0.149896 and y = -7.5374 cm over 100 cm of x. */
START_TEST(residuals_are_taken_at_the_tracks_own_place_and_time) {
    Toy *toy = toy_create(20, false);
    TpcTracks *tracks = &toy->result.tracks;
    toy->detector.bz = 5;
    for (uint32_t i = 0; i < 20; i++) {
        const float sign = i % 2 ? 1 : -1, late = 8.2F;
        const size_t track = toy_track(toy, tracks, i, 0, TOY_ROWS);
        const float param[5] = {-7.5374F + sign * 0.025F, 10 + late * toy->detector.drift_velocity + 0.055F,
                                -0.149896F + 0.002F, 0.003F, 1.04F};
        memcpy(&tracks->param[5 * track], param, sizeof param);
        tracks->x[track] = 183, tracks->time0[track] = late, tracks->time0_error[track] = 4;
    }
    Results results = results_of(toy);
    ASSERT_NEAR("strict", "res_y_mm", 0.25, 0.002);
    ASSERT_NEAR("strict", "res_z_mm", 0.55, 0.002);
    ASSERT_NEAR("strict", "res_snp_1e-3", 2, 0.01);
    ASSERT_NEAR("strict", "res_tgl_1e-3", 3, 0.01);
    ASSERT_NEAR("strict", "res_qpt_pct", 4, 0.02);
    ASSERT_NEAR("strict", "pull_z", 5.5, 0.02);
    ASSERT_NEAR("field", "resolution_phi", 2.0226, 0.01);
    ASSERT_NEAR("field", "resolution_pt", 3.846, 0.02);
    ASSERT_NEAR("field", "resolution_time", 8.2, 0.03);
    ck_assert_double_eq_tol(figure(&results, "field", "resolution_time").error, 0.96 * 8.2, 0.03); /* one collision */
    ASSERT_NEAR("field", "pull_time", 2.05, 0.01);
    ASSERT_CELL("mean_Y_vs_Pt", 1, 0);
    ASSERT_CELL("rms_Y_vs_Pt", 1, 0.25);
    ASSERT_CELL("mean_Z_vs_Eta", 0, 0.55);
    ASSERT_CELL("pull_rms_Y_vs_Z", 10, 2.5);
    ck_assert_double_eq_tol(cell(&results, "width_Y_vs_Pt", 1), 0.25, 0.05);
    free_results(&results);
}
END_TEST

START_TEST(clusters_are_counted_by_class) {
    Toy *toy = toy_create(5, false);
    toy_track(toy, &toy->result.tracks, 0, 0, TOY_ROWS);
    const uint8_t classes[5] = {TPC_CLASS_ON_TRACK, TPC_CLASS_ON_TRACK, TPC_CLASS_LOOPER, TPC_CLASS_ADJACENT,
                                TPC_CLASS_REJECTED};
    memcpy(&toy->result.cluster_class[toy_cluster(toy, 0, 7)], classes, sizeof classes);
    Results results = results_of(toy);
    ASSERT_CELL("clusterShareAttachedVsRow", 7, 40);
    ASSERT_CELL("clusterShareWrongVsRow", 7, 20);
    ASSERT_CELL("clustersLooperVsRow", 7, 1);
    ASSERT_CELL("clustersUnattachedVsRow", 8, 5);
    ASSERT_CELL("clustersWrong", 1, 1);
    ASSERT_CELL("clusterShareUnattached", 1, 99);
    ASSERT_FIGURE("tracks", "clusters_adjacent", 0.2);
    ck_assert_double_eq(qa_find_histogram(&results.histograms, "clXY")->entries, 500);
    free_results(&results);
}
END_TEST

START_TEST(the_rebuild_is_judged_hit_by_hit) {
    Toy *toy = toy_create(2, false);
    TpcTracks *tracks = &toy->result.tracks;
    toy_track(toy, tracks, 0, 0, TOY_ROWS), spoil(toy, 1, 2);
    for (int hit = 0; hit < 4; hit++) tracks->hit_state[hit] |= TPC_ORIGIN_EXTENDED << TPC_HIT_ORIGIN_SHIFT;
    tracks->hit_state[97] |= TPC_ORIGIN_FILLED << TPC_HIT_ORIGIN_SHIFT;
    tracks->hit_state[98] |= TPC_ORIGIN_FILLED << TPC_HIT_ORIGIN_SHIFT;
    for (int hit = 10; hit < 13; hit++) tracks->hit_state[hit] = TPC_ORIGIN_DROPPED << TPC_HIT_ORIGIN_SHIFT;
    tracks->hit_state[99] = TPC_ORIGIN_DROPPED << TPC_HIT_ORIGIN_SHIFT;
    Results results = results_of(toy);
    ASSERT_FIGURE("stages", "hits_extended", 4);
    ASSERT_FIGURE("stages", "rightly_extended", 100);
    ASSERT_FIGURE("stages", "rightly_filled", 50);
    ASSERT_FIGURE("stages", "rightly_dropped", 25);
    ASSERT_CELL("hitsFilledVsRow", 98, 1);
    ASSERT_CELL("rightlyFilledVsRow", 97, 100);
    free_results(&results);
}
END_TEST

START_TEST(merges_are_judged_by_the_labels_of_their_pieces) {
    Toy *toy = toy_create(2, false);
    TpcHistory *history = &toy->result.history;
    for (uint32_t i = 0; i < 4; i++) toy_track(toy, &history->sector_tracks, i / 2, i % 2 ? 50 : 0, i % 2 ? 99 : 50);
    for (uint32_t i = 0; i < 2; i++) toy_track(toy, &history->collected, i, 0, 80);
    toy_track(toy, &history->collected, 0, 80, TOY_ROWS);
    TpcMergePair pairs[] = {{0, 1, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_ACCEPTED, .chi2 = 2},
                            {2, 3, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_ACCEPTED, .chi2 = 2},
                            {0, 3, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_ACCEPTED, .chi2 = 9},
                            {2, 1, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_CUT_CHI2, .chi2 = 90},
                            {0, 1, TPC_MERGE_LOOPER_LEGS, TPC_MERGE_ACCEPTED, .chi2 = 1}};
    history->pairs = pairs, history->pair_count = COUNT_OF(pairs);
    Results results = results_of(toy);
    ASSERT_FIGURE("stages", "merges_across_sectors", 3);
    ASSERT_FIGURE("stages", "right_across_sectors", 200.0 / 3);
    ASSERT_FIGURE("stages", "wrong_looper_legs", 100);
    ASSERT_FIGURE("stages", "right_merges_across_sectors", 2);
    ASSERT_FIGURE("stages", "right_merges_looper_legs", 0);
    ASSERT_FIGURE("stages", "clone_collected", 100.0 / 3);
    ASSERT_CELL("pairsAcrossWrongChi2", 90, 1);
    free_results(&results);
}
END_TEST

START_TEST(plots_join_the_counts_of_a_sector_before_they_divide) {
    TpcError error;
    Toy *toy = toy_create(4, false);
    for (uint32_t i = 0; i < 3; i++) toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
    toy->event.truth.particles[3].py *= 0.2F; /* the missed one, in another bin of the same sector */
    Qa *qa = qa_create(&error);
    add_toy(qa, toy);
    QaHistograms plotted;
    ASSERT_OK(qa_histograms_to_plot(qa_sums(qa), &plotted, &error));
    const Histogram *efficiency = qa_find_histogram(&plotted, "efficiencyFindablePrimVsPhi");
    ck_assert_int_eq(efficiency->x.bins, 18);
    ck_assert_double_eq(histogram_cell(efficiency, 1, 0)->value, 75);
    ck_assert_double_eq(histogram_cell(efficiency, 2, 0)->weight, 0);
    ck_assert_int_eq(qa_find_histogram(&plotted, "trackPt")->x.bins, 25);
    qa_histograms_free(&plotted);
    qa_destroy(qa);
    toy_destroy(toy);
}
END_TEST

/* It destroys `qa`. */
static void write_folder(Qa *qa, const char *folder, const char *dataset) {
    TpcError error;
    json_t *record =
        json_pack("{ss ss s{ss} s[{s[f] s[{ss s[f]}]}]}", "dataset", dataset, "device", dataset, "settings", dataset,
                  dataset, "events", "wall_ms", 2.0, "kernels", "name", dataset, "ms", 1.0);
    ASSERT_OK(make_folder(folder, &error) && qa_write(qa, record, folder, &error));
    json_decref(record);
    qa_destroy(qa);
}

START_TEST(parts_add_up_to_the_same_files) {
    TpcError error;
    Toy *toys[2] = {mixed_toy(), toy_create(3, true)};
    Qa *whole = qa_create(&error), *joined = qa_create(&error);
    for (int i = 0; i < 2; i++) {
        Qa *part = qa_create(&error);
        add_toy(whole, toys[i]);
        add_toy(part, toys[1 - i]);
        write_folder(part, "part", "data");
        ASSERT_OK(qa_add_folder(joined, "part", &error));
    }
    write_folder(whole, "whole", "data");
    write_folder(joined, "joined", "data");
    shell_ok("diff -r whole joined && ! cmp -s whole/histograms.root part/histograms.root");
    toy_destroy(toys[0]);
    toy_destroy(toys[1]);
}
END_TEST

START_TEST(foreign_and_damaged_sums_are_refused) {
    const struct {
        int64_t format, revision;
        uint64_t cells;
        const char *cause;
    } cases[] = {{2, QA_REVISION, 53, "does not hold QA sums"},
                 {1, QA_REVISION + 1, 53, "defined differently"},
                 {1, 1, 52, "has other bins"},
                 {1, QA_REVISION, 53, "impossible count"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TpcError error;
        Qa *qa = qa_create(&error);
        const int64_t cells[53] = {-1};
        const NpzArray arrays[] = {NPZ_ARRAY("format", int64_t, 1, 1, &cases[i].format),
                                   NPZ_ARRAY("revision", int64_t, 1, 1, &cases[i].revision),
                                   NPZ_ARRAY("tracksRecFindablePrimVsY", int64_t, cases[i].cells, 1, cells)};
        ASSERT_OK(npz_write(QA_SUMS_FILE, arrays, COUNT_OF(arrays), &error));
        ck_assert(!qa_add_folder(qa, ".", &error));
        ASSERT_CONTAINS(error.message, cases[i].cause);
        qa_destroy(qa);
    }
}
END_TEST

START_TEST(only_an_earlier_revision_may_lack_sums_and_revisions_do_not_mix) {
    TpcError error;
    const int64_t format = 1, revision = QA_REVISION;
    const NpzArray arrays[] = {NPZ_ARRAY("format", int64_t, 1, 1, &format),
                               NPZ_ARRAY("revision", int64_t, 1, 1, &revision)};
    ASSERT_OK(make_folder("old", &error) && npz_write("old/" QA_SUMS_FILE, arrays, 1, &error));
    ASSERT_OK(npz_write(QA_SUMS_FILE, arrays, 2, &error));
    Qa *qa = qa_create(&error);
    ck_assert(!qa_add_folder(qa, ".", &error));
    ASSERT_CONTAINS(error.message, "is missing");
    qa_destroy(qa);
    qa = qa_create(&error);
    ASSERT_OK(qa_add_folder(qa, "old", &error));
    ck_assert(!qa_add_folder(qa, ".", &error));
    ASSERT_CONTAINS(error.message, "defined differently");
    qa_destroy(qa);
}
END_TEST

static void assert_clean(const Toy *toy) {
    toy_write(toy, "out");
    shell_ok("! grep -Ei '\\b-?(nan|inf)\\b|[0-9MLHV](nan|inf)' out/qa.json out/report.html");
}

START_TEST(empty_events_and_missing_truth_give_clean_files) {
    Toy *empty = toy_create(0, false), *toy = mixed_toy();
    assert_clean(empty);
    toy->result.tracks.param[2] = 2, toy->result.tracks.param[4] = 0, toy->result.tracks.cov[0] = 0;
    assert_clean(toy);
    const Truth truth = toy->event.truth;
    toy->event.truth.particles = NULL;
    assert_clean(toy);
    ASSERT_CONTAINS(shell_ok("grep -A1 eff_core out/qa.json").out, "70.0");
    toy->event.truth = (Truth){0};
    assert_clean(toy);
    shell_ok("grep -q 'no truth' out/report.html && grep -q 'data-name=\"nclusters\"' out/report.html");
    toy->event.truth = truth;
    toy_destroy(empty);
    toy_destroy(toy);
}
END_TEST

START_TEST(user_text_stays_text_in_the_report) {
    TpcError error;
    write_folder(qa_create(&error), "out", "<img src=\"x\">&");
    shell_ok("! grep -q '<img' out/report.html");
    ck_assert_str_eq(shell_ok("grep -o '&#60;img src=&#34;x&#34;&#62;&#38;' out/report.html | wc -l").out, "6\n");
}
END_TEST

SUITE(qa, a_particle_enters_the_field_with_ten_clusters, returning_particles_have_figures_of_their_own,
      times_and_secondaries_are_held_against_their_errors, rates_follow_the_fields_conventions,
      the_strict_figures_ask_for_whole_tracks, an_axis_lifts_its_own_cut, a_shared_cluster_counts_half_or_whole,
      a_decay_muon_counts_as_its_parent_in_the_strict_block, residuals_are_taken_at_the_tracks_own_place_and_time,
      clusters_are_counted_by_class, the_rebuild_is_judged_hit_by_hit, merges_are_judged_by_the_labels_of_their_pieces,
      plots_join_the_counts_of_a_sector_before_they_divide, parts_add_up_to_the_same_files,
      foreign_and_damaged_sums_are_refused, only_an_earlier_revision_may_lack_sums_and_revisions_do_not_mix,
      empty_events_and_missing_truth_give_clean_files, user_text_stays_text_in_the_report)
