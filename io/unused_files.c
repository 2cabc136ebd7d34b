#include "io/unused_files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

/* The note has room for so many names of so many letters. */
enum { MOST_NAMED = 5, LONGEST_NAME = 36 };

static int is_dump(const struct dirent *file) {
    return *file->d_name != '.' &&
           (path_has_suffix(file->d_name, ".dump") || path_has_suffix(file->d_name, ".dump.gz"));
}

static bool belongs_to_event(const DataSet *data, const char *name, const char *stem) {
    const int number = path_number(name, stem);
    const bool serves_all = number == 0 && !strcmp(stem, "mc");
    return !strcmp(name, string_format("%s.%d.dump", stem, number).text) &&
           (serves_all || dataset_check_event(data, number, &(TpcError){0}));
}

/* `name` is without its .gz. */
static bool is_used(const DataSet *data, const char *name) {
    const CalibrationReport *report = &data->calibration;
    String path;
    const bool is_scaled = report->takes_companions && input_find(data->folder.text, "tpctransformhelper.dump", &path);
    const struct {
        const char *name;
        bool is_used;
    } files[] = {{"settings.dump", true},
                 {"tpctransform.dump", true},
                 {"tpctransformhelper.dump", is_scaled},
                 {"tpctransformref.dump", is_scaled},
                 {"tpctransformmshape.dump", is_scaled},
                 {"matlut.dump", data->detector.material},
                 {"trdrecoparam.dump", data->detector.trd_model},
                 {"tpcpadgaincalib.dump", data->needs_cluster_finder},
                 {"tpczslinkmapping.dump", data->needs_cluster_finder},
                 {"dEdxCalibContainer.dump", report->response.was_read}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (!strcmp(name, files[i].name)) return files[i].is_used;
    return belongs_to_event(data, name, "event") || belongs_to_event(data, name, "mc") ||
           belongs_to_event(data, name, "trdlabels");
}

/* Of a file that is there both plain and gzipped, the plain one counts. */
static bool is_file_used(const DataSet *data, const char *file) {
    const int length = (int)(strlen(file) - (path_has_suffix(file, ".gz") ? strlen(".gz") : 0));
    const String name = string_format("%.*s", length, file);
    String found;
    return is_used(data, name.text) && input_find(data->folder.text, name.text, &found) &&
           !strcmp(path_name(found.text), file);
}

String note_of_unused_files(const DataSet *data) {
    struct dirent **files;
    String note = {""};
    const int count = scandir(data->folder.text, &files, is_dump, versionsort);
    if (count < 0) return note;
    int unused = 0;
    for (int i = 0; i < count; i++) {
        if (!is_file_used(data, files[i]->d_name) && ++unused <= MOST_NAMED)
            note =
                string_format("%s%s%.*s", note.text, unused == 1 ? "not used: " : ", ", LONGEST_NAME, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    return unused > MOST_NAMED ? string_format("%s, and %d more", note.text, unused - MOST_NAMED) : note;
}
