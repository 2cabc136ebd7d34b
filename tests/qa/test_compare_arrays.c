/* Faults planted in the values of tracks: compare must fail on each, and name the array. */
#include "tests/support/helpers.h"

#include <math.h>

#include "io/npz/track_file.h"
#include "qa/compare/compare.h"
#include "qa/compare/subjects.h"

#define RUN "tpctrack run --qa --backend cpu --threads 1 "

static bool has(const Comparison *comparison, const char *name, const char *verdict) {
    size_t i;
    const json_t *check;
    json_array_foreach (comparison->checks, i, check)
        if (!strcmp(json_text_at(check, "name"), name)) return check_is(check, verdict);
    return false;
}

static Comparison compare_new(void) {
    TpcError error;
    Comparison comparison;
    ASSERT_OK(compare_folders(&comparison, "base", "new", (CompareRules){.threshold = 5}, &error));
    return comparison;
}

/* The hit lists stay valid: their bounds move, and their hits swap places. Whole numbers change in their second bit. */
static void spoil_array(const TpcTrackArray *array, const NpzArray *stored) {
    const uint64_t count = stored->rows * stored->width;
    if (array->per == TPC_PER_BOUND) {
        uint64_t *bounds = (uint64_t *)stored->data;
        for (uint64_t i = 1; i + 1 < count; i += 2) bounds[i] += (bounds[i + 1] - bounds[i]) / 4;
    } else if (!strcmp(array->name, "hit_cluster")) {
        uint32_t *hits = (uint32_t *)stored->data;
        for (uint64_t i = 0; i + 1 < count; i += 20) {
            const uint32_t first = hits[i];
            hits[i] = hits[i + 1];
            hits[i + 1] = first;
        }
    } else if (array->type[0] == 'f') {
        float *values = (float *)stored->data;
        for (uint64_t i = 0; i < count; i++) values[i] = isfinite(values[i]) ? 1.1F * values[i] : 1;
    } else {
        for (uint64_t i = 0; i < count; i++) ((uint8_t *)stored->data)[i * (size_t)(array->type[1] - '0')] ^= 2;
    }
}

/* The figures stay as they were, so nothing but the arrays can tell. */
START_TEST(a_fault_in_any_array_is_named) {
    shell_ok("tpctrack generate data --collisions 3 --dndeta 30 --trd && " RUN "data -o base && cp -r base new");
    TPC_EACH_TRACK_ARRAY (array) {
        TpcError error;
        Npz objects;
        ASSERT_OK(npz_read("base/objects.0.npz", &objects, &error));
        const NpzArray *stored = npz_find(&objects, array->name);
        ck_assert_msg(stored, "the sample has no %s", array->name);
        spoil_array(array, stored);
        ASSERT_OK(npz_write("new/objects.0.npz", objects.arrays, objects.count, &error));
        npz_free(&objects);
        Comparison comparison = compare_new();
        ck_assert_msg(has(&comparison, string_format("arrays.%s", array->name).text, "regression"), "%s passes. %s",
                      array->name, comparison_verdict(&comparison).text);
        comparison_free(&comparison);
    }
}
END_TEST

/* Every fourth track goes over to the next collision, and then one figure differs by far less than its error. */
START_TEST(tracks_that_swap_collisions_are_left_to_the_figures) {
    shell_ok("tpctrack generate data --collisions 3 --dndeta 30 && " RUN "data -o base && cp -r base new");
    TpcError error;
    Npz objects;
    ASSERT_OK(npz_read("base/objects.0.npz", &objects, &error));
    const NpzArray *stored = npz_find(&objects, "collision");
    for (uint64_t i = 0; i < stored->rows; i += 4) ((int32_t *)stored->data)[i]++;
    float *is_right = (float *)npz_find(&objects, "strict.right_collision")->data;
    *is_right = 1 - *is_right; /* of one particle, which gives the figure a paired error */
    ASSERT_OK(npz_write("new/objects.0.npz", objects.arrays, objects.count, &error));
    npz_free(&objects);
    ASSERT_CONTAINS(shell("tpctrack compare base new").out, "1 regression (arrays.collision)");

    json_t *figures = json_load_file("new/qa.json", 0, NULL);
    json_t *value = json_object_get(json_object_get(json_object_get(figures, "strict"), "right_collision"), "value");
    ck_assert_int_eq(json_real_set(value, json_real_value(value) + 0.001), 0);
    ck_assert_int_eq(json_dump_file(figures, "new/qa.json", 0), 0);
    json_decref(figures);
    Comparison comparison = compare_new();
    ck_assert(has(&comparison, "strict.right_collision", "same") && has(&comparison, "arrays.collision", "moved"));
    comparison_free(&comparison);
}
END_TEST

START_TEST(other_compressed_clusters_from_the_same_tracks_fail) {
    shell_ok(RUN "'" SOURCE_FOLDER "/testdata/sample' --set compress=1 -o base && cp -r base new");
    shell_ok("tpctrack compare base new");
    TpcError error;
    Npz objects;
    ASSERT_OK(npz_read("base/objects.0.npz", &objects, &error));
    *(uint64_t *)npz_find(&objects, "compressed_hash")->data ^= 1;
    ASSERT_OK(npz_write("new/objects.0.npz", objects.arrays, objects.count, &error));
    npz_free(&objects);
    ASSERT_CONTAINS(shell("tpctrack compare base new").out, "1 regression (compressed.content)");
    shell_ok(RUN "'" SOURCE_FOLDER "/testdata/sample' --set compress=1 --set remove_clusters=unattached -o new");
    ASSERT_CONTAINS(shell("tpctrack compare base new | sed -n '/^Regressions/,$p'").out, "compressed.bytes");
}
END_TEST

/* ---- whole runs, on tracks that were changed and given back ---- */

typedef void Fault(TpcTracks *tracks, size_t track);

static void flip_correlations(TpcTracks *tracks, size_t track) {
    for (size_t i = 1; i < 5; i++)
        for (size_t k = 0; k < i; k++) tracks->cov[15 * track + i * (i + 1) / 2 + k] *= -1;
}

static void copy_inner_end(TpcTracks *tracks, size_t track) {
    tracks->outer_x[track] = tracks->x[track];
    tracks->outer_alpha[track] = tracks->alpha[track];
    memcpy(&tracks->outer_param[5 * track], &tracks->param[5 * track], 5 * sizeof(float));
}

static void scale_momentum(TpcTracks *tracks, size_t track) { tracks->param[5 * track + 4] *= 1.001F; }

static void shift_outer_y(TpcTracks *tracks, size_t track) { tracks->outer_param[5 * track] += 0.1F; }

/* z follows, as it does when the tracker errs in the time. */
static void move_in_time(TpcTracks *tracks, size_t track, float bins) {
    const float dz = (float)tracks->side[track] * tpc_detector_nominal().drift_velocity * bins;
    tracks->time0[track] += bins;
    tracks->param[5 * track + 1] += dz;
    tracks->outer_param[5 * track + 1] += dz;
}

static void blur_time(TpcTracks *tracks, size_t track) {
    if (tracks->side[track]) move_in_time(tracks, track, (track % 2 ? 6.0F : -6.0F) * tracks->time0_error[track]);
}

static void nudge_time(TpcTracks *tracks, size_t track) {
    if (tracks->side[track]) move_in_time(tracks, track, 0.0005F * tracks->time0_error[track]);
}

static void give(const char *folder, Fault *fault) {
    TpcError error;
    TpcTracks tracks;
    ASSERT_OK(track_file_read("found/tracks.0.npz", NULL, &tracks, &error));
    for (size_t track = 0; track < tracks.count; track++) fault(&tracks, track);
    ASSERT_OK(track_file_write("tracks.0.npz", &tracks, NULL, &error));
    track_file_free(&tracks);
    shell_ok(RUN "'" SOURCE_FOLDER "/testdata/sample' --given tracks.0.npz -o %s", folder);
}

static void give_base(void) {
    shell_ok("tpctrack run '" SOURCE_FOLDER "/testdata/sample' --threads 1 --tracks -o found");
    shell_ok(RUN "'" SOURCE_FOLDER "/testdata/sample' --given found/tracks.0.npz -o base");
}

START_TEST(faults_that_leave_the_widths_alone_fail) {
    static const struct {
        Fault *fault;
        const char *check;
    } FAULTS[] = {{flip_correlations, "strict.pull_all"},
                  {copy_inner_end, "arrays.outer_x"},
                  {scale_momentum, "arrays.param"},
                  {shift_outer_y, "strict.outer_bias_y"},
                  {blur_time, "strict.time0_bins"}};
    give_base();
    for (int i = 0; i < COUNT_OF(FAULTS); i++) {
        give("new", FAULTS[i].fault);
        Comparison comparison = compare_new();
        ck_assert_msg(has(&comparison, FAULTS[i].check, "regression"), "not in %s. %s", FAULTS[i].check,
                      comparison_verdict(&comparison).text);
        comparison_free(&comparison);
    }
    shell_ok("tpctrack compare base new --accept time0 --accept 'strict.*' --accept 'field.*' --accept fit");
}
END_TEST

START_TEST(a_change_too_small_to_count_is_still_reported) {
    give_base();
    give("new", nudge_time);
    const Outcome outcome = shell_ok("tpctrack compare base new");
    ASSERT_CONTAINS(outcome.out, "The tracks changed (param, time0, outer_param), and no figure explains it.");
    ck_assert_ptr_null(strstr(outcome.out, "are identical"));
    ck_assert_ptr_null(strstr(shell_ok("tpctrack compare base base").out, "no figure explains"));
}
END_TEST

START_TEST(a_wrong_field_fails_without_truth_unless_it_is_accepted) {
    shell_ok("tpctrack generate data --preset full-demo --collisions 3 --truth 0 && " RUN "data --bz -5 -o base && " RUN
             "data --bz 5 -o new");
    const Outcome failed = shell("tpctrack compare base new --markdown");
    ck_assert_int_eq(failed.status, 1);
    ASSERT_CONTAINS(failed.out, "The runs differ in bz (-5 to 5)");
    ASSERT_CONTAINS(failed.out, "arrays.param | q/pT shrank in size by at least 3 errors, and no figure explains it");
    const Outcome accepted = shell_ok("tpctrack compare base new --accept '*' --json out.json");
    ASSERT_CONTAINS(accepted.out, "no regression in physics; speed was not judged. Accepted: ");
    shell_ok("grep -q '\"verdict\": \"accepted\"' out.json");
    ck_assert_int_eq(shell("tpctrack compare base new --accept clones").status, 1);
    shell_fails("tpctrack compare base new --accept strict.fakes", 2, "not 'strict.fakes'");
}
END_TEST

/* Each link of the page must lead to a plot, and those come before the tables. */
START_TEST(regressions_link_to_their_plots) {
    shell_ok(RUN "'" SOURCE_FOLDER "/testdata/sample' -o base && " RUN "'" SOURCE_FOLDER
                 "/testdata/sample' --bz -4.8 --set merge_chi2=0.5 -o new; tpctrack compare base new >out; true");
    shell_ok("python3 -c 'import re; page = open(\"new/compare.html\").read(); "
             "links = re.findall(\"<td[^>]*><a href=.#([^\\\"]*)\", page); assert \"width_Pt_vs_Pt\" in links; "
             "assert all(page.index(f\"id=\\\"{link}\\\"><svg\") < page.index(\">The two runs<\") for link in links)'");
    shell_ok("grep -q '>merge_chi2 = 0.5<' new/compare.html && grep -q '>looper_chi2 = ' new/report.html");
}
END_TEST

START_TEST(removal_and_entropy_count_as_compression) {
    static const char *const KEYS[] = {"stages.removal_lost_one_pass", "tracks.clusters_useless",
                                       "tracks.entropy_per_original"};
    for (int i = 0; i < COUNT_OF(KEYS); i++) ck_assert_str_eq(subject_of(KEYS[i]).name, "compression");
}
END_TEST

START_TEST(a_collision_that_is_used_again_does_not_shrink_the_errors) {
    shell_ok("tpctrack generate data --preset full-demo --collisions 2 --events 4 && " RUN "data -o all");
    json_t *figures = json_load_file("all/qa.json", 0, NULL);
    const QaValue uses = qa_value_at(figures, "strict.collision_uses"), pull = qa_value_at(figures, "strict.pull_y");
    ck_assert_double_eq_tol(uses.value, 4, 0.01);
    ck_assert_double_ge(pull.error, 0.95 * pull.value / sqrt((double)pull.entries / 4));
    json_decref(figures);
}
END_TEST

SUITE(compare_arrays, a_fault_in_any_array_is_named, tracks_that_swap_collisions_are_left_to_the_figures,
      other_compressed_clusters_from_the_same_tracks_fail, faults_that_leave_the_widths_alone_fail,
      a_change_too_small_to_count_is_still_reported, a_wrong_field_fails_without_truth_unless_it_is_accepted,
      regressions_link_to_their_plots, a_collision_that_is_used_again_does_not_shrink_the_errors,
      removal_and_entropy_count_as_compression)
