#include "qa/timings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/record.h"
#include "qa/statistics.h"

static const struct {
    const char *of_event, *of_kernel, *total;
} KEYS[CLOCKS] = {{"wall_ms", "ms", "total (wall time)"}, {"cpu_ms", "cpu_ms", "total (CPU time)"}};

static Timing named_as(const json_t *kernel) {
    return (Timing){.name = json_text_at(kernel, "name"), .stage = json_text_at(kernel, "stage")};
}

static bool same_kernel(const Timing *a, const Timing *b) {
    return !strcmp(a->name, b->name) && !strcmp(a->stage, b->stage);
}

const Timing *timings_find(const Timings *timings, const Timing *kernel) {
    for (int i = 0; i < timings->count; i++)
        if (same_kernel(&timings->kernels[i], kernel)) return &timings->kernels[i];
    return NULL;
}

double timing_spread(const Timing *timing, size_t samples) {
    return samples > 1 ? (timing->ms[samples - 1 - samples / 4] - timing->ms[samples / 4]) / 2 : NAN;
}

static bool add_kernel(Timings *timings, Timing kernel) {
    if (timings_find(timings, &kernel)) return true;
    Timing *kernels = realloc(timings->kernels, ((size_t)timings->count + 1) * sizeof *kernels);
    if (!kernels) return false;
    for (int i = 0; i < timings->count; i++) {
        const bool same_stage = !strcmp(kernels[i].stage, kernel.stage);
        if (same_stage || kernels[i].stage_number == kernel.stage_number)
            kernel.stage_number = kernels[i].stage_number + !same_stage;
        if (same_stage) break;
    }
    timings->kernels = kernels, kernels[timings->count++] = kernel;
    return true;
}

static bool list_kernels(Timings *timings, const json_t *record) {
    const json_t *events = json_object_get(record, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *kernels = json_object_get(json_array_get(events, i), "kernels");
        for (size_t k = 0; k < json_array_size(kernels); k++)
            if (!add_kernel(timings, named_as(json_array_get(kernels, k)))) return false;
    }
    return true;
}

/* The number of runs that every event has. */
static size_t count_runs(const json_t *record, Clock clock) {
    const json_t *events = json_object_get(record, "events");
    size_t runs = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const size_t own = json_array_size(json_object_get(json_array_get(events, i), KEYS[clock].of_event));
        if (i == 0 || own < runs) runs = own;
    }
    return runs;
}

static void add_times(double *sums, size_t runs, const json_t *times) {
    for (size_t run = 0; run < runs; run++) sums[run] += json_number_value(json_array_get(times, run));
}

/* For each run, the time of a kernel or stage, or with NULL the total, over all events. The caller frees it. */
static double *sum_events(const json_t *record, Clock clock, const Timing *kernel) {
    const size_t runs = count_runs(record, clock);
    const json_t *events = json_object_get(record, "events");
    double *sums = calloc(runs + 1, sizeof *sums);
    for (size_t i = 0; sums && i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i), *kernels = json_object_get(event, "kernels");
        if (!kernel) add_times(sums, runs, json_object_get(event, KEYS[clock].of_event));
        for (size_t k = 0; kernel && k < json_array_size(kernels); k++) {
            const Timing listed = named_as(json_array_get(kernels, k));
            const bool whole_stage = !*kernel->name && !strcmp(listed.stage, kernel->stage);
            if (whole_stage || same_kernel(&listed, kernel))
                add_times(sums, runs, json_object_get(json_array_get(kernels, k), KEYS[clock].of_kernel));
        }
    }
    return sums;
}

static bool take_samples(const Timings *timings, const json_t *records, Timing *timing) {
    const Timing *kernel = timing == &timings->total ? NULL : timing;
    const size_t rounds = json_array_size(records);
    timing->ms = rounds == 1 ? sum_events(json_array_get(records, 0), timings->clock, kernel)
                             : calloc(rounds + 1, sizeof(double));
    if (!timing->ms) return false;
    for (size_t i = 0; rounds > 1 && i < rounds; i++) {
        double *sums = sum_events(json_array_get(records, i), timings->clock, kernel);
        if (!sums) return false;
        timing->ms[i] = qa_median(sums, count_runs(json_array_get(records, i), timings->clock));
        free(sums);
    }
    timing->median = timings->samples ? qa_median(timing->ms, timings->samples) : 0;
    return true;
}

static bool list_stages(Timings *timings) {
    timings->stages = calloc((size_t)timings->count + 1, sizeof *timings->stages);
    for (int i = 0; timings->stages && i < timings->count; i++) {
        const Timing *kernel = &timings->kernels[i];
        if (kernel->stage_number == timings->stage_count)
            timings->stages[timings->stage_count++] =
                (Timing){.name = "", .stage = kernel->stage, .stage_number = kernel->stage_number};
    }
    return timings->stages;
}

bool timings_read(Timings *timings, const json_t *records, Clock clock, TpcError *error) {
    const size_t rounds = json_array_size(records);
    *timings = (Timings){.clock = clock, .rounds = rounds, .total = {.name = KEYS[clock].total, .stage = ""}};
    timings->samples = rounds == 1 ? count_runs(json_array_get(records, 0), timings->clock) : rounds;
    bool ok = true;
    for (size_t i = 0; ok && i < rounds; i++) {
        if (count_runs(json_array_get(records, i), timings->clock) == 0) timings->samples = 0;
        ok = list_kernels(timings, json_array_get(records, i));
    }
    ok = ok && take_samples(timings, records, &timings->total) && list_stages(timings);
    for (int i = 0; ok && i < timings->stage_count; i++) ok = take_samples(timings, records, &timings->stages[i]);
    for (int i = 0; ok && i < timings->count; i++) ok = take_samples(timings, records, &timings->kernels[i]);
    if (ok) return true;
    timings_free(timings);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the kernel times");
}

void timings_free(Timings *timings) {
    for (int i = 0; i < timings->count; i++) free(timings->kernels[i].ms);
    for (int i = 0; i < timings->stage_count; i++) free(timings->stages[i].ms);
    free(timings->stages);
    free(timings->kernels);
    free(timings->total.ms);
    *timings = (Timings){0};
}
