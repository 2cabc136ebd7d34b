#include "standalone/outputs/outputs.h"

#include <string.h>

#include "io/output.h"
#include "io/text/record.h"
#include "standalone/outputs/file_sums.h"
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

bool outputs_add_event(const Outputs *outputs, const TrackedEvent *tracked, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->add_event && !KINDS[i]->add_event(outputs->states[i], tracked, error))
            return false;
    return true;
}

bool outputs_add_part(const Outputs *outputs, const char *part, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->add_part && !KINDS[i]->add_part(outputs->states[i], part, error))
            return false;
    return true;
}

bool outputs_finish(const Outputs *outputs, json_t *record, const char *folder, TpcError *error) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->finish && !KINDS[i]->finish(outputs->states[i], record, folder, error))
            return false;
    json_t *files = list_folder(folder, error);
    if (!files) return false;
    if (!record_fits(json_object_set_new(record, "files", files) == 0, error)) return false;
    return file_sums_record(record, files, folder, error) &&
           output_json(path_join(folder, RECORD_FILE).text, record, error);
}

/* They are the user's, so they stay; but they must not pass for this run's. */
static void note_leftovers(const json_t *earlier, const json_t *record, const char *folder) {
    size_t i;
    const json_t *file;
    const char *first = NULL;
    int count = 0;
    json_array_foreach (json_object_get(earlier, "files"), i, file) {
        const char *name = json_string_value(file);
        if (!name || lists(json_object_get(record, "files"), name) || !path_exists(path_join(folder, name).text))
            continue;
        if (!count++) first = name;
    }
    if (count)
        fprintf(stderr, "note: %s still has files of an earlier run: %s%s\n", folder, first,
                count > 1 ? " and more" : "");
}

static bool commit(const Outputs *outputs, json_t *record, StagingFolder *staging, TpcError *error) {
    TpcError none;
    json_t *earlier = record_read(staging->target.text, &none);
    const bool ok = outputs_finish(outputs, record, staging->path.text, error) && staging_folder_commit(staging, error);
    if (ok) note_leftovers(earlier, record, staging->target.text);
    json_decref(earlier);
    return ok;
}

bool outputs_publish(Outputs *outputs, json_t *record, StagingFolder *staging, TpcError *error) {
    if ((staging && !commit(outputs, record, staging, error)) ||
        !named_files_write(&outputs->named, record, staging ? staging->target.text : NULL, error) ||
        !print_times(record, outputs->choice.markdown, error))
        return false;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->choice.on[i] && KINDS[i]->print) KINDS[i]->print(outputs->states[i]);
    if (staging) printf("Results are in %s\n", staging->target.text);
    const json_t *failed = json_object_get(record, "failed");
    return !json_array_size(failed) ||
           tpc_fail(error, TPC_BAD_INPUT,
                    "events left out for bad input: %zu; " RECORD_FILE " lists them under 'failed'",
                    json_array_size(failed));
}

void outputs_destroy(Outputs *outputs) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->states[i] && KINDS[i]->destroy) KINDS[i]->destroy(outputs->states[i]);
    named_files_close(&outputs->named);
    *outputs = (Outputs){0};
}
