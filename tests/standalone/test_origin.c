/* What run.json says of the build and the machine. */
#include "tests/support/helpers.h"

#include "io/build_info.h"
#include "io/text/record.h"

static Outcome describe(const char *source) {
    return shell_ok("cmake -DSOURCE=$PWD/%s -DOUTPUT=$PWD/info.c -DCOMPILER=cc -P '" SOURCE_FOLDER
                    "/cmake/build_info.cmake' && tail -n 1 info.c",
                    source);
}

START_TEST(the_build_knows_the_commit_of_a_clone_and_of_an_archive) {
    shell_ok("mkdir -p clone/cmake && cd clone && echo '$Format:%%H %%ct$' >cmake/commit.txt && echo one >file && "
             "cp '" SOURCE_FOLDER
             "/.gitattributes' . && git init -q && git add . && GIT_COMMITTER_DATE=2023-11-14T22:13:20Z "
             "git -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit -qm one");
    const String commit = string_format("{\"%.40s\", 1700000000, ", shell_ok("git -C clone rev-parse HEAD").out);
    const String clean = string_format("%sfalse, \"cc\"}", commit.text), dirty = string_format("%strue", commit.text);
    ASSERT_CONTAINS(describe("clone").out, clean.text);
    shell_ok("touch -d 2020-01-01 info.c && touch clone/untracked");
    describe("clone");
    ck_assert_str_eq(shell_ok("date -r info.c +%%Y").out, "2020\n");

    shell_ok("cd clone && echo two >file && mkdir archive copy && git archive HEAD | tar -x -C archive && "
             "cp -r cmake copy");
    ASSERT_CONTAINS(describe("clone").out, dirty.text);
    ASSERT_CONTAINS(describe("clone/archive").out, clean.text);
    ASSERT_CONTAINS(describe("clone/copy").out, "{NULL, 0, false");
}
END_TEST

START_TEST(the_record_says_when_where_and_what) {
    const String before = string_format("%.20s", shell_ok("date -u +%%FT%%TZ").out);
    shell_ok("TZ=XYZ+9 tpctrack run '" SOURCE_FOLDER "/testdata/sample' --backend cpu -o out");
    json_t *record = json_load_file("out/run.json", 0, NULL);
    ck_assert_str_ge(json_text_at(record, "date"), before.text);
    const Outcome after = shell_ok("date -u +%%FT%%TZ"), host = shell_ok("printf %%s \"$(uname -n)\"");
    ck_assert_str_le(json_text_at(record, "date"), after.out);
    ck_assert_str_eq(json_text_at(record, "host"), host.out);
    ck_assert_str_eq(json_text_at(record, "commit"), build_info.commit ? build_info.commit : "");
    ck_assert_int_eq(json_is_true(json_object_get(record, "dirty")), build_info.dirty);
    ASSERT_CONTAINS(json_text_at(record, "compiler"), ".");
    ck_assert(json_is_null(json_object_get(record, "driver")));
    json_decref(record);
}
END_TEST

SUITE(origin, the_build_knows_the_commit_of_a_clone_and_of_an_archive, the_record_says_when_where_and_what)
