#include "io/o2/event_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/label_kind.h"
#include "io/o2/cartesian.h"
#include "io/o2/raw_sections.h"
#include "tpctrack_host.h"
#include "tpctrack_o2.h"

typedef struct {
    Input input;
    const TpcDetector *detector;
    unsigned parts;
    Event *event;
    int sector;       /* of the group being read */
    const char *what; /* the name of its section */
    RawLabels labels;
    uint64_t block_digits; /* that the event's digit_block has room for */
    Cartesian cartesian;
} Reader;

typedef struct {
    uint32_t id;
    const char *name;
    int groups, count_bytes;
    size_t element_bytes, trailer_bytes;
    /* Reads one group's elements and the trailer. The section is skipped if this is NULL or `part` is not wanted. */
    bool (*read)(Reader *reader, uint64_t count, TpcError *error);
    unsigned part;
} Section;

/* ---- clusters and truth ---- */

static bool check_cluster_limit(const Reader *reader, uint64_t count, TpcError *error) {
    return count <= TPC_MAX_CLUSTERS ||
           input_fail(&reader->input, reader->input.offset, error,
                      "the event has %" PRIu64 " clusters; the limit is %d. Dump shorter time frames", count,
                      TPC_MAX_CLUSTERS);
}

static bool read_plane_counts(Reader *reader, uint64_t count, TpcError *error) {
    const uint64_t offset = reader->input.offset;
    uint32_t *start = reader->event->tpc.plane_start;
    if (!input_read(&reader->input, start + 1, TPC_PLANES * sizeof *start, "the cluster counts of the rows", error))
        return false;
    uint64_t sum = 0;
    for (int plane = 1; plane <= TPC_PLANES; plane++) {
        sum += start[plane];
        start[plane] = (uint32_t)sum;
    }
    return sum == count ||
           input_fail(&reader->input, offset, error,
                      "the rows have %" PRIu64 " clusters in all, but the section has %" PRIu64, sum, count);
}

static bool read_clusters(Reader *reader, uint64_t count, TpcError *error) {
    if (!check_cluster_limit(reader, count, error)) return false;
    cartesian_free(&reader->cartesian); /* native clusters take precedence */
    TpcCluster *clusters = event_allocate_clusters(reader->event, (uint32_t)count, error);
    return clusters && input_read(&reader->input, clusters, count * sizeof *clusters, reader->what, error) &&
           read_plane_counts(reader, count, error);
}

static bool read_cartesian(Reader *reader, uint64_t count, TpcError *error) {
    return check_cluster_limit(reader, reader->cartesian.count + count, error) &&
           cartesian_read(&reader->input, reader->detector, reader->sector, (uint32_t)count, &reader->cartesian, error);
}

static bool has_clusters(const Reader *reader) { return reader->event->tpc.clusters || reader->cartesian.count; }

/* Any other form of the same data takes precedence, since compression has shortened charges and widths. */
static bool read_compressed(Reader *reader, uint64_t bytes, TpcError *error) {
    Input *input = &reader->input;
    TpcEvent *tpc = &reader->event->tpc;
    if (!bytes || has_clusters(reader) || tpc->input != TPC_INPUT_CLUSTERS)
        return input_skip(input, bytes, reader->what, error);
    void *block = event_allocate_input(reader->event, bytes, error);
    tpc->input = TPC_INPUT_COMPRESSED;
    tpc->compressed = (TpcCompressed){block, bytes, input->offset};
    if (!block || !input_read(input, block, bytes, reader->what, error)) return false;
    TpcError cause;
    return block_check(&tpc->compressed, &cause) ||
           tpc_fail(error, cause.status, "%s, %s", path_brief(input->path.text).text, cause.message);
}

static bool read_labels(Reader *reader, uint64_t bytes, TpcError *error) {
    if (!reader->event->tpc.clusters) return input_skip(&reader->input, bytes, reader->what, error);
    return truth_read_labels(&reader->input, bytes, event_clusters(reader->event), &reader->event->truth,
                             &reader->labels, error);
}

static bool read_cartesian_labels(Reader *reader, uint64_t count, TpcError *error) {
    if (!reader->cartesian.count) return input_skip(&reader->input, 24 * count, reader->what, error);
    return cartesian_read_labels(&reader->input, (uint32_t)count, &reader->cartesian, &reader->event->truth, error);
}

static bool read_particles(Reader *reader, uint64_t count, TpcError *error) {
    return truth_read_particles(&reader->input, (uint32_t)count, &reader->event->truth, error);
}

static bool read_collisions(Reader *reader, uint64_t count, TpcError *error) {
    return truth_read_collisions(&reader->input, (uint32_t)count, &reader->event->truth, error);
}

/* ---- digits and pages, which an event with clusters has no use for ---- */

static bool read_sections(Reader *reader, TpcError *error);

/* Digits that will be tracked belong in the allocator's memory, which is taken in one piece. Only a look ahead tells
 * its size, and whether pages follow and need it. A gzipped file allows none. */
static bool allocate_digit_block(Reader *reader, TpcError *error) {
    Event *event = reader->event, outline = {0};
    Reader ahead = {.input = reader->input, .parts = READ_OUTLINE, .event = &outline, .what = reader->what};
    ahead.input.offset = event->section_bytes[ID_DIGITS].first;
    if (ahead.input.packed || !read_sections(&ahead, NULL)) return true;
    reader->block_digits = outline.section_count[ID_RAW_PAGES] ? 0 : outline.section_count[ID_DIGITS];
    if (!reader->block_digits) return true;
    event->digit_block = event_allocate_input(event, reader->block_digits * sizeof(TpcDigit), error);
    return event->digit_block;
}

static bool read_digits(Reader *reader, uint64_t count, TpcError *error) {
    if (has_clusters(reader)) return input_skip(&reader->input, count * sizeof(TpcDigit), reader->what, error);
    if (reader->sector == 0 && !allocate_digit_block(reader, error)) return false;
    if (reader->event->digit_block && reader->event->section_count[ID_DIGITS] + count > reader->block_digits)
        return input_fail(&reader->input, reader->input.offset, error, "the file changed while it was read");
    return raw_read_digits(&reader->input, reader->sector, count, reader->event, error);
}

static bool read_digit_labels(Reader *reader, uint64_t bytes, TpcError *error) {
    if (reader->event->tpc.input != TPC_INPUT_DIGITS) return input_skip(&reader->input, bytes, reader->what, error);
    return raw_read_digit_labels(&reader->input, reader->sector, bytes, reader->event, &reader->labels, error);
}

static bool read_pages(Reader *reader, uint64_t bytes, TpcError *error) {
    if (has_clusters(reader) || !bytes)
        return input_skip(&reader->input, bytes + sizeof(uint32_t[TPC_STREAMS]), reader->what, error);
    return raw_read_pages(&reader->input, bytes, reader->event, error);
}

static bool read_frame_settings(Reader *reader, uint64_t count, TpcError *error) {
    return raw_read_frame_settings(&reader->input, count, reader->event, error);
}

/* ---- TRD ---- */

/* An array that has as many elements as an earlier one. */
static void *read_companion(Reader *reader, uint64_t count, uint32_t expected, size_t size, TpcError *error) {
    if (count == expected) return input_array(&reader->input, count, size, reader->what, error);
    input_fail(&reader->input, reader->input.offset, error, "there are %" PRIu64 " %s; there should be %" PRIu32, count,
               reader->what, expected);
    return NULL;
}

static bool read_tracklets(Reader *reader, uint64_t count, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    trd->tracklet_count = (uint32_t)count;
    trd->tracklets = input_array(&reader->input, count, sizeof *trd->tracklets, reader->what, error);
    return trd->tracklets;
}

static bool read_points(Reader *reader, uint64_t count, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    trd->points = read_companion(reader, count, trd->tracklet_count, sizeof(float[4]), error);
    return trd->points;
}

static bool read_trigger_times(Reader *reader, uint64_t count, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    trd->trigger_count = (uint32_t)count;
    trd->trigger_time = input_array(&reader->input, count, sizeof *trd->trigger_time, reader->what, error);
    return trd->trigger_time;
}

static bool read_trigger_starts(Reader *reader, uint64_t count, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    trd->trigger_first = read_companion(reader, count, trd->trigger_count, sizeof *trd->trigger_first, error);
    return trd->trigger_first;
}

static bool read_trigger_mask(Reader *reader, uint64_t count, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    trd->trigger_used = read_companion(reader, count, trd->trigger_count, 1, error);
    return trd->trigger_used;
}

/* Without a mask, every trigger counts. */
static bool finish_triggers(Reader *reader, TpcError *error) {
    TpcTrdData *trd = &reader->event->tpc.trd;
    if (!trd->trigger_count || trd->trigger_used) return true;
    if (!trd->trigger_first)
        return input_fail(&reader->input, reader->input.offset, error,
                          "the file is cut off after the TRD trigger times");
    uint8_t *used = allocate_array(trd->trigger_count, 1, "the TRD triggers", error);
    if (used) trd->trigger_used = memset(used, 1, trd->trigger_count);
    return trd->trigger_used;
}

static bool finish_trd(Reader *reader, TpcError *error) {
    TpcError cause;
    return finish_triggers(reader, error) &&
           (tpc_check_trd_data(&reader->event->tpc.trd, &cause) ||
            tpc_fail(error, cause.status, "%s: %s", path_brief(reader->input.path.text).text, cause.message));
}

/* ---- sections ---- */

/* In the order of the file. */
static const Section SECTIONS[] = {
    {ID_CARTESIAN_CLUSTERS, "Cartesian clusters", TPC_SECTORS, 4, 24, 0, read_cartesian, 0},
    {ID_RUN2_CLUSTERS, "raw clusters in the style of Run 2", TPC_SECTORS, 4, 24, 0, NULL, 0},
    {ID_CLUSTERS, "native clusters", 1, 4, sizeof(TpcCluster), sizeof(uint32_t[TPC_PLANES]), read_clusters, 0},
    {ID_LABELS, "bytes of cluster labels", 1, 8, 1, 0, read_labels, READ_TRUTH},
    {ID_DIGITS, "digits", TPC_SECTORS, 8, sizeof(TpcDigit), 0, read_digits, 0},
    {ID_DIGIT_LABELS, "bytes of digit labels", TPC_SECTORS, 8, 1, 0, read_digit_labels, READ_TRUTH},
    {ID_RAW_PAGES, "bytes of zero-suppressed raw pages", 1, 8, 1, sizeof(uint32_t[TPC_STREAMS]), read_pages, 0},
    {ID_COMPRESSED_CLUSTERS, "bytes of compressed clusters", 1, 8, 1, 0, read_compressed, 0},
    {ID_FRAME_SETTINGS, "time-frame settings", 1, 4, 32, 0, read_frame_settings, 0},
    {1, "sector tracks", TPC_SECTORS, 4, 100, 0, NULL, 0},
    {2, "hits of sector tracks", TPC_SECTORS, 4, 4, 0, NULL, 0},
    {ID_CARTESIAN_LABELS, "labels of Cartesian clusters", 1, 4, 24, 0, read_cartesian_labels, READ_TRUTH},
    {ID_MC, "MC particles", 1, 4, sizeof(McParticle), 0, read_particles, READ_TRUTH},
    {ID_MC, "MC collisions", 1, 4, sizeof(McCollision), 0, read_collisions, READ_TRUTH},
    {5, "merged tracks", 1, 4, 216, 0, NULL, 0},
    {6, "hits of merged tracks", 1, 4, 8, 0, NULL, 0},
    {7, "TRD tracks", 1, 4, 140, 0, NULL, 0},
    {ID_TRD_TRACKLETS, "TRD tracklets", 1, 4, 8, 0, read_tracklets, READ_TRD},
    {ID_TRD_POINTS, "TRD space points", 1, 4, 16, 0, read_points, READ_TRD},
    {ID_TRD_TRIGGERS, "TRD triggers", 1, 4, 4, 0, read_trigger_times, READ_TRD},
    {ID_TRD_TRIGGERS, "first tracklets of TRD triggers", 1, 4, 4, 0, read_trigger_starts, READ_TRD},
    {ID_TRD_TRIGGERS, "TRD trigger flags", 1, 4, 1, 0, read_trigger_mask, READ_TRD},
};
static const Section *const SECTIONS_END = SECTIONS + sizeof SECTIONS / sizeof *SECTIONS;

static const Section *find_section(const Section *from, uint32_t id) {
    for (; from < SECTIONS_END; from++)
        if (from->id == id) return from;
    return NULL;
}

const char *event_section_name(int id) {
    const Section *section = find_section(SECTIONS, (uint32_t)id);
    return section ? section->name : NULL;
}

static bool read_section(Reader *reader, const Section *section, TpcError *error) {
    Input *input = &reader->input;
    const bool wanted = section->read && !(reader->parts & READ_OUTLINE) && !(section->part & ~reader->parts);
    reader->what = section->name;
    for (reader->sector = 0; reader->sector < section->groups; reader->sector++) {
        uint64_t count = 0;
        char what[128];
        snprintf(what, sizeof what, "the number of %s", section->name);
        if (!input_read(input, &count, (uint64_t)section->count_bytes, what, error)) return false;
        snprintf(what, sizeof what, "%" PRIu64 " %s", count, section->name);
        if (!input_expect(input, count, section->element_bytes, what, error)) return false;
        if (wanted ? !section->read(reader, count, error)
                   : !input_skip(input, count * section->element_bytes + section->trailer_bytes, what, error))
            return false;
        if (section == find_section(SECTIONS, section->id)) reader->event->section_count[section->id] += count;
    }
    return true;
}

static bool read_sections(Reader *reader, TpcError *error) {
    Input *input = &reader->input;
    for (const Section *next = SECTIONS; !input_at_end(input); next++) {
        uint32_t id;
        if (!input_read(input, &id, sizeof id, "the id of a section", error)) return false;
        next = find_section(next, id);
        if (!next)
            return input_fail(input, input->offset - sizeof id, error,
                              "%s section id %" PRIu32 " after the %s: the file is corrupt, or from a version of O2 "
                              "with another layout",
                              find_section(SECTIONS, id) ? "misplaced" : "unknown", id, reader->what);
        if (!reader->event->section_bytes[id].end) reader->event->section_bytes[id].first = input->offset - sizeof id;
        if (!read_section(reader, next, error)) return false;
        reader->event->section_bytes[id].end = input->offset;
    }
    return true;
}

static bool read_head(Input *input, TpcError *error) {
    struct {
        char magic[4];
        uint32_t geometry;
    } head;
    if (!input_read(input, &head, sizeof head, "the head of an event", error)) return false;
    if (memcmp(head.magic, "CAv1", sizeof head.magic) != 0)
        return input_fail(input, 0, error, "not an O2 event dump, which starts with 'CAv1'");
    if (head.geometry == GEOMETRY_RUN2)
        return input_fail(input, 4, error,
                          "the event has the Run 2 geometry of 159 pad rows; only the Run 3 TPC with 152 rows can be "
                          "tracked. Use a data set from Run 3, or O2 built for Run 2");
    return head.geometry == GEOMETRY_RUN3 ||
           input_fail(input, 4, error, "unknown geometry %" PRIu32 "; only 2, the TPC of Run 3, can be tracked",
                      head.geometry);
}

bool event_check_trackable(const Event *event, const char *name, TpcError *error) {
    const uint64_t *counts = event->section_count;
    if (!counts[ID_RUN2_CLUSTERS] || counts[ID_CLUSTERS] || counts[ID_CARTESIAN_CLUSTERS] || counts[ID_RAW_PAGES] ||
        counts[ID_DIGITS] || counts[ID_COMPRESSED_CLUSTERS])
        return true;
    return tpc_fail(error, TPC_BAD_INPUT,
                    "%s holds %" PRIu64 " %s, but no native clusters. Run O2's cluster conversion first, and dump the "
                    "data set from a job whose input is its clusters",
                    path_brief(name).text, counts[ID_RUN2_CLUSTERS], event_section_name(ID_RUN2_CLUSTERS));
}

static void note_unused_tracklets(Event *event) {
    const TpcTrdData *trd = &event->tpc.trd;
    if (!trd->points)
        event_note(event, "TRD tracklets left unmatched, as the event lacks their space points", trd->tracklet_count);
    else if (!trd->trigger_count)
        event_note(event, "TRD tracklets left unmatched, as the event lacks their triggers", trd->tracklet_count);
}

/* O2 keeps the particles apart from the clusters that it has found, and we keep them in the event. */
static bool finish_labels(Reader *reader, const McFile *mc, TpcError *error) {
    Event *event = reader->event;
    const bool expect_wide = !event->truth.particles;
    if (!truth_resolve(&event->truth, &reader->labels, &reader->input, mc, error)) return false;
    if (!event->truth.particles)
        event_note(event,
                   "no mc.0.dump, so QA takes each as a central primary of unknown momentum; particles known by their "
                   "labels alone",
                   event->truth.particle_count - event->truth.background_count);
    return !event->truth.label_start || event_judge_labels(event, expect_wide, error);
}

static bool finish_event(Reader *reader, const McFile *mc, TpcError *error) {
    Event *event = reader->event;
    if (!event_check_trackable(event, reader->input.path.text, error) || !finish_trd(reader, error)) return false;
    note_unused_tracklets(event);
    if (reader->cartesian.count) return cartesian_finish(&reader->input, &reader->cartesian, event, error);
    if (reader->labels.labels && !finish_labels(reader, mc, error)) return false;
    raw_finish(event);
    return true;
}

bool event_file_peek_block(const char *path, BlockHead *head) {
    Input input;
    uint32_t id;
    uint64_t bytes;
    if (!input_open(&input, path, NULL)) return false;
    const bool found = read_head(&input, NULL) && input_read(&input, &id, sizeof id, "an id", NULL) &&
                       id == ID_COMPRESSED_CLUSTERS && input_read(&input, &bytes, sizeof bytes, "a size", NULL) &&
                       bytes >= sizeof *head && input_read(&input, head, sizeof *head, "a head", NULL);
    input_close(&input);
    return found;
}

bool event_file_read(const char *path, const McFile *mc, const TpcDetector *detector, unsigned parts, Event *event,
                     TpcError *error) {
    Reader reader = {.detector = detector, .parts = parts, .event = event, .what = "head"};
    if (!input_open(&reader.input, path, error)) return false;
    const bool ok = read_head(&reader.input, error) && read_sections(&reader, error) &&
                    (parts & READ_OUTLINE || finish_event(&reader, mc, error));
    input_close(&reader.input);
    free(reader.labels.labels);
    cartesian_free(&reader.cartesian);
    return ok;
}
