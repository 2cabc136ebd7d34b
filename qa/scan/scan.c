/* The grid of a scan, and its figures. */
#include "qa/scan/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/output.h"

static const char *const FAULT_KEYS[SCAN_FAULT_KINDS] = SCAN_FAULT_KEYS;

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

/* Before any tracking, so that a slip costs no wait. */
static bool check_goal(const Scan *scan, TpcError *error) {
    if (!strcmp(scan->goal, SCAN_FAULTS) || !strcmp(scan->goal, SCAN_TIME)) return true;
    Qa *qa = qa_create(error);
    if (!qa) return false;
    json_t *figures = qa_figures_json(qa_sums(qa));
    qa_destroy(qa);
    const QaBetter better = qa_value_at(figures, scan->goal).better;
    json_decref(figures);
    return !isnan(qa_badness(better, 0)) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "--best takes a figure of qa.json that has a better direction, such as strict.clone_all, or "
                    "else " SCAN_FAULTS " or " SCAN_TIME "; not '%.100s'",
                    scan->goal);
}

Scan *scan_create(const char *const *varied, int count, int runs, const char *goal, Accepted accepted,
                  TpcError *error) {
    Scan *scan = allocate_array(1, sizeof *scan, "the scan", error);
    if (!scan) return NULL;
    scan->point_count = 1;
    scan->runs = runs;
    scan->goal = goal;
    scan->accepted = accepted;
    TpcSettings *trial = tpc_settings_create();
    bool ok = trial || tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the settings");
    for (int i = 0; ok && i < count; i++) ok = add_axis(scan, varied[i], trial, error);
    tpc_settings_destroy(trial);
    if (ok && check_goal(scan, error) && accepted_check(accepted, error)) return scan;
    scan_destroy(scan);
    return NULL;
}

void scan_destroy(Scan *scan) {
    if (!scan) return;
    for (int i = 0; i <= scan->point_count; i++) {
        json_decref(scan->points[i].record);
        json_decref(scan->points[i].checks);
        json_decref(scan->points[i].figures);
    }
    json_decref(scan->keys);
    free(scan);
}

static bool has_settings_in_force(const Scan *scan, int point) {
    for (const ScanAxis *axis = scan->axes; axis < scan->axes + scan->axis_count; axis++)
        if (strcmp(scan_text(scan, axis, point), axis->in_force) != 0) return false;
    return true;
}

bool scan_begin(Scan *scan, const TpcSettings *settings, const json_t *record, const char *work, TpcError *error) {
    for (ScanAxis *axis = scan->axes; axis < scan->axes + scan->axis_count; axis++)
        tpc_settings_format(settings, tpc_setting_find(axis->setting->name), axis->in_force, VALUE_BYTES);
    while (!has_settings_in_force(scan, scan->in_force)) scan->in_force++;
    for (int i = 0; i < scan_tracked_points(scan); i++) {
        ScanPoint *point = &scan->points[i];
        point->folder = string_format("%s/%d", work, i);
        point->record = json_deep_copy(record);
        if (!record_fits(point->record, error) || !make_folder(point->folder.text, error)) return false;
    }
    return true;
}

bool scan_apply(const Scan *scan, int point, TpcSettings *settings, TpcError *error) {
    for (const ScanAxis *axis = scan->axes; axis < scan->axes + scan->axis_count; axis++)
        if (!tpc_settings_set(settings, axis->setting->name, scan_text(scan, axis, point), error)) return false;
    return true;
}

/* QA takes megabytes, and more with the size of an event. So between events, a point's sums wait in a file. */
static String sums_path(const ScanPoint *point) { return path_join(point->folder.text, "sparse-sums.npz"); }

/* NULL on failure. */
static Qa *load_sums(const ScanPoint *point, TpcError *error) {
    Qa *qa = qa_create(error);
    const String path = sums_path(point);
    if (!qa || !path_exists(path.text) || qa_sums_add_sparse(qa_sums(qa), path.text, error)) return qa;
    qa_destroy(qa);
    return NULL;
}

bool scan_add_event(const Scan *scan, int point, const TpcDetector *detector, const Event *event,
                    const TpcResult *result, int threads, TpcError *error) {
    const ScanPoint *at = &scan->points[point];
    Qa *qa = load_sums(at, error);
    const bool ok = qa && qa_add_event(qa, detector, event, result, threads, at->folder.text, error) &&
                    qa_sums_write_sparse(qa_sums(qa), sums_path(at).text, error);
    qa_destroy(qa);
    return ok;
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

/* What a point counted for a figure, in percent of what the settings in force had to count among. */
static double fixed_share(const Scan *scan, int point, int fault) {
    const QaRatio *own = &scan->points[point].faults[fault];
    const QaRatio *in_force = &scan->points[scan->in_force].faults[fault];
    return 100 * (double)own->part / (double)in_force->whole;
}

/* A cut trades these three against each other, so each alone is best at an end of the range. Their denominators are
 * fixed, or a point would gain by making particles unfindable. */
static QaValue faults_of(const Scan *scan, int point) {
    QaValue faults = {.title = "Inefficiency + clones + fakes", .unit = "%", .value = 100, .better = QA_LOWER};
    for (int i = 0; i < SCAN_FAULT_KINDS; i++) {
        const QaValue part = qa_value_at(scan->points[point].figures, FAULT_KEYS[i]);
        faults.value += qa_badness(part.better, fixed_share(scan, point, i));
        faults.error = hypot(faults.error, fmax(part.error, 0));
    }
    if (!isfinite(faults.value)) faults.value = faults.error = NAN;
    return faults;
}

QaValue scan_value(const Scan *scan, int point, const char *key) {
    const ScanPoint *at = &scan->points[point];
    if (!strcmp(key, SCAN_TIME)) return time_of(at, scan->runs);
    return !strcmp(key, SCAN_FAULTS) ? faults_of(scan, point) : qa_value_at(at->figures, key);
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
    for (ScanPoint *point = scan->points; ok && point < scan->points + scan_tracked_points(scan); point++) {
        Qa *qa = load_sums(point, error);
        if (!qa) return false;
        point->figures = qa_figures_json(qa_sums(qa));
        for (int i = 0; i < SCAN_FAULT_KINDS; i++) point->faults[i] = qa_find_figure(qa_sums(qa), FAULT_KEYS[i])->ratio;
        qa_destroy(qa);
        ok = point->figures;
    }
    ok = ok && add_key(scan, SCAN_FAULTS) && add_key(scan, SCAN_TIME);
    for (QaBlock block = 0; ok && block < QA_BLOCKS; block++) {
        const char *name;
        json_t *figure;
        json_object_foreach (json_object_get(scan->points[0].figures, qa_block_name(block)), name, figure)
            ok = ok && add_key(scan, string_format("%s.%s", qa_block_name(block), name).text);
    }
    return ok ? scan_choose(scan, error)
              : tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the figures of the scan");
}
