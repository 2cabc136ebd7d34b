/* dEdxCalibContainer.dump: what is taken from it, against its description and against O2's own values. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "detector/response.h"
#include "io/o2/calibration.h"
#include "tests/support/dedx_files.h"

#define FILE_NAME "dEdxCalibContainer.dump"

static CalibrationReport report;

static TpcDetector load(void) {
    TpcError error;
    TpcDetector detector = tpc_detector_nominal();
    ASSERT_OK(calibration_read(".", &detector, &report, &error));
    return detector;
}

typedef struct {
    double total, peak;
    bool dead;
} Pad;

static Pad pad_of(const TpcDetector *detector, int sector, int row, double pad) {
    const TpcResponse *response = detector->response;
    const Int at = nearest_pad(INT(sector), INT(row), INT((int32_t)(STEPS_PER_PAD * pad)));
    const double total = 1 / response->per_gain[at[0]];
    return (Pad){total, total / response->per_peak_gain[4 * sector + chamber_of_row(row)],
                 any(is_dead(dead_pads_around(response, at, everywhere(true)), at))};
}

START_TEST(a_file_with_nothing_set_gives_no_response) {
    save_bytes(FILE_NAME, unset_dedx_file());
    ck_assert(!load().response && report.response.was_read);
    ASSERT_CONTAINS(response_summary(&report.response).text, "even gains, and no dead pad");
}
END_TEST

/* Pad 4 of row 1 has the index 70. */
START_TEST(the_gain_map_counts_only_if_the_file_says_so) {
    for (int divides = 0; divides < 2; divides++) {
        const Bytes file = unset_dedx_file();
        poke_pad_gain(file, DEDX_RESIDUALS, 20, 70, 1.25);
        poke_pad_gain(file, DEDX_GAIN_MAP, 20, 70, 0.5);
        poke_pad_gain(file, DEDX_GAIN_MAP, 20, 71, 0);
        file.bytes[DEDX_DIVIDES] = (uint8_t)divides;
        save_bytes(FILE_NAME, file);
        TpcDetector detector = load();
        ck_assert_double_eq_tol(pad_of(&detector, 20, 1, 3.5).total, divides ? 0.625 : 1.25, 1e-4);
        ck_assert_double_eq_tol(pad_of(&detector, 20, 1, 4.4).peak, divides ? 0.625 : 1.25, 1e-4);
        ck_assert_double_eq(pad_of(&detector, 20, 1, 4.5).total, 1);
        ck_assert(report.response.has_residual_gains && report.response.has_gain_map == divides);
        calibration_free(&detector);
    }
}
END_TEST

/* Sector 3's second outer stack has twice the others' divisor for the total charge, once its slope in tan(lambda)
 * counts. Two stacks have no fit. */
START_TEST(a_stack_has_its_divisor_over_the_mean_of_its_kind) {
    for (int angles = -1; angles <= 2; angles++) {
        const Bytes file = unset_dedx_file();
        for (size_t stack = 0; stack < 288; stack++) poke_f32(file, DEDX_STACKS + 32 * stack, stack < 144 ? 0.3 : 5);
        const size_t odd = DEDX_STACKS + 32 * (144 + 2 * 36 + 3);
        poke_f32(file, odd + 4, 6), poke_f32(file, odd + 16, 32), poke_f32(file, odd + 20, 7);
        poke_f32(file, odd + 32, NAN), poke_f32(file, odd + 64, -1);
        poke_i32(file, DEDX_ANGLES, angles);
        save_bytes(FILE_NAME, file);
        TpcDetector detector = load();
        ck_assert(report.response.has_chamber_gains == (angles > 0) && !detector.response == (angles <= 0));
        if (angles <= 0) continue;
        ck_assert_double_eq_tol(pad_of(&detector, 3, 97, 0).total, 2 * 34 / 35.0, 1e-6);
        ck_assert_double_eq_tol(pad_of(&detector, 3, 126, 0).peak, 1, 1e-6);
        ck_assert_double_eq_tol(pad_of(&detector, 9, 126, 0).total, 34 / 35.0, 1e-6);
        ck_assert(pad_of(&detector, 3, 127, 0).total == 1 && pad_of(&detector, 4, 97, 0).total == 1);
        calibration_free(&detector);
    }
}
END_TEST

START_TEST(a_corrupt_file_is_refused_with_its_cause) {
    static const struct {
        size_t offset;
        double value;
        const char *cause;
    } faults[] = {{DEDX_RESIDUALS + 304, NAN, "the lowest gain factor is nan"},
                  {DEDX_RESIDUALS + 304, -9, "the gain of pad 0 of sector 0 is -3.5"},
                  {DEDX_DEAD + 4, 0, "row 2 starts at pad 0"},
                  {8, 1, "cut off"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const Bytes file = unset_dedx_file();
        poke_f32(file, faults[i].offset, faults[i].value);
        save_bytes(FILE_NAME, file);
        TpcError error;
        TpcDetector detector = tpc_detector_nominal();
        ck_assert(!calibration_read(".", &detector, &report, &error) && error.status == TPC_BAD_INPUT);
        ASSERT_CONTAINS(error.message, FILE_NAME);
        ASSERT_CONTAINS(error.message, faults[i].cause);
    }
}
END_TEST

START_TEST(info_and_run_say_what_they_took_and_what_they_left) {
    const Bytes file = unset_dedx_file();
    poke_pad_gain(file, DEDX_RESIDUALS, 0, 0, 1.1);
    file.bytes[DEDX_DEAD + 304 + 14588] = 0x83;
    shell_ok("mkdir data && cp '" SOURCE_FOLDER "'/testdata/sample/* data");
    save_bytes("data/" FILE_NAME, file);
    ck_assert_ptr_null(strstr(shell_ok("tpctrack info data").out, "not used"));
    shell_ok("cd data && touch trdgeometry.dump tpctransformref.dump.gz mc.4.dump " FILE_NAME ".gz");
    for (int run = 0; run < 2; run++) {
        const Outcome said = shell_ok("tpctrack %s data 2>&1", run ? "run" : "info");
        ASSERT_CONTAINS(said.out, FILE_NAME " gives the pads' residual gains, 3 dead pads");
        ASSERT_CONTAINS(said.out, "not used: " FILE_NAME ".gz, mc.4.dump, tpctransformref.dump.gz, trdgeometry.dump\n");
    }
    shell_ok("echo of another year >data/" FILE_NAME);
    const Outcome said = shell_ok("tpctrack info data");
    ASSERT_CONTAINS(said.out, FILE_NAME " has an unknown layout");
    ASSERT_CONTAINS(said.out, "not used: " FILE_NAME ", ");
}
END_TEST

START_TEST(the_pads_are_those_that_o2_reads) {
    enum { SECTOR, ROW, PAD, DEAD = 9, RESIDUAL = 12, COLUMNS };
    if (!o2_samples()) return;
    shell_ok("cp '%s/dedx/dedx.csv' . && gzip -dc '%s/dedx/dedx.dump.gz' >" FILE_NAME, o2_samples(), o2_samples());
    size_t size;
    Bytes file = {(uint8_t *)read_file(FILE_NAME, &size), 0};
    file.size = size;
    poke_i32(file, DEDX_ANGLES, -1);
    save_bytes(FILE_NAME, file);
    TpcDetector detector = load();
    ck_assert_int_eq(report.response.dead_pads, 6367);
    char *table = read_file("dedx.csv", &size);
    int points = 0;
    for (char *at = strchr(table, '\n'); at && at[1]; at = strchr(at, '\n'), points++) {
        double cells[COLUMNS];
        for (int k = 0; k < COLUMNS; k++) cells[k] = strtod(at + 1, &at);
        const Pad pad = pad_of(&detector, (int)cells[SECTOR], (int)cells[ROW], cells[PAD]);
        ck_assert(pad.dead == (cells[DEAD] != 0));
        ck_assert_double_eq_tol(pad.total, cells[RESIDUAL], 2e-6);
    }
    ck_assert_int_eq(points, 200);
    free(table);
    calibration_free(&detector);
}
END_TEST

SUITE(dedx_container, a_file_with_nothing_set_gives_no_response, the_gain_map_counts_only_if_the_file_says_so,
      a_stack_has_its_divisor_over_the_mean_of_its_kind, a_corrupt_file_is_refused_with_its_cause,
      info_and_run_say_what_they_took_and_what_they_left, the_pads_are_those_that_o2_reads)
