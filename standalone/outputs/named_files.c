#include "standalone/outputs/named_files.h"

#include <stdlib.h>

#include "io/input.h"
#include "standalone/outputs/times.h"

bool named_files_open(NamedFiles *files, const char *times, const char *histograms, TpcError *error) {
    *files = (NamedFiles){0};
    return (!times || output_open(&files->times, times, error)) &&
           (!histograms || output_open(&files->histograms, histograms, error));
}

static bool copy_histograms(Output *output, const char *folder, TpcError *error) {
    size_t size;
    void *bytes = input_whole(path_join(folder, "histograms.root").text, &size, error);
    if (!bytes) return false;
    fwrite(bytes, 1, size, output->file);
    free(bytes);
    return output_commit(output, error);
}

bool named_files_write(NamedFiles *files, const json_t *record, const char *folder, TpcError *error) {
    if (files->times.file &&
        !(write_times_csv(files->times.file, record, error) && output_commit(&files->times, error)))
        return false;
    return !files->histograms.file || copy_histograms(&files->histograms, folder, error);
}

void named_files_close(NamedFiles *files) {
    if (files->times.file) output_discard(&files->times);
    if (files->histograms.file) output_discard(&files->histograms);
}
