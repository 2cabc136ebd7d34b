#include "standalone/outputs/parts.h"

#include <string.h>
#include <unistd.h>

#include "io/output.h"
#include "io/text/record.h"

static bool copy_file(const char *from, const char *to, TpcError *error) {
    FILE *source = fopen(from, "rbe");
    if (!source) return fail_on_file(error, "read", from);
    Output output;
    bool ok = output_open(&output, to, error);
    char block[1 << 16];
    for (size_t size; ok && !ferror(output.file) && (size = fread(block, 1, sizeof block, source));)
        fwrite(block, 1, size, output.file);
    if (ok && ferror(source)) {
        ok = fail_on_file(error, "read", from);
        output_discard(&output);
    }
    fclose(source);
    return ok && output_commit(&output, error);
}

/* Sharing a file is safe, since outputs are replaced and never changed in place. */
static bool carry_over(const char *part, const char *name, const char *folder, TpcError *error) {
    const String from = path_join(part, name), to = path_join(folder, name);
    return link(from.text, to.text) == 0 || copy_file(from.text, to.text, error);
}

bool part_add_events(const char *part, const json_t *part_record, json_t *record, const char *folder, TpcError *error) {
    size_t i;
    const json_t *file;
    json_array_foreach (json_object_get(part_record, "files"), i, file) {
        const char *name = json_string_value(file);
        if (name && !strchr(name, '/') && path_number(name, NULL) >= 0 && !carry_over(part, name, folder, error))
            return false;
    }
    json_t *events = json_object_get(part_record, "events");
    return record_fits(json_array_extend(json_object_get(record, "events"), events) == 0, error);
}
