/* scripts/benchmark.sh, in a repository whose "build" is a wrapper of the executable under test. */
#include "tests/support/helpers.h"

#define BENCHMARK "'" SOURCE_FOLDER "/scripts/benchmark.sh' --data '" SOURCE_FOLDER "/testdata/sample' "

static void commit(const char *name, const char *run_options) {
    write_text("wrapper", string_format("#!/bin/sh\n[ $1 = run ] || exec tpctrack \"$@\"\n"
                                        "printf '%s ' >>order\nexec tpctrack \"$@\" --threads 1 %s\n",
                                        name, run_options)
                              .text);
    shell_ok("git add Makefile wrapper && git -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false "
             "commit -qm %s",
             name);
}

START_TEST(revisions_alternate_and_the_verdict_is_the_status) {
    write_text("Makefile", "all:\n\tinstall -D wrapper build/tpctrack\n");
    shell_ok("git init -q");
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

SUITE(benchmark, revisions_alternate_and_the_verdict_is_the_status)
