/* tpctrack selftest on the CPU. tests/emulator/check.sh runs it on a GPU's code, and plants faults for it to find. */
#include "tests/support/helpers.h"

#include <stdlib.h>

START_TEST(the_cpu_passes_on_an_event_with_tracks) {
    const Outcome outcome = shell_ok("tpctrack selftest --backend cpu");
    static const char *const passes[] = {"without a distortion map: the same bytes, for ",
                                         "with a distortion map: the same bytes, for "};
    for (int i = 0; i < COUNT_OF(passes); i++) {
        ASSERT_CONTAINS(outcome.out, passes[i]);
        ck_assert_int_gt(strtol(strstr(outcome.out, passes[i]) + strlen(passes[i]), NULL, 10), 50);
    }
}
END_TEST

START_TEST(a_gpu_that_is_asked_for_must_be_there) {
    static const char *const options[] = {"--backend cuda", "--backend hip", "--rtc"};
    for (int i = 0; i < COUNT_OF(options); i++) {
        const Outcome outcome =
            shell("CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 tpctrack selftest %s", options[i]);
        ck_assert_int_eq(outcome.status, 3);
        ck_assert(!strstr(outcome.out, "the same bytes"));
    }
}
END_TEST

SUITE(selftest, the_cpu_passes_on_an_event_with_tracks, a_gpu_that_is_asked_for_must_be_there)
