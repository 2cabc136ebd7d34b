#include "standalone/outputs/outputs.h"

#include <string.h>

#include "io/output.h"
#include "io/text/record.h"
#include "standalone/outputs/file_sums.h"
#include "standalone/outputs/leftovers.h"
#include "standalone/outputs/times.h"

#define LIST_OUTPUT(name, option, help) &name##_output,
static const RunOutput *const KINDS[] = {RUN_OUTPUTS(LIST_OUTPUT)};

#define OUTPUT_OPTION(name, option, help)                                                                              \
    {option, NULL, OPTION_SWITCH, offsetof(OutputChoice, on[OUTPUT_##name]), help, 0, 0},
const Option output_options[] = {RUN_OUTPUTS(OUTPUT_OPTION){0}};

OutputNeeds outputs_needs(const OutputChoice *choice) {
    OutputNeeds needs = {0};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (choice->on[i]) needs = (OutputNeeds){true, needs.read | KINDS[i]->read, needs.want | KINDS[i]->want};
    return needs;
}

json_t *outputs_names(const OutputChoice *choice) {
    json_t *names = json_array();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (choice->on[i]) json_array_append_new(names, json_string(output_options[i].name));
    return names;
}

static bool lists(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *listed = json_string_value(json_array_get(names, i));
        if (listed && strcmp(listed, name) == 0) return true;
    }
    return false;
}

OutputChoice outputs_named(const json_t *names) {
    OutputChoice choice = {0};
    for (int i = 0; i < OUTPUT_COUNT; i++) choice.on[i] = lists(names, output_options[i].name);
    return choice;
}

bool outputs_create(Outputs *outputs, const OutputChoice *choice, const Setup *setup, TpcError *error) {
    *outputs = (Outputs){.choice = *choice};
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        if (!choice->on[i] || !KINDS[i]->create) continue;
        outputs->states[i] = KINDS[i]->create(setup, error);
        if (!outputs->states[i]) return false;
    }
    return true;
}

/* After output `i` has failed with `error`. False if that ends the run. */
static bool give_up(Outputs *outputs, int i, TpcError *error) {
    outputs->choice.on[i] = false;
    if (!outputs->gives_up_singly || !outputs_needs(&outputs->choice).any) return false;
    fprintf(stderr, "tpctrack: --%s is given up, and the other outputs go on: %s\n", output_options[i].name,
            error->message);
    outputs->failures[i] = *error;
    *error = (TpcError){0};
    return true;
}

bool outputs_add_event(Outputs *outputs, const TrackedEvent *tracked, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        if (!outputs->choice.on[i] || !KINDS[i]->add_event) continue;
        if (!KINDS[i]->add_event(outputs->states[i], tracked, error) && !give_up(outputs, i, error)) return false;
    }
    return true;
}

bool outputs_add_part(const Outputs *outputs, const char *part, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->add_part && !KINDS[i]->add_part(outputs->states[i], part, error))
            return false;
    return true;
}

static bool write_record(json_t *record, const char *folder, TpcError *error) {
    json_t *files = list_folder(folder, error);
    if (!files) return false;
    if (!record_fits(json_object_set_new(record, "files", files) == 0, error)) return false;
    return file_sums_record(record, files, folder, error) &&
           output_json(path_join(folder, RECORD_FILE).text, record, error);
}

bool outputs_save(const Outputs *outputs, json_t *record, const char *folder, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->save && !KINDS[i]->save(outputs->states[i], folder, error)) return false;
    return write_record(record, folder, error);
}

bool outputs_add_saved(const Outputs *outputs, const char *folder, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->add_saved && !KINDS[i]->add_saved(outputs->states[i], folder, error))
            return false;
    return true;
}

static bool finish(Outputs *outputs, const json_t *record, const char *folder, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        if (!outputs->choice.on[i] || !KINDS[i]->finish) continue;
        if (!KINDS[i]->finish(outputs->states[i], record, folder, error) && !give_up(outputs, i, error)) return false;
    }
    return true;
}

static bool record_failures(const Outputs *outputs, json_t *record, TpcError *error) {
    json_t *causes = json_object();
    bool ok = causes;
    for (int i = 0; ok && i < OUTPUT_COUNT; i++)
        if (outputs->failures[i].status)
            ok = json_object_set_new(causes, output_options[i].name, json_text(outputs->failures[i].message)) == 0;
    if (ok && json_object_size(causes))
        ok = json_object_update_new(record, json_pack("{so sO}", "outputs", outputs_names(&outputs->choice),
                                                      "failed_outputs", causes)) == 0;
    json_decref(causes);
    return record_fits(ok, error);
}

static bool commit(Outputs *outputs, json_t *record, StagingFolder *staging, TpcError *error) {
    Leftovers leftovers = {0};
    const bool ok = finish(outputs, record, staging->path.text, error) && record_failures(outputs, record, error) &&
                    leftovers_find(&leftovers, staging, outputs->input, record, error) &&
                    write_record(record, staging->path.text, error) && staging_folder_commit(staging, error) &&
                    leftovers_settle(&leftovers, staging->target.text, error);
    leftovers_free(&leftovers);
    return ok;
}

static bool report_failures(const Outputs *outputs, const json_t *record, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->failures[i].status)
            return tpc_fail(error, outputs->failures[i].status, "--%s is incomplete: %s", output_options[i].name,
                            outputs->failures[i].message);
    const json_t *failed = json_object_get(record, "failed");
    return !json_array_size(failed) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "events left out for bad input: %zu; " RECORD_FILE " lists them under 'failed'",
                    json_array_size(failed));
}

/* Given tracks took no time. */
static bool print_events(const Outputs *outputs, const json_t *record, TpcError *error) {
    if (!json_object_get(record, "given")) return print_times(record, outputs->choice.times, error);
    printf("%s: the tracks are those of %s\n", json_text_at(record, "dataset"), json_text_at(record, "given"));
    size_t i;
    const json_t *event;
    json_array_foreach (json_object_get(record, "events"), i, event)
        printf("event %.0f: %s tracks on %s clusters\n", json_number_at(event, "index"),
               figure_count(json_number_at(event, "tracks")).text,
               figure_count(json_number_at(event, "clusters")).text);
    return true;
}

bool outputs_publish(Outputs *outputs, json_t *record, StagingFolder *staging, TpcError *error) {
    if (staging && !commit(outputs, record, staging, error)) return false;
    if (outputs->failures[OUTPUT_qa].status && outputs->named.histograms.file)
        output_discard(&outputs->named.histograms);
    if (!named_files_write(&outputs->named, record, staging ? staging->target.text : NULL, error) ||
        !print_events(outputs, record, error))
        return false;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->print) KINDS[i]->print(outputs->states[i]);
    if (staging) printf("Results are in %s\n", staging->target.text);
    return report_failures(outputs, record, error);
}

void outputs_destroy(Outputs *outputs) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->states[i] && KINDS[i]->destroy) KINDS[i]->destroy(outputs->states[i]);
    named_files_close(&outputs->named);
    *outputs = (Outputs){0};
}
