/* The grid of a scan, and its best point. */
#include "qa/scan/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

static bool add_value(ScanAxis *axis, int setting, const char *text, TpcSettings *trial, TpcError *error) {
    if (!tpc_settings_set(trial, axis->setting->name, text, error)) return false;
    const double value = tpc_settings_get(trial, setting);
    for (int i = 0; i < axis->count; i++)
        if (axis->values[i] == value)
            return tpc_fail(error, TPC_BAD_INPUT, "--vary %s has the value %s twice", axis->setting->name, text);
    if (axis->count == MOST_POINTS) return tpc_fail(error, TPC_BAD_INPUT, "a scan has at most %d points", MOST_POINTS);
    axis->values[axis->count] = value;
    tpc_settings_format(trial, setting, axis->texts[axis->count++], VALUE_BYTES);
    return true;
}

static bool read_axis(ScanAxis *axis, const char *varied, TpcSettings *trial, TpcError *error) {
    String copy = string_format("%s", varied);
    char *values = copy.text, *name = strsep(&values, "=");
    if (!values || strlen(varied) >= sizeof copy.text)
        return tpc_fail(error, TPC_BAD_INPUT, "--vary takes NAME=A,B,C, not '%.100s'", varied);
    for (char *dash; (dash = strchr(name, '-'));) *dash = '_';
    const int setting = tpc_setting_find(name);
    if (setting < 0) return tpc_settings_set(trial, name, values, error); /* which suggests a name */
    axis->setting = tpc_setting_info(setting);
    while (values)
        if (!add_value(axis, setting, strsep(&values, ","), trial, error)) return false;
    return true;
}

/* The first axis runs fastest. */
static bool add_axis(Scan *scan, const char *varied, TpcSettings *trial, TpcError *error) {
    if (scan->axis_count == MOST_AXES)
        return tpc_fail(error, TPC_BAD_INPUT, "a scan varies at most %d settings", MOST_AXES);
    ScanAxis *axis = &scan->axes[scan->axis_count++];
    if (!read_axis(axis, varied, trial, error)) return false;
    for (const ScanAxis *other = scan->axes; other < axis; other++)
        if (other->setting == axis->setting)
            return tpc_fail(error, TPC_BAD_INPUT, "--vary names %s twice", axis->setting->name);
    if (scan->point_count * axis->count > MOST_POINTS)
        return tpc_fail(error, TPC_BAD_INPUT, "a scan has at most %d points", MOST_POINTS);
    axis->stride = scan->point_count;
    scan->point_count *= axis->count;
    return true;
}

static QaValue figure_value(const json_t *figures, const char *key) {
    const int length = (int)strcspn(key, ".");
    const json_t *block = json_object_get(figures, string_format("%.*s", length, key).text);
    return qa_value(json_object_get(block, key + length + (key[length] != 0)));
}

/* Before any tracking, so that a slip costs no wait. */
static bool check_goal(const Scan *scan, TpcError *error) {
    if (!scan->goal || !strcmp(scan->goal, SCAN_FAULTS) || !strcmp(scan->goal, SCAN_TIME)) return true;
    json_t *figures = qa_figures_json(qa_sums(scan->points[0].qa));
    const QaBetter better = figure_value(figures, scan->goal).better;
    json_decref(figures);
    return better == QA_HIGHER || better == QA_LOWER || better == QA_NEAR_ONE ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--best takes a figure of qa.json that has a better direction, such as strict.clone_all, or "
                    "else " SCAN_FAULTS " or " SCAN_TIME "; not '%.100s'",
                    scan->goal);
}

Scan *scan_create(const char *const *varied, int count, int runs, const char *goal, TpcError *error) {
    Scan *scan = allocate_array(1, sizeof *scan, "the scan", error);
    if (!scan) return NULL;
    scan->point_count = 1;
    scan->runs = runs;
    scan->goal = goal;
    TpcSettings *trial = tpc_settings_create();
    bool ok = trial || tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the settings");
    for (int i = 0; ok && i < count; i++) ok = add_axis(scan, varied[i], trial, error);
    tpc_settings_destroy(trial);
    for (int i = 0; ok && i < scan->point_count; i++) {
        scan->points[i].qa = qa_create(error);
        ok = scan->points[i].qa;
    }
    if (ok && check_goal(scan, error)) return scan;
    scan_destroy(scan);
    return NULL;
}

void scan_destroy(Scan *scan) {
    if (!scan) return;
    for (int i = 0; i < scan->point_count; i++) {
        qa_destroy(scan->points[i].qa);
        json_decref(scan->points[i].figures);
    }
    json_decref(scan->keys);
    free(scan);
}

bool scan_apply(const Scan *scan, int point, TpcSettings *settings, TpcError *error) {
    for (const ScanAxis *axis = scan->axes; axis < scan->axes + scan->axis_count; axis++)
        if (!tpc_settings_set(settings, axis->setting->name, axis->texts[scan_place(axis, point)], error)) return false;
    return true;
}

/* The mean of the runs, with its standard error. */
static QaValue time_of(const ScanPoint *point, int runs) {
    double mean = 0, squares = 0;
    for (int i = 0; i < runs; i++) mean += point->ms[i] / runs;
    for (int i = 0; i < runs; i++) squares += (point->ms[i] - mean) * (point->ms[i] - mean);
    return (QaValue){.title = "Time to track all events",
                     .unit = "ms",
                     .value = mean,
                     .error = runs > 1 ? sqrt(squares / (runs * (runs - 1))) : NAN,
                     .entries = runs,
                     .better = QA_LOWER};
}

/* A cut trades these three against each other, so each alone is best at an end of the range. */
static QaValue faults_of(const json_t *figures) {
    const QaValue found = figure_value(figures, "strict.eff_findable");
    const QaValue clones = figure_value(figures, "strict.clone_all"), fakes = figure_value(figures, "strict.fake");
    return (QaValue){.title = "Inefficiency + clones + fakes",
                     .unit = "%",
                     .value = 100 - found.value + clones.value + fakes.value,
                     .error = hypot(found.error, hypot(clones.error, fakes.error)),
                     .entries = found.entries,
                     .better = QA_LOWER};
}

QaValue scan_value(const Scan *scan, int point, const char *key) {
    const ScanPoint *at = &scan->points[point];
    if (!strcmp(key, SCAN_TIME)) return time_of(at, scan->runs);
    return !strcmp(key, SCAN_FAULTS) ? faults_of(at->figures) : figure_value(at->figures, key);
}

/* The lower the better; NaN if neither direction is. */
static double badness(QaValue value) {
    if (value.better == QA_NEAR_ONE) return fabs(value.value - 1);
    return value.better == QA_LOWER ? value.value : value.better == QA_HIGHER ? -value.value : NAN;
}

int scan_best(const Scan *scan, const char *key) {
    int best = -1;
    double least = INFINITY;
    for (int point = 0; point < scan->point_count; point++) {
        const double bad = badness(scan_value(scan, point, key));
        if (!(bad < least)) continue;
        least = bad;
        best = point;
    }
    return best;
}

bool scan_is_near_best(const Scan *scan, int point, const char *key) {
    const int best = scan_best(scan, key);
    if (best < 0) return false;
    const QaValue value = scan_value(scan, best, key);
    return badness(scan_value(scan, point, key)) - badness(value) <= fmax(value.error, 0);
}

static bool has_value(const Scan *scan, const char *key) {
    for (int point = 0; point < scan->point_count; point++)
        if (!isnan(scan_value(scan, point, key).value)) return true;
    return false;
}

static bool add_key(Scan *scan, const char *key) {
    return !has_value(scan, key) || json_array_append_new(scan->keys, json_string(key)) == 0;
}

bool scan_finish(Scan *scan, TpcError *error) {
    scan->keys = json_array();
    bool ok = scan->keys;
    for (ScanPoint *point = scan->points; ok && point < scan->points + scan->point_count; point++) {
        point->figures = qa_figures_json(qa_sums(point->qa));
        ok = point->figures;
    }
    ok = ok && add_key(scan, SCAN_FAULTS) && add_key(scan, SCAN_TIME);
    for (QaBlock block = 0; ok && block < QA_BLOCKS; block++) {
        const char *name;
        json_t *figure;
        json_object_foreach (json_object_get(scan->points[0].figures, qa_block_name(block)), name, figure)
            ok = ok && add_key(scan, string_format("%s.%s", qa_block_name(block), name).text);
    }
    if (!scan->goal) scan->goal = ok && has_value(scan, SCAN_FAULTS) ? SCAN_FAULTS : "tracks.clusters_attached";
    return ok || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the figures of the scan");
}
