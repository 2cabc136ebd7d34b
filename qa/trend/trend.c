/* Each run is set against the one before it, by the rules of compare. */
#include "qa/trend/trend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "qa/compare/differences.h"

/* With this many steps from run to run, their scatter shows how much a time wanders by itself, which the samples of
 * one process do not. A change must then exceed so many times the median step. That is 4 standard deviations. */
enum { STEPS_FOR_SCATTER = 7 };
static const double MEDIAN_STEPS = 6;

static bool out_of_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the trend");
}

static bool add_word(json_t *list, const char *word) { return json_array_append_new(list, json_text(word)) == 0; }

/* ---- the runs, in order ---- */

/* Dates are in UTC, so they sort as text. Records without any are older than those that have one. */
static int by_date(const void *first, const void *second) {
    const TrendRun *a = first, *b = second;
    const char *dates[2][2];
    for (int i = 0; i < 2; i++) {
        const json_t *record = (i ? b : a)->folder.record;
        const char *committed = json_text_at(record, "commit_date"), *run = json_text_at(record, "date");
        dates[i][0] = *committed ? committed : run;
        dates[i][1] = run;
    }
    for (int k = 0; k < 2; k++) {
        const int order = strcmp(dates[0][k], dates[1][k]);
        if (order) return order;
    }
    return (a->place > b->place) - (a->place < b->place);
}

static bool read_runs(Trend *trend, const char *const *paths, size_t count, TpcError *error) {
    trend->runs = allocate_array(count, sizeof *trend->runs, "the runs", error);
    if (!trend->runs) return false;
    while (trend->count < count) {
        TrendRun *run = &trend->runs[trend->count];
        *run =
            (TrendRun){.place = trend->count++, .worse = json_array(), .better = json_array(), .other = json_array()};
        if (!run_folder_read(&run->folder, paths[run->place], error)) return false;
    }
    return true;
}

/* ---- the series ---- */

static TrendSeries *find_series(const Trend *trend, const char *block, const char *name) {
    for (size_t i = 0; i < trend->series_count; i++)
        if (!strcmp(trend->series[i].name, name) && !strcmp(trend->series[i].block, block)) return &trend->series[i];
    return NULL;
}

static bool add_point(Trend *trend, TrendSeries description, size_t run, double value, double error) {
    TrendSeries *series = find_series(trend, description.block, description.name);
    if (!series) {
        TrendSeries *list = reallocarray(trend->series, trend->series_count + 1, sizeof *list);
        if (list) trend->series = list;
        description.points = list ? calloc(trend->count + 1, sizeof *description.points) : NULL;
        if (!description.points) return false;
        for (size_t i = 0; i < trend->count; i++) description.points[i] = (TrendPoint){NAN, NAN, VERDICT_NONE};
        series = &list[trend->series_count++];
        *series = description;
    }
    series->points[run] = (TrendPoint){value, error, VERDICT_NONE};
    return true;
}

static const char TOTAL[] = "total";

static const Timings *timings_of(const Trend *trend, size_t run) {
    return &trend->runs[run].folder.timings[trend->clock];
}

static bool add_time(Trend *trend, size_t run, const char *name, const Timing *timing) {
    const double spread = timing_spread(timing, timings_of(trend, run)->samples);
    return add_point(trend, (TrendSeries){TREND_TIMES, name, name, "ms", NULL}, run, timing->median, spread);
}

static bool add_times(Trend *trend, size_t run) {
    const Timings *timings = timings_of(trend, run);
    if (timings->samples == 0) return true;
    bool ok = add_time(trend, run, TOTAL, &timings->total);
    for (int i = 0; ok && i < timings->stage_count; i++)
        ok = add_time(trend, run, timings->stages[i].stage, &timings->stages[i]);
    return ok;
}

static bool add_figures(Trend *trend, size_t run) {
    const char *block, *name;
    json_t *figures, *figure;
    json_object_foreach (trend->runs[run].folder.figures, block, figures) {
        json_object_foreach (figures, name, figure) {
            const QaValue value = qa_value(figure);
            if (!isnan(value.value) && strcmp(block, TREND_TIMES) != 0 &&
                !add_point(trend, (TrendSeries){block, name, value.title, value.unit, NULL}, run, value.value,
                           value.error))
                return false;
        }
    }
    return true;
}

/* ---- what changed ---- */

static bool mark(TrendRun *run, TrendPoint *point, Verdict verdict, const char *words) {
    if (!is_change(verdict)) return true;
    if (point) point->verdict = verdict;
    return add_word(verdict == VERDICT_WORSE ? run->worse : run->better, words);
}

static const Timing *timing_of(const Timings *timings, const char *name) {
    for (int i = 0; i < timings->stage_count; i++)
        if (!strcmp(timings->stages[i].stage, name)) return &timings->stages[i];
    return strcmp(name, TOTAL) ? NULL : &timings->total;
}

/* The step to this run; its change is NaN if the times cannot be compared, or are too short to matter. */
static TimeChange step_to(const Trend *trend, size_t run, const char *name) {
    const Timings *base = timings_of(trend, run - 1), *now = timings_of(trend, run);
    const TimeChange step = time_change(base, timing_of(base, name), now, timing_of(now, name));
    const TimeChange total = {.base = &base->total, .now = &now->total};
    const bool comparable = base->samples && now->samples &&
                            !speed_refusal(trend->runs[run - 1].folder.record, trend->runs[run].folder.record);
    return comparable && !kernel_is_short(&step, &total) ? step : (TimeChange){.change = NAN};
}

/* The rank test speaks for rounds. It says little of the runs of one process, which share its luck. There the history
 * must show how much a time wanders by itself, or else the step must be gross. */
static bool is_beyond_chance(const Trend *trend, size_t run, TimeChange step, double level, double wander) {
    const Timings *base = timings_of(trend, run - 1), *now = timings_of(trend, run);
    const double size = fabs(log1p(step.change / 100));
    const bool can_rank = !samples_lacking(base, now, level);
    if (isnan(size) || size <= wander || (can_rank && step.chance > level)) return false;
    if (!isnan(wander) || !can_rank) return !isnan(wander);
    return (base->rounds > 1 && now->rounds > 1) || is_beyond_luck(base, now, &step);
}

static bool mark_time(Trend *trend, TrendSeries *series, double threshold, double level, double *sizes) {
    size_t steps = 0;
    for (size_t run = 1; run < trend->count; run++) {
        const double change = step_to(trend, run, series->name).change;
        if (!isnan(change)) sizes[steps++] = fabs(log1p(change / 100));
    }
    const double wander = steps >= STEPS_FOR_SCATTER ? MEDIAN_STEPS * qa_median(sizes, steps) : NAN;
    for (size_t run = 1; run < trend->count; run++) {
        const TimeChange step = step_to(trend, run, series->name);
        if (is_beyond_chance(trend, run, step, level, wander) && fabs(step.change) > threshold &&
            !mark(&trend->runs[run], &series->points[run], step.change > 0 ? VERDICT_WORSE : VERDICT_BETTER,
                  string_format("time.%s %+.0f%%", series->name, step.change).text))
            return false;
    }
    return true;
}

static bool mark_times(Trend *trend, size_t time_series, double threshold) {
    double *sizes = calloc(trend->count + 1, sizeof *sizes);
    bool ok = sizes;
    for (size_t i = 0; ok && i < time_series; i++)
        ok = mark_time(trend, &trend->series[i], threshold,
                       i == 0 ? COMPARE_TOTAL_LEVEL : COMPARE_KERNELS_LEVEL / (double)(time_series - 1), sizes);
    free(sizes);
    return ok;
}

static bool mark_figures(Trend *trend, const RunFolder *base, size_t run, double sigmas, TpcError *error) {
    PhysicsChange physics;
    bool ok = compare_physics(&physics, base, &trend->runs[run].folder, sigmas, error);
    for (int i = 0; ok && i < physics.count; i++) {
        const FigureChange *figure = &physics.figures[i];
        TrendSeries *series = find_series(trend, figure->block, figure->name);
        ok = mark(&trend->runs[run], series ? &series->points[run] : NULL, figure->verdict, figure_key(figure).text) ||
             out_of_memory(error);
    }
    for (int i = 0; ok && physics.arrays && i < TPC_TRACK_ARRAY_COUNT; i++)
        ok = mark(&trend->runs[run], NULL, physics.arrays[i].verdict, array_key(&physics.arrays[i]).text) ||
             out_of_memory(error);
    physics_change_free(&physics);
    return ok;
}

/* What only one of them recorded came or went with a version, and is no change of circumstances. */
static bool note_differences(json_t *notes, const json_t *base, const json_t *now) {
    json_t *differences = record_differences(base, now), *difference;
    bool ok = differences;
    size_t i;
    json_array_foreach (differences, i, difference) {
        const String words = string_format("%s=%s", json_text_at(difference, "name"), json_text_at(difference, "new"));
        ok = ok && (json_object_get(difference, "one_sided") || add_word(notes, words.text));
    }
    json_decref(differences);
    return ok;
}

/* `base` is NULL for the first run. */
static bool note_circumstances(TrendRun *run, const json_t *base) {
    const json_t *now = run->folder.record;
    json_t *absent = record_absent_events(now, base);
    const size_t absences = json_array_size(absent);
    bool ok =
        absent && (!absences || add_word(run->worse, string_format("events failed or missing: %zu", absences).text));
    json_decref(absent);
    if (!base) return ok;
    const bool same_data = records_share_data(base, now);
    if (!same_data) ok = ok && add_word(run->other, "other data");
    if (same_data && !records_share_events(base, now, "hash")) ok = ok && add_word(run->other, "other tracks");
    if (!records_share_device(base, now)) ok = ok && add_word(run->other, "other device");
    return ok && note_differences(run->other, base, now);
}

bool trend_read(Trend *trend, const char *const *paths, size_t count, TrendRules rules, TpcError *error) {
    *trend = (Trend){0};
    if (!read_runs(trend, paths, count, error)) return false;
    if (!rules.keep_order) qsort(trend->runs, count, sizeof *trend->runs, by_date);
    trend->clock = CPU_CLOCK;
    for (size_t run = 0; run < count; run++)
        if (!trend->runs[run].folder.timings[CPU_CLOCK].samples) trend->clock = WALL_CLOCK;
    bool ok = true;
    for (size_t run = 0; ok && run < count; run++)
        ok = add_times(trend, run) &&
             note_circumstances(&trend->runs[run], run ? trend->runs[run - 1].folder.record : NULL);
    ok = ok && mark_times(trend, trend->series_count, rules.threshold);
    for (size_t run = 0; ok && run < count; run++) ok = add_figures(trend, run);
    if (!ok) return out_of_memory(error);
    const RunFolder *last_with_figures = NULL;
    for (size_t run = 0; run < count; run++) {
        if (!trend->runs[run].folder.figures) continue;
        if (last_with_figures && !mark_figures(trend, last_with_figures, run, rules.sigmas, error)) return false;
        last_with_figures = &trend->runs[run].folder;
    }
    return true;
}

void trend_free(Trend *trend) {
    for (size_t i = 0; i < trend->count; i++) {
        run_folder_free(&trend->runs[i].folder);
        json_decref(trend->runs[i].worse);
        json_decref(trend->runs[i].better);
        json_decref(trend->runs[i].other);
    }
    for (size_t i = 0; i < trend->series_count; i++) free(trend->series[i].points);
    free(trend->runs);
    free(trend->series);
    *trend = (Trend){0};
}
