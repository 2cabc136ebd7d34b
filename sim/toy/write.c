/* Writes simulated events as an O2 data set. */
#include "io/o2/trd_labels.h"
#include "io/output.h"
#include "sim/toy/world.h"

enum { GEOMETRY_RUN_3 = 2 };
enum { ID_TRUTH = 4, ID_TRACKLETS = 8, ID_CLUSTERS = 10, ID_LABELS = 15, ID_SPACE_POINTS = 17, ID_TRIGGERS = 18 };
static const uint64_t NOISE_LABEL = UINT64_MAX - 1;

static void put32(FILE *file, uint32_t value) { fwrite_unlocked(&value, sizeof value, 1, file); }
static void put64(FILE *file, uint64_t value) { fwrite_unlocked(&value, sizeof value, 1, file); }

/* An empty section is left out. */
static void put_section(FILE *file, uint32_t id, const void *elements, uint32_t count, size_t size) {
    if (count == 0) return;
    put32(file, id);
    put32(file, count);
    fwrite(elements, size, count, file);
}

/* O2 names a particle by its collision and its number in that. */
static uint64_t o2_label(const Truth *truth, uint32_t particle) {
    if (particle == TPC_NONE) return NOISE_LABEL;
    uint32_t low = 0, high = truth->collision_count;
    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;
        *(truth->collisions[middle].first <= particle ? &low : &high) = middle;
    }
    return (particle - truth->collisions[low].first) | (uint64_t)low << 31;
}

static void put_clusters(FILE *file, const Event *event) {
    const uint32_t count = event_clusters(event), label_count = event->truth.label_start[count];
    if (count == 0) return;
    put_section(file, ID_CLUSTERS, event->tpc.clusters, count, sizeof(TpcCluster));
    for (int plane = 0; plane < TPC_PLANES; plane++)
        put32(file, event->tpc.plane_start[plane + 1] - event->tpc.plane_start[plane]);

    const uint8_t version_and_sizes[4] = {1, sizeof(uint32_t), sizeof(uint64_t), 0};
    put32(file, ID_LABELS);
    put64(file, 12 + sizeof(uint32_t) * count + sizeof(uint64_t) * label_count);
    fwrite(version_and_sizes, sizeof version_and_sizes, 1, file);
    put32(file, count);
    put32(file, label_count);
    fwrite(event->truth.label_start, sizeof(uint32_t), count, file);
    for (uint32_t i = 0; i < label_count; i++) put64(file, o2_label(&event->truth, event->truth.labels[i]));
}

static void put_trd(FILE *file, const TpcTrdData *trd) {
    put_section(file, ID_TRACKLETS, trd->tracklets, trd->tracklet_count, sizeof *trd->tracklets);
    put_section(file, ID_SPACE_POINTS, trd->points, trd->tracklet_count, 4 * sizeof *trd->points);
    put_section(file, ID_TRIGGERS, trd->trigger_time, trd->trigger_count, sizeof *trd->trigger_time);
    put_section(file, ID_TRIGGERS, trd->trigger_first, trd->trigger_count, sizeof *trd->trigger_first);
    put_section(file, ID_TRIGGERS, trd->trigger_used, trd->trigger_count, sizeof *trd->trigger_used);
}

static bool write_event(const Event *event, const char *folder, TpcError *error) {
    const Truth *truth = &event->truth;
    Output output;
    if (!output_open(&output, string_format("%s/event.%d.dump", folder, event->index).text, error)) return false;
    fputs("CAv1", output.file);
    put32(output.file, GEOMETRY_RUN_3);
    put_clusters(output.file, event);
    put_section(output.file, ID_TRUTH, truth->particles, truth->particle_count, sizeof *truth->particles);
    if (truth->particle_count)
        put_section(output.file, ID_TRUTH, truth->collisions, truth->collision_count, sizeof *truth->collisions);
    put_trd(output.file, &event->tpc.trd);
    return output_commit(&output, error) && (!event->truth.tracklet_labels || trd_labels_write(folder, event, error));
}

static bool write_settings(const World *world, const char *folder, TpcError *error) {
    const SimOptions *options = &world->options;
    const struct {
        uint64_t size;
        float bz;
        int32_t uniform_field, toy, frame_bins, raw, compressed;
    } settings = {.size = sizeof settings - sizeof settings.size,
                  .bz = (float)options->bz,
                  .uniform_field = options->uniform_field,
                  .frame_bins = options->triggered ? 0 : (int32_t)world->last_time + 1};
    return output_bytes(path_join(folder, "settings.dump").text, &settings, sizeof settings, error);
}

static void log_event(FILE *log, const Event *event) {
    fprintf(log, "event %d: %u clusters, %u particles", event->index, event_clusters(event),
            event->truth.particle_count);
    if (event->tpc.trd.tracklet_count) fprintf(log, ", %u TRD tracklets", event->tpc.trd.tracklet_count);
    fputc('\n', log);
    fflush(log);
}

bool sim_write(const SimOptions *options, const char *folder, FILE *log, TpcError *error) {
    World world;
    if (!world_build(&world, options, error) || !make_folder(folder, error)) return false;
    for (int index = 0; index < options->events; index++) {
        Event event;
        if (!sim_event(options, index, &event, error)) return false;
        const bool written = write_event(&event, folder, error);
        if (written && log) log_event(log, &event);
        event_free(&event);
        if (!written) return false;
    }
    return write_settings(&world, folder, error);
}
