/* CSV and config files as people save them. */
#include "io/dataset.h"
#include "io/text/config.h"
#include "tests/support/helpers.h"

static bool read_table(Event *event, TpcError *error) {
    DataSet data;
    if (!dataset_open(&data, "clusters.csv", error)) return false;
    const bool ok = dataset_read(&data, 0, READ_TRUTH, NULL, event, error);
    dataset_close(&data);
    return ok;
}

static const char CLEAN[] = "sector,row,pad,time,qtot,label\n3,7,12.5,1234.25,90,42\n0,151,0.125,8,35,-1\n";

static void assert_like_clean(const char *form) {
    TpcError error;
    Event event;
    ck_assert_msg(read_table(&event, &error), "%s: %s", form, error.message);
    const TpcCluster *clusters = event.tpc.clusters;
    ck_assert_msg(
        event_clusters(&event) == 2 && event.tpc.plane_start[3 * TPC_ROWS + 7] == 1 &&
            event.tpc.plane_start[3 * TPC_ROWS + 8] == 2 && event.file_index[0] == 1 &&
            cluster_pad(&clusters[0]) == 0.125 && cluster_time(&clusters[0]) == 8 && clusters[0].q_max == 10 &&
            cluster_pad(&clusters[1]) == 12.5 && cluster_time(&clusters[1]) == 1234.25 && clusters[1].q_total == 90 &&
            event.truth.labels[0] == TPC_NONE && event.truth.labels[1] == 0 && event.truth.particle_count == 1,
        "misread: %s", form);
    event_free(&event);
}

START_TEST(tables_in_any_form_give_the_same_clusters) {
    const char *forms[] = {
        CLEAN,
        "sector;row;pad;time;qtot;label\r\n3;7;12,5;1234,25;90;42\r\n0;151;0,125;8;35;-1\r\n",
        "sector;row;pad;time;qtot;label\n3;7;12,500;1.234,250;90;42\n0;151;0,125;8;35;\xe2\x88\x92"
        "1",
        "\xef\xbb\xbfSector\tROW\tPad\tTime\tQ Total\tLabel\r3\t7\t12.5\t1\xc2\xa0"
        "234.25\t90\t42\r0\t151\t.125\t8\t35\t\r",
        "Clusters by sector, row, pad and "
        "time\n\n,,,,,\nlabel,time,pad,row,sector,qtot,\n42,\"1,234.25\",12.5,7,3,90,\n,,,\n\n-1,8,0.125,151,0,35,\n",
        "\"sector\",\"row\",\"pad\",\"time\",\"qtot\",\"label\",note\n3,7,\"12,5\",\"1234,25\",90,42,\"a,"
        "\n\"\"b\"\"\"\n0,151,\"0,125\",8,35,-1,\n",
        "# sector row pad time qtot label\n3.0e+00 7.0e+00  1.25e+01 1.23425e+03 90 42\n# more\n  0 151\t0.125 8 35 -1 "
        "\n",
        "sep=,\n,sector , row , pad , time , qtot , label\n0, 3, 7, +12.5, 1234.25, 90.0, 42.0\n"
        ",sector,row,pad,time,qtot,label\n1, 0, 151, 0.125, 8, 35, \n"};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        write_text("clusters.csv", forms[i]);
        assert_like_clean(forms[i]);
    }
    write_text("clean", CLEAN);
    shell_ok("iconv -t UTF-16 clean >clusters.csv");
    assert_like_clean("UTF-16");
    shell_ok("gzip <clean >clusters.csv");
    assert_like_clean("gzip");
}

START_TEST(bad_tables_are_refused_with_line_and_cause) {
    const char *cases[][2] = {
        {"", "neither an O2 event dump nor a CSV"},
        {"1,2,3,4\n", "neither an O2 event dump nor a CSV"},
        {"title\nsector,row,pad,time (us)\n", "line 2: the header has no column 'time'"},
        {"sector,row,pad,time,Pad\n", "line 1: columns 3 and 5 are both 'pad'"},
        {"sector,row,pad,time\n\n36,0,1,1\n", "line 3: sector is '36'; it must be a whole number from 0 to 35"},
        {"sector,row,pad,time\n0,1.5,1,1\n", "row is '1.5'; it must be a whole number"},
        {"sector,row,pad,time\n0,0,-1,1\n", "pad is '-1'"},
        {"sector,row,pad,time\n0,0,1,262144\n", "time is '262144'"},
        {"sector,row,pad,time\n0,0,1,nan\n", "time is 'nan', which is not a number"},
        {"sector,row,pad,time\n0,0,,1\n", "line 2: pad is empty"},
        {"sector,row,pad,time\n0,0,1,5,7,5\n", "this row has 6; decimal commas need quotes"},
        {"sector,row,pad,time,label\n0,0,1,5\n", "the header has 5 cells, but this row has 4"},
        {"sector,row,pad,time\n0,0,1,\"5\n0,0,1,5\n", "line 2: a quote is never closed"},
        {"sector;row;pad;time\n0;0;1;1,234\n", "line 2: time is '1,234', which may be a fraction or thousands"},
        {"sector;row;pad;time\n0;0;1;1.234\n", "may be a fraction or thousands"},
        {"sector;row;pad;time\n0;0;1,5;7\n0;0;1.5;7\n",
         "line 3: pad is '1.5', which is not a number with a decimal comma"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TpcError error = {0};
        Event event;
        write_text("clusters.csv", cases[i][0]);
        ck_assert_msg(!read_table(&event, &error) && error.status == TPC_BAD_INPUT, "accepted: %s", cases[i][0]);
        ASSERT_CONTAINS(error.message, cases[i][1]);
    }
}

START_TEST(ignored_columns_and_assumptions_are_noted) {
    write_text("clusters.csv", "sector,row,pad,time,lable\n");
    const Outcome run = shell_ok("tpctrack run clusters.csv --read-out triggered");
    ASSERT_CONTAINS(run.err, "these columns are ignored: 'lable'");
    ASSERT_CONTAINS(run.err, "triggered read-out in a field of -5.00668 kG is assumed");
}

START_TEST(lines_that_are_left_out_are_counted) {
    write_text("clusters.csv",
               "1,2,3,4\n,,,\nsector,row,pad,time,why\n0,0,1,1,\"a\n#b\"\n#N/A,0,1,2,\n0,0,1,3,\n#BEZUG!,0,1,4,\n");
    const Outcome run = shell_ok("tpctrack run clusters.csv");
    ASSERT_CONTAINS(run.err, "above the header and are left out: 1, the first is line 1 ('1,2,3,4')");
    ASSERT_CONTAINS(run.err, "begin with # and are left out: 2, the first is line 6 ('#N/A,0,1,2,')");
    ASSERT_CONTAINS(shell_ok("tpctrack run --print-settings --config /dev/null").err, "is empty");
    write_text("a.cfg", "# mine\ntrd_matching: off\nmin_hits: 20\n");
    ASSERT_CONTAINS(shell_ok("tpctrack run --print-settings --config a.cfg").err,
                    "taken for a title: 1, the first is line 2 ('trd_matching: off')");
}

START_TEST(a_table_may_come_from_a_pipe) {
    write_text("clean", CLEAN);
    shell_ok("mkfifo clusters.csv; gzip <clean >clusters.csv &");
    assert_like_clean("a named pipe");
    shell_ok("cat clean | tpctrack run /dev/stdin --qa -o out && grep '\"clusters\": 2' out/run.json");
    shell_fails("printf 'CAv1\\0' | tpctrack run /dev/stdin", 2, "only a CSV may come from a pipe");
}

/* The first setting that is a real number which may be 2.5. */
static int real_setting(void) {
    int index = 0;
    for (const TpcSettingInfo *info; (info = tpc_setting_info(index)); index++)
        if (info->type == TPC_SETTING_REAL && info->min <= 2.5 && info->max >= 2.5 && info->initial != 2.5) break;
    ck_assert_int_lt(index, tpc_setting_count());
    return index;
}

/* An @ in the text stands for that setting's name. */
static bool read_config(const char *text, TpcSettings *settings, TpcError *error) {
    FILE *file = fopen("settings.cfg", "w");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++) *text == '@' ? fputs(tpc_setting_info(real_setting())->name, file) : fputc(*text, file);
    fclose(file);
    return config_read("settings.cfg", settings, &(String){0}, error);
}

START_TEST(config_files_in_any_form_give_the_same_settings) {
    const char *forms[] = {"@=2.5\nrebuild=0",
                           "\xef\xbb\xbf# title\r\n\r\n[tracking]\r\n  @ = 2,5 # why\r\nREBUILD: off\r\n",
                           "@;2,5;;\n;;\nRebuild;FALSE;;\n",
                           "\"@\",\"2,5\"\nrebuild,0\n",
                           "; note\n@\t2.5\nrebuild = \"no\" ; why\nrebuild 0 // again\n",
                           "My settings\n\n@ = 2.5\nrebuild = 0\n",
                           "setting;value\n@;2,5\nrebuild;0\n",
                           "{\"format\": 1, \"settings\": {\"@\": 2.5, \"rebuild\": false}}"};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        TpcError error;
        TpcSettings *settings = tpc_settings_create();
        ck_assert_msg(read_config(forms[i], settings, &error), "%s: %s", forms[i], error.message);
        ck_assert_msg(tpc_settings_get(settings, real_setting()) == 2.5 &&
                          tpc_settings_get(settings, tpc_setting_find("rebuild")) == 0,
                      "misread: %s", forms[i]);
        tpc_settings_destroy(settings);
    }
}

START_TEST(bad_config_files_are_refused_with_line_and_cause) {
    const char *cases[][2] = {{"\nrebiuld = 0\n", "line 2: unknown setting 'rebiuld'; did you mean 'rebuild'?"},
                              {"rebiuld off\ndedx = 0\n", "line 1: unknown setting 'rebiuld'"},
                              {"nonsense 3\ndedx = 0\n", "line 1: unknown setting 'nonsense'"},
                              {"dedx = 0\nMy settings\n", "line 2: unknown setting 'my'"},
                              {"Only some words\n", "line 1: unknown setting 'only'"},
                              {"rebuild =\n", "line 1: expected NAME=VALUE"},
                              {"rebuild = 2\n", "takes 0 or 1"},
                              {"@ = 2,500\n", "may be a decimal mark or group thousands; write 2.5 or 2500"},
                              {"rebuild = 0\nrebuild = 1\n", "line 2: line 1 gave rebuild another value"},
                              {"format = 3\n", "config files up to format 2, not 3"},
                              {"{\"rebuild\":\n}", "line 2: unexpected token"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TpcError error = {0};
        TpcSettings *settings = tpc_settings_create();
        ck_assert_msg(!read_config(cases[i][0], settings, &error) && error.status == TPC_BAD_INPUT, "accepted: %s",
                      cases[i][0]);
        ASSERT_CONTAINS(error.message, cases[i][1]);
        tpc_settings_destroy(settings);
    }
}

START_TEST(printed_and_recorded_settings_read_back_the_same) {
    write_text("clusters.csv", CLEAN);
    shell_ok("tpctrack run --print-settings --set rebuild=0 --set %s=2.5 >a.cfg",
             tpc_setting_info(real_setting())->name);
    shell_ok("grep '^rebuild = 0' a.cfg && tpctrack run --print-settings --config a.cfg | cmp - a.cfg");
    shell_ok("tpctrack run clusters.csv --config a.cfg -o out && tpctrack run --print-settings --config out/run.json | "
             "cmp - a.cfg");
    shell_ok("tpctrack run --print-settings --set rebuild=1 --config a.cfg | grep '^# rebuild = 1'");
}

START_TEST(config_files_apply_in_order_and_defaults_are_printed_as_comments) {
    write_text("a.cfg", "min_hits = 30\nrebuild = 0\n");
    write_text("b.cfg", "min_hits = 25\n");
    shell_ok("tpctrack run --print-settings >defaults.cfg && grep '^# rebuild = 1 ' defaults.cfg");
    const char *in_force = "tpctrack run --print-settings --config %s | grep -v '^#' | cut -d# -f1 | sort | xargs";
    ck_assert_str_eq(shell_ok(in_force, "a.cfg --config b.cfg --config defaults.cfg").out,
                     "format = 2 min_hits = 25 rebuild = 0\n");
    ck_assert_str_eq(shell_ok(in_force, "b.cfg --config a.cfg").out, "format = 2 min_hits = 30 rebuild = 0\n");
}

SUITE(text_files, config_files_apply_in_order_and_defaults_are_printed_as_comments,
      tables_in_any_form_give_the_same_clusters, bad_tables_are_refused_with_line_and_cause,
      ignored_columns_and_assumptions_are_noted, lines_that_are_left_out_are_counted, a_table_may_come_from_a_pipe,
      config_files_in_any_form_give_the_same_settings, bad_config_files_are_refused_with_line_and_cause,
      printed_and_recorded_settings_read_back_the_same)
