#include "io/o2/calibration.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/input.h"
#include "io/o2/calibration/files.h"

typedef struct {
    const char *name, *known, *without;
    bool (*has_layout)(uint64_t layout);
    bool (*read)(Blob *blob, TpcDetector *detector);
} TrdFile;

static const TrdFile TRD_FILES[] = {
    {"matlut.dump", "40032", "a mean material budget", is_material_table, read_material_table},
    {"trdrecoparam.dump", "32, 40 and 108", "the error model of the field", is_trd_model, read_trd_model}};

static bool read_transform(const char *path, const char *folder, TpcDetector *detector, CalibrationReport *report,
                           TpcError *error) {
    Blob blob;
    if (!blob_open(&blob, path, error)) return false;
    const uint64_t layout = blob_layout(&blob);
    if (is_transform_2024(layout)) {
        report->earliest_rules = layout == TRANSFORM_OF_2025 ? TPC_RULES_OF_2025 : TPC_RULES_OF_2024;
        report->takes_companions = true;
        read_transform_2024(&blob, folder, detector);
    } else if (is_transform_2026(layout)) {
        report->earliest_rules = TPC_RULES_LATER;
        read_transform_2026(&blob, detector);
        if (transform_2026_lacks_splines(&blob))
            report->note = "tpctransform.dump was written without its splines: its T0 and drift velocity apply, and "
                           "distortions stay uncorrected";
    } else
        blob_fail(&blob, 0,
                  "unknown layout %" PRIu64 " (known: 4552 of 2024; 4568 of 2025; 572896, 570016 and 438688 of 2026). "
                  "Dump it with one of those versions of O2, or move it away to use the nominal geometry",
                  layout);
    return blob_close(&blob);
}

static bool read_trd_file(const TrdFile *file, const char *path, TpcDetector *detector, TpcError *obstacle,
                          TpcError *error) {
    Blob blob;
    if (!blob_open(&blob, path, error)) return false;
    const uint64_t layout = blob_layout(&blob);
    if (file->has_layout(layout))
        file->read(&blob, detector);
    else if (blob.ok)
        tpc_fail(obstacle, TPC_BAD_INPUT,
                 "%s, offset 0: unknown layout %" PRIu64 " (known: %s). Move it away to match the TRD with %s",
                 path_brief(path).text, layout, file->known, file->without);
    return blob_close(&blob);
}

static void read_for_cluster_finder(const char *folder, const char *name, bool (*read)(Blob *, TpcDetector *),
                                    TpcDetector *detector, TpcError *obstacle) {
    String path;
    Blob blob;
    if (!input_find(folder, name, &path) || !blob_open(&blob, path.text, obstacle)) return;
    read(&blob, detector);
    blob_close(&blob);
}

static bool read_response(const char *folder, TpcDetector *detector, ResponseReport *report, TpcError *error) {
    String path;
    Blob blob;
    report->is_there = input_find(folder, "dEdxCalibContainer.dump", &path);
    if (!report->is_there) return true;
    if (!blob_open(&blob, path.text, error)) return false;
    report->was_read = is_dedx_container(blob_layout(&blob)) && read_dedx_container(&blob, detector, report);
    return blob_close(&blob);
}

String response_summary(const ResponseReport *report) {
    if (!report->is_there) return string_format("no dEdxCalibContainer.dump: even gains, and no dead pad");
    if (!report->was_read)
        return string_format(
            "dEdxCalibContainer.dump has an unknown layout (known: 3683776), so its gains and dead pads are left out");
    const String gains = string_format("%s%s%s", report->has_residual_gains ? "the pads' residual gains, " : "",
                                       report->has_gain_map ? "the gain map, " : "",
                                       report->has_chamber_gains ? "the stacks' gains, " : "");
    const String dead = string_format("%d dead pad%s", report->dead_pads, report->dead_pads > 1 ? "s" : "");
    return string_format("dEdxCalibContainer.dump gives %s%s", *gains.text ? gains.text : "even gains, ",
                         report->dead_pads ? dead.text : "and no dead pad");
}

bool calibration_read(const char *folder, TpcDetector *detector, CalibrationReport *report, TpcError *error) {
    *report = (CalibrationReport){0};
    String path;
    if (!input_find(folder, "tpctransform.dump", &path))
        report->note = "no tpctransform.dump: the nominal geometry and drift velocity apply";
    else if (!read_transform(path.text, folder, detector, report, error))
        return false;
    for (size_t i = 0; i < sizeof TRD_FILES / sizeof *TRD_FILES; i++)
        if (input_find(folder, TRD_FILES[i].name, &path) &&
            !read_trd_file(&TRD_FILES[i], path.text, detector, &report->trd_obstacle, error))
            return false;
    if (input_find(folder, "trdrecoparam.dump", &path)) {
        report->earliest_rules = TPC_RULES_LATER;
        if (!detector->trd_model && !report->trd_obstacle.status)
            report->trd_note = "the values in a trdrecoparam.dump of 32 bytes are not known: the TRD's error model of "
                               "the field applies";
    }
    read_for_cluster_finder(folder, "tpcpadgaincalib.dump", read_pad_gains, detector, &report->gains_obstacle);
    read_for_cluster_finder(folder, "tpczslinkmapping.dump", read_link_mapping, detector, &report->mapping_obstacle);
    return read_response(folder, detector, &report->response, error);
}

bool calibration_read_transform(const char *path, TpcDetector *detector, TpcError *error) {
    CalibrationReport report;
    return read_transform(path, NULL, detector, &report, error);
}

void calibration_free(TpcDetector *detector) {
    tpc_distortion_destroy((TpcDistortion *)detector->distortion);
    tpc_material_destroy((TpcMaterial *)detector->material);
    tpc_response_destroy((TpcResponse *)detector->response);
    free((TpcTrdModel *)detector->trd_model);
    free((float *)detector->pad_gains);
    free((TpcPadAddress *)detector->link_mapping);
    detector->pad_gains = NULL;
    detector->link_mapping = NULL;
    detector->distortion = NULL;
    detector->material = NULL;
    detector->response = NULL;
    detector->trd_model = NULL;
}
