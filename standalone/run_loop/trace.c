/* Every entry is one call of fprintf, which holds the file's lock. All names are constants that need no escapes. */
#include "standalone/run_loop/trace.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tpctrack_host.h"

typedef enum { LINE_HOST, LINE_STAGES, LINE_MAIN_QUEUE, LINE_SIDE_QUEUE, LINES } Line;

static long line_id(Line line) { return (long)gettid() * LINES + line; }

bool trace_open(Trace *trace, const char *path, double origin_ms, TpcError *error) {
    trace->origin_ms = origin_ms;
    if (!output_open(&trace->output, path, error)) return false;
    fputs("{\"displayTimeUnit\": \"ms\", \"traceEvents\": [\n"
          "{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", \"args\": {\"name\": \"tpctrack\"}}",
          trace->output.file);
    return true;
}

bool trace_close(Trace *trace, bool whole, TpcError *error) {
    fputs("\n]}\n", trace->output.file);
    if (whole) return output_commit(&trace->output, error);
    output_discard(&trace->output);
    return false;
}

void trace_thread(Trace *trace, const char *name) {
    static const char *const SUFFIX[LINES] = {"", ": stages", ": main queue", ": side queue"};
    for (Line line = 0; trace && line < LINES; line++)
        fprintf(
            trace->output.file,
            ",\n{\"ph\": \"M\", \"pid\": 1, \"tid\": %ld, \"name\": \"thread_name\", \"args\": {\"name\": \"%s%s\"}}",
            line_id(line), name, SUFFIX[line]);
}

/* Eighths of a microsecond are exact in binary and in whole nanoseconds, so that slices which touch do not overlap
 * by rounding. Perfetto drops a slice that does. */
static double microseconds(const Trace *trace, double ms) { return round((ms - trace->origin_ms) * 8e3) / 8; }

static void add_slice(Trace *trace, Line line, const char *name, const char *category, int event, double start_ms,
                      double end_ms) {
    const double start = microseconds(trace, start_ms);
    fprintf(trace->output.file,
            ",\n{\"ph\": \"X\", \"pid\": 1, \"tid\": %ld, \"name\": \"%s\", \"cat\": \"%s\", \"ts\": %.3f, "
            "\"dur\": %.3f, \"args\": {\"event\": %d}}",
            line_id(line), name, category, start, microseconds(trace, end_ms) - start, event);
}

void trace_work(Trace *trace, const char *name, int event, double start_ms) {
    if (trace) add_slice(trace, LINE_HOST, name, "host", event, start_ms, tpc_clock_ms());
}

/* A stage lasts from its first step to its last; transfers between them do not end it. */
static void add_stages(Trace *trace, int event, const TpcResult *result) {
    const TpcStep *first = NULL, *last = NULL;
    for (const TpcStep *step = result->steps; step < result->steps + result->step_count; step++) {
        if (step->on_side_queue || !strcmp(step->stage, "transfer")) continue;
        if (first && strcmp(step->stage, first->stage) != 0) {
            add_slice(trace, LINE_STAGES, first->stage, "stage", event, first->start_ms, last->end_ms);
            first = NULL;
        }
        if (!first) first = step;
        last = step;
    }
    if (first) add_slice(trace, LINE_STAGES, first->stage, "stage", event, first->start_ms, last->end_ms);
}

static Line line_of(const TpcStep *step) { return step->on_side_queue ? LINE_SIDE_QUEUE : LINE_MAIN_QUEUE; }

void trace_run(Trace *trace, const char *name, int event, double start_ms, const TpcResult *result) {
    if (!trace || !result) return;
    trace_work(trace, name, event, start_ms);
    add_stages(trace, event, result);
    for (const TpcStep *step = result->steps; step < result->steps + result->step_count; step++)
        add_slice(trace, line_of(step), step->name, step->stage, event, step->start_ms, step->end_ms);
}
