/* Output files appear whole or not at all. */
#include "tests/support/helpers.h"

#include <signal.h>
#include <sys/resource.h>

#include "io/output.h"

START_TEST(a_file_appears_only_when_committed) {
    TpcError error;
    Output output;
    write_text("result", "earlier");
    ASSERT_OK(output_open(&output, "result", &error));
    fputs("later", output.file);
    fflush(output.file);
    ck_assert_str_eq(shell_ok("cat result").out, "earlier");
    ASSERT_OK(output_commit(&output, &error));
    ck_assert_str_eq(shell_ok("ls -A; cat result").out, "result\nlater");
}
END_TEST

START_TEST(a_failed_write_leaves_the_earlier_file) {
    static const char bytes[1 << 20];
    TpcError error;
    write_text("result", "earlier");
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}), 0);
    ck_assert(!output_bytes("result", bytes, sizeof bytes, &error));
    ck_assert_int_eq(error.status, TPC_NO_RESOURCE);
    ck_assert_str_eq(error.message, "cannot write result: File too large");
    ck_assert_str_eq(shell_ok("ls -A; cat result").out, "result\nearlier");
}
END_TEST

START_TEST(folders_are_made_with_their_parents) {
    TpcError error;
    ASSERT_OK(make_folder("a/b/c/", &error));
    ck_assert(path_is_folder("a/b/c"));
    write_text("file", "");
    ck_assert(!make_folder("file", &error));
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
}
END_TEST

SUITE(output, a_file_appears_only_when_committed, a_failed_write_leaves_the_earlier_file,
      folders_are_made_with_their_parents)
