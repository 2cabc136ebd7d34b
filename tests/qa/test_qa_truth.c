/* QA on truth as a full simulation writes it: several clusters in a row, wide labels, QED background, particles of
 * every kind, and collisions without a time. */
#include "tests/support/qa_results.h"

#include <stdlib.h>

static void relabel(Toy *toy, uint32_t from, uint32_t to, int first_row, int end_row) {
    const Truth *truth = &toy->event.truth;
    for (int row = first_row; row < end_row; row++) truth->labels[truth->label_start[toy_cluster(toy, from, row)]] = to;
}

/* Particle 0 leaves a second cluster in some rows, and has one track through the first clusters and a clone. */
static Results with_doubled_rows(int doubled) {
    Toy *toy = toy_create(2, false);
    toy->event.truth.particles[1].pz = 9;
    relabel(toy, 1, 0, 0, doubled);
    toy_track(toy, &toy->result.tracks, 0, 0, TOY_ROWS);
    toy_track(toy, &toy->result.tracks, 1, 0, 10);
    return results_of(toy);
}

START_TEST(a_particle_is_whole_with_one_cluster_in_each_row) {
    Results results = with_doubled_rows(30);
    ASSERT_FIGURE("strict", "eff_whole", 100);
    ASSERT_FIGURE("strict", "attached", 100);
    ASSERT_FIGURE("strict", "attached_inner", 100);
    ASSERT_FIGURE("strict", "covered", 55);
    ASSERT_FIGURE("strict", "clone_core", 50);
    free_results(&results);
}
END_TEST

START_TEST(a_particle_that_comes_back_through_its_rows_is_left_out_of_the_core_clones) {
    Results results = with_doubled_rows(31);
    ASSERT_FIGURE("strict", "eff_core", 100);
    ck_assert_int_eq(figure(&results, "strict", "clone_core").entries, 0);
    free_results(&results);
}
END_TEST

START_TEST(the_best_track_has_most_rows_not_most_hits) {
    Toy *toy = toy_create(2, false);
    TpcTracks *tracks = &toy->result.tracks;
    relabel(toy, 1, 0, 0, TOY_ROWS);
    toy_track(toy, tracks, 0, 0, 80);
    for (int row = 0; row < 40; row++) tracks->hit_cluster[40 + row] = toy_cluster(toy, 1, row);
    toy_track(toy, tracks, 0, 40, TOY_ROWS);
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "attached", 60);
    ASSERT_FIGURE("strict", "attached_inner", 0);
    free_results(&results);
}
END_TEST

/* Particle 2 is named second by every cluster of particle 0, and first by 75 clusters, which its track has. */
static Results with_neighbours_labels(bool wide) {
    Toy *toy = toy_create(2, true);
    toy->event.truth.wide_labels = wide;
    relabel(toy, 1, 2, 0, 75);
    toy_track(toy, &toy->result.tracks, 0, 0, TOY_ROWS);
    toy_track(toy, &toy->result.tracks, 1, 0, 75);
    return results_of(toy);
}

START_TEST(wide_labels_do_not_credit_a_particle_with_its_neighbours_clusters) {
    Results results = with_neighbours_labels(false);
    ASSERT_FIGURE("strict", "eff_whole", 50);
    ASSERT_FIGURE("strict", "attached", 87.5);
    ASSERT_FIGURE("field", "several_labels", 50);
    free_results(&results);
    results = with_neighbours_labels(true);
    ASSERT_FIGURE("strict", "core_particles", 2);
    ASSERT_FIGURE("strict", "eff_whole", 100);
    ASSERT_FIGURE("strict", "attached", 100);
    ASSERT_FIGURE("strict", "covered", 87.5);
    ASSERT_FIGURE("strict", "repeated_hits", 0);
    free_results(&results);
}
END_TEST

START_TEST(wide_labels_reach_the_figures_and_the_record_from_the_command_line) {
    const char *run = "tpctrack run '" SOURCE_FOLDER "/testdata/sample' --qa";
    shell_ok("%s -o narrow && %s --wide-labels -o wide", run, run);
    shell_ok("! cmp -s narrow/qa.json wide/qa.json && grep -q '\"wide_labels\": true' wide/run.json");
    /* With a warm-up the event is read by the pipeline, not ahead of it. */
    shell_ok("%s --wide-labels --warmup 1 -o warm && cmp wide/qa-sums.npz warm/qa-sums.npz", run);
    ASSERT_CONTAINS(shell("tpctrack compare narrow wide").out, "Only one run had the particles, or wide labels");
    shell_fails("tpctrack merge -o both narrow wide", 2, "differ in 'wide_labels'");
}
END_TEST

START_TEST(background_tracks_are_no_fakes_and_their_particles_are_not_sought) {
    for (int labels_alone = 0; labels_alone < 2; labels_alone++) {
        Toy *toy = toy_create(4, false);
        Truth *truth = &toy->event.truth;
        truth->background_count = 3;
        for (int i = 1; i < 4; i++) truth->particles[i] = (McParticle){.pid = -1, .time0 = MC_NO_TIME};
        if (labels_alone) free(truth->particles), truth->particles = NULL;
        for (uint32_t i = 0; i < 3; i++) toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
        spoil(toy, 3, 50); /* two background particles on one track still make a fake */
        Results results = results_of(toy);
        ASSERT_FIGURE("strict", "fake", 100.0 / 3);
        ASSERT_FIGURE("strict", "eff_findable", 100);
        ASSERT_FIGURE("strict", "covered", 100);
        ck_assert_int_eq(figure(&results, "field", "efficiency_primary").entries, 1);
        free_results(&results);
    }
}
END_TEST

START_TEST(only_the_fields_conventions_ask_for_a_known_species) {
    Toy *toy = toy_create(3, false);
    toy->event.truth.particles[1].pid = -1;
    toy->event.truth.particles[2].has_primary_daughter = 1;
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "core_particles", 3);
    ck_assert_int_eq(figure(&results, "field", "efficiency_primary").entries, 1);
    free_results(&results);
}
END_TEST

START_TEST(a_collision_without_a_time_has_no_residual_in_z_or_time) {
    for (int continuous = 0; continuous < 2; continuous++) {
        Toy *toy = toy_create(4, false);
        toy->detector.continuous = continuous;
        const float times[] = {0, 480, MC_NO_TIME, 14000};
        for (uint32_t i = 0; i < 4; i++) {
            toy->event.truth.particles[i].time0 = times[i];
            toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
        }
        Results results = results_of(toy);
        ck_assert_int_eq(figure(&results, "strict", "res_y_mm").entries, 4);
        ck_assert_int_eq(figure(&results, "strict", "res_z_mm").entries, continuous ? 2 : 4);
        ck_assert_int_eq(figure(&results, "field", "pull_z").entries, continuous ? 2 : 4);
        ck_assert_int_eq(figure(&results, "field", "resolution_time").entries, continuous ? 2 : 0);
        free_results(&results);
    }
}
END_TEST

static void set_pt(McParticle *particle, float pt) { particle->px *= pt, particle->py *= pt; }

START_TEST(soft_clones_are_counted_apart) {
    Toy *toy = toy_create(3, false);
    for (int i = 0; i < 3; i++) set_pt(&toy->event.truth.particles[i], 0.1F);
    for (int piece = 0; piece < 3; piece++) toy_track(toy, &toy->result.tracks, 0, 30 * piece, 30 * piece + 30);
    toy_track(toy, &toy->result.tracks, 1, 0, TOY_ROWS);
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "clone_soft", 50);
    ck_assert_int_eq(figure(&results, "strict", "clone_core").entries, 0);
    free_results(&results);
}
END_TEST

/* 101 pions lie evenly from 90 to 110, so the central 68.27% reach 6.827 to either side. The 24 after them have no
 * dE/dx, and are too fast, too short or no pions. */
START_TEST(dedx_has_a_width_and_a_missing_share) {
    Toy *toy = toy_create(125, false);
    for (uint32_t i = 0; i < 125; i++) {
        const int misfit = i <= 100 ? -1 : (int)i % 3;
        set_pt(&toy->event.truth.particles[i], misfit == 0 ? 0.7F : 0.5F);
        if (misfit == 1) toy->event.truth.particles[i].pid = MC_KAON;
        toy_track(toy, &toy->result.tracks, i, misfit == 2, TOY_ROWS);
        toy->result.tracks.dedx_total[i] = i <= 100 ? 90 + 0.2F * (float)i : 0;
    }
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "dedx_missing", 19.2);
    ASSERT_NEAR("strict", "dedx_width", 6.827, 0.1);
    ck_assert_int_eq(figure(&results, "strict", "dedx_width").entries, 101);
    free_results(&results);
}
END_TEST

/* Three true collisions of ten particles, at z = 10 and at times 100, 200 and 300. The first is found, and again with
 * two of its tracks; the second is found at a wrong time; the tracks of the third name none. */
START_TEST(found_collisions_are_matched_by_their_tracks_and_time) {
    Toy *toy = toy_create(30, false);
    Truth *truth = &toy->event.truth;
    toy->detector.continuous = true;
    truth->collisions = calloc(truth->collision_count = 3, sizeof *truth->collisions);
    toy->result.collisions = (const TpcCollision[]){
        {100.25F, 0.125F, 9.8F, 0.4F, 8}, {101, 1, 10, 1, 2}, {210, 1, 10, 1, 10}, {400, 0, 0, 6, 0}};
    toy->result.collision_count = 4;
    for (uint32_t i = 0; i < 30; i++) {
        const uint32_t collision = i / 10;
        truth->collisions[collision] = (McCollision){10 * collision, 10};
        truth->particles[i].time0 = 100 + 100 * (float)collision;
        truth->particles[i].vertex_distance = 10;
        toy_track(toy, &toy->result.history.collected, i, 0, TOY_ROWS);
        const uint32_t track = toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
        toy->result.tracks.collision[track] = i < 8 ? 0 : i < 10 ? 1 : i < 20 ? 2 : -1;
    }
    Results results = results_of(toy);
    ASSERT_FIGURE("strict", "collisions_found", 100.0 / 3);
    ASSERT_FIGURE("strict", "collisions_fake", 200.0 / 3);
    ASSERT_FIGURE("strict", "right_collision", 800.0 / 30);
    ASSERT_FIGURE("strict", "wrong_collision", 40);
    ASSERT_NEAR("strict", "collisions_time_bins", 0.25, 0.01);
    ASSERT_NEAR("strict", "collisions_time_pull", 2, 0.05);
    ASSERT_NEAR("strict", "collisions_z_mm", 2, 0.05);
    ASSERT_NEAR("strict", "collisions_z_pull", 0.5, 0.02);
    free_results(&results);
}
END_TEST

SUITE(qa_truth, found_collisions_are_matched_by_their_tracks_and_time, a_particle_is_whole_with_one_cluster_in_each_row,
      a_particle_that_comes_back_through_its_rows_is_left_out_of_the_core_clones,
      the_best_track_has_most_rows_not_most_hits, wide_labels_do_not_credit_a_particle_with_its_neighbours_clusters,
      wide_labels_reach_the_figures_and_the_record_from_the_command_line,
      background_tracks_are_no_fakes_and_their_particles_are_not_sought,
      only_the_fields_conventions_ask_for_a_known_species, a_collision_without_a_time_has_no_residual_in_z_or_time,
      soft_clones_are_counted_apart, dedx_has_a_width_and_a_missing_share)
