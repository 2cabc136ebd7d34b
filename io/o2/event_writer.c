#include "io/o2/event_writer.h"

#include "io/o2/event_file.h"
#include "io/o2/truth_file.h"

enum { LABEL_BLOCK_VERSION = 1, LABEL_BLOCK_HEAD_BYTES = 12, LABEL_COLLISION_SHIFT = 31, LABEL_SOURCE_SHIFT = 50 };

static void put32(FILE *file, uint32_t value) { fwrite_unlocked(&value, sizeof value, 1, file); }
static void put64(FILE *file, uint64_t value) { fwrite_unlocked(&value, sizeof value, 1, file); }

static void put_array(FILE *file, const void *elements, uint64_t count, size_t size) {
    if (count) fwrite(elements, size, count, file);
}

/* An empty section is left out. */
static void put_section(FILE *file, uint32_t id, const void *elements, uint32_t count, size_t size) {
    if (count == 0) return;
    put32(file, id);
    put32(file, count);
    put_array(file, elements, count, size);
}

void event_put_head(FILE *file) {
    fputs("CAv1", file);
    put32(file, GEOMETRY_RUN3);
}

/* All of a label block but the labels themselves, with its size in front. */
static void put_label_index(FILE *file, const uint32_t *label_start, uint32_t count) {
    const uint8_t version_and_sizes[4] = {LABEL_BLOCK_VERSION, sizeof(uint32_t), sizeof(uint64_t), 0};
    put64(file, LABEL_BLOCK_HEAD_BYTES + sizeof(uint32_t) * count + sizeof(uint64_t) * label_start[count]);
    fwrite(version_and_sizes, sizeof version_and_sizes, 1, file);
    put32(file, count);
    put32(file, label_start[count]);
    put_array(file, label_start, count, sizeof *label_start);
}

uint64_t o2_label(const Truth *truth, uint32_t particle) {
    if (particle == TPC_NONE) return NOISE_LABEL;
    if (truth_is_background(truth, particle)) return (uint64_t)QED_SOURCE << LABEL_SOURCE_SHIFT | particle;
    if (!truth->collision_count) return particle;
    uint32_t low = 0, high = truth->collision_count;
    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;
        *(truth->collisions[middle].first <= particle ? &low : &high) = middle;
    }
    return (uint64_t)low << LABEL_COLLISION_SHIFT | (particle - truth->collisions[low].first);
}

uint32_t o2_label_particle(const Truth *truth, uint64_t label) {
    return truth->collisions[label >> LABEL_COLLISION_SHIFT].first + label % ((uint64_t)1 << LABEL_COLLISION_SHIFT);
}

void event_put_clusters(FILE *file, const Event *event) {
    const Truth *truth = &event->truth;
    const uint32_t count = event_clusters(event);
    if (count == 0) return;
    put_section(file, ID_CLUSTERS, event->tpc.clusters, count, sizeof(TpcCluster));
    for (int plane = 0; plane < TPC_PLANES; plane++)
        put32(file, event->tpc.plane_start[plane + 1] - event->tpc.plane_start[plane]);
    if (!truth->label_start) return;
    put32(file, ID_LABELS);
    put_label_index(file, truth->label_start, count);
    for (uint32_t i = 0; i < truth->label_start[count]; i++) put64(file, o2_label(truth, truth->labels[i]));
}

void event_put_digits(FILE *file, int sector, const SectorDigits *digits) {
    if (sector == 0) put32(file, ID_DIGITS);
    put64(file, digits->count);
    put_array(file, digits->digits, digits->count, sizeof(Digit));
}

void event_put_digit_labels(FILE *file, int sector, const SectorDigits *digits) {
    if (sector == 0) put32(file, ID_DIGIT_LABELS);
    if (!digits->label_start) {
        put64(file, 0);
        return;
    }
    put_label_index(file, digits->label_start, digits->count);
    put_array(file, digits->labels, digits->label_start[digits->count], sizeof *digits->labels);
}

void page_section_begin(PageSection *section, FILE *file) {
    put32(file, ID_RAW_PAGES);
    *section = (PageSection){.file = file, .count_offset = ftello(file)};
    put64(file, 0);
}

void page_section_add(PageSection *section, const Pages *part) {
    put_array(section->file, part->pages, part->count, sizeof(Page));
    section->count += part->count;
    for (int stream = 0; stream < STREAMS; stream++) section->stream_pages[stream] += part->stream_pages[stream];
}

void page_section_end(PageSection *section) {
    FILE *file = section->file;
    put_array(file, section->stream_pages, STREAMS, sizeof *section->stream_pages);
    if (fseeko(file, section->count_offset, SEEK_SET) != 0) return; /* the flush failed, and the file remembers */
    put64(file, section->count * sizeof(Page));
    fseeko(file, 0, SEEK_END);
}

void event_put_pages(FILE *file, const Pages *pages) {
    if (pages->count == 0) return;
    PageSection section;
    page_section_begin(&section, file);
    page_section_add(&section, pages);
    page_section_end(&section);
}

void event_put_compressed(FILE *file, const TpcCompressed *compressed) {
    put32(file, ID_COMPRESSED_CLUSTERS);
    put64(file, compressed->size);
    put_array(file, compressed->bytes, compressed->size, 1);
}

void event_put_frame_settings(FILE *file, uint32_t first_orbit, int frame_bins) {
    const uint32_t orbits = frame_bins > 0 ? bunch_time(frame_bins - 1).orbit + 1 : 0;
    const struct {
        uint32_t is_set, value;
    } settings[4] = {{true, first_orbit}, {0}, {0}, {orbits > 0, orbits}}; /* between: of the run, of the simulation */
    put_section(file, ID_FRAME_SETTINGS, settings, 1, sizeof settings);
}

void event_put_truth(FILE *file, const Truth *truth) {
    const uint32_t listed = truth->particle_count - truth->background_count;
    if (!truth->particles || !listed) return;
    put_section(file, ID_MC, truth->particles, listed, sizeof *truth->particles);
    put_section(file, ID_MC, truth->collisions, truth->collision_count, sizeof *truth->collisions);
}

void event_put_trd(FILE *file, const TpcTrdData *trd) {
    put_section(file, ID_TRD_TRACKLETS, trd->tracklets, trd->tracklet_count, sizeof *trd->tracklets);
    if (trd->points) put_section(file, ID_TRD_POINTS, trd->points, trd->tracklet_count, 4 * sizeof *trd->points);
    put_section(file, ID_TRD_TRIGGERS, trd->trigger_time, trd->trigger_count, sizeof *trd->trigger_time);
    put_section(file, ID_TRD_TRIGGERS, trd->trigger_first, trd->trigger_count, sizeof *trd->trigger_first);
    put_section(file, ID_TRD_TRIGGERS, trd->trigger_used, trd->trigger_count, sizeof *trd->trigger_used);
}
