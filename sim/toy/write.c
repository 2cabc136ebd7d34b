/* Writes simulated events as an O2 data set. */
#include "io/o2/dataset_writer.h"
#include "io/o2/event_writer.h"
#include "io/o2/trd_labels.h"
#include "io/output.h"
#include "sim/toy/world.h"

static bool write_event(const Event *event, const char *folder, TpcError *error) {
    Output output;
    if (!output_open(&output, string_format("%s/event.%d.dump", folder, event->index).text, error)) return false;
    event_put_head(output.file);
    event_put_clusters(output.file, event);
    event_put_truth(output.file, &event->truth);
    event_put_trd(output.file, &event->tpc.trd);
    return output_commit(&output, error) && (!event->truth.tracklet_labels || trd_labels_write(folder, event, error));
}

static bool write_settings(const World *world, const char *folder, TpcError *error) {
    const SimOptions *options = &world->options;
    const DumpSettings settings = {.bz = (float)options->bz,
                                   .uniform_field = options->uniform_field,
                                   .frame_bins = options->triggered ? 0 : (int32_t)world->last_time + 1};
    return settings_file_write(folder, &settings, SETTINGS_OF_2024, error);
}

static bool is_dead(const void *world, int sector, int row, int pad) {
    return world_is_dead_at(world, TPC_ROWS * sector + row, pad);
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
    return write_settings(&world, folder, error) && sim_write_calibration(folder, is_dead, &world, error);
}
