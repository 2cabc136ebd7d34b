#include "io/dataset.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/input.h"
#include "io/npz/cluster_table.h"
#include "io/o2/event_file.h"
#include "io/o2/settings_file.h"
#include "io/o2/trd_labels.h"
#include "io/output.h"
#include "io/sorted.h"
#include "io/text/cluster_csv.h"
#include "io/text/record.h"
#include "io/text/text.h"
#include "io/unused_files.h"
#include "tpctrack_host.h"

/* An empty text adds none. */
static void add_note(DataSet *data, const char *text) {
    if (*text && data->note_count < DATASET_NOTES)
        snprintf(data->notes[data->note_count++], sizeof *data->notes, "%.255s", text);
}

static bool read_settings_payload(Input *input, DumpSettings *settings, TpcError *error) {
    uint64_t size;
    if (!input_read(input, &size, sizeof size, "the size of the settings", error)) return false;
    if (size != SETTINGS_OF_2022 && size != SETTINGS_OF_2024 && size != SETTINGS_WITH_TIME_CUT)
        return input_fail(input, 0, error,
                          "unknown layout: settings of %" PRIu64 " bytes, where O2 writes 20, 24 or 28. The file is "
                          "corrupt, or from a version of O2 with another layout",
                          size);
    if (!input_read(input, settings, size, "the settings", error)) return false;
    if (!input_at_end(input)) return input_fail(input, input->offset, error, "the file should end after the settings");
    if (!(fabsf(settings->bz) <= 100))
        return input_fail(input, 8, error, "the field is %g kG; it must be from -100 to 100", settings->bz);
    return settings->frame_bins >= -1 ||
           input_fail(input, 20, error, "the length of a time frame is %" PRId32 ": it was never set",
                      settings->frame_bins);
}

static bool read_settings(DataSet *data, const char *path, TpcError *error) {
    Input input;
    DumpSettings settings = {0};
    if (!input_open(&input, path, error)) return false;
    const bool ok = read_settings_payload(&input, &settings, error);
    input_close(&input);
    data->detector.bz = settings.bz;
    data->detector.uniform_field = settings.uniform_field;
    data->detector.continuous = settings.frame_bins;
    data->frame_bins = settings.frame_bins < 0 ? LONGEST_FRAME : settings.frame_bins;
    data->time_cut = settings.time_cut;
    data->toy_mc = settings.toy_mc;
    data->needs_cluster_finder = settings.needs_cluster_finder;
    data->detector.frame_bins = data->frame_bins;
    data->detector.time_cut = settings.time_cut;
    data->detector.cluster_rules =
        input.offset == sizeof(uint64_t) + SETTINGS_WITH_TIME_CUT ? TPC_RULES_OF_2025 : TPC_RULES_OF_2024;
    return ok;
}

/* Compressed clusters tell their own field and read-out. */
static bool take_settings_of_block(DataSet *data) {
    BlockHead head;
    if (!event_file_peek_block(data->path.text, &head) || !(head.attached + head.loose) || !(fabsf(head.bz) <= 100) ||
        head.frame_bins < 0)
        return false;
    data->detector.bz = head.bz;
    data->detector.continuous = head.frame_bins > 0;
    data->detector.frame_bins = data->frame_bins = head.frame_bins;
    add_note(data, "no settings.dump: the field and the read-out are those of the compressed clusters");
    return true;
}

static bool read_companions(DataSet *data, TpcError *error) {
    String path;
    if (input_find(data->folder.text, "settings.dump", &path)) {
        if (!read_settings(data, path.text, error)) return false;
    } else if (data->kind == DATASET_FOLDER) {
        return tpc_fail(error, TPC_BAD_INPUT,
                        "%s has events but no settings.dump, which gives the field and the read-out", data->path.text);
    } else {
        data->lacks_settings = data->kind == DATASET_NPZ || !take_settings_of_block(data);
    }
    if (!calibration_read(data->folder.text, &data->detector, &data->calibration, error)) return false;
    /* Short settings are of 2024, whatever has been put beside them. */
    const bool of_2024 = !data->lacks_settings && data->detector.cluster_rules == TPC_RULES_OF_2024;
    if (!of_2024 && data->calibration.earliest_rules > data->detector.cluster_rules)
        data->detector.cluster_rules = data->calibration.earliest_rules;
    if (data->calibration.note) add_note(data, data->calibration.note);
    if (data->calibration.trd_note) add_note(data, data->calibration.trd_note);
    if (data->needs_cluster_finder && !data->detector.pad_gains && !data->calibration.gains_obstacle.status)
        add_note(data, "no tpcpadgaincalib.dump: every pad has a gain of 1");
    const ResponseReport *response = &data->calibration.response;
    if (data->detector.response || response->is_there != response->was_read)
        add_note(data, response_summary(response).text);
    if (data->kind == DATASET_FOLDER) add_note(data, note_of_unused_files(data).text);
    return true;
}

static bool find_numbered(const DataSet *data, const char *stem, int index, String *found) {
    char name[32];
    snprintf(name, sizeof name, "%s.%d.dump", stem, index);
    return input_find(data->folder.text, name, found);
}

static int event_number(const struct dirent *file) {
    const int number = path_number(file->d_name, "event");
    const bool is_event = !strcmp(file->d_name, string_format("event.%d.dump", number).text) ||
                          !strcmp(file->d_name, string_format("event.%d.dump.gz", number).text);
    return is_event ? number : -1;
}

static int is_event_file(const struct dirent *file) { return event_number(file) >= 0; }

static void note_gaps(DataSet *data) {
    int first_missing = 0;
    while (first_missing < data->event_count && data->events[first_missing] == first_missing) first_missing++;
    const int missing = data->events[data->event_count - 1] + 1 - data->event_count;
    if (missing)
        add_note(data, string_format("event.%d.dump is missing; numbers up to the last event that have no file: %d",
                                     first_missing, missing)
                           .text);
}

static bool list_events(DataSet *data, TpcError *error) {
    struct dirent **files;
    const int count = scandir(data->folder.text, &files, is_event_file, versionsort);
    if (count < 0) return fail_on_file(error, "list the data set", data->path.text);
    data->events = allocate_array((uint64_t)count, sizeof *data->events, "the list of events", error);
    for (int i = 0; i < count; i++) {
        const int number = event_number(files[i]); /* it may be there both plain and gzipped */
        if (data->events && (!data->event_count || data->events[data->event_count - 1] != number))
            data->events[data->event_count++] = number;
        free(files[i]);
    }
    free(files);
    if (!data->events) return false;
    if (!count)
        return tpc_fail(error, TPC_BAD_INPUT, "%s has no events: there is no event.0.dump or event.0.dump.gz",
                        data->path.text);
    note_gaps(data);
    return true;
}

static bool list_single_event(DataSet *data, TpcError *error) {
    const int number = path_number(data->path.text, data->kind == DATASET_NPZ ? NULL : "event");
    data->events = allocate_array(1, sizeof *data->events, "the list of events", error);
    if (data->events) data->events[data->event_count++] = number < 0 ? 0 : number;
    return data->events;
}

static bool is_pipe(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* A file that is not called a dump and does not start like one is taken for a table. */
static bool is_dump(const char *path) {
    Input input;
    char magic[4] = "";
    if (strstr(path_name(path), ".dump")) return true;
    if (is_pipe(path)) return false;
    if (!input_open(&input, path, NULL)) return true;
    input_read(&input, magic, sizeof magic, "the start", NULL);
    input_close(&input);
    return memcmp(magic, "CAv1", sizeof magic) == 0;
}

static CsvSource table_of(const DataSet *data) { return (CsvSource){data->path.text, data->piped_text}; }

static bool inspect_table(DataSet *data, TpcError *error) {
    data->lacks_settings = true;
    if (is_pipe(data->path.text)) {
        data->piped_text = text_read(data->path.text, error);
        if (!data->piped_text)
            return tpc_fail(error, error->status, "%s (only a CSV may come from a pipe)", error->message);
    }
    CsvNotes notes;
    if (!cluster_csv_inspect(table_of(data), &notes, error)) return false;
    add_note(data, notes.columns.text);
    add_note(data, notes.lines_above.text);
    add_note(data, notes.comments.text);
    return true;
}

/* ---- the detector of a table that a run wrote ---- */

static void forget_companions(DataSet *data, String folder) {
    calibration_free(&data->detector);
    *data = (DataSet){.kind = data->kind,
                      .path = data->path,
                      .folder = folder,
                      .events = data->events,
                      .event_count = data->event_count,
                      .detector = tpc_detector_nominal()};
}

/* Whether the run's calibration files are still where they were, and as they were. */
static bool read_recorded_companions(DataSet *data, const json_t *record) {
    const String own = data->folder, recorded = string_format("%s", json_text_at(record, RECORD_CALIBRATION_FOLDER));
    if (!path_is_folder(recorded.text)) return false;
    data->folder = recorded;
    if (read_companions(data, &(TpcError){0}) &&
        tpc_calibration_hash(&data->detector) == strtoull(json_text_at(record, "calibration_id"), NULL, 16))
        return true;
    forget_companions(data, own);
    return false;
}

static bool take_recorded_detector(DataSet *data, const json_t *record, TpcError *error) {
    const json_t *recorded = json_object_get(record, "detector");
    TpcDetector *detector = &data->detector;
    if (read_recorded_companions(data, record)) {
        add_note(data, string_format("the calibration is that of %s, as " RECORD_FILE " says",
                                     path_brief(data->folder.text).text)
                           .text);
    } else if (json_is_true(json_object_get(recorded, "distortion"))) {
        return tpc_fail(
            error, TPC_BAD_INPUT,
            "the clusters of %s are distorted, and the map of the run that wrote them is gone or has changed; "
            "copy settings.dump and the calibration files of their data set beside them",
            path_brief(data->path.text).text);
    } else {
        detector->drift_velocity = (float)json_number_at(recorded, "drift_velocity");
        detector->time_offset = (float)json_number_at(recorded, "time_offset");
        add_note(data, "the field, read-out and drift are those in " RECORD_FILE ", and the geometry is nominal");
    }
    detector->bz = (float)json_number_at(recorded, "bz");
    detector->uniform_field = json_is_true(json_object_get(recorded, "uniform_field"));
    detector->continuous = json_is_true(json_object_get(recorded, "continuous"));
    data->lacks_settings = data->needs_cluster_finder = false;
    return (fabsf(detector->bz) <= 100 && detector->drift_velocity > 0) ||
           tpc_fail(error, TPC_BAD_INPUT, "the " RECORD_FILE " beside %s describes no detector",
                    path_brief(data->path.text).text);
}

/* Dumps beside the table win over the record of the run that wrote it. */
static bool find_detector_of_table(DataSet *data, TpcError *error) {
    String path;
    if (input_find(data->folder.text, "settings.dump", &path) ||
        !path_exists(path_join(data->folder.text, RECORD_FILE).text))
        return read_companions(data, error);
    json_t *record = record_read(data->folder.text, error);
    const bool ok = record && take_recorded_detector(data, record, error);
    json_decref(record);
    return ok;
}

/* ---- any data set ---- */

static bool open_file(DataSet *data, TpcError *error) {
    const char *path = data->path.text;
    data->kind = path_has_suffix(path, ".npz") ? DATASET_NPZ : is_dump(path) ? DATASET_EVENT_FILE : DATASET_CSV;
    data->folder = path_parent(path);
    if (!list_single_event(data, error)) return false;
    if (data->kind == DATASET_NPZ) return find_detector_of_table(data, error);
    return data->kind == DATASET_CSV ? inspect_table(data, error) : read_companions(data, error);
}

bool dataset_open(DataSet *data, const char *path, TpcError *error) {
    *data = (DataSet){.path = string_format("%s", path), .detector = tpc_detector_nominal()};
    if (!path_exists(path)) return fail_on_file(error, "open the data set", path);
    bool ok = true;
    if (path_is_folder(path)) {
        data->folder = data->path;
        ok = list_events(data, error) && read_companions(data, error);
    } else {
        ok = open_file(data, error);
    }
    if (!ok) dataset_close(data);
    return ok;
}

bool dataset_add_collision_times(DataSet *data, const char *path, TpcError *error) {
    CsvNotes notes;
    if (!collision_times_read(path, &data->collision_times, &notes, error)) return false;
    const char *left_out[] = {notes.columns.text, notes.lines_above.text, notes.comments.text};
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
        if (*left_out[i]) add_note(data, string_format("%s: %s", path_name(path), left_out[i]).text);
    int timed = 0;
    for (int i = 0; i < data->event_count; i++)
        timed += collision_times_of(&data->collision_times, data->events[i]).count > 0;
    if (!timed)
        return tpc_fail(error, TPC_BAD_INPUT, "%s has times for no event of %s, whose first is event %d", path,
                        data->path.text, data->events[0]);
    if (timed < data->event_count)
        add_note(
            data,
            string_format("%s has times for only %d of the %d events", path_name(path), timed, data->event_count).text);
    return true;
}

void dataset_close(DataSet *data) {
    collision_times_free(&data->collision_times);
    calibration_free(&data->detector);
    free(data->piped_text);
    free(data->events);
    data->piped_text = NULL;
    data->events = NULL;
}

String dataset_event_path(const DataSet *data, int index) {
    String path = data->path;
    if (data->kind == DATASET_FOLDER) find_numbered(data, "event", index, &path);
    return path;
}

uint64_t dataset_identity(const DataSet *data) {
    if (data->piped_text) return tpc_hash_bytes(0, data->piped_text, strlen(data->piped_text));
    char start[1 << 16];
    FILE *first = fopen(dataset_event_path(data, data->events[0]).text, "rbe");
    uint64_t hash = tpc_hash_bytes(0, start, first ? fread(start, 1, sizeof start, first) : 0);
    if (first) fclose(first);
    return tpc_hash_bytes(hash, &data->event_count, sizeof data->event_count);
}

/* Only mc.0.dump is usually written, for the whole simulation. */
bool dataset_truth_path(const DataSet *data, int index, String *path) {
    return !dataset_is_table(data) && (find_numbered(data, "mc", index, path) || find_numbered(data, "mc", 0, path));
}

int dataset_place(const DataSet *data, int index) {
    return (int)count_below(data->events, (size_t)data->event_count, index);
}

bool dataset_check_event(const DataSet *data, int index, TpcError *error) {
    const int place = dataset_place(data, index), first = data->events[0], last = data->events[data->event_count - 1];
    return (place < data->event_count && data->events[place] == index) ||
           tpc_fail(error, TPC_BAD_INPUT, "there is no event %d: %s has the events %d to %d%s", index, data->path.text,
                    first, last, last - first >= data->event_count ? ", with gaps" : "");
}

static bool is_clear(const TpcError *obstacle, TpcError *error) {
    return obstacle->status == TPC_OK || tpc_fail(error, obstacle->status, "%s", obstacle->message);
}

/* A calibration file that cannot be used matters only to the events that need it. */
static bool has_calibration(const CalibrationReport *report, const TpcEvent *event, TpcError *error) {
    const bool pages = event->input == TPC_INPUT_PAGES, samples = pages || event->input == TPC_INPUT_DIGITS;
    return (!event->trd.points || is_clear(&report->trd_obstacle, error)) &&
           (!samples || is_clear(&report->gains_obstacle, error)) &&
           (!pages || is_clear(&report->mapping_obstacle, error));
}

static bool second_event_lacks_mc_file(const DataSet *data) {
    const int second = data->event_count > 1 ? data->events[1] : 1;
    String path;
    return find_numbered(data, "event", second, &path) && !find_numbered(data, "mc", second, &path);
}

/* A file of TRD labels counts all particles of the mc file, so with one the event takes them all. */
static McFile mc_file_of(const DataSet *data, const Event *event) {
    McFile mc = {.kind = MC_FILE_ABSENT};
    String other;
    if (!dataset_truth_path(data, event->index, &mc.path)) return mc;
    const bool serves_several =
        path_number(mc.path.text, "mc") == 0 && (event->index > 0 || second_event_lacks_mc_file(data));
    mc.kind = serves_several && !input_find(data->folder.text, trd_labels_name(event).text, &other) ? MC_FILE_SHARED
                                                                                                    : MC_FILE_OWN;
    return mc;
}

static bool read_dump(const DataSet *data, unsigned parts, Event *event, TpcError *error) {
    const String path = dataset_event_path(data, event->index);
    const McFile mc = mc_file_of(data, event);
    if (!event_file_read(path.text, &mc, &data->detector, parts, event, error)) return false;
    if (data->time_cut > 0 && event->tpc.input == TPC_INPUT_CLUSTERS && !event_cut_time(event, data->time_cut, error))
        return false;
    return has_calibration(&data->calibration, &event->tpc, error) && trd_labels_read(data->folder.text, event, error);
}

bool dataset_read(const DataSet *data, int index, unsigned parts, const Allocator *allocator, Event *event,
                  TpcError *error) {
    *event = (Event){.index = index, .allocator = allocator ? *allocator : (Allocator){0}};
    const bool ok = dataset_check_event(data, index, error) &&
                    (data->kind == DATASET_CSV   ? cluster_csv_read(table_of(data), parts, event, error)
                     : data->kind == DATASET_NPZ ? cluster_table_read(data->path.text, parts, event, error)
                                                 : read_dump(data, parts, event, error));
    if (ok)
        event->tpc.collision_times = collision_times_of(&data->collision_times, index);
    else
        event_free(event);
    event_note(event,
               data->kind == DATASET_NPZ ? "clusters dropped, as their sector is -1"
                                         : "clusters dropped as beyond the time cut or outside the volume",
               event->dropped);
    return ok;
}
