#include "tests/support/parsers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backend/rtc/parts.h"
#include "detector/response.h"
#include "formats/compressed/block.h"
#include "io/event_clusters.h"
#include "io/input.h"
#include "io/npz/track_file.h"
#include "io/npz/zip.h"
#include "io/o2/calibration.h"
#include "io/text/config.h"
#include "io/text/csv_table.h"
#include "io/text/text.h"
#include "qa/compare/compare.h"
#include "qa/explain/explain.h"
#include "sim/full/library.h"
#include "standalone/command_line/o2_flags.h"
#include "standalone/command_line/options.h"
#include "standalone/run_loop/shard.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "broken: %s\n", #condition), abort()))

/* ---- the parsers ---- */

static void check_event(const Event *event) {
    const uint32_t count = event_clusters(event);
    const Truth *truth = &event->truth;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        REQUIRE(event->tpc.plane_start[plane] <= event->tpc.plane_start[plane + 1]);
    for (uint32_t i = 0; i < count; i++) {
        REQUIRE(cluster_pad(&event->tpc.clusters[i]) < 1024);
        REQUIRE(!event->file_index || event->file_index[i] < count + event->dropped);
        if (!truth->label_start) continue;
        REQUIRE(truth->label_start[i] <= truth->label_start[i + 1]);
        for (uint32_t k = truth->label_start[i]; k < truth->label_start[i + 1]; k++)
            REQUIRE(truth->labels[k] < truth->particle_count || truth->labels[k] == TPC_NONE);
    }
}

static bool read_data(const char *path, TpcError *error) {
    DataSet data;
    Event event;
    if (!dataset_open(&data, path, error)) return false;
    const bool ok = dataset_read(&data, 0, READ_TRUTH | READ_TRD, NULL, &event, error);
    if (ok) check_event(&event);
    event_free(&event);
    dataset_close(&data);
    return ok;
}

static bool read_folder(TpcError *error) { return read_data(".", error); }

static TpcTracker *lasting_tracker(void) {
    static TpcTracker *tracker;
    if (!tracker) tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = 1}, NULL);
    REQUIRE(tracker);
    return tracker;
}

/* Each cluster lies within two cells of its peak, and each peak on a pad and after the one before. */
static void check_found(const TpcResult *result, const TpcDetector *detector) {
    const TpcEvent *found = result->clusters;
    for (int plane = 0; result->cluster_peak && plane < TPC_PLANES; plane++)
        for (uint32_t i = found->plane_start[plane]; i < found->plane_start[plane + 1]; i++) {
            const uint32_t peak = result->cluster_peak[i], time = peak >> 8, pad = peak & 0xff;
            REQUIRE(i == found->plane_start[plane] || peak > result->cluster_peak[i - 1]);
            REQUIRE((int)pad < detector->rows[plane % TPC_ROWS].pads && found->clusters[i].q_total > 5);
            REQUIRE(fabs(cluster_pad(&found->clusters[i]) - pad) <= 2);
            REQUIRE(fabs(cluster_time(&found->clusters[i]) - time) <= 2);
        }
}

/* Pages or digits, with the files that they need. */
static bool read_samples(TpcError *error) {
    DataSet data;
    Event event;
    if (!dataset_open(&data, ".", error)) return false;
    TpcSettings *settings = tpc_settings_create();
    const TpcResult *result = NULL;
    if (dataset_read(&data, 0, READ_TRUTH, NULL, &event, error))
        result =
            event.digit_labels.labels
                ? event_find_clusters(&event, lasting_tracker(), &data.detector, settings, error)
                : tpc_find_clusters(lasting_tracker(), &data.detector, settings, &event.tpc, TPC_WANT_PEAKS, error);
    if (result) check_found(result, &data.detector);
    if (result) check_event(&event);
    tpc_settings_destroy(settings);
    event_free(&event);
    dataset_close(&data);
    return result;
}

/* Whatever passes the reader must decompress, with every cluster there or counted in a note. */
static bool read_compressed(TpcError *error) {
    DataSet data;
    Event event;
    if (!dataset_open(&data, ".", error)) return false;
    const bool ok = dataset_read(&data, 0, 0, NULL, &event, error);
    if (ok && event.tpc.input == TPC_INPUT_COMPRESSED) {
        TpcSettings *settings = tpc_settings_create();
        const TpcResult *result = event_find_clusters(&event, lasting_tracker(), &data.detector, settings, error);
        REQUIRE(result);
        const BlockHead head = block_head(event.tpc.compressed.bytes);
        const uint64_t lost = result->note_count ? result->notes[result->note_count - 1].count : 0;
        REQUIRE(event_clusters(&event) + lost == head.attached + head.loose);
        check_event(&event);
        tpc_settings_destroy(settings);
    }
    event_free(&event);
    dataset_close(&data);
    return ok;
}

static bool read_table(TpcError *error) { return read_data("clusters.csv", error); }

static bool read_collision_times(TpcError *error) {
    CollisionTimes times;
    if (!collision_times_read("times.csv", &times, &(CsvNotes){0}, error)) return false;
    for (size_t i = 0; i < times.count;) {
        const TpcCollisionTimes of_event = collision_times_of(&times, times.event[i]);
        REQUIRE(of_event.count > 0 && of_event.time0 == times.time0 + i);
        for (uint32_t k = 0; k < of_event.count; k++)
            REQUIRE(fabsf(of_event.time0[k]) <= FARTHEST_TIME0 &&
                    (k == 0 || of_event.time0[k - 1] <= of_event.time0[k]));
        i += of_event.count;
    }
    collision_times_free(&times);
    return true;
}

static bool read_library(TpcError *error) {
    Library library;
    bool ok = library_read("collisions.lib", &library, error);
    for (size_t i = 0; ok && i < library.collisions.count; i++) {
        LibraryCollision *collision = &library.collisions.items[i];
        ok = library_locate_arcs(collision, error);
        for (size_t k = 0; k < collision->arcs.count; k++) {
            const Arc *arc = &collision->arcs.items[k];
            REQUIRE(arc->particle < collision->particles.count &&
                    isfinite(arc->time + arc->ionisation + arc->direction));
        }
    }
    library_free(&library);
    return ok;
}

static bool read_calibration(TpcError *error) {
    TpcDetector detector = tpc_detector_nominal();
    CalibrationReport report;
    const bool ok = calibration_read(".", &detector, &report, error);
    for (int plane = 0; ok && plane < TPC_PLANES; plane += 7) {
        float position[3];
        tpc_cluster_position(&detector, plane, &(TpcCluster){.time_flags = 5 * (uint32_t)plane, .pad = (uint16_t)plane},
                             0, position);
        REQUIRE(isfinite(position[0]) && isfinite(position[1]) && isfinite(position[2]));
    }
    if (ok && detector.material)
        REQUIRE(isfinite(
            tpc_material_between(detector.material, (float[]){1, 300, 5}, (float[]){0, -15, -9}).radiation_lengths));
    for (int i = 0; detector.response && i < TPC_PLANES * RESPONSE_PADS; i += 97)
        REQUIRE(isnormal(detector.response->per_gain[i] * detector.response->per_peak_gain[i % TPC_CHAMBERS]));
    calibration_free(&detector);
    return ok;
}

static bool read_config(TpcError *error) {
    TpcSettings *settings = tpc_settings_create();
    const bool ok = config_read("settings.cfg", settings, &(String){0}, error);
    config_print(stdout, settings);
    tpc_settings_destroy(settings);
    return ok;
}

static bool parse_words(Words words, TpcError *error) {
    Arguments arguments;
    const bool ok = arguments_parse(words, &arguments, error);
    arguments_free(&arguments);
    return ok;
}

/* Only parses: no command is run. */
static bool read_command_line(TpcError *error) {
    char *text = text_read("words", error);
    if (!text) return false;
    Words words = {0};
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) {
        Shard shard;
        REQUIRE(!shard_parse(word, &shard, error) || shard.index < shard.count);
        REQUIRE(words_add(&words, word, error));
    }
    Translation translation = {0};
    const bool ok = !words.count || (*words.items[0] == '-' ? o2_flags_translate(words, &translation, error) &&
                                                                  parse_words(translation.words, error)
                                                            : parse_words(words, error));
    translation_free(&translation);
    free(words.items);
    free(text);
    return ok;
}

static bool read_tracks(TpcError *error) {
    const Event event = {.tpc.plane_start[TPC_PLANES] = 100000};
    TpcTracks tracks;
    if (!track_file_read("tracks.0.npz", &event, &tracks, error)) return false;
    for (uint64_t i = 0; i < tracks.count; i++)
        for (uint64_t hit = tracks.hit_offset[i]; hit < tracks.hit_offset[i + 1]; hit++)
            REQUIRE(tracks.hit_cluster[hit] < event_clusters(&event));
    track_file_free(&tracks);
    return true;
}

static void explain_all(const HistoryIndex *index, TpcError *error) {
    for (uint32_t track = 0; track < index->tracks->count; track++) {
        Diagnosis diagnosis;
        REQUIRE(diagnosis_compile(&diagnosis, index, (Subject){track, TPC_NONE}, error));
        explain_diagnosis(stdout, index, &diagnosis);
        diagnosis_free(&diagnosis);
    }
}

/* Tracks that are accepted can be explained, and each cluster that has a class has an owner. */
static bool judge_given_tracks(TpcError *error) {
    DataSet data;
    Event event;
    REQUIRE(dataset_open(&data, ".", error) && dataset_read(&data, 0, READ_TRUTH | READ_TRD, NULL, &event, error));
    TpcResult *result = given_tracks_read("tracks.0.npz", &event, error);
    const bool ok = result;
    for (uint32_t i = 0; ok && i < event_clusters(&event); i++)
        REQUIRE((result->cluster_class[i] != TPC_CLASS_UNATTACHED) ==
                (result->cluster_track[i] < result->tracks.count));
    if (ok) {
        HistoryIndex index;
        REQUIRE(history_index_open(&index, &data.detector, &event, result, error));
        explain_all(&index, error);
        history_index_close(&index);
    }
    given_tracks_free(result);
    event_free(&event);
    dataset_close(&data);
    return ok;
}

static bool read_cluster_table(TpcError *error) { return read_data("clusters.0.npz", error); }

/* For a command that reads the output folders `good` and `tried`. */
static bool run_line(const char **items, int count, TpcError *error) {
    Arguments arguments;
    REQUIRE(arguments_parse((Words){items, count}, &arguments, error));
    const int status = arguments.command->run(arguments.options, arguments.operands, error);
    arguments_free(&arguments);
    return status < TPC_BAD_INPUT;
}

static bool merge_run(TpcError *error) {
    return run_line((const char *[]){"merge", "-o", "joined", "tried"}, 4, error);
}

static bool compare_runs(TpcError *error) {
    return run_line((const char *[]){"compare", "-o", "shown", "good", "tried"}, 5, error);
}

/* Without the page, which takes many times as long. */
static bool judge_runs(TpcError *error) {
    Comparison comparison;
    const bool ok = compare_folders(&comparison, "good", "tried", (CompareRules){.threshold = 5}, error);
    if (ok) comparison_print(&comparison, &(Document){.file = stdout, .style = DOCUMENT_MARKDOWN}, 10);
    comparison_free(&comparison);
    return ok;
}

static bool diff_runs(TpcError *error) { return run_line((const char *[]){"diff", "good", "tried"}, 3, error); }

static bool use_record(TpcError *error) { return merge_run(error) && diff_runs(error) && compare_runs(error); }

static bool read_cache(TpcError *error) {
    RtcImage image = {0};
    if (!rtc_cache_load(".", 1, &image)) return tpc_fail(error, TPC_BAD_INPUT, "the entry would be rebuilt");
    free(image.bytes);
    return true;
}

const Parser PARSERS[] = {{"event", "event.0.dump", read_folder},
                          {"gzip", "event.0.dump.gz", read_folder},
                          {"toy_event", "event.0.dump", read_folder},
                          {"trd_event", "event.0.dump", read_folder},
                          {"compressed", "event.0.dump", read_compressed},
                          {"pages_1", "event.0.dump", read_samples},
                          {"pages_2", "event.0.dump", read_samples},
                          {"pages_3", "event.0.dump", read_samples},
                          {"pages_4", "event.0.dump", read_samples},
                          {"digits", "event.0.dump", read_samples},
                          {"pad_gains", "tpcpadgaincalib.dump", read_samples},
                          {"link_mapping", "tpczslinkmapping.dump", read_samples},
                          {"mc", "mc.0.dump", read_folder},
                          {"settings", "settings.dump", read_folder},
                          {"trd_labels", "trdlabels.0.dump", read_folder},
                          {"library", "collisions.lib", read_library},
                          {"csv", "clusters.csv", read_table},
                          {"collision_times", "times.csv", read_collision_times},
                          {"config", "settings.cfg", read_config},
                          {"options", "words", read_command_line},
                          {"o2_options", "words", read_command_line},
                          {"transform_2024", "tpctransform.dump", read_calibration},
                          {"transform_2026", "tpctransform.dump", read_calibration},
                          {"transform_helper", "tpctransformhelper.dump", read_calibration},
                          {"material", "matlut.dump", read_calibration},
                          {"trd_model", "trdrecoparam.dump", read_calibration},
                          {"dedx", "dEdxCalibContainer.dump", read_calibration},
                          {"tracks", "tracks.0.npz", read_tracks},
                          {"given_tracks", "tracks.0.npz", judge_given_tracks},
                          {"cluster_table", "clusters.0.npz", read_cluster_table},
                          {"truth_table", "truth.0.npz", read_cluster_table},
                          {"table_record", "run.json", read_cluster_table},
                          {"record", "tried/run.json", use_record},
                          {"qa_figures", "tried/qa.json", judge_runs},
                          {"qa_particles", "tried/particles.0.npz", judge_runs},
                          {"qa_sums", "tried/qa-sums.npz", merge_run},
                          {"stages", "tried/stages.0.npz", diff_runs},
                          {"rtc_cache", "0000000000000001.kernels", read_cache},
                          {0}};

/* ---- making the file ---- */

/* Heads and tails hold most of a file's structure, so places are spread evenly in their logarithm, from either end.
 * Returns the new size. */
static size_t apply_changes(uint8_t *bytes, size_t size, Sample changes) {
    enum { FROM_END = 1, ALIGNED = 2, WIDTH_SHIFT = 2, DIGIT = 16, CUT = 0xff };
    for (const uint8_t *change = changes.bytes; size && change + CHANGE_SIZE <= changes.bytes + changes.size;
         change += CHANGE_SIZE) {
        uint32_t code;
        memcpy(&code, change + 1, sizeof code);
        size_t place = ((code >> 5) >> (code & 31) % 24) % size;
        if (*change & FROM_END) place = size - 1 - place;
        if (*change & ALIGNED) place &= ~(size_t)3;
        const size_t width = 1 + (*change >> WIDTH_SHIFT & 3);
        if (*change == CUT)
            size = place;
        else if (*change & DIGIT) /* keeps a text well-formed */
            bytes[place] =
                bytes[place] >= '0' && bytes[place] <= '9' ? (uint8_t) "0123456789e-"[change[5] % 12] : bytes[place];
        else
            memcpy(bytes + place, change + 5, width < size - place ? width : size - place);
    }
    return size;
}

static void write_changed(FILE *file, Sample seed, Sample changes) {
    uint8_t *bytes = malloc(seed.size + 1);
    REQUIRE(bytes);
    memcpy(bytes, seed.bytes, seed.size);
    fwrite(bytes, 1, apply_changes(bytes, seed.size, changes), file);
    free(bytes);
}

static bool write_changed_member(FILE *file, Sample seed, Sample changes) {
    ZipReader zip;
    if (!changes.size || seed.size < 2 || memcmp(seed.bytes, "PK", 2) != 0) return false;
    REQUIRE(zip_open(&zip, "the seed", seed.bytes, seed.size, NULL));
    ZipMember *members = calloc(zip.count, sizeof *members);
    REQUIRE(members);
    for (uint64_t i = 0; i < zip.count; i++) {
        uint8_t *bytes = zip_next(&zip, members[i].name, &members[i].body_size, NULL);
        REQUIRE(bytes);
        if (i == *changes.bytes % zip.count)
            members[i].body_size =
                apply_changes(bytes, members[i].body_size, (Sample){changes.bytes + 1, changes.size - 1});
        members[i].body = bytes;
    }
    zip_write(file, members, (int)zip.count);
    for (uint64_t i = 0; i < zip.count; i++) free((void *)members[i].body);
    free(members);
    return true;
}

bool parser_try(const Parser *parser, Sample seed, Sample input) {
    const int kind = input.size ? *input.bytes % INPUT_KINDS : INPUT_CHANGES;
    const Sample rest = input.size ? (Sample){input.bytes + 1, input.size - 1} : input;
    remove(parser->file); /* it may share its data with a good file */
    FILE *file = fopen(parser->file, "wb");
    REQUIRE(file);
    if (kind == INPUT_WHOLE)
        fwrite(rest.bytes, 1, rest.size, file);
    else if (kind == INPUT_CHANGES || !write_changed_member(file, seed, rest))
        write_changed(file, seed, rest);
    REQUIRE(fclose(file) == 0);
    TpcError error = {0};
    const bool accepted = parser->read(&error);
    REQUIRE(accepted || (error.status == TPC_BAD_INPUT && *error.message));
    return accepted;
}
