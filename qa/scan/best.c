/* The best point of a scan. Each is compared with the settings in force, and one that compare would fail is out. Of the
 * others, the best must be told from the settings in force: beat them, or be them while some point is worse. */
#include "qa/scan/scan.h"

#include <math.h>
#include <string.h>

/* A gain or a loss in the goal can be told from so many errors of the difference. */
static const double ERRORS_TO_TELL = 2;

static RunFolder run_of(const ScanPoint *point) {
    return (RunFolder){
        .path = point->folder.text, .main = point->folder, .record = point->record, .figures = point->figures};
}

static double error_of(const PhysicsChange *physics, const char *key) {
    for (int i = 0; i < physics->count; i++)
        if (!strcmp(figure_key(&physics->figures[i]).text, key)) return physics->figures[i].error;
    return NAN;
}

static double goal_error(const Scan *scan, int point, const PhysicsChange *physics) {
    static const char *const KEYS[SCAN_FAULT_KINDS] = SCAN_FAULT_KEYS;
    if (!strcmp(scan->goal, SCAN_TIME))
        return hypot(scan_value(scan, point, SCAN_TIME).error, scan_value(scan, scan->in_force, SCAN_TIME).error);
    if (strcmp(scan->goal, SCAN_FAULTS) != 0) return error_of(physics, scan->goal);
    double error = 0;
    for (int i = 0; i < SCAN_FAULT_KINDS; i++) error = hypot(error, error_of(physics, KEYS[i]));
    return error;
}

static bool judge_point(Scan *scan, int index, TpcError *error) {
    ScanPoint *point = &scan->points[index];
    const RunFolder base = run_of(&scan->points[scan->in_force]), now = run_of(point);
    PhysicsChange physics;
    const bool ok = compare_physics(&physics, &base, &now, 0, error);
    if (ok) {
        point->checks = physics_checks(&physics, scan->accepted);
        point->goal_error = goal_error(scan, index, &physics);
    }
    physics_change_free(&physics);
    return ok && (point->checks || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to judge the points"));
}

bool scan_is_harmful(const Scan *scan, int point) { return count_checks(scan->points[point].checks, "regression") > 0; }

static double badness(const Scan *scan, int point) {
    const QaValue value = scan_value(scan, point, scan->goal);
    return qa_badness(value.better, value.value);
}

bool scan_choose(Scan *scan, TpcError *error) {
    const double in_force = badness(scan, scan->in_force);
    double least = in_force;
    bool any_worse = false;
    scan->best = -1;
    for (int point = 0; point < scan->point_count; point++) {
        if (point == scan->in_force) continue;
        if (!judge_point(scan, point, error)) return false;
        const double bad = badness(scan, point), margin = ERRORS_TO_TELL * scan->points[point].goal_error;
        any_worse |= scan_is_harmful(scan, point) || bad > in_force + margin;
        if (scan_is_harmful(scan, point) || !(bad < in_force - margin && bad < least)) continue;
        least = bad;
        scan->best = point;
    }
    if (scan->best < 0 && any_worse && scan->in_force < scan->point_count && !isnan(in_force))
        scan->best = scan->in_force;
    return true;
}

bool scan_is_near_best(const Scan *scan, int point) {
    return scan->best >= 0 && !scan_is_harmful(scan, point) &&
           badness(scan, point) - badness(scan, scan->best) <= fmax(scan_value(scan, scan->best, scan->goal).error, 0);
}

bool scan_best_is_at_edge(const Scan *scan, const ScanAxis *axis) {
    if (scan->best < 0 || axis->count < 2 || axis->setting->type == TPC_SETTING_CHOICE) return false;
    const double value = axis->values[scan_place(axis, scan->best)];
    bool has_lower = value <= axis->setting->min, has_higher = value >= axis->setting->max;
    for (int i = 0; i < axis->count; i++) {
        has_lower |= axis->values[i] < value;
        has_higher |= axis->values[i] > value;
    }
    return !has_lower || !has_higher;
}
