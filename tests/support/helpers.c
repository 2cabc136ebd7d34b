#include "tests/support/helpers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void enter_empty_folder(void) {
    String folder = path_join(getenv("TMPDIR"), "test.XXXXXX");
    ck_assert(mkdtemp(folder.text) && chdir(folder.text) == 0);
}

TCase *add_case(Suite *suite) {
    TCase *test_case = tcase_create("all");
    tcase_set_timeout(test_case, 300); /* catches a hang; a busy machine must not trip it */
    tcase_add_checked_fixture(test_case, enter_empty_folder, NULL);
    suite_add_tcase(suite, test_case);
    return test_case;
}

void add_tests(TCase *test_case, const TTest *const *tests) {
    for (; *tests; tests++) tcase_add_test(test_case, *tests);
}

static void read_back(FILE *file, char *text, size_t size) {
    rewind(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
}

static Outcome run_line(const char *line) {
    FILE *out = tmpfile(), *err = tmpfile();
    ck_assert(out && err);
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        char *search_path;
        if (asprintf(&search_path, "%s:%s", path_parent(TPCTRACK_PATH).text, getenv("PATH")) < 0) _exit(127);
        setenv("PATH", search_path, 1);
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    Outcome outcome = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    read_back(out, outcome.out, sizeof outcome.out);
    read_back(err, outcome.err, sizeof outcome.err);
    return outcome;
}

#define FORMAT_LINE(line, format)                                                                                      \
    char line[8192];                                                                                                   \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    vsnprintf(line, sizeof(line), format, arguments);                                                                  \
    va_end(arguments)

Outcome shell(const char *format, ...) {
    FORMAT_LINE(line, format);
    return run_line(line);
}

Outcome shell_ok(const char *format, ...) {
    FORMAT_LINE(line, format);
    Outcome outcome = run_line(line);
    ck_assert_msg(outcome.status == 0, "'%.500s' exits with %d: %.1500s %.500s", line, outcome.status, outcome.err,
                  outcome.out);
    return outcome;
}

void shell_fails(const char *line, int status, const char *message) {
    const Outcome outcome = run_line(line);
    ck_assert_msg(outcome.status == status && strstr(outcome.err, message),
                  "'%.500s' should exit with %d and say '%s', but exits with %d: %.1500s", line, status, message,
                  outcome.status, outcome.err);
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot create %s", path);
    ck_assert(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void write_text(const char *path, const char *text) { write_file(path, text, strlen(text)); }

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fseek(file, 0, SEEK_END) == 0, "cannot open %s", path);
    size_t length = (size_t)ftell(file);
    char *bytes = malloc(length + 1);
    ck_assert_ptr_nonnull(bytes);
    read_back(file, bytes, length + 1);
    if (size) *size = length;
    return bytes;
}

static char skipped[4096];

bool can_test(bool possible, const char *what, const char *why) {
    const String line = string_format("Skipped the tests of %s: %s\n", what, why);
    if (!possible && !strstr(skipped, line.text)) strncat(skipped, line.text, sizeof skipped - strlen(skipped) - 1);
    return possible;
}

void print_skipped(void) { fputs(skipped, stdout); }

const char *o2_samples(void) {
    const char *folder = getenv("TPCTRACK_O2_SAMPLES");
    return can_test(folder && *folder, "O2's own files", "TPCTRACK_O2_SAMPLES is not set") ? folder : NULL;
}
