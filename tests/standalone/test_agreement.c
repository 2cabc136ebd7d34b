/* The runs of one event must give one hash. */
#include "io/text/record.h"
#include "standalone/run_loop/agreement.h"
#include "tests/support/helpers.h"

typedef struct {
    Setup setup;
    Job job;
    int checks;
} Bench;

static void open_bench(Bench *bench) {
    TpcError error;
    *bench = (Bench){0};
    shell_ok("tpctrack generate data --collisions 1 --dndeta 5");
    ASSERT_OK(setup_open(&bench->setup, "data", &(SetupOptions){.backend = TPC_BACKEND_CPU, .threads = 1}, &error));
    ASSERT_OK(setup_read(&bench->setup, 0, 0, &bench->job.event, &error));
    bench->job.entry = record_event(&bench->job.event);
}

static void close_bench(Bench *bench) {
    json_decref(bench->job.entry);
    event_free(&bench->job.event);
    setup_close(&bench->setup);
}

START_TEST(a_run_with_other_tracks_gives_3_unless_arithmetic_is_inexact) {
    Bench bench;
    TpcError error;
    open_bench(&bench);
    const TpcResult *result = setup_track(&bench.setup, &bench.job.event, 0, &error);
    ASSERT_OK(result);
    for (int run = 0; run < 2; run++) ASSERT_OK(agreement_add_run(&bench.job, result, "timed run", true, &error));
    const String first = string_format("%s", json_text_at(bench.job.entry, "hash"));
    result->tracks.chi2[0] += 1;
    ck_assert(!agreement_add_run(&bench.job, result, "timed run", true, &error));
    ck_assert_int_eq(error.status, 3);
    ASSERT_CONTAINS(error.message, first.text);
    result->tracks.chi2[0] += 1;
    ASSERT_OK(agreement_add_run(&bench.job, result, "timed run", false, &error));
    close_bench(&bench);
}

/* Spoils the last result that two trackers hand over: after two warm-up runs each, a lone run and the other's last. */
static bool spoil_the_seventh(void *context, const TpcResult *result, TpcError *error) {
    Bench *bench = context;
    if (++bench->checks == 7) result->tracks.chi2[0] += 1;
    return agreement_add_run(&bench->job, result, "run on two trackers", true, error);
}

START_TEST(runs_on_two_trackers_are_checked) {
    Bench bench;
    TpcError error;
    double period_ms;
    open_bench(&bench);
    ck_assert(!pipeline_repeat(&(Repetition){&bench.setup, &bench.job.event, 3, &bench, spoil_the_seventh}, &period_ms,
                               &error));
    ck_assert_int_eq(bench.checks, 7);
    ASSERT_CONTAINS(error.message, "the run on two trackers has the hash");
    close_bench(&bench);
}

START_TEST(what_the_outputs_need_changes_no_hash) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 5 --trd && tpctrack run data -o plain");
    shell_ok("tpctrack run data --runs 2 --frame-time pipeline --qa --tables --dump-stages && tpctrack diff plain out");
}

SUITE(agreement, a_run_with_other_tracks_gives_3_unless_arithmetic_is_inexact, runs_on_two_trackers_are_checked,
      what_the_outputs_need_changes_no_hash)
