/* What every suite needs. A test starts in an empty temporary folder, so it may use relative paths freely.
 * SOURCE_FOLDER is the checkout and TPCTRACK_PATH the executable under test. */
#ifndef TESTS_SUPPORT_HELPERS_H
#define TESTS_SUPPORT_HELPERS_H

#include <check.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "io/path.h"

/* Ends each test_<topic>.c: SUITE(topic, first_test, second_test, ...). */
#define SUITE(topic, ...)                                                                                              \
    Suite *topic##_suite(void) {                                                                                       \
        Suite *suite = suite_create(#topic);                                                                           \
        ADD_TESTS(add_case(suite), __VA_ARGS__);                                                                       \
        return suite;                                                                                                  \
    }

/* For a suite that writes its own <topic>_suite(), to add loop tests or leave tests out. */
TCase *add_case(Suite *suite);
void add_tests(TCase *test_case, const TTest *const *tests);
#define ADD_TESTS(test_case, ...) add_tests(test_case, (const TTest *const[]){__VA_ARGS__, NULL})

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Asserts that a call which reports to the TpcError `error` succeeded. */
#define ASSERT_OK(call) ck_assert_msg(call, "%s: %s", #call, error.message)
/* For long loops: Check writes a note of every assertion that passes, and this does not. */
#define REQUIRE(condition) ((condition) ? (void)0 : (void)ck_abort_msg("not so: %s", #condition))
#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "'%s' is not in: %.1500s", part, text)

/* How a command ended: its exit status (128 + n for signal n) and the start of what it printed. */
typedef struct {
    int status;
    char out[1 << 15], err[1 << 13];
} Outcome;

/* Runs a shell command line, in which `tpctrack` is the executable under test. */
Outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Likewise, and asserts that it exits with 0. */
Outcome shell_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Asserts that a command line exits with this status, and has `message` in what it prints to stderr. */
void shell_fails(const char *line, int status, const char *message);

void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
/* The whole file, followed by a NUL; the caller frees it. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* Passes on `possible`. If that is false, the runner lists `what` as skipped, and why. For use outside the tests. */
bool can_test(bool possible, const char *what, const char *why);
void print_skipped(void);

/* Files written by O2 itself, which are not part of the project: the folder in $TPCTRACK_O2_SAMPLES, or NULL.
 * A suite adds the tests that need them only if they are there. */
const char *o2_samples(void);

#endif
