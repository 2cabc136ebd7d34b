/* tpctrack info: what a data set holds. It reads counts only, so it is quick, and works on what cannot be tracked. */
#include <stdio.h>

#include "io/dataset.h"
#include "io/o2/event_file.h"
#include "standalone/command_line/command.h"
#include "standalone/outputs/times.h"

static void print_read_out(const DataSet *data) {
    const TpcDetector *detector = &data->detector;
    const TpcError *gains = &data->calibration.gains_obstacle, *mapping = &data->calibration.mapping_obstacle;
    printf("  pad gains   %s\n", gains->status ? gains->message : detector->pad_gains ? "from a table" : "all 1");
    printf("  link map    %s\n", mapping->status ? mapping->message : detector->link_mapping ? "from a table" : "none");
    printf("  clusters    to be found with cluster_rules=%s\n", tpc_cluster_rules_name(detector->cluster_rules));
}

static void print_detector(const DataSet *data) {
    static const char *const kinds[] = {"a folder of O2 dumps", "one O2 event file", "a CSV of clusters",
                                        "a NumPy table of clusters"};
    const TpcDetector *detector = &data->detector;
    const char *assumed = data->lacks_settings ? " (assumed: no settings.dump)" : "";
    printf("%s: %s\n", data->path.text, kinds[data->kind]);
    printf("  events      %d\n", data->event_count);
    printf("  read-out    %s", detector->continuous ? "continuous" : "triggered");
    if (data->frame_bins) printf(", time frames of %s bins", figure_count(data->frame_bins).text);
    if (data->time_cut > 0) printf(", cut at bin %s", figure_count(data->time_cut).text);
    printf("%s\n  field       %g kG, %s%s\n", assumed, detector->bz, detector->uniform_field ? "uniform" : "polynomial",
           assumed);
    printf("  drift       %g cm per bin over %g cm, T0 = %g bins\n", detector->drift_velocity, detector->drift_length,
           detector->time_offset);
    printf("  distortion  %s\n", detector->distortion ? "corrected by a map" : "none");
    printf("  material    %s\n", detector->material ? "from a table" : "a mean budget");
    if (data->needs_cluster_finder) print_read_out(data);
    for (int i = 0; i < data->note_count; i++) printf("  note        %s\n", data->notes[i]);
}

static bool print_event(const DataSet *data, int index, TpcError *error) {
    Event event;
    if (!dataset_read(data, index, READ_OUTLINE, NULL, &event, error)) return false;
    printf("\nevent %d: %s\n", index, path_name(dataset_event_path(data, index).text));
    bool empty = true;
    /* The clusters come first. */
    for (int i = 0; i < SECTION_IDS; i++) {
        const int id = (ID_CLUSTERS + i) % SECTION_IDS;
        if (!event.section_count[id]) continue;
        printf("  %15s %s\n", figure_count((double)event.section_count[id]).text, event_section_name(id));
        empty = false;
    }
    if (empty) printf("  empty\n");
    String truth;
    const bool labelled = event.section_count[ID_LABELS] || event.section_count[ID_DIGIT_LABELS];
    if (labelled && !event.section_count[ID_MC] && dataset_truth_path(data, index, &truth))
        printf("  its MC particles are in %s\n", path_name(truth.text));
    TpcError reason;
    if (!event_check_trackable(&event, "it", &reason)) printf("  It cannot be tracked: %s.\n", reason.message);
    event_free(&event);
    return true;
}

static int info(const void *options, Words operands, TpcError *error) {
    (void)options;
    DataSet data;
    if (!dataset_open(&data, operands.items[0], error)) return (int)error->status;
    print_detector(&data);
    bool ok = true;
    for (int i = 0; ok && i < data.event_count; i++) ok = print_event(&data, data.events[i], error);
    dataset_close(&data);
    return ok ? 0 : (int)error->status;
}

const Command info_command = {
    .name = "info",
    .operands = "DATASET",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "show what a data set holds",
    .description = "Shows the field, read-out and calibration of a data set, and the sections of each event.",
    .run = info};
