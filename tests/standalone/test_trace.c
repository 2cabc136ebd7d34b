/* run --trace. */
#include "tests/support/helpers.h"

#include <math.h>

#include "io/text/record.h"

static const char *line_name(const json_t *entries, const json_t *slice) {
    size_t i;
    const json_t *entry;
    json_array_foreach (entries, i, entry) {
        if (!strcmp(json_text_at(entry, "name"), "thread_name") &&
            json_number_at(entry, "tid") == json_number_at(slice, "tid"))
            return json_text_at(json_object_get(entry, "args"), "name");
    }
    return "";
}

typedef struct {
    int count;
    double ms, first_start, last_end;
} Slices;

/* With a NULL name, all of the event's slices on that line. They must come in order, without overlap. */
static Slices slices_of(const json_t *entries, const char *line, const char *name, int event) {
    Slices slices = {0};
    size_t i;
    const json_t *slice;
    json_array_foreach (entries, i, slice) {
        if (strcmp(json_text_at(slice, "ph"), "X") != 0 || strcmp(line_name(entries, slice), line) != 0 ||
            (name && strcmp(json_text_at(slice, "name"), name) != 0) ||
            json_number_at(json_object_get(slice, "args"), "event") != event)
            continue;
        const double start = json_number_at(slice, "ts"), length = json_number_at(slice, "dur");
        REQUIRE(start >= slices.last_end && length >= 0);
        if (!slices.count++) slices.first_start = start;
        slices.ms += length / 1e3;
        slices.last_end = start + length;
    }
    return slices;
}

START_TEST(the_timeline_has_every_thread_and_agrees_with_the_record) {
    shell_ok("tpctrack generate data --events 3 --collisions 1 --dndeta 5");
    shell_ok("tpctrack run data --backend cpu --threads 1 --pipeline on --trace trace.json -o out");
    json_t *trace = json_load_file("trace.json", 0, NULL), *record = json_load_file("out/run.json", 0, NULL);
    const json_t *entries = json_object_get(trace, "traceEvents");
    const json_t *kernels = json_object_get(json_array_get(json_object_get(record, "events"), 1), "kernels");
    double launches = 0, ms = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        launches += json_number_at(json_array_get(kernels, i), "launches");
        ms += json_number_value(json_array_get(json_object_get(json_array_get(kernels, i), "ms"), 0));
    }
    const Slices steps = slices_of(entries, "tracker 2: main queue", NULL, 1);
    ck_assert_int_gt(steps.count, 20);
    ck_assert_double_eq(steps.count, launches);
    ck_assert_double_eq_tol(steps.ms, ms, 0.001 * launches);

    const Slices read = slices_of(entries, "reader", "read", 1), run = slices_of(entries, "tracker 2", "run", 1);
    const Slices delivered = slices_of(entries, "tracker 2", "deliver", 1);
    ck_assert(read.count == 1 && run.count == 1 && delivered.count == 1);
    ck_assert(read.last_end <= run.first_start && run.first_start <= steps.first_start);
    ck_assert(steps.last_end <= run.last_end && run.last_end <= delivered.first_start);
    ck_assert_int_ge(slices_of(entries, "tracker 1: stages", "merge", 2).count, 1);
    ck_assert_int_ge(slices_of(entries, "tracker 1: stages", NULL, 2).count, 5);
    json_decref(trace);
    json_decref(record);
}
END_TEST

START_TEST(a_failed_run_leaves_no_trace) {
    shell_ok("tpctrack generate data --events 2 --collisions 1 --dndeta 5 && truncate -s 100 data/event.1.dump");
    shell_fails("tpctrack run data --trace trace.json", 2, "event 1");
    ck_assert(!path_exists("trace.json"));
    shell_fails("tpctrack run data --trace nowhere/trace.json", 2, "nowhere");
    shell_fails("tpctrack run data --trace trace.json --shard 0/2", 2, "do not go with --shard");
}
END_TEST

SUITE(trace, the_timeline_has_every_thread_and_agrees_with_the_record, a_failed_run_leaves_no_trace)
