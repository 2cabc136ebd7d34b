/* scripts/benchmark.sh, in a repository whose "build" is a wrapper of the executable under test. */
#include "tests/support/helpers.h"
#include "tests/support/qa_toy.h"

#define BENCHMARK "'" SOURCE_FOLDER "/scripts/benchmark.sh' --data '" SOURCE_FOLDER "/testdata/sample' "

static void commit_wrapper(const char *name) {
    write_text("Makefile", "all:\n\tinstall -D wrapper build/tpctrack\n");
    shell_ok("git init -q && git add Makefile wrapper && "
             "git -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit -qm %s",
             name);
}

static void commit(const char *name, const char *run_options) {
    write_text("wrapper", string_format("#!/bin/sh\n[ $1 = run ] || exec tpctrack \"$@\"\n"
                                        "printf '%s ' >>order\nexec tpctrack \"$@\" --threads 1 %s\n",
                                        name, run_options)
                              .text);
    commit_wrapper(name);
}

/* Its "run" copies a round that was written beforehand. */
static void commit_noisy(const char *name, double fit_factor) {
    write_noisy_rounds(name, 1, 40, fit_factor);
    write_text("wrapper", string_format("#!/bin/sh\n[ $1 = run ] || exec tpctrack \"$@\"\n"
                                        "while [ $1 != -o ]; do shift; done\nmkdir -p $2 && cp %s/${2##*/}/* $2\n",
                                        name)
                              .text);
    commit_wrapper(name);
}

START_TEST(revisions_alternate_and_the_verdict_is_the_status) {
    commit("old", "");
    commit("new", "--set min_hits=150");
    const Outcome outcome = shell(BENCHMARK "--rounds 4 --runs 1 --threshold 1000 HEAD~1");
    ck_assert_msg(outcome.status == 1, "status %d: %.1500s", outcome.status, outcome.err);
    ck_assert_str_eq(shell_ok("cat order").out, "old new new old old new new old ");
    ASSERT_CONTAINS(outcome.out, "Medians of 4 and 4 samples");
    ASSERT_CONTAINS(outcome.out, "min_hits");
    ASSERT_CONTAINS(outcome.out, "WORSE");
    ck_assert(path_exists("build-benchmark/compare.html"));

    ASSERT_CONTAINS(shell(BENCHMARK "nowhere").err, "nowhere is not a git revision");
    ASSERT_CONTAINS(shell(BENCHMARK "-o . HEAD").err, "is not empty");
}
END_TEST

START_TEST(rounds_are_added_until_the_speed_is_settled_or_up_to_the_limit) {
    commit_noisy("old", 1);
    commit_noisy("new", 2);
    const Outcome settled = shell(BENCHMARK "--rounds 5 --max-rounds 40 --require speed --json out.json HEAD~1");
    ck_assert_msg(settled.status == 1, "status %d: %.1500s", settled.status, settled.err);
    ASSERT_CONTAINS(settled.err, "round 6 of ");
    ASSERT_CONTAINS(settled.out, "1 regression (fit)");
    shell_ok("grep -q '\"verdict\": \"regression\"' out.json && test ! -e build-benchmark/new/40");

    const Outcome limited = shell(BENCHMARK "--rounds 4 --max-rounds 5 --require speed HEAD~1");
    ck_assert_int_eq(limited.status, 2);
    ASSERT_CONTAINS(limited.out, "Medians of 5 and 5 samples");
    ASSERT_CONTAINS(limited.err, "speed is inconclusive");
}
END_TEST

/* BASE has none of the later presets and settings, and NEW's generator is broken. The samples are made small. */
START_TEST(the_default_samples_are_those_of_base_and_both_count) {
    write_text("wrapper", "#!/bin/sh\ncase \"$*\" in\n*--help) tpctrack \"$@\" | sed s/full-run3//g ;;\n"
                          "*remove_clusters*) exit 2 ;;\n"
                          "*full-pbpb*) exec tpctrack \"$@\" --library pp --collisions 1 ;;\n"
                          "generate*) exec tpctrack \"$@\" --dndeta 30 ;;\n*) exec tpctrack \"$@\" ;;\nesac\n");
    commit_wrapper("old");
    write_text("wrapper", "#!/bin/sh\ncase $1 in\ngenerate) exit 3 ;;\nrun) exec tpctrack \"$@\" --set trd_chi2=1 ;;\n"
                          "*) exec tpctrack \"$@\" ;;\nesac\n");
    commit_wrapper("new");
    const Outcome outcome = shell("'" SOURCE_FOLDER "/scripts/benchmark.sh' --rounds 1 --runs 1 --require physics "
                                  "--json out.json HEAD~1");
    ck_assert_msg(outcome.status == 1, "status %d: %.1500s", outcome.status, outcome.err);
    ASSERT_CONTAINS(outcome.out,
                    "lacks it: remove_clusters=useless.\n\nLeft out, since a revision lacks it: distortions.");
    shell_ok("cd build-benchmark && grep -q '\"verdict\": \"pass\"' compare.json && cmp trd/compare.json ../out.json");
    shell_ok("grep -q '\"compressed\"' build-benchmark/new/1/run.json");
}
END_TEST

SUITE(benchmark, the_default_samples_are_those_of_base_and_both_count,
      revisions_alternate_and_the_verdict_is_the_status, rounds_are_added_until_the_speed_is_settled_or_up_to_the_limit)
