/* Runs every suite, or those named on the command line. Each test has a process and a temporary folder of its own. */
#include "suite_list.h"
#include "tests/support/helpers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/output.h"

#define DECLARE(topic) Suite *topic##_suite(void);
ALL_SUITES(DECLARE)

#define LIST(topic) {#topic, topic##_suite},
static const struct {
    const char *name;
    Suite *(*create)(void);
} suites[] = {ALL_SUITES(LIST)};
enum { SUITE_COUNT = sizeof suites / sizeof suites[0] };

static bool add_suite(SRunner *runner, const char *name) {
    for (int i = 0; i < SUITE_COUNT; i++) {
        if (strcmp(suites[i].name, name) != 0) continue;
        srunner_add_suite(runner, suites[i].create());
        return true;
    }
    fprintf(stderr, "There is no suite '%s'. The suites are:", name);
    for (int i = 0; i < SUITE_COUNT; i++) fprintf(stderr, " %s", suites[i].name);
    fputc('\n', stderr);
    return false;
}

/* After the tests, since a GPU runtime that has started does not survive a fork. */
static void note_absent_parts(void) {
    for (TpcBackend backend = TPC_BACKEND_CUDA; backend <= TPC_BACKEND_HIP; backend++) {
        char name[8];
        TpcError why = {.message = "no card is found"};
        tpc_backend_barred(backend, &why);
        can_test(tpc_device_name(backend, 0, name, sizeof name),
                 string_format("kernels on a %s card", tpc_backend_name(backend)).text,
                 tpc_backend_built(backend) ? why.message : "the backend is not built in");
    }
#ifndef TPC_HAS_DISPLAY
    can_test(false, "the viewer", "it is not built in");
#endif
}

int main(int argc, char **argv) {
    SRunner *runner = srunner_create(NULL);
    for (int i = 1; i < argc; i++)
        if (!add_suite(runner, argv[i])) exit(2);
    for (int i = 0; argc == 1 && i < SUITE_COUNT; i++) add_suite(runner, suites[i].name);

    const char *parent = getenv("TMPDIR");
    String root = path_join(parent ? parent : "/tmp", "tpctrack-tests.XXXXXX");
    if (!mkdtemp(root.text) || chdir(root.text) != 0) {
        perror(root.text);
        exit(3);
    }
    setenv("TMPDIR", root.text, 1);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    note_absent_parts();
    print_skipped();
    remove_tree(root.text);
    return failed ? 1 : 0;
}
