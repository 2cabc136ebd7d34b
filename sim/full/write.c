/* Writes the full simulation as an O2 data set, sector by sector, so that only one sector's digits are in memory. */
#include <inttypes.h>

#include "io/o2/dataset_writer.h"
#include "io/o2/event_writer.h"
#include "io/o2/page_encoder.h"
#include "io/output.h"
#include "sim/full/clusters.h"
#include "sim/full/digitiser.h"
#include "sim/full/electronics.h"
#include "sim/full/map.h"

enum { FIRST_ORBIT = 0 };

/* The event's file, and for each section that is not its first a nameless file that is appended at the end. */
typedef enum { PART_HEAD, PART_LABELS, PART_PAGES, PARTS } Part;

typedef struct {
    const Frame *frame;
    const PageEncoder *encoder; /* NULL: no pages */
    FrameClusters *clusters;    /* NULL: none */
    bool with_digits;
    Output parts[PARTS]; /* the file of an unused one is NULL */
    PageSection pages;
    uint64_t digit_count;
} EventJob;

static bool open_parts(EventJob *job, const char *path, TpcError *error) {
    const bool wanted[PARTS] = {true, job->with_digits && job->frame->sim->options.truth,
                                job->with_digits && job->encoder};
    for (int part = 0; part < PARTS; part++)
        if (wanted[part] && !output_open(&job->parts[part],
                                         part == PART_HEAD ? path : string_format("%s.part%d", path, part).text, error))
            return false;
    event_put_head(job->parts[PART_HEAD].file);
    if (job->encoder) page_section_begin(&job->pages, job->parts[job->with_digits ? PART_PAGES : PART_HEAD].file);
    return true;
}

static bool put_sector(EventJob *job, int sector, const SectorDigits *digits, TpcError *error) {
    job->digit_count += digits->count;
    if (job->with_digits) event_put_digits(job->parts[PART_HEAD].file, sector, digits);
    if (job->parts[PART_LABELS].file) event_put_digit_labels(job->parts[PART_LABELS].file, sector, digits);
    if (job->clusters && !frame_clusters_add_sector(job->clusters, sector, digits, error)) return false;
    if (job->encoder) {
        Pages pages = {0};
        if (!page_encoder_add_sector(job->encoder, sector, digits, &pages, error)) return false;
        page_section_add(&job->pages, &pages);
        pages_free(&pages);
    }
    for (int part = 0; part < PARTS; part++)
        if (job->parts[part].file && !output_flush(&job->parts[part], error)) return false;
    return true;
}

static bool put_sectors(EventJob *job, TpcError *error) {
    Digitiser *digitiser = digitiser_create(job->frame, error);
    bool ok = digitiser;
    for (int sector = 0; ok && sector < TPC_SECTORS; sector++) {
        const SectorDigits *digits = digitiser_run(digitiser, sector, error);
        ok = digits && put_sector(job, sector, digits, error);
    }
    digitiser_destroy(digitiser);
    return ok;
}

static bool finish_file(EventJob *job, TpcError *error) {
    const FullSim *sim = job->frame->sim;
    Output *output = &job->parts[PART_HEAD];
    if (job->clusters) event_put_clusters(output->file, frame_clusters_event(job->clusters));
    if (job->encoder) page_section_end(&job->pages);
    for (int part = PART_HEAD + 1; part < PARTS; part++)
        if (job->parts[part].file && !output_append(output, &job->parts[part], error)) return false;
    if (job->encoder) event_put_frame_settings(output->file, FIRST_ORBIT, full_sim_frame_bins(sim));
    event_put_truth(output->file, &job->frame->truth);
    return output_commit(output, error);
}

static void log_event(FILE *log, const EventJob *job) {
    const Frame *frame = job->frame;
    fprintf(log, "event %d: %" PRIu64 " digits", frame->index, job->digit_count);
    if (job->encoder) fprintf(log, " in %" PRIu64 " pages", job->pages.count);
    if (job->clusters) fprintf(log, ", %u clusters", event_clusters(frame_clusters_event(job->clusters)));
    if (frame->sim->options.truth) fprintf(log, ", %u particles", frame->truth.particle_count);
    fputc('\n', log);
    fflush(log);
}

static bool write_event(const Frame *frame, FullForm form, const PageEncoder *encoder, const char *folder, FILE *log,
                        TpcError *error) {
    EventJob job = {.frame = frame,
                    .encoder = form == FULL_AS_PAGES ? encoder : NULL,
                    .with_digits = form == FULL_AS_DIGITS || (form == FULL_AS_PAGES && frame->sim->options.truth)};
    if (form == FULL_AS_CLUSTERS) {
        job.clusters = frame_clusters_create(frame, error);
        if (!job.clusters) return false;
    }
    const bool ok = open_parts(&job, string_format("%s/event.%d.dump", folder, frame->index).text, error) &&
                    put_sectors(&job, error) && finish_file(&job, error);
    for (int part = 0; part < PARTS; part++)
        if (job.parts[part].file) output_discard(&job.parts[part]);
    if (ok && log) log_event(log, &job);
    frame_clusters_destroy(job.clusters);
    return ok;
}

static bool write_data_set(const FullSim *sim, FullForm form, const char *folder, FILE *log, TpcError *error) {
    LinkMapping mapping;
    link_mapping_invent(&mapping);
    PageEncoder encoder;
    bool ok = page_encoder_init(&encoder, &mapping, FIRST_ORBIT, error) && make_folder(folder, error) &&
              (!full_has_map(&sim->options) || full_map_write(sim, folder, error));
    for (int index = 0; ok && index < sim->options.events; index++) {
        Frame frame;
        ok = frame_build(&frame, sim, index, error) && write_event(&frame, form, &encoder, folder, log, error);
        frame_free(&frame);
    }
    const DumpSettings settings = {.bz = sim->library.bz,
                                   .frame_bins = full_sim_frame_bins(sim),
                                   .needs_cluster_finder = form != FULL_AS_CLUSTERS};
    return ok && sim_write_calibration(folder, electronics_pad_is_dead, sim, error) &&
           (form == FULL_AS_CLUSTERS || unit_gains_write(folder, error)) &&
           (form != FULL_AS_PAGES || link_mapping_write(folder, &mapping, error)) &&
           settings_file_write(folder, &settings, SETTINGS_OF_2024, error);
}

bool full_write(const FullOptions *options, FullForm form, const char *folder, FILE *log, TpcError *error) {
    FullSim *sim = full_sim_create(options, error);
    const bool ok = sim && write_data_set(sim, form, folder, log, error);
    full_sim_destroy(sim);
    return ok;
}
