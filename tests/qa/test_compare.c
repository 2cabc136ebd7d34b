/* compare: what it catches, what it lets pass and what it refuses. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdlib.h>

#include "qa/compare/compare.h"
#include "tests/support/qa_toy.h"

/* ---- simulated benchmarks ---- */

enum { KERNELS = 12, SAMPLES = 10, FIGURES = 40 };

static double normal(unsigned short *seed) { return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed)); }

typedef struct {
    double ms[KERNELS + 1][SAMPLES];
    Timing kernels[KERNELS];
    Timings timings;
} Benchmark;

/* Each run has noise of its own, each kernel as much again, and one run in twenty is disturbed by half. Kernels from
 * `first_slow` on take a tenth longer. */
static void simulate(Benchmark *benchmark, double noise, int first_slow, unsigned short *seed) {
    static const char names[] = "abcdefghijkl";
    *benchmark = (Benchmark){.timings = {.samples = SAMPLES, .kernels = benchmark->kernels, .count = KERNELS}};
    for (int run = 0; run < SAMPLES; run++) {
        const double luck = exp(noise * normal(seed)) * (erand48(seed) < 0.05 ? 1.5 : 1);
        for (int k = 0; k < KERNELS; k++)
            benchmark->ms[KERNELS][run] += benchmark->ms[k][run] =
                (k + 3) * luck * exp(noise * normal(seed)) * (k >= first_slow ? 1.1 : 1);
    }
    for (int k = 0; k <= KERNELS; k++)
        *(k < KERNELS ? &benchmark->kernels[k] : &benchmark->timings.total) =
            (Timing){names + k, "", 0, benchmark->ms[k], qa_median(benchmark->ms[k], SAMPLES)};
}

static bool speed_alarm(double noise, int first_slow, unsigned short *seed) {
    TpcError error;
    Benchmark base, now;
    SpeedChange speed;
    simulate(&base, noise, KERNELS, seed);
    simulate(&now, noise, first_slow, seed);
    ASSERT_OK(compare_speed(&speed, &base.timings, &now.timings, 5, &error));
    bool alarm = speed.total.verdict == VERDICT_WORSE;
    for (int i = 0; i < speed.count; i++) alarm |= speed.kernels[i].verdict == VERDICT_WORSE;
    free(speed.kernels);
    return alarm;
}

/* The figures of a sample of its own: efficiencies of 80% to 99.5%, of 500 particles each. */
static json_t *simulate_figures(unsigned short *seed) {
    QaSums sums = {0};
    for (int i = 0; i < FIGURES; i++) {
        QaFigure *figure =
            qa_book_figure(&sums, QA_BLOCK_FIELD,
                           (QaFigureInfo){string_format("%d", i).text, "", QA_PERCENT, QA_ALWAYS(QA_HIGHER), NULL});
        for (int particle = 0; particle < 500; particle++)
            qa_ratio_add(&figure->ratio, erand48(seed) > 0.005 * (i + 1), 1);
    }
    json_t *figures = qa_figures_json(&sums);
    qa_sums_free(&sums);
    return figures;
}

static bool physics_alarm(unsigned short *seed) {
    TpcError error;
    RunFolder base = {.figures = simulate_figures(seed)}, now = {.figures = simulate_figures(seed)};
    PhysicsChange physics;
    ASSERT_OK(compare_physics(&physics, &base, &now, 0, &error));
    ck_assert_int_eq(physics.judged, FIGURES);
    bool alarm = false;
    for (int i = 0; i < physics.count; i++) alarm |= physics.figures[i].verdict == VERDICT_WORSE;
    physics_change_free(&physics);
    run_folder_free(&base);
    run_folder_free(&now);
    return alarm;
}

START_TEST(false_alarms_come_less_than_one_time_in_twenty) {
    enum { TRIALS = 1000 };
    unsigned short seed[3] = {1, 2, 3};
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) alarms += speed_alarm(0.1, KERNELS, seed) || physics_alarm(seed);
    printf("compare: %d false alarms in %d trials with 10%% noise\n", alarms, TRIALS);
    ck_assert_int_lt(alarms, TRIALS / 20);
}
END_TEST

START_TEST(a_tenth_slower_is_caught_through_noise) {
    enum { TRIALS = 200 };
    unsigned short seed[3] = {4, 5, 6};
    int all = 0, one = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        all += speed_alarm(0.02, 0, seed), one += speed_alarm(0.01, KERNELS - 1, seed);
    printf("compare: of %d slowdowns by 10%%, %d are caught in the total and %d in one kernel\n", TRIALS, all, one);
    ck_assert_int_ge(all, TRIALS * 9 / 10);
    ck_assert_int_ge(one, TRIALS * 6 / 10);
}
END_TEST

/* Of 10,000 tracks `fakes` are fake, and of as many clusters `shared` have several labels. */
static RunFolder sample_with(int clusters, int fakes, int shared) {
    QaSums sums = {0};
    QaFigure *fake =
        qa_book_figure(&sums, QA_BLOCK_STRICT, (QaFigureInfo){"fake", "", QA_PERCENT, QA_ALWAYS(QA_LOWER), NULL});
    QaFigure *crowding =
        qa_book_figure(&sums, QA_BLOCK_FIELD, (QaFigureInfo){"several_labels", "", QA_PERCENT, QA_OF_THE_INPUT, NULL});
    for (int i = 0; i < 10000; i++) {
        qa_ratio_add(&fake->ratio, i < fakes, 1);
        qa_ratio_add(&crowding->ratio, i < shared, 1);
    }
    json_t *record = json_pack("{s[{si si}]}", "events", "index", 0, "clusters", clusters);
    const RunFolder folder = {.records = record, .record = record, .figures = qa_figures_json(&sums)};
    qa_sums_free(&sums);
    return folder;
}

static Verdict verdict_on_fakes(int fakes, int shared) {
    TpcError error;
    PhysicsChange physics;
    RunFolder base = sample_with(1, 100, 200), now = sample_with(2, fakes, shared);
    ASSERT_OK(compare_physics(&physics, &base, &now, 3.5, &error));
    ck_assert_str_eq(physics.figures[1].name, "fake");
    const Verdict verdict = physics.figures[1].verdict;
    physics_change_free(&physics);
    run_folder_free(&base);
    run_folder_free(&now);
    return verdict;
}

START_TEST(a_more_crowded_sample_may_have_more_failures) {
    ck_assert_int_eq(verdict_on_fakes(200, 200), VERDICT_WORSE);
    ck_assert_int_eq(verdict_on_fakes(200, 400), VERDICT_SAME);
    ck_assert_int_eq(verdict_on_fakes(800, 400), VERDICT_WORSE);
}
END_TEST

/* ---- the command ---- */

static Outcome compare(const char *arguments, int status) {
    const Outcome outcome = shell("tpctrack compare %s", arguments);
    ck_assert_msg(outcome.status == status, "compare %s gave %d: %.1500s%.500s", arguments, outcome.status, outcome.out,
                  outcome.err);
    return outcome;
}

START_TEST(a_slowdown_fails_and_a_gain_passes) {
    write_record("base", "chip", 100, 7, 100);
    write_record("slow", "chip", 100, 7, 110);
    write_record("close", "chip", 100, 7, 104);
    const Outcome slower = compare("base slow", 1);
    ASSERT_CONTAINS(slower.out, "+10.0%   0.00029  SLOWER");
    ASSERT_CONTAINS(slower.out, "Verdict: 3 regressions (total time, seed, fit)");
    ASSERT_CONTAINS(compare("slow base", 0).out, "faster");
    compare("base close", 0);
    compare("base close --threshold 3", 1);
    ASSERT_CONTAINS(compare("base slow --markdown", 1).out,
                    "| **fit** | **fit** | **60.180** | **66.198** | **+10.0%** |");
}
END_TEST

START_TEST(work_may_move_between_kernels_if_the_total_gains) {
    write_record("base", "chip", 100, 7, 100);
    write_record("new", "chip", 100, 7, 90);
    shell_ok("sed -i 's/\"name\": \"seed\"/\"name\": \"x\"/; s/\"name\": \"fit\"/\"name\": \"seed\"/;"
             "s/\"stage\": \"fit\"/\"stage\": \"sector\"/' new/run.json");
    const Outcome outcome = compare("base new", 0);
    ASSERT_CONTAINS(outcome.out, "slower, but the total gains");
    ASSERT_CONTAINS(outcome.out, "gone");
}
END_TEST

START_TEST(short_kernels_are_only_on_the_page) {
    write_record("base", "chip", 100, 7, 100);
    shell_ok("cp -r base new && sed -i 's/\"kernels\": \\[/&{\"name\": \"blink\", \"stage\": \"fit\", "
             "\"launches\": 1, \"ms\": [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]},/' new/run.json");
    const Outcome outcome = compare("base new", 0);
    ASSERT_CONTAINS(outcome.out, "Kernels too short to judge: 1.");
    ck_assert_ptr_null(strstr(outcome.out, "blink"));
    shell_ok("grep -q blink new/compare.html");
}
END_TEST

/* Another process took half of the wall time of `busy`. */
START_TEST(cpu_time_is_judged_if_both_runs_have_it) {
    write_record("base", "chip", 100, 7, 100);
    write_record("busy", "chip", 100, 7, 200);
    const char *add_cpu_time = "python3 -c 'import json, sys; path = sys.argv[1] + \"/run.json\"; "
                               "record = json.load(open(path)); event = record[\"events\"][0]; "
                               "[o.update(cpu_ms=[t * float(sys.argv[2]) for t in o.get(\"ms\") or o[\"wall_ms\"]]) "
                               "for o in [event, *event[\"kernels\"]]]; json.dump(record, open(path, \"w\"))'";
    shell_ok("%s busy 0.5", add_cpu_time);
    ASSERT_CONTAINS(compare("base busy", 1).out, "samples of wall time");
    shell_ok("%s base 1", add_cpu_time);
    ASSERT_CONTAINS(compare("base busy --require speed", 0).out, "samples of CPU time");
    shell_ok("%s busy 0.55", add_cpu_time);
    ASSERT_CONTAINS(compare("base busy --require speed", 2).out, "was disturbed by other processes");
    shell_ok("%s busy 0.75", add_cpu_time);
    compare("base busy --accept time.fit", 1);
    ASSERT_CONTAINS(compare("base busy --accept speed", 0).out, "Accepted: total time, seed, fit.");
}
END_TEST

START_TEST(each_round_is_one_sample) {
    for (int round = 0; round < 5; round++) {
        write_record(string_format("base/%d", round).text, "chip", 100, 3, 100 + round);
        write_record(string_format("new/%d", round).text, "chip", 100, 3, 110 + round);
    }
    ASSERT_CONTAINS(compare("base new", 1).out, "Medians of 5 and 5 samples");
    write_record("new/5", "other chip", 100, 3, 100);
    ASSERT_CONTAINS(compare("base new", 2).err, "not rounds of one benchmark");
}
END_TEST

START_TEST(a_kernel_twice_as_slow_in_noise_is_no_pass) {
    write_noisy_rounds("base", 1, 5, 1);
    write_noisy_rounds("new", 1, 5, 2);
    const Outcome outcome = compare("base new --require speed --json new.json --junit new.xml", 2);
    ASSERT_CONTAINS(outcome.out, "speed is inconclusive (total time, seed, fit)");
    ck_assert_ptr_null(strstr(outcome.out, "no regression"));
    ASSERT_CONTAINS(shell_ok("cat new.xml").out, "<error message=\"speed is inconclusive: about ");
    json_t *json = json_load_file("new.json", 0, NULL);
    ck_assert_str_eq(json_text_at(json, "verdict"), "inconclusive");
    const int rounds = (int)json_number_at(json, "samples_to_settle");
    json_decref(json);
    ck_assert(rounds > 5 && rounds < 30);
    ASSERT_CONTAINS(outcome.err, string_format("about %d runs or rounds", rounds).text);

    write_noisy_rounds("base", 6, rounds, 1);
    write_noisy_rounds("new", 6, rounds, 2);
    ASSERT_CONTAINS(compare("base new --require speed", 1).out, "1 regression (fit)");
}
END_TEST

START_TEST(added_rounds_must_show_more) {
    for (int round = 0; round < 40; round++) {
        write_record(string_format("base/%d", round).text, "chip", 100, 1, 100 + 2 * round);
        write_record(string_format("new/%d", round).text, "chip", 100, 1, 115 + 2 * round);
    }
    /* The chance is 0.45%: enough with ten rounds, but not with forty. */
    ASSERT_CONTAINS(compare("base new --require speed", 2).out, "p = 0.0045");
}
END_TEST

START_TEST(noise_that_could_hide_a_slowdown_is_no_pass_either) {
    write_noisy_rounds("base", 1, 5, 1);
    ASSERT_CONTAINS(compare("base base --require speed", 2).err, "inconclusive");
    write_noisy_rounds("base", 6, 60, 1);
    ASSERT_CONTAINS(compare("base base --require speed", 0).out, "no regression in speed");
}
END_TEST

START_TEST(failed_and_missing_events_fail) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 3 --events 4 && tpctrack run data -o base");
    shell_ok("tpctrack run data --count 3 -o fewer && tpctrack run data --shard 0/2 -o parts/shard.0");
    shell_ok("tpctrack merge --partial -o partial parts && truncate -s 1000 data/event.[123].dump");
    shell_fails("tpctrack run data --continue-on-error -o failed", 2, "events left out");
    const Outcome failed = compare("base failed", 1);
    ASSERT_CONTAINS(failed.out, "events failed or missing: 3; 3 regressions (event 1, event 2, event 3)");
    ASSERT_CONTAINS(failed.out, "failed: ");
    ASSERT_CONTAINS(compare("failed failed", 1).out, "(event 1, event 2, event 3)");
    ASSERT_CONTAINS(compare("base fewer", 1).out, "1 regression (event 3)");
    ASSERT_CONTAINS(compare("partial partial", 1).out, "2 regressions (event 1, event 3)");
    ASSERT_CONTAINS(compare("failed base", 2).out, "Events that failed in the base: 3.");
    compare("fewer base", 2);
}
END_TEST

START_TEST(junit_and_json_list_every_check) {
    write_times("<base>", "chip", 100, 7, 90, 10);
    write_times("new", "chip", 100, 7, 90, 12);
    shell_ok("sed -i 's/\"name\": \"fit\"/\"name\": \"a<\\\\\"\\&\"/' '<base>/run.json' new/run.json");
    compare("'<base>' new --junit out.xml --json out.json", 1);
    const Outcome cases =
        shell_ok("python3 -c 'import xml.etree.ElementTree as E; s = E.parse(\"out.xml\").getroot()[0]; "
                 "print(*map(s.get, (\"tests\", \"failures\", \"skipped\")), "
                 "*(c.get(\"name\") + \":\" + c[0].tag for c in s), sep=\"|\")'");
    ck_assert_str_eq(cases.out, "5|1|1|all events:system-out|total time:system-out|sector.seed:system-out|"
                                "fit.a<\"&:failure|figures:skipped\n");
    json_t *json = json_load_file("out.json", 0, NULL);
    const json_t *check = json_array_get(json_object_get(json, "checks"), 3);
    ck_assert_str_eq(json_text_at(json, "verdict"), "regression");
    ck_assert_str_eq(json_text_at(json_object_get(json, "base"), "folder"), "<base>");
    ck_assert_str_eq(json_text_at(check, "verdict"), "regression");
    ck_assert_double_eq_tol(json_number_at(check, "new") / json_number_at(check, "base"), 1.2, 1e-9);
    json_decref(json);
    ASSERT_CONTAINS(compare("new new --junit nowhere/out.xml", 2).err, "nowhere/out.xml");
}
END_TEST

START_TEST(times_that_cannot_be_compared_are_refused) {
    write_record("base", "chip", 100, 7, 100);
    write_record("device", "other chip", 100, 7, 200);
    write_record("data", "chip", 101, 7, 200);
    write_record("once", "chip", 100, 1, 200);
    ASSERT_CONTAINS(compare("base device", 2).out, "Refusing to compare times: the two runs are on different devices");
    ASSERT_CONTAINS(compare("base data", 2).out, "Refusing to compare times: the two runs are on different data");
    shell_ok("cp -r base history && sed -i 's/\"format\": 1/&, \"timed_with_history\": true/' history/run.json");
    ASSERT_CONTAINS(compare("base history", 2).out, "timed while it recorded its stages");
    ASSERT_CONTAINS(compare("base once", 2).out, "Too few to judge");
    ASSERT_CONTAINS(compare("base base --require both", 2).err, "cannot judge physics");
    ASSERT_CONTAINS(compare("base missing", 2).err, "missing");
    write_text("once/qa.json", "{\"format\": 1,\n oops");
    ASSERT_CONTAINS(compare("base once", 2).err, "line 2");
}
END_TEST

/* Of 1,500 particles, those from `first` up to `end` are found. */
static void write_run(const char *folder, const char *device, uint32_t first, uint32_t end) {
    Toy *toy = toy_create(1500, false);
    for (uint32_t i = first; i < end; i++) toy_track(toy, &toy->result.tracks, i, 0, TOY_ROWS);
    toy_write(toy, folder);
    toy_destroy(toy);
    write_record(folder, device, 150000, 7, 100);
}

START_TEST(a_point_of_efficiency_is_caught_and_its_particles_are_listed) {
    write_run("base", "chip", 1, 1426);
    write_run("worse", "chip", 0, 1410);
    write_run("shuffled", "other chip", 21, 1443);
    const Outcome outcome = compare("base worse -o page", 1);
    ASSERT_CONTAINS(outcome.out,
                    "strict.eff_core                              95.00       94.00      -1.00     0.27  %     WORSE");
    ASSERT_CONTAINS(outcome.out, "16 lost and 1 gained");
    ck_assert_str_eq(shell_ok("sed -n '2p;$p' page/compare.csv").out, "lost,0,1410,1,0,100\ngained,0,0,1,0,100\n");
    shell_ok(
        "grep -q 'data-name=\"efficiencyFindablePrimVsPt\"' page/compare.html && grep -q 'new / base' page/*.html");
    ASSERT_CONTAINS(shell_ok("grep -m 1 '<h2' page/compare.html").out, "id=\"section0\">Regressions<");
    shell_ok("grep -q '<a href=\"#section0\">Regressions</a>' page/compare.html");
    ASSERT_CONTAINS(compare("worse base", 0).out, "better");
    ASSERT_CONTAINS(compare("base shuffled", 0).out, "no regression in physics; speed was not judged");
    compare("base shuffled --require speed", 2);
    shell_ok("sed -i 's/\"format\": 1/\"format\": 1, \"files\": []/' worse/run.json");
    ASSERT_CONTAINS(compare("base worse", 0).out, "worse has no qa.json");
}
END_TEST

START_TEST(other_collisions_from_the_same_tracks_fail) {
    write_run("0", "chip", 0, 20);
    shell_ok("cp -r 0 1; for n in 0 1; do sed -i 's/\"format\": 1/&, \"file_sums\": {\"collisions.0.npz\": '$n}/ "
             "$n/run.json; done");
    compare("0 0", 0);
    ASSERT_CONTAINS(compare("0 1", 1).out, "1 regression (collisions.content)");
}
END_TEST

START_TEST(settings_are_listed_and_names_stay_text) {
    write_record("base", "<b>|chip", 100, 7, 100);
    write_record("<i>", "<b>|chip", 100, 7, 100);
    shell_ok("sed -i 's/\"rebuild\": 1/\"rebuild\": 0/' base/run.json");
    const Outcome outcome = compare("base '<i>' --markdown", 0);
    ASSERT_CONTAINS(outcome.out, "| rebuild | 0 | 1 |");
    ASSERT_CONTAINS(outcome.out, "\\<b\\>\\|chip");
    shell_ok("grep -q '&#60;i&#62;' '<i>/compare.html' && ! grep -q '<[bi]>' '<i>/compare.html'");
}
END_TEST

SUITE(compare, false_alarms_come_less_than_one_time_in_twenty, a_tenth_slower_is_caught_through_noise,
      a_more_crowded_sample_may_have_more_failures, a_slowdown_fails_and_a_gain_passes,
      work_may_move_between_kernels_if_the_total_gains, short_kernels_are_only_on_the_page,
      cpu_time_is_judged_if_both_runs_have_it, each_round_is_one_sample, a_kernel_twice_as_slow_in_noise_is_no_pass,
      added_rounds_must_show_more, noise_that_could_hide_a_slowdown_is_no_pass_either, failed_and_missing_events_fail,
      junit_and_json_list_every_check, times_that_cannot_be_compared_are_refused,
      a_point_of_efficiency_is_caught_and_its_particles_are_listed, other_collisions_from_the_same_tracks_fail,
      settings_are_listed_and_names_stay_text)
