/* compare, object by object: on tracks made by hand, whose changes are known. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdlib.h>

#include "qa/compare/compare.h"
#include "qa/objects.h"
#include "tests/support/qa_toy.h"

enum { PARTICLES = 300 };

/* The same deviates in every run: the quantiles of a normal distribution, in a scrambled order. */
static double deviate(uint32_t particle) { return qa_normal_limit((particle * 7 % PARTICLES + 0.5) / PARTICLES); }

typedef struct {
    double y_width, dedx_width;  /* in cm, and relative */
    uint32_t lost, split, mixed; /* so many particles each; a mixed one has a hit of its neighbour's */
} Faults;

static void write_run(const char *folder, Faults faults) {
    Toy *toy = toy_create(PARTICLES, false);
    TpcTracks *tracks = &toy->result.tracks;
    for (uint32_t i = faults.lost; i < PARTICLES; i++) {
        const bool split = i >= PARTICLES - faults.split;
        const size_t track = toy_track(toy, tracks, i, 0, split ? 60 : TOY_ROWS);
        if (i >= 100 && i < 100 + faults.mixed) tracks->hit_cluster[tracks->hit_count - 1] = toy_cluster(toy, i + 1, 0);
        if (split) toy_track(toy, tracks, i, 60, TOY_ROWS);
        tracks->param[5 * track] = (float)(faults.y_width * deviate(i));
        tracks->param[5 * track + 4] = 2; /* where pions ionise least */
        tracks->dedx_total[track] = tracks->dedx_peak[track] = (float)(50 * (1 + faults.dedx_width * deviate(i)));
    }
    toy_write(toy, folder);
    toy_destroy(toy);
    write_record(folder, "chip", PARTICLES * TOY_ROWS, 1, 100);
}

static const Faults SOUND = {.y_width = 0.01, .dedx_width = 0.04};

static Comparison compare_with(Faults faults) {
    TpcError error;
    Comparison comparison;
    write_run("base", SOUND);
    write_run("new", faults);
    ASSERT_OK(compare_folders(&comparison, "base", "new", (CompareRules){.threshold = 5}, &error));
    return comparison;
}

static const FigureChange *figure_of(const Comparison *comparison, const char *key) {
    for (int i = 0; i < comparison->physics.count; i++)
        if (!strcmp(figure_key(&comparison->physics.figures[i]).text, key)) return &comparison->physics.figures[i];
    ck_abort_msg("there is no %s", key);
    abort();
}

/* Whether the two runs' own errors would have shown the change. */
static bool shows_unpaired(const Comparison *comparison, const FigureChange *figure) {
    return fabs(figure->now.value - figure->base.value) >
           comparison->physics.sigmas * hypot(figure->base.error, figure->now.error);
}

START_TEST(a_resolution_is_compared_pair_by_pair) {
    Faults faults = SOUND;
    faults.y_width *= 1.05;
    Comparison comparison = compare_with(faults);
    const FigureChange *figure = figure_of(&comparison, "strict.res_y_mm");
    ck_assert_double_eq_tol(figure->now.value / figure->base.value, 1.05, 0.004);
    ck_assert(figure->paired && figure->verdict == VERDICT_WORSE && !shows_unpaired(&comparison, figure));
    ck_assert_int_eq(figure_of(&comparison, "strict.res_z_mm")->verdict, VERDICT_SAME);
    comparison_free(&comparison);

    faults.y_width = 1.005 * SOUND.y_width;
    comparison = compare_with(faults);
    ck_assert_msg(comparison.regressions == 0, "half a percent of a width is too little to count");
    comparison_free(&comparison);
}
END_TEST

START_TEST(a_dedx_band_five_times_wider_is_named) {
    Faults faults = SOUND;
    faults.dedx_width *= 5;
    Comparison comparison = compare_with(faults);
    const FigureChange *band = figure_of(&comparison, "tracks.dedx_band");
    ck_assert_double_eq_tol(band->base.value, 4, 0.1);
    ck_assert_double_eq_tol(band->now.value, 20, 0.3);
    ck_assert_double_eq_tol(figure_of(&comparison, "tracks.dedx_mip")->now.value, 50, 0.2);
    ASSERT_CONTAINS(comparison_verdict(&comparison).text, "2 regressions (tracks.dedx_band, tracks.dedx_peak_band)");
    comparison_free(&comparison);
}
END_TEST

START_TEST(a_rate_of_hits_has_the_error_of_the_tracks_that_changed) {
    Faults faults = SOUND;
    faults.mixed = 25;
    Comparison comparison = compare_with(faults);
    const FigureChange *wrong = figure_of(&comparison, "strict.wrong_hits");
    const double one_hit = 100.0 / (PARTICLES * TOY_ROWS);
    ck_assert_double_eq_tol(wrong->now.value, 25 * one_hit, 1e-9);
    ck_assert_double_eq_tol(wrong->error, 5 * one_hit, 0.05 * 5 * one_hit);
    ck_assert(wrong->paired && wrong->verdict == VERDICT_WORSE);
    ck_assert_uint_eq(comparison.physics.track_count, 0);
    comparison_free(&comparison);
}
END_TEST

START_TEST(lost_and_split_tracks_are_found_by_their_clusters) {
    Faults faults = SOUND;
    faults.lost = 16;
    faults.split = 20;
    Comparison comparison = compare_with(faults);
    const FigureChange *lost = figure_of(&comparison, "matched.lost"), *split = figure_of(&comparison, "matched.split");
    ck_assert(lost->base.value == 0 && lost->now.value == 16 && lost->error == 4 && lost->verdict == VERDICT_WORSE);
    ck_assert(split->base.value == 0 && split->now.value == 20 && split->verdict == VERDICT_WORSE);
    ck_assert_double_eq_tol(figure_of(&comparison, "tracks.tracks")->error, sqrt(16 + 20), 1e-9);
    ck_assert_double_eq(figure_of(&comparison, "tracks.long_tracks")->now.value, PARTICLES - 16 - 20);
    ck_assert_int_eq(figure_of(&comparison, "strict.clone_all")->verdict, VERDICT_WORSE);
    comparison_free(&comparison);

    ASSERT_CONTAINS(shell("tpctrack compare base new").out, "16 are lost and 20 split; of the new ones, 0 are gained");
    ck_assert_str_eq(shell_ok("sed -n '2p;$p' new/compare-tracks.csv").out, "lost,0,0,0.5,100\nsplit,0,299,0.5,100\n");
    ASSERT_CONTAINS(shell_ok("tpctrack compare new base").out, "16 are gained and 20 joined");
}
END_TEST

START_TEST(every_figure_has_a_direction_or_a_reason) {
    write_run("base", SOUND);
    json_t *blocks = json_load_file("base/qa.json", 0, NULL), *figures, *figure;
    const char *block, *name;
    int judged = 0;
    json_object_foreach (blocks, block, figures) {
        json_object_foreach (figures, name, figure) {
            const QaValue value = qa_value(figure);
            ck_assert_msg((value.better == QA_NEITHER) == (*value.reason != 0), "%s.%s", block, name);
            judged += value.better != QA_NEITHER;
        }
    }
    ck_assert_int_gt(judged, 80);
    json_decref(blocks);
}
END_TEST

START_TEST(damaged_objects_are_refused) {
    write_run("base", SOUND);
    write_run("new", SOUND);
    const char *names[] = {"head", "hit_offset", "hit_cluster", "strict.fake.objects", "strict.covered.objects"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        TpcError error;
        Npz file;
        ASSERT_OK(npz_read("base/objects.0.npz", &file, &error));
        *(uint32_t *)npz_find(&file, names[i])->data += 1000000;
        ASSERT_OK(npz_write("new/objects.0.npz", file.arrays, file.count, &error));
        npz_free(&file);
        shell_fails("tpctrack compare base new", 2, i ? "objects.0.npz is damaged" : "of format 1");
    }
    ASSERT_CONTAINS(shell_ok("rm new/objects.0.npz && tpctrack compare base new").out, "The tracks cannot be paired");
}
END_TEST

SUITE(compare_objects, a_resolution_is_compared_pair_by_pair, a_dedx_band_five_times_wider_is_named,
      a_rate_of_hits_has_the_error_of_the_tracks_that_changed, lost_and_split_tracks_are_found_by_their_clusters,
      every_figure_has_a_direction_or_a_reason, damaged_objects_are_refused)
