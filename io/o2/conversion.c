#include "io/o2/conversion.h"

#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/o2/dataset_writer.h"
#include "io/o2/event_file.h"
#include "io/o2/event_writer.h"
#include "io/o2/page_encoder.h"
#include "io/o2/trd_labels.h"
#include "io/output.h"

Conversion conversion_begin(DataSet *data, DataForm form, const char *folder) {
    TpcDetector *detector = &data->detector;
    detector->frame_bins = !detector->continuous ? 0 : data->frame_bins ? data->frame_bins : LONGEST_FRAME;
    return (Conversion){.data = data, .form = form, .folder = folder};
}

/* A single event file becomes event 0. */
static String numbered_path(const Conversion *conversion, const char *stem, const Event *event) {
    return string_format("%s/%s.%d.dump", conversion->folder, stem,
                         conversion->data->kind == DATASET_FOLDER ? event->index : 0);
}

String conversion_event_path(const Conversion *conversion, const Event *event) {
    return numbered_path(conversion, "event", event);
}

/* O2 reads no gzipped file, so the copy is unpacked. */
static bool copy_file(const char *from, const char *to, TpcError *error) {
    size_t size;
    void *bytes = input_whole(from, &size, error);
    const bool ok = bytes && output_bytes(to, bytes, size, error);
    free(bytes);
    return ok;
}

static bool copy_if_present(const Conversion *conversion, const char *name, const char *to, TpcError *error) {
    String from;
    return conversion->data->kind == DATASET_CSV || !input_find(conversion->data->folder.text, name, &from) ||
           copy_file(from.text, to, error);
}

/* ---- events ---- */

/* Copies the sections of this id as they stand in the event's file, if it has any. */
static bool copy_section(const Conversion *conversion, const Event *event, int id, FILE *to, TpcError *error) {
    const uint64_t end = event->section_bytes[id].end;
    if (!end) return true;
    Input input;
    if (!input_open(&input, dataset_event_path(conversion->data, event->index).text, error)) return false;
    bool ok = input_skip(&input, event->section_bytes[id].first, "the earlier sections", error);
    while (ok && input.offset < end) {
        char piece[1 << 16];
        const size_t size = end - input.offset < sizeof piece ? end - input.offset : sizeof piece;
        ok = input_read(&input, piece, size, event_section_name(id), error);
        if (ok) fwrite(piece, 1, size, to);
    }
    input_close(&input);
    return ok;
}

static bool open_event(const Conversion *conversion, const Event *event, Output *output, TpcError *error) {
    if (!output_open(output, conversion_event_path(conversion, event).text, error)) return false;
    event_put_head(output->file);
    return true;
}

/* Adds the TRD's sections, which come last, if all has gone well so far. */
static bool close_event(const Conversion *conversion, const Event *event, Output *output, bool ok, TpcError *error) {
    if (!ok) {
        output_discard(output);
        return false;
    }
    event_put_trd(output->file, &event->tpc.trd);
    return output_commit(output, error) && (conversion->form == FORM_COMPRESSED || dataset_is_table(conversion->data) ||
                                            copy_if_present(conversion, trd_labels_name(event).text,
                                                            numbered_path(conversion, "trdlabels", event).text, error));
}

bool conversion_add_clusters(Conversion *conversion, const Event *event, TpcError *error) {
    Output output;
    if (!open_event(conversion, event, &output, error)) return false;
    event_put_clusters(output.file, event);
    const bool ok = copy_section(conversion, event, ID_FRAME_SETTINGS, output.file, error);
    event_put_truth(output.file, &event->truth);
    return close_event(conversion, event, &output, ok, error);
}

bool conversion_add_compressed(Conversion *conversion, const Event *event, const TpcCompressed *compressed,
                               TpcError *error) {
    const uint64_t *counts = event->section_count;
    conversion->lost_truth |= counts[ID_LABELS] || counts[ID_DIGIT_LABELS] || counts[ID_CARTESIAN_LABELS];
    Output output;
    if (!open_event(conversion, event, &output, error)) return false;
    event_put_compressed(output.file, compressed);
    const bool ok = copy_section(conversion, event, ID_FRAME_SETTINGS, output.file, error);
    return close_event(conversion, event, &output, ok, error);
}

/* ---- pages ---- */

/* The data set's, or else one of our own. */
static void choose_link_mapping(const Conversion *conversion, LinkMapping *mapping) {
    const TpcPadAddress *own = conversion->data->detector.link_mapping;
    if (own)
        memcpy(mapping, own, sizeof *mapping);
    else
        link_mapping_invent(mapping);
}

/* Only one sector's pages are in memory at a time. */
static bool encode_pages(Conversion *conversion, const TpcEvent *event, FILE *file, TpcError *error) {
    const TpcError *obstacle = &conversion->data->calibration.mapping_obstacle;
    if (obstacle->status != TPC_OK) return tpc_fail(error, obstacle->status, "%s", obstacle->message);
    const uint32_t first_orbit = event->pages.has_first_orbit ? event->pages.first_orbit : 0;
    LinkMapping mapping;
    choose_link_mapping(conversion, &mapping);
    PageEncoder encoder;
    if (!page_encoder_init(&encoder, &mapping, first_orbit, error)) return false;
    conversion->encoded_pages = true;
    PageSection section;
    page_section_begin(&section, file);
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        const SectorDigits digits = {.digits = (Digit *)event->digits.at[sector], .count = event->digits.count[sector]};
        Pages pages = {0};
        const bool ok = page_encoder_add_sector(&encoder, sector, &digits, &pages, error);
        if (ok) page_section_add(&section, &pages);
        pages_free(&pages);
        if (!ok) return false;
    }
    page_section_end(&section);
    event_put_frame_settings(file, first_orbit, conversion->data->detector.frame_bins);
    return true;
}

/* An event's own mc.N.dump, and once the one that serves all. */
static bool copy_particles(const Conversion *conversion, const Event *event, TpcError *error) {
    String from;
    if (!dataset_truth_path(conversion->data, event->index, &from)) return true;
    const bool own = path_number(from.text, "mc") == event->index;
    const String to = own ? numbered_path(conversion, "mc", event) : path_join(conversion->folder, "mc.0.dump");
    return (!own && path_exists(to.text)) || copy_file(from.text, to.text, error);
}

/* Pages have no labels. So, as in O2, digits that have labels stay beside them. */
static bool put_pages(Conversion *conversion, const Event *event, FILE *file, TpcError *error) {
    if (event->section_count[ID_DIGIT_LABELS] && !(copy_section(conversion, event, ID_DIGITS, file, error) &&
                                                   copy_section(conversion, event, ID_DIGIT_LABELS, file, error)))
        return false;
    if (event->tpc.input == TPC_INPUT_DIGITS) return encode_pages(conversion, &event->tpc, file, error);
    return copy_section(conversion, event, ID_RAW_PAGES, file, error) &&
           copy_section(conversion, event, ID_FRAME_SETTINGS, file, error);
}

bool conversion_add_pages(Conversion *conversion, const Event *event, TpcError *error) {
    const bool compressed = event->tpc.input == TPC_INPUT_COMPRESSED;
    if (compressed || (event->tpc.input == TPC_INPUT_CLUSTERS && event_clusters(event) + event->dropped))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "it holds %sclusters, and the ADC samples of raw pages cannot be had back from those. Only "
                        "digits can be converted to pages",
                        compressed ? "compressed " : "");
    Output output;
    if (!open_event(conversion, event, &output, error)) return false;
    const bool ok =
        put_pages(conversion, event, output.file, error) && copy_section(conversion, event, ID_MC, output.file, error);
    return close_event(conversion, event, &output, ok, error) && copy_particles(conversion, event, error);
}

/* ---- the files beside the events ---- */

static bool copy_calibration(const Conversion *conversion, TpcError *error) {
    static const char *const NAMES[] = {"tpctransform.dump",
                                        "tpctransformref.dump",
                                        "tpctransformmshape.dump",
                                        "tpctransformhelper.dump",
                                        "tpcpadgaincalib.dump",
                                        "tpczslinkmapping.dump",
                                        "matlut.dump",
                                        "dEdxCalibContainer.dump",
                                        "trdgeometry.dump",
                                        "trdrecoparam.dump"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (!copy_if_present(conversion, NAMES[i], path_join(conversion->folder, NAMES[i]).text, error)) return false;
    return true;
}

static bool write_page_calibration(const Conversion *conversion, TpcError *error) {
    LinkMapping mapping;
    choose_link_mapping(conversion, &mapping);
    const bool has_gains = path_exists(path_join(conversion->folder, "tpcpadgaincalib.dump").text);
    return (!conversion->encoded_pages || link_mapping_write(conversion->folder, &mapping, error)) &&
           (has_gains || unit_gains_write(conversion->folder, error));
}

bool conversion_finish(const Conversion *conversion, TpcError *error) {
    const TpcDetector *detector = &conversion->data->detector;
    /* The cluster finder has dealt with the time limit, by its own rules. */
    const bool found = conversion->data->needs_cluster_finder && conversion->form != FORM_PAGES;
    const DumpSettings settings = {.bz = detector->bz,
                                   .uniform_field = detector->uniform_field,
                                   .toy_mc = conversion->data->toy_mc,
                                   .frame_bins = detector->frame_bins,
                                   .needs_cluster_finder = conversion->form == FORM_PAGES,
                                   .compressed = conversion->form == FORM_COMPRESSED,
                                   .time_cut = found ? 0 : detector->time_cut};
    const PlainCalibration plain = {.t0 = detector->time_offset, .drift_velocity = detector->drift_velocity};
    return copy_calibration(conversion, error) && missing_calibration_write(conversion->folder, &plain, error) &&
           (conversion->form != FORM_PAGES || write_page_calibration(conversion, error)) &&
           settings_file_write(conversion->folder, &settings,
                               detector->cluster_rules == TPC_RULES_OF_2024 ? SETTINGS_OF_2024 : SETTINGS_WITH_TIME_CUT,
                               error);
}
