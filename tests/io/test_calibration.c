/* Calibration files: every layout against the formulas of its description, and against O2's own results. */
#include "tests/support/helpers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "detector/field_map.h"
#include "io/o2/calibration.h"
#include "tests/support/transform_files.h"

enum { HEAD = 16, BUFFER = HEAD + 4552, GRID = BUFFER + 32 * TPC_ROWS + 56 * TPC_PLANES, SPLINES = GRID + 168 + 88 };

static TpcDetector load(CalibrationReport *report) {
    TpcError error;
    CalibrationReport unused;
    TpcDetector detector = tpc_detector_nominal();
    ASSERT_OK(calibration_read(".", &detector, report ? report : &unused, &error));
    return detector;
}

static void assert_refused(const char *message) {
    TpcError error;
    CalibrationReport report;
    TpcDetector detector = tpc_detector_nominal();
    ck_assert_msg(!calibration_read(".", &detector, &report, &error), "accepted, though: %s", message);
    calibration_free(&detector);
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, message);
}

static void assert_near(const float actual[3], const double expected[3], double tolerance) {
    for (int k = 0; k < 3; k++) ck_assert_double_eq_tol(actual[k], expected[k], tolerance);
}

static double limited(double value, double low, double high) { return fmin(fmax(value, low), high); }

/* On both sides; the last two lie beyond the grids. */
static const struct {
    int sector, row;
    double u, v;
} PROBES[] = {{0, 0, -9, 30},   {7, 70, 21, 140}, {18, 151, -35, 245},
              {35, 20, 12, 80}, {3, 5, 70, -60},  {30, 90, -80, 300}};

/* The forward shifts must be those of a made-up file of size `forward`, and so on. */
static void assert_2024_shifts(const TpcDetector *detector, double forward, double inverse_x, double inverse_yz) {
    for (int i = 0; i < COUNT_OF(PROBES); i++) {
        const int plane = PROBES[i].sector * TPC_ROWS + PROBES[i].row;
        const double side = PROBES[i].sector < 18 ? 1 : -1, u = PROBES[i].u, v = PROBES[i].v;
        const double width = 2 * detector->rows[PROBES[i].row].x * tan(M_PI / 18);
        const float y = (float)(side * u), z = (float)(side * (250 - v));
        float shift[3];
        double gu = MADE_UP_U_MAX * (limited(u / width, -0.6, 0.6) + 0.5),
               gv = MADE_UP_V_MAX * (limited(v, -25, 275) - 2) / 251;
        tpc_distortion_shift(detector->distortion, TPC_FORWARD, plane, y, z, shift);
        assert_near(shift,
                    (double[]){made_up_spline(forward, 0, gu, gv), side * made_up_spline(forward, 1, gu, gv),
                               -side * made_up_spline(forward, 2, gu, gv)},
                    1e-5);
        gu = MADE_UP_U_MAX * (limited(u, -50 - 0.1 * width, 50 + 0.1 * width) + 50) / 100;
        gv = MADE_UP_V_MAX * limited(v, -25, 275) / 250;
        tpc_distortion_shift(detector->distortion, TPC_INVERSE, plane, y, z, shift);
        assert_near(shift,
                    (double[]){made_up_spline(inverse_x, 3, gu, gv), side * made_up_spline(inverse_yz, 4, gu, gv),
                               -side * made_up_spline(inverse_yz, 5, gu, gv)},
                    1e-5);
    }
}

START_TEST(layouts_of_2024_and_2025_give_drift_and_splines) {
    save_bytes("tpctransform.dump", transform_2024(_i ? 4568 : 4552, 1));
    CalibrationReport report;
    TpcDetector detector = load(&report);
    ck_assert_ptr_null(report.note);
    ck_assert_float_eq(detector.time_offset, (float)MADE_UP_T0);
    ck_assert_float_eq(detector.drift_velocity, (float)MADE_UP_VELOCITY);
    assert_2024_shifts(&detector, 1, 1, 1);
    calibration_free(&detector);
}
END_TEST

START_TEST(an_inverse_that_is_not_finite_is_found_by_iteration) {
    const Bytes file = transform_2024(4552, 1);
    poke_f32(file, _i ? file.size - 4 : BUFFER + 32 * TPC_ROWS + 4, NAN); /* a value, or the origin of a frame */
    save_bytes("tpctransform.dump", file);
    TpcDetector detector = load(NULL);
    float forward[3], inverse[3];
    tpc_distortion_shift(detector.distortion, TPC_FORWARD, 500, 7, 100, forward);
    tpc_distortion_shift(detector.distortion, TPC_INVERSE, 500, 7 + forward[1], 100 + forward[2], inverse);
    ck_assert(fabsf(forward[1]) > 0.1f);
    assert_near(inverse, (double[]){forward[0], forward[1], forward[2]}, 1e-5);
    calibration_free(&detector);
}
END_TEST

START_TEST(a_map_that_is_zero_or_switched_off_is_no_map) {
    const Bytes file = transform_2024(4552, _i);
    file.bytes[HEAD + 4504] = !_i;
    save_bytes("tpctransform.dump", file);
    ck_assert_ptr_null(load(NULL).distortion);
}
END_TEST

START_TEST(alignment_and_drift_lengths_move_z) {
    const Bytes file = transform_2024(4552, 0);
    poke_f32(file, HEAD + 80, 249.7);
    poke_f32(file, HEAD + 84, 249.1);
    poke_f32(file, HEAD + 88, 0.25);
    poke_f32(file, HEAD + 4520, 1.5);
    save_bytes("tpctransform.dump", file);
    TpcDetector detector = load(NULL);
    const TpcCluster cluster = {.time_flags = 300 * 64};
    const double v = (300 - MADE_UP_T0 - 100) * MADE_UP_VELOCITY + 1.5;
    float on_a[3], on_c[3];
    tpc_cluster_position(&detector, 0, &cluster, 100, on_a);
    tpc_cluster_position(&detector, TPC_PLANES - 1, &cluster, 100, on_c);
    ck_assert_double_eq_tol(on_a[2], 249.7 - v + 0.25, 1e-4);
    ck_assert_double_eq_tol(on_c[2], -(249.1 - v) + 0.25, 1e-4);
    calibration_free(&detector);
}
END_TEST

/* The main map has size 1, the reference 2 and the M-shape map 0.5. */
static const struct {
    int mode;
    double scale;
    bool scales_inverse, reference;
    double forward, inverse_x, inverse_yz;
} SCALINGS[] = {{1, 0.25, true, true, 2, 2, 2},      {2, -0.25, false, true, 1, 1, 1},
                {0, -1, true, true, 0, 0, 0},        {0, 0.25, true, true, 2.25, 2.25, 2.25},
                {0, 0.25, true, false, 1.5, 1.5, 1}, {-1, 3, false, true, 1.5, 1, 1},
                {0, 0, true, true, 1.5, 1.5, 1.5}};

START_TEST(companion_maps_are_scaled_by_luminosity) {
    save_bytes("tpctransform.dump", transform_2024(4552, 1));
    if (SCALINGS[_i].reference) save_bytes("tpctransformref.dump", transform_2024(4568, 2));
    save_bytes("tpctransformmshape.dump", transform_2024(4552, 0.5));
    const Bytes helper = zero_bytes(88);
    poke_u64(helper, 0, 80);
    poke_i32(helper, 8 + 8, SCALINGS[_i].mode);
    poke_f32(helper, 8 + 32, SCALINGS[_i].scale);
    helper.bytes[8 + 49] = SCALINGS[_i].scales_inverse;
    save_bytes("tpctransformhelper.dump", helper);
    TpcDetector detector = load(NULL);
    assert_2024_shifts(&detector, SCALINGS[_i].forward, SCALINGS[_i].inverse_x, SCALINGS[_i].inverse_yz);
    calibration_free(&detector);
}
END_TEST

START_TEST(without_the_helper_file_the_main_map_is_alone) {
    save_bytes("tpctransform.dump", transform_2024(4552, 1));
    save_bytes("tpctransformmshape.dump", transform_2024(4552, 0.5));
    TpcDetector detector = load(NULL);
    assert_2024_shifts(&detector, 1, 1, 1);
    calibration_free(&detector);
}
END_TEST

static const uint64_t LAYOUTS_2026[] = {572896, 570016, 438688};

START_TEST(layouts_of_2026_give_drift_and_splines) {
    save_bytes("tpctransform.dump", transform_2026(LAYOUTS_2026[_i], _i ? 64 : 168, 1));
    TpcDetector detector = load(NULL);
    ck_assert_float_eq(detector.drift_velocity, (float)MADE_UP_VELOCITY);
    ck_assert_float_eq(detector.drift_length, _i ? 250 : 249.5f);
    for (int i = 0; i < 2 * COUNT_OF(PROBES); i++) {
        const int inverse = i % 2, plane = PROBES[i / 2].sector * TPC_ROWS + PROBES[i / 2].row;
        const double y = PROBES[i / 2].u, depth = 230 - PROBES[i / 2].v, fade = 1 - limited((depth - 200) / 100, 0, 1);
        const double gu = MADE_UP_U_MAX * limited((y + 50) / 100, 0, 1),
                     gv = MADE_UP_V_MAX * limited(depth / 250, 0, 1);
        double expected[3];
        for (int k = 0; k < 3; k++)
            expected[k] = fade * fmin(made_up_spline(1, 3 * inverse + k, gu, gv), k == 0 && _i < 2 ? 0.4 : 100);
        float shift[3];
        tpc_distortion_shift(detector.distortion, inverse, plane, (float)y,
                             (float)(plane < TPC_PLANES / 2 ? depth : -depth), shift);
        assert_near(shift, expected, 1e-5);
    }
    calibration_free(&detector);
}
END_TEST

START_TEST(a_2026_file_without_splines_gives_its_drift_and_a_note) {
    const Bytes file = zero_bytes(8 + 570016);
    poke_u64(file, 0, 570016);
    poke_f32(file, 8 + 904, 1.25);
    poke_f32(file, 8 + 908, 0.5);
    save_bytes("tpctransform.dump", file);
    CalibrationReport report;
    const TpcDetector detector = load(&report);
    ck_assert(detector.time_offset == 1.25f && detector.drift_velocity == 0.5f && !detector.distortion);
    ASSERT_CONTAINS(report.note, "without its splines");
}
END_TEST

enum { NAN_BITS = 0x7fc00000, ONE_BITS = 0x3f800000 };
static const struct {
    bool of_2026;
    int offset;
    int32_t word;
    const char *message;
} DAMAGE[] = {{false, 0, 4000, "tpctransform.dump, offset 0: unknown layout 4000"},
              {false, 12, 1, "the file is cut off"},
              {false, HEAD + 76, 159, "offset 92: the number of pad rows (Run 2 had 159) is 159, not 152"},
              {false, HEAD + 404 + 24, ONE_BITS, "offset 444: a pad row's x is 1,"},
              {false, HEAD + 4268, 1 << 30, "offset 4284: the number of grids"},
              {false, HEAD + 4472, 16, "offset 4488: by their sizes the splines end at"},
              {false, HEAD + 4512, 0, "offset 4528: the drift velocity"},
              {false, HEAD + 4524, ONE_BITS, "offset 4540: the time of flight"},
              {false, BUFFER, 1, "offset 4568: a row's grid number is 1, not 0"},
              {false, BUFFER + 12, 1, "offset 4576: the offset of a row's spline is 4294967296"},
              {false, BUFFER + 32 * TPC_ROWS, NAN_BITS, "offset 9432: the range of the spline of sector 0, row 0"},
              {false, GRID + 168 + 8, 0, "offset 316040: a knot's position is 0"},
              {false, SPLINES + 40, NAN_BITS, "offset 316160: a spline's parameter is nan"},
              {true, 8, 5, "offset 8: the file gives its body 5 bytes"},
              {true, 16 + 570016 + 8, 570016, "a grid's record has -16 bytes"},
              {true, 16 + 32, 3722000, "before the end of a spline"},
              {true, 16 + 928 + 80, NAN_BITS, "offset 976: the range of the spline of sector 0, row 0"}};

START_TEST(a_corrupt_transform_is_named_with_offset_and_cause) {
    const Bytes file = DAMAGE[_i].of_2026 ? transform_2026(570016, 64, 1) : transform_2024(4552, 1);
    poke_i32(file, (size_t)DAMAGE[_i].offset, DAMAGE[_i].word);
    save_bytes("tpctransform.dump", file);
    assert_refused(DAMAGE[_i].message);
}
END_TEST

START_TEST(a_cut_off_file_is_refused) {
    write_text("tpctransform.dump", "");
    assert_refused("tpctransform.dump, offset 0: the file ends at 0");
    Bytes file = transform_2024(4552, 1);
    file.size = 100000;
    save_bytes("tpctransform.dump", file);
    assert_refused("tpctransform.dump, offset 100000: the file is cut off");
}
END_TEST

START_TEST(material_is_summed_over_the_cells_on_the_way) {
    save_bytes("matlut.dump", material_file());
    TpcDetector detector = load(NULL);
    const TpcMaterialBudget across = tpc_material_between(detector.material, (float[]){0, 30, 5}, (float[]){0, -15, 5});
    ck_assert_float_eq_tol(across.radiation_lengths, 10 * 0.2f + 5 * 0.4f, 1e-4f);
    ck_assert_float_eq_tol(across.mean_density, (10 * 2 + 5 * 4) / 15.0f, 1e-4f);
    const TpcMaterialBudget along =
        tpc_material_between(detector.material, (float[]){0, 15, -70}, (float[]){0, 15, 10});
    ck_assert_float_eq_tol(along.radiation_lengths, 50 * 0.1f + 10 * 0.2f, 1e-4f);
    calibration_free(&detector);
}
END_TEST

START_TEST(a_corrupt_material_table_is_named_with_offset_and_cause) {
    static const struct {
        size_t offset;
        int32_t word;
        const char *message;
    } faults[] = {{TABLE + 20, 0, "matlut.dump, offset 40068: the number of layers is 0"},
                  {LAYER + 24, 30000 | 2 << 16, "before the end of a layer's cells"},
                  {LAYER + 92, 0, "offset 40192: the address of a layer's cells points outside the file"},
                  {SLICES, 7, "offset 40200: a slice's number is 7"},
                  {CELLS + 8, NAN_BITS, "offset 40216: a cell's density is nan"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const Bytes file = material_file();
        poke_i32(file, faults[i].offset, faults[i].word);
        save_bytes("matlut.dump", file);
        assert_refused(faults[i].message);
    }
}
END_TEST

START_TEST(an_unknown_material_layout_hinders_only_the_trd) {
    const Bytes file = material_file();
    poke_u64(file, 0, 32);
    save_bytes("matlut.dump", file);
    CalibrationReport report;
    ck_assert_ptr_null(load(&report).material);
    ASSERT_CONTAINS(report.trd_obstacle.message, "matlut.dump, offset 0: unknown layout 32");
}
END_TEST

START_TEST(a_trd_model_of_32_bytes_leaves_that_of_the_field) {
    const Bytes file = zero_bytes(8 + 32);
    poke_u64(file, 0, 32);
    save_bytes("trdrecoparam.dump", file);
    CalibrationReport report;
    ck_assert(!load(&report).trd_model && report.trd_obstacle.status == TPC_OK);
    ASSERT_CONTAINS(report.trd_note, "error model of the field applies");
}
END_TEST

START_TEST(the_transform_tells_the_earliest_rules) {
    for (int rules = TPC_RULES_OF_2024; rules <= TPC_RULES_LATER; rules++) {
        save_bytes("tpctransform.dump",
                   rules == TPC_RULES_LATER ? transform_2026(570016, 64, 0) : transform_2024(rules ? 4568 : 4552, 0));
        CalibrationReport report;
        TpcDetector detector = load(&report);
        ck_assert_int_eq(report.earliest_rules, rules);
        calibration_free(&detector);
    }
}
END_TEST

START_TEST(the_field_takes_the_fit_of_its_working_point) {
    static const struct {
        float bz;
        bool uniform;
        double constant, by_zz; /* of Bz */
    } cases[] = {{2, false, 0.999487758, -2.47860868e-07},
                 {-3.5f, false, 0.999487758, -2.47860868e-07},
                 {3.51f, false, 0.999663949, -3.02637318e-07},
                 {-5, true, 1, 0},
                 {0.009f, false, 0, 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        float coefficients[3][FIELD_TERMS];
        field_coefficients(&(TpcDetector){.bz = cases[i].bz, .uniform_field = cases[i].uniform}, FIELD_TPC,
                           coefficients);
        ck_assert_double_eq_tol(coefficients[2][0], cases[i].bz * cases[i].constant, 1e-6);
        ck_assert_double_eq_tol(coefficients[2][9], cases[i].bz * cases[i].by_zz, 1e-12);
    }
}
END_TEST

/* ---- against O2's results ---- */

/* The next line of a CSV of numbers, in which TPC, TRD and ITS count as FieldVolumes. False at the end. */
static bool next_line(char **text, double *values, int count) {
    *text = strchr(*text, '\n');
    if (!*text || !(*text)[1]) return false;
    for (int i = 0; i < count; i++) {
        char *field = *text + 1;
        values[i] = strtod(field, text);
        if (*text != field) continue;
        values[i] = field[0] == 'I' ? FIELD_ITS : field[1] == 'R' ? FIELD_TRD : FIELD_TPC;
        *text = field + 3;
    }
    return true;
}

static char *sample_text(const char *name) {
    return read_file(string_format("%s/%s.csv", o2_samples(), name).text, NULL);
}

START_TEST(transforms_agree_with_o2) {
    const char *name = _i ? "tpctransform-distorted" : "tpctransform-nominal";
    shell_ok("ln -s '%s/%s.dump.gz' tpctransform.dump.gz", o2_samples(), name);
    TpcDetector detector = load(NULL);
    ck_assert_int_eq(detector.distortion != NULL, _i);
    char *text = sample_text(name), *next = text;
    int lines = 0;
    for (double v[11]; next_line(&next, v, 11); lines++) {
        const int row = (int)v[1], plane = (int)v[0] * TPC_ROWS + row;
        const double side = v[0] < 18 ? 1 : -1;
        /* Some points lie outside what a packed cluster can hold. */
        const float y = (float)(side * (v[2] - (detector.rows[row].pads - 1) / 2.0) * detector.rows[row].pad_width);
        const float z =
            (float)(side * (detector.drift_length - (v[3] - detector.time_offset - v[4]) * detector.drift_velocity));
        float shift[3];
        tpc_distortion_shift(detector.distortion, TPC_FORWARD, plane, y, z, shift);
        assert_near((float[]){detector.rows[row].x + shift[0], y + shift[1], z + shift[2]}, v + 5, 3e-4);
        tpc_distortion_shift(detector.distortion, TPC_INVERSE, plane, (float)v[6], (float)v[7], shift);
        assert_near((float[]){detector.rows[row].x + shift[0], (float)v[6] - shift[1], (float)v[7] - shift[2]}, v + 8,
                    3e-4);
    }
    ck_assert_int_eq(lines, 200);
    free(text);
    calibration_free(&detector);
}
END_TEST

START_TEST(material_agrees_with_o2) {
    shell_ok("ln -s '%s/matlut.dump.gz' .", o2_samples());
    TpcDetector detector = load(NULL);
    char *text = sample_text("matlut"), *next = text;
    int lines = 0;
    for (double v[9]; next_line(&next, v, 9); lines++) {
        const TpcMaterialBudget budget =
            tpc_material_between(detector.material, (float[]){(float)v[0], (float)v[1], (float)v[2]},
                                 (float[]){(float)v[3], (float)v[4], (float)v[5]});
        ck_assert_double_le(fabs(budget.mean_density - v[6]), 2e-4 * v[6]);
        ck_assert_double_le(fabs(budget.radiation_lengths - v[7]), 2e-4 * v[7]);
        ck_assert_double_le(fabs(budget.length - v[8]), 2e-4 * v[8]);
    }
    ck_assert_int_eq(lines, 200);
    free(text);
    calibration_free(&detector);
}
END_TEST

START_TEST(fields_agree_with_o2) {
    char *text = sample_text("field"), *next = text;
    int lines = 0;
    for (double v[8]; next_line(&next, v, 8); lines++) {
        const double x = v[2], y = v[3], z = v[4];
        const double terms[FIELD_TERMS] = {1,         x,         y,         z,         x * x,     x * y,     x * z,
                                           y * y,     y * z,     z * z,     x * x * x, x * x * y, x * x * z, x * y * y,
                                           x * y * z, x * z * z, y * y * y, y * y * z, y * z * z, z * z * z};
        float coefficients[3][FIELD_TERMS];
        field_coefficients(&(TpcDetector){.bz = (float)v[0]}, (FieldVolume)v[1], coefficients);
        for (int axis = 0; axis < 3; axis++) {
            double sum = 0;
            for (int term = 0; term < FIELD_TERMS; term++) sum += coefficients[axis][term] * terms[term];
            ck_assert_double_eq_tol(sum, v[5 + axis], 2e-6);
        }
    }
    ck_assert_int_eq(lines, 54);
    free(text);
}
END_TEST

Suite *calibration_suite(void) {
    Suite *suite = suite_create("calibration");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, layouts_of_2024_and_2025_give_drift_and_splines, 0, 2);
    tcase_add_loop_test(tests, a_map_that_is_zero_or_switched_off_is_no_map, 0, 2);
    tcase_add_loop_test(tests, companion_maps_are_scaled_by_luminosity, 0, COUNT_OF(SCALINGS));
    tcase_add_loop_test(tests, layouts_of_2026_give_drift_and_splines, 0, COUNT_OF(LAYOUTS_2026));
    tcase_add_loop_test(tests, a_corrupt_transform_is_named_with_offset_and_cause, 0, COUNT_OF(DAMAGE));
    ADD_TESTS(tests, alignment_and_drift_lengths_move_z, without_the_helper_file_the_main_map_is_alone,
              a_2026_file_without_splines_gives_its_drift_and_a_note, a_cut_off_file_is_refused,
              material_is_summed_over_the_cells_on_the_way, a_corrupt_material_table_is_named_with_offset_and_cause,
              an_unknown_material_layout_hinders_only_the_trd, a_trd_model_of_32_bytes_leaves_that_of_the_field,
              the_transform_tells_the_earliest_rules, the_field_takes_the_fit_of_its_working_point);
    if (!o2_samples()) return suite;
    tcase_add_loop_test(tests, transforms_agree_with_o2, 0, 2);
    ADD_TESTS(tests, material_agrees_with_o2, fields_agree_with_o2);
    tcase_add_loop_test(tests, an_inverse_that_is_not_finite_is_found_by_iteration, 0, 2);
    return suite;
}
