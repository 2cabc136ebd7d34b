/* A comparison as a list of checks, each with a group, a name, a verdict and a message; and that list as JSON and as
 * JUnit's XML. */
#include "qa/compare/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/output.h"

enum { COMPARE_JSON_FORMAT = 1 };

static json_t *number_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

/* Takes over `details`. */
static bool add_check(json_t *checks, const char *group, const char *name, Verdict verdict, const char *message,
                      json_t *details) {
    static const char *const VERDICTS[] = {"not judged", "same", "inconclusive", "better", "regression", "moved"};
    json_t *check = json_pack("{ss so ss so}", "group", group, "name", json_text(name), "verdict", VERDICTS[verdict],
                              "message", json_text(message));
    const bool whole = json_object_update_new(check, details) == 0;
    return json_array_append_new(checks, check) == 0 && whole;
}

bool check_is(const json_t *check, const char *verdict) { return !strcmp(json_text_at(check, "verdict"), verdict); }

int count_checks(const json_t *checks, const char *verdict) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(checks); i++) count += check_is(json_array_get(checks, i), verdict);
    return count;
}

/* Gives the latest check its subject, and lets it pass if its loss is meant. */
static bool classify(json_t *checks, const char *key, Accepted accepted) {
    json_t *check = json_array_get(checks, json_array_size(checks) - 1);
    const bool meant = check_is(check, "regression") && is_accepted(accepted, key);
    return json_object_set_new(check, "subject", json_string(subject_of(key).name)) == 0 &&
           (!meant || json_object_set_new(check, "verdict", json_string("accepted")) == 0);
}

static bool check_events(json_t *checks, const json_t *absent) {
    bool ok = json_array_size(absent) ||
              add_check(checks, "events", "all events", VERDICT_SAME, "none failed or is missing", json_object());
    for (size_t i = 0; ok && i < json_array_size(absent); i++) {
        const json_t *event = json_array_get(absent, i);
        ok = add_check(checks, "events", string_format("event %.0f", json_number_at(event, "index")).text,
                       VERDICT_WORSE, json_text_at(event, "cause"), json_object());
    }
    return ok;
}

static bool check_time(json_t *checks, const SpeedChange *speed, const TimeChange *time, Accepted accepted) {
    const bool total = time == &speed->total;
    const String settle =
        string_format("; about %d samples on each side would settle the speed", speed->samples_to_settle);
    const String message = string_format("%s%sfrom %.3f to %.3f ms, %+.1f%%, p = %.2g%s", time->now->stage,
                                         total ? "" : ": ", time->base->median, time->now->median, time->change,
                                         time->chance, time->verdict == VERDICT_INCONCLUSIVE ? settle.text : "");
    return add_check(checks, "speed", total ? "total time" : time->now->name, time->verdict, message.text,
                     json_pack("{ss so so ss so}", "stage", time->now->stage, "base",
                               number_or_null(time->base->median), "new", number_or_null(time->now->median), "unit",
                               "ms", "p", number_or_null(time->chance))) &&
           classify(checks, string_format("time.%s", total ? "total" : time->now->name).text, accepted);
}

static bool check_speed(json_t *checks, const SpeedChange *speed, Accepted accepted) {
    if (speed->total.verdict == VERDICT_NONE)
        return add_check(checks, "speed", "total time", VERDICT_NONE,
                         speed->refusal ? speed->refusal : "it takes more runs (--runs)", json_object());
    bool ok = check_time(checks, speed, &speed->total, accepted);
    for (int i = 0; ok && i < speed->count; i++)
        if (speed->kernels[i].verdict != VERDICT_NONE) ok = check_time(checks, speed, &speed->kernels[i], accepted);
    return ok;
}

static String describe_figure(const FigureChange *figure) {
    const QaValue *base = &figure->base, *now = &figure->now;
    if (figure->not_why) return string_format("%s: %s", now->title, figure->not_why);
    if (figure->gone) return string_format("%s: was %s, and has no entries now", now->title, qa_value_text(*base).text);
    const int decimals = figure->now.kind == QA_TOTAL ? 0 : qa_decimals(fmax(base->error, now->error));
    const double errors = figure->error > 0 ? fabs(now->value - base->value) / figure->error : 0;
    return string_format("%s: from %.*f to %.*f%s%s, %.1f errors apart", now->title, decimals, base->value, decimals,
                         now->value, *now->unit ? " " : "", now->unit, errors);
}

static bool check_figure(json_t *checks, const FigureChange *figure, Accepted accepted) {
    const String key = figure_key(figure);
    return add_check(checks, "physics", key.text, figure->verdict, describe_figure(figure).text,
                     json_pack("{so so ss so sb}", "base", number_or_null(figure->base.value), "new",
                               number_or_null(figure->now.value), "unit", figure->now.unit, "error",
                               number_or_null(figure->error), "paired", figure->paired)) &&
           classify(checks, key.text, accepted);
}

static String describe_array(const ArrayChange *array) {
    if (!array->in_base || !array->in_new) return string_format("only %s has it", array->in_new ? "NEW" : "BASE");
    if (!array->changed) return string_format("identical in %" PRIu64 " pairs of tracks", array->pairs);
    const String cause = array->verdict == VERDICT_MOVED
                             ? string_format("; see %s", figure_key(array->explained_by).text)
                         : array->verdict == VERDICT_WORSE ? string_format(", and no figure explains it")
                                                           : string_format(", too little to count");
    return string_format("%s%s", array_phrase(array).text, cause.text);
}

static bool check_array(json_t *checks, const ArrayChange *array, Accepted accepted) {
    if (!array->in_base && !array->in_new) return true;
    const String key = array_key(array);
    return add_check(checks, "physics", key.text, array->verdict, describe_array(array).text,
                     json_pack("{sI sI ss so so so}", "pairs", (json_int_t)array->pairs, "changed",
                               (json_int_t)array->changed, "column", array_column_name(array).text, "shift",
                               number_or_null(array_measure(array, MEASURE_SHIFT)), "scale",
                               number_or_null(array_measure(array, MEASURE_SCALE)), "scatter",
                               number_or_null(array_measure(array, MEASURE_SCATTER)))) &&
           classify(checks, key.text, accepted);
}

static bool check_hashed(json_t *checks, const char *key, Hashed hashed, bool same_tracks, Accepted accepted) {
    if (hashed.count == 0) return true;
    const Verdict verdict = !hashed.differing ? VERDICT_SAME : same_tracks ? VERDICT_WORSE : VERDICT_MOVED;
    const String message = string_format("differs in %zu of %zu events%s", hashed.differing, hashed.count,
                                         verdict == VERDICT_WORSE ? ", though the tracks do not" : "");
    return add_check(checks, "physics", key, verdict, message.text, json_object()) && classify(checks, key, accepted);
}

json_t *physics_checks(const PhysicsChange *physics, Accepted accepted) {
    json_t *checks = json_array();
    bool ok = physics->count ||
              add_check(checks, "physics", "figures", VERDICT_NONE, "it takes --qa in both runs", json_object());
    for (int i = 0; ok && i < physics->count; i++) ok = check_figure(checks, &physics->figures[i], accepted);
    for (int i = 0; ok && physics->arrays && i < TPC_TRACK_ARRAY_COUNT; i++)
        ok = check_array(checks, &physics->arrays[i], accepted);
    ok = ok && check_hashed(checks, "compressed.content", physics->blocks, physics->same_tracks, accepted) &&
         check_hashed(checks, "collisions.content", physics->collisions, physics->same_tracks, accepted);
    if (ok) return checks;
    json_decref(checks);
    return NULL;
}

json_t *comparison_checks(const Comparison *comparison) {
    const Accepted accepted = comparison->rules.accepted;
    json_t *checks = json_array(), *physics = physics_checks(&comparison->physics, accepted);
    const bool ok =
        check_events(checks, comparison->absent) && check_speed(checks, &comparison->speed, accepted) &&
        json_array_extend(checks, physics) == 0 &&
        (!comparison->unexplained || add_check(checks, "physics", "hash", VERDICT_MOVED,
                                               "the tracks changed, and no figure explains it", json_object()));
    json_decref(physics);
    if (ok) return checks;
    json_decref(checks);
    return NULL;
}

/* ---- JSON ---- */

static json_t *describe_run(const RunFolder *folder) {
    const json_t *record = folder->record;
    return json_pack("{so sO? sO? sO? sO? sI}", "folder", json_text(folder->path), "commit",
                     json_object_get(record, "commit"), "dirty", json_object_get(record, "dirty"), "date",
                     json_object_get(record, "date"), "device", json_object_get(record, "device"), "samples",
                     (json_int_t)folder->timings[WALL_CLOCK].samples);
}

bool comparison_write_json(const Comparison *comparison, const char *unmet, const char *path, TpcError *error) {
    const int to_settle = comparison->speed.samples_to_settle;
    const char *verdict = comparison->regressions ? "regression" : unmet || to_settle ? "inconclusive" : "pass";
    json_t *json =
        json_pack("{si ss so so? si sb sb so? ss sb so so sO sO}", "format", COMPARE_JSON_FORMAT, "verdict", verdict,
                  "summary", json_text(comparison_verdict(comparison).text), "unmet", unmet ? json_text(unmet) : NULL,
                  "regressions", comparison->regressions, "speed_judged", comparison->speed_judged && !to_settle,
                  "physics_judged", comparison->physics_judged, "samples_to_settle",
                  to_settle ? json_integer(to_settle) : NULL, "clock", comparison->clock == CPU_CLOCK ? "cpu" : "wall",
                  "unexplained", comparison->unexplained, "base", describe_run(&comparison->base), "new",
                  describe_run(&comparison->now), "differences", comparison->differences, "checks", comparison->checks);
    const bool ok =
        json ? output_json(path, json, error) : tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", path);
    json_decref(json);
    return ok;
}

/* ---- JUnit ---- */

/* The element that marks the check's test case, or NULL if it passed. */
static const char *junit_outcome(const json_t *check) {
    if (check_is(check, "regression")) return "failure";
    return check_is(check, "not judged") || check_is(check, "inconclusive") || check_is(check, "accepted") ? "skipped"
                                                                                                           : NULL;
}

static void write_case(FILE *file, const char *group, const char *name, const char *outcome, const char *message) {
    fprintf(file, "<testcase classname=\"%s\" name=\"", group);
    html_escape(file, name);
    fputs("\">", file);
    if (outcome) {
        fprintf(file, "<%s message=\"", outcome);
        html_escape(file, message);
        fputs("\"", file);
    }
    fputs(outcome ? ">" : "<system-out>", file);
    html_escape(file, message);
    fprintf(file, "</%s></testcase>\n", outcome ? outcome : "system-out");
}

bool comparison_write_junit(const Comparison *comparison, const char *unmet, const char *path, TpcError *error) {
    size_t i, skipped = 0;
    const json_t *check;
    json_array_foreach (comparison->checks, i, check) skipped += junit_outcome(check) != NULL;
    skipped -= (size_t)comparison->regressions;
    Output output;
    if (!output_open(&output, path, error)) return false;
    fprintf(output.file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "<testsuite name=\"tpctrack compare\" tests=\"%zu\" failures=\"%d\" errors=\"%d\" skipped=\"%zu\">\n",
            json_array_size(comparison->checks) + (unmet != NULL), comparison->regressions, unmet != NULL, skipped);
    if (unmet) write_case(output.file, "gate", "required", "error", unmet);
    json_array_foreach (comparison->checks, i, check) {
        /* Stages share kernels, and a CI keeps only one of two cases with the same class and name. */
        const char *stage = json_text_at(check, "stage");
        const String name = string_format("%s%s%s", stage, *stage ? "." : "", json_text_at(check, "name"));
        write_case(output.file, json_text_at(check, "group"), name.text, junit_outcome(check),
                   json_text_at(check, "message"));
    }
    fputs("</testsuite>\n</testsuites>\n", output.file);
    return output_commit(&output, error);
}
