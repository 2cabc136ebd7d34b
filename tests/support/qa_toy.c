#include "tests/support/qa_toy.h"

#include <math.h>
#include <stdlib.h>

#include "io/output.h"
#include "qa/stages.h"
#include "tests/support/helpers.h"

static void *zeros(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

enum { SETS = 4 };

static TpcTracks *track_set(Toy *toy, int i) {
    TpcHistory *history = &toy->result.history;
    return (TpcTracks *[SETS]){&toy->result.tracks, &history->seeds, &history->sector_tracks, &history->collected}[i];
}

static void allocate_tracks(TpcTracks *set, size_t count) {
    const TpcTracks most = {.count = count, .hit_count = count * TOY_ROWS};
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence != TPC_WITH_TRD) tpc_array_point(set, array, zeros(tpc_array_bytes(&most, array), 1));
}

static void make_truth(Truth *truth, uint32_t particles, bool twin) {
    const uint32_t clusters = particles * TOY_ROWS;
    const float cosine = cosf(tpc_sector_alpha(0)), sine = sinf(tpc_sector_alpha(0));
    *truth = (Truth){.label_start = zeros(clusters, sizeof(uint32_t)),
                     .labels = zeros(clusters + TOY_ROWS, sizeof(uint32_t)),
                     .particle_count = particles + twin,
                     .particles = zeros(particles + twin, sizeof(McParticle))};
    for (uint32_t i = 0, label = 0; i < clusters; truth->label_start[++i] = label) {
        truth->labels[label++] = i % particles;
        if (twin && i % particles == 0) truth->labels[label++] = particles;
    }
    for (uint32_t i = 0; i < truth->particle_count; i++)
        truth->particles[i] = (McParticle){
            .charge = 3, .primary = 1, .pid = 2, .x = 83 * cosine, .y = 83 * sine, .z = 10, .px = cosine, .py = sine};
}

Toy *toy_create(uint32_t particles, bool twin) {
    const size_t clusters = (size_t)particles * TOY_ROWS;
    Toy *toy = zeros(0, sizeof *toy);
    toy->particles = particles;
    toy->detector = tpc_detector_nominal();
    toy->detector.bz = 0;
    toy->event.tpc.clusters = zeros(clusters, sizeof(TpcCluster));
    for (uint32_t plane = 0; plane <= TPC_PLANES; plane++)
        toy->event.tpc.plane_start[plane] = particles * (plane < TOY_ROWS ? plane : TOY_ROWS);
    make_truth(&toy->event.truth, particles, twin);
    for (int i = 0; i < SETS; i++) allocate_tracks(track_set(toy, i), (size_t)particles + 20);
    toy->result.cluster_class = zeros(clusters, 1);
    toy->result.cluster_track = zeros(clusters, sizeof(uint32_t));
    toy->result.history.link = zeros(clusters, sizeof(uint32_t));
    return toy;
}

void toy_destroy(Toy *toy) {
    for (int i = 0; i < SETS; i++)
        TPC_EACH_TRACK_ARRAY (array)
            if (array->presence != TPC_WITH_TRD) free(tpc_array_values(track_set(toy, i), array));
    free(toy->result.cluster_class);
    free(toy->result.cluster_track);
    free(toy->result.history.link);
    event_free(&toy->event);
    free(toy);
}

uint32_t toy_cluster(const Toy *toy, uint32_t particle, int row) { return (uint32_t)row * toy->particles + particle; }

uint32_t toy_track(Toy *toy, TpcTracks *set, uint32_t particle, int first_row, int end_row) {
    const size_t track = set->count++;
    for (int row = first_row; row < end_row; row++) {
        set->hit_cluster[set->hit_count] = toy_cluster(toy, particle, row);
        set->hit_state[set->hit_count++] = TPC_HIT_ON_TRACK;
    }
    set->hit_offset[track + 1] = set->hit_count;
    set->x[track] = 83, set->alpha[track] = tpc_sector_alpha(0);
    set->param[5 * track + 1] = 10, set->param[5 * track + 4] = 1;
    for (size_t i = 0; i < 5; i++) set->cov[15 * track + i * (i + 3) / 2] = 1e-4F;
    return (uint32_t)track;
}

void toy_write(const Toy *toy, const char *folder) {
    TpcError error;
    Qa *qa = qa_create(&error);
    json_t *record = json_object();
    ASSERT_OK(qa && make_folder(folder, &error));
    ASSERT_OK(qa_add_event(qa, &toy->detector, &toy->event, &toy->result, 1, folder, &error));
    ASSERT_OK(qa_write(qa, record, folder, &error));
    ASSERT_OK(stages_write(stages_path(folder, 0).text, &toy->event.tpc, &toy->result, &error));
    json_decref(record);
    qa_destroy(qa);
}

static json_t *times(int runs, double ms) {
    json_t *list = json_array();
    for (int run = 0; run < runs; run++) json_array_append_new(list, json_real(ms * (1 + 0.001 * run)));
    return list;
}

void write_times(const char *folder, const char *device, int clusters, int runs, double seed_ms, double fit_ms) {
    TpcError error;
    json_t *kernels = json_pack("[{ss ss so} {ss ss so}]", "name", "seed", "stage", "sector", "ms",
                                times(runs, seed_ms), "name", "fit", "stage", "fit", "ms", times(runs, fit_ms));
    json_t *record = json_pack("{si ss ss si s{si} s[{si si ss so so}]}", "format", 1, "backend", "cpu", "device",
                               device, "threads", 2, "settings", "rebuild", 1, "events", "index", 0, "clusters",
                               clusters, "hash", "00ff", "wall_ms", times(runs, seed_ms + fit_ms), "kernels", kernels);
    ASSERT_OK(make_folder(folder, &error) && output_json(path_join(folder, "run.json").text, record, &error));
    json_decref(record);
}

void write_record(const char *folder, const char *device, int clusters, int runs, double ms) {
    write_times(folder, device, clusters, runs, 0.4 * ms, 0.6 * ms);
}

void write_noisy_rounds(const char *folder, int first, int last, double fit_factor) {
    for (int round = first; round <= last; round++) {
        const double luck = pow(3, fmod(round * 0.618, 1));
        write_times(string_format("%s/%d", folder, round).text, "chip", 100, 1, 90 * luck, 10 * luck * fit_factor);
    }
}
