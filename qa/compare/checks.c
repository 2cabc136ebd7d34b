/* A comparison as a list of checks, each with a group, a name, a verdict and a message; and that list as JSON and as
 * JUnit's XML. */
#include "qa/compare/compare.h"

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

static bool check_time(json_t *checks, const SpeedChange *speed, const TimeChange *time) {
    const bool total = time == &speed->total;
    const String settle =
        string_format("; about %d samples on each side would settle the speed", speed->samples_to_settle);
    const String message = string_format("%s%sfrom %.3f to %.3f ms, %+.1f%%, p = %.2g%s", time->now->stage,
                                         total ? "" : ": ", time->base->median, time->now->median, time->change,
                                         time->chance, time->verdict == VERDICT_INCONCLUSIVE ? settle.text : "");
    return add_check(checks, "speed", total ? "total time" : time->now->name, time->verdict, message.text,
                     json_pack("{ss so so ss so}", "stage", time->now->stage, "base",
                               number_or_null(time->base->median), "new", number_or_null(time->now->median), "unit",
                               "ms", "p", number_or_null(time->chance)));
}

static bool check_speed(json_t *checks, const SpeedChange *speed) {
    if (speed->total.verdict == VERDICT_NONE)
        return add_check(checks, "speed", "total time", VERDICT_NONE,
                         speed->refusal ? speed->refusal : "it takes more runs (--runs)", json_object());
    bool ok = check_time(checks, speed, &speed->total);
    for (int i = 0; ok && i < speed->count; i++)
        if (speed->kernels[i].verdict != VERDICT_NONE) ok = check_time(checks, speed, &speed->kernels[i]);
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

static bool check_physics(json_t *checks, const PhysicsChange *physics) {
    bool ok = physics->count ||
              add_check(checks, "physics", "figures", VERDICT_NONE, "it takes --qa in both runs", json_object());
    for (int i = 0; ok && i < physics->count; i++) {
        const FigureChange *figure = &physics->figures[i];
        ok = add_check(checks, "physics", figure_key(figure).text, figure->verdict, describe_figure(figure).text,
                       json_pack("{so so ss so sb}", "base", number_or_null(figure->base.value), "new",
                                 number_or_null(figure->now.value), "unit", figure->now.unit, "error",
                                 number_or_null(figure->error), "paired", figure->paired));
    }
    return ok;
}

json_t *comparison_checks(const Comparison *comparison) {
    json_t *checks = json_array();
    if (check_events(checks, comparison->absent) && check_speed(checks, &comparison->speed) &&
        check_physics(checks, &comparison->physics))
        return checks;
    json_decref(checks);
    return NULL;
}

/* ---- JSON ---- */

static json_t *describe_run(const RunFolder *folder) {
    const json_t *record = folder->record;
    return json_pack("{so sO? sO? sO? sO? sI}", "folder", json_text(folder->path), "commit",
                     json_object_get(record, "commit"), "dirty", json_object_get(record, "dirty"), "date",
                     json_object_get(record, "date"), "device", json_object_get(record, "device"), "samples",
                     (json_int_t)folder->timings.samples);
}

bool comparison_write_json(const Comparison *comparison, const char *unmet, const char *path, TpcError *error) {
    const int to_settle = comparison->speed.samples_to_settle;
    const char *verdict = comparison->regressions ? "regression" : unmet || to_settle ? "inconclusive" : "pass";
    json_t *json = json_pack(
        "{si ss so so? si sb sb so? so so sO}", "format", COMPARE_JSON_FORMAT, "verdict", verdict, "summary",
        json_text(comparison_verdict(comparison).text), "unmet", unmet ? json_text(unmet) : NULL, "regressions",
        comparison->regressions, "speed_judged", comparison->speed_judged && !to_settle, "physics_judged",
        comparison->physics_judged, "samples_to_settle", to_settle ? json_integer(to_settle) : NULL, "base",
        describe_run(&comparison->base), "new", describe_run(&comparison->now), "checks", comparison->checks);
    const bool ok =
        json ? output_json(path, json, error) : tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to write %s", path);
    json_decref(json);
    return ok;
}

/* ---- JUnit ---- */

/* The element that marks the check's test case, or NULL if it passed. */
static const char *junit_outcome(const json_t *check) {
    const char *verdict = json_text_at(check, "verdict");
    if (!strcmp(verdict, "regression")) return "failure";
    return !strcmp(verdict, "not judged") || !strcmp(verdict, "inconclusive") ? "skipped" : NULL;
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
