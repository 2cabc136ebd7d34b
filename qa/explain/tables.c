/* Numbers of tracks, clusters and particles are signed here, so that TPC_NONE reads as -1. */
#include "qa/explain/tables.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/table.h"
#include "io/string_value.h"

static uint64_t clusters_in_file(const HistoryIndex *index) {
    return (uint64_t)event_clusters(index->event) + index->event->dropped;
}

static void add_measurements(Table *table, const HistoryIndex *index) {
    const uint64_t rows = clusters_in_file(index);
    COLUMN(table, int16_t, sector, rows, 1);
    COLUMN(table, int16_t, row, rows, 1);
    COLUMN(table, float, pad, rows, 1);
    COLUMN(table, float, time, rows, 1);
    COLUMN(table, uint16_t, qmax, rows, 1);
    COLUMN(table, uint16_t, qtot, rows, 1);
    COLUMN(table, float, sigma_pad, rows, 1);
    COLUMN(table, float, sigma_time, rows, 1);
    COLUMN(table, uint8_t, flags, rows, 1);
    if (table->failed) return;
    if (index->event->dropped) {
        memset(sector, 0xff, rows * sizeof *sector);
        memset(row, 0xff, rows * sizeof *row);
    }
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint32_t i = 0; i < event_clusters(index->event); i++) {
        const TpcCluster *cluster = &index->event->tpc.clusters[i];
        const uint32_t at = cluster_in_file(index, i);
        const int plane = cluster_plane(index, i);
        sector[at] = (int16_t)(plane / TPC_ROWS);
        row[at] = (int16_t)(plane % TPC_ROWS);
        pad[at] = (float)cluster_pad(cluster);
        time[at] = (float)cluster_time(cluster);
        qmax[at] = cluster->q_max;
        qtot[at] = cluster->q_total;
        sigma_pad[at] = cluster_width(cluster->sigma_pad);
        sigma_time[at] = cluster_width(cluster->sigma_time);
        flags[at] = cluster_flags(cluster);
    }
}

/* A cluster lies where its owner's collision time puts it. */
static void add_places(Table *table, const HistoryIndex *index) {
    const uint64_t rows = clusters_in_file(index);
    COLUMN(table, float, x, rows, 1);
    COLUMN(table, float, y, rows, 1);
    COLUMN(table, float, z, rows, 1);
    COLUMN(table, float, time0, rows, 1);
    COLUMN(table, int32_t, track, rows, 1);
    COLUMN(table, int32_t, owner, rows, 1);
    uint8_t *kind = table_add(table, NPZ_ARRAY("class", uint8_t, rows, 1, NULL));
    COLUMN(table, uint8_t, fate, rows, 1);
    if (table->failed) return;
    if (index->event->dropped) {
        memset(track, 0xff, rows * sizeof *track);
        memset(owner, 0xff, rows * sizeof *owner);
    }
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint32_t i = 0; i < event_clusters(index->event); i++) {
        const uint32_t at = cluster_in_file(index, i);
        owner[at] = (int32_t)cluster_owner(index, i);
        kind[at] = index->result->cluster_class[i];
        fate[at] = index->result->cluster_fate[i];
        track[at] = kind[at] == TPC_CLASS_ON_TRACK ? owner[at] : -1;
        if (owner[at] >= 0) time0[at] = index->tracks->time0[owner[at]];
        float position[3];
        tpc_cluster_position(index->detector, cluster_plane(index, i), &index->event->tpc.clusters[i], time0[at],
                             position);
        x[at] = position[0];
        y[at] = position[1];
        z[at] = position[2];
    }
}

static void add_hits(Table *table, const HistoryIndex *index) {
    const TpcTracks *tracks = index->tracks;
    COLUMN(table, int32_t, track, tracks->hit_count, 1);
    COLUMN(table, int32_t, cluster, tracks->hit_count, 1);
    COLUMN(table, uint8_t, state, tracks->hit_count, 1);
    COLUMN(table, float, residual, tracks->hit_count, 2);
    COLUMN(table, float, sigma, tracks->hit_count, 2);
    if (table->failed) return;
#pragma omp parallel for if (tracks->hit_count > WORTH_THREADS)
    for (uint32_t i = 0; i < tracks->count; i++)
        for (uint64_t hit = tracks->hit_offset[i]; hit < tracks->hit_offset[i + 1]; hit++) {
            const float *values = &index->result->history.hit_residual[4 * hit];
            track[hit] = (int32_t)i;
            cluster[hit] = (int32_t)cluster_in_file(index, tracks->hit_cluster[hit]);
            state[hit] = tracks->hit_state[hit];
            for (int axis = 0; axis < 2; axis++) {
                residual[2 * hit + axis] = values[2 + axis] > 0 ? values[axis] : NAN;
                sigma[2 * hit + axis] = values[2 + axis] > 0 ? values[2 + axis] : NAN;
            }
        }
}

static void add_pairs(Table *table, const HistoryIndex *index) {
    const TpcHistory *history = &index->result->history;
    const uint64_t rows = history->pair_count;
    COLUMN(table, int32_t, piece, rows, 2);
    COLUMN(table, int32_t, track, rows, 2);
    COLUMN(table, int32_t, particle, rows, 2);
    COLUMN(table, uint8_t, kind, rows, 1);
    COLUMN(table, uint8_t, verdict, rows, 1);
    COLUMN(table, int16_t, gap, rows, 1);
    COLUMN(table, float, chi2, rows, 1);
    COLUMN(table, float, cost, rows, 1);
    COLUMN(table, float, limit, rows, 1);
    COLUMN(table, float, residual, rows, 5);
    COLUMN(table, float, sigma, rows, 5);
    if (table->failed) return;
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint64_t i = 0; i < rows; i++) {
        const TpcMergePair *pair = &history->pairs[i];
        for (int end = 0; end < 2; end++) {
            const uint32_t number = pair_sector_track(index, pair, end);
            piece[2 * i + end] = (int32_t)number;
            track[2 * i + end] = (int32_t)final_track_of(index, number);
            particle[2 * i + end] = (int32_t)sector_track_particle(index, number);
        }
        kind[i] = pair->kind;
        verdict[i] = pair->verdict;
        gap[i] = pair->gap;
        chi2[i] = pair->chi2;
        cost[i] = pair->cost;
        limit[i] = pair->limit;
        memcpy(&residual[5 * i], pair->residual, sizeof pair->residual);
        memcpy(&sigma[5 * i], pair->sigma, sizeof pair->sigma);
    }
    COLUMN(table, int32_t, piece_collected, index->sector_tracks->count, 1);
    COLUMN(table, int32_t, collected_track, history->collected.count, 1);
    if (table->failed) return;
    for (uint64_t i = 0; i < index->sector_tracks->count; i++) piece_collected[i] = (int32_t)history->collected_of[i];
    for (uint64_t i = 0; i < history->collected.count; i++) collected_track[i] = (int32_t)history->track_of[i];
}

static void add_matches(Table *table, const HistoryIndex *index) {
    const uint64_t rows = index->tracks->count;
    COLUMN(table, int32_t, track_particle, rows, 1);
    COLUMN(table, float, track_purity, rows, 1);
    COLUMN(table, uint8_t, track_clone, rows, 1);
    COLUMN(table, uint8_t, track_fake, rows, 1);
    for (uint64_t i = 0; !table->failed && i < rows; i++) {
        const QaTrackMatch *match = &index->match.tracks[i];
        track_particle[i] = (int32_t)match->particle;
        track_purity[i] = match->purity;
        track_clone[i] = match->kind == QA_TRACK_CLONE;
        track_fake[i] = match->kind == QA_TRACK_FAKE;
    }
}

static void add_fates(Table *table, const HistoryIndex *index) {
    const uint32_t rows = index->particle_count;
    COLUMN(table, float, particle_pt, rows, 1);
    COLUMN(table, float, particle_eta, rows, 1);
    COLUMN(table, uint8_t, particle_primary, rows, 1);
    COLUMN(table, uint8_t, particle_background, rows, 1);
    COLUMN(table, uint8_t, particle_findable, rows, 1);
    COLUMN(table, int32_t, particle_clusters, rows, 1);
    COLUMN(table, int32_t, particle_counts_as, rows, 1);
    COLUMN(table, int32_t, particle_track, rows, 1);
    COLUMN(table, int32_t, particle_good_tracks, rows, 1);
    for (uint32_t i = 0; !table->failed && i < rows; i++) {
        const QaParticle *counted = &index->census.particles[i];
        particle_pt[i] = counted->pt;
        particle_eta[i] = counted->eta;
        particle_primary[i] = counted->primary;
        particle_background[i] = truth_is_background(&index->event->truth, i);
        particle_findable[i] = counted->findable;
        particle_clusters[i] = (int32_t)counted->clusters;
        particle_counts_as[i] = (int32_t)counted->counts_as;
        particle_track[i] = (int32_t)index->match.particles[i].best_track;
        particle_good_tracks[i] = (int32_t)index->match.particles[i].good_tracks;
    }
}

static void add_particles(Table *table, const Truth *truth) {
    const uint32_t rows = truth->particle_count;
    COLUMN(table, int32_t, particle_species, rows, 1);
    COLUMN(table, float, particle_charge, rows, 1);
    COLUMN(table, float, particle_position, rows, 3);
    COLUMN(table, float, particle_momentum, rows, 3);
    COLUMN(table, float, particle_vertex_distance, rows, 1);
    COLUMN(table, float, particle_time0, rows, 1);
    COLUMN(table, uint8_t, particle_primary_daughter, rows, 1);
    for (size_t i = 0; !table->failed && i < rows; i++) {
        const McParticle *mc = &truth->particles[i];
        particle_species[i] = mc->pid;
        particle_charge[i] = (float)mc->charge / 3;
        memcpy(&particle_position[3 * i], (float[]){mc->x, mc->y, mc->z}, sizeof(float[3]));
        memcpy(&particle_momentum[3 * i], (float[]){mc->px, mc->py, mc->pz}, sizeof(float[3]));
        particle_vertex_distance[i] = mc->vertex_distance;
        particle_time0[i] = mc->time0;
        particle_primary_daughter[i] = mc->has_primary_daughter != 0;
    }
}

static void add_labels(Table *table, const HistoryIndex *index) {
    const uint32_t *start = index->event->truth.label_start, count = event_clusters(index->event);
    const uint64_t rows = clusters_in_file(index);
    COLUMN(table, int32_t, cluster_label, rows, 1);
    COLUMN(table, int64_t, label_offset, rows + 1, 1);
    COLUMN(table, int32_t, label, start[count], 1);
    COLUMN(table, uint8_t, wide_labels, 1, 1);
    if (table->failed) return;
    *wide_labels = index->event->truth.wide_labels;
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint32_t i = 0; i < count; i++) label_offset[cluster_in_file(index, i) + 1] = start[i + 1] - start[i];
    for (uint64_t at = 0; at < rows; at++) label_offset[at + 1] += label_offset[at];
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint32_t i = 0; i < count; i++)
        memcpy(&label[label_offset[cluster_in_file(index, i)]], &index->event->truth.labels[start[i]],
               (start[i + 1] - start[i]) * sizeof *label);
#pragma omp parallel for if (rows > WORTH_THREADS)
    for (uint64_t at = 0; at < rows; at++)
        cluster_label[at] = label_offset[at] < label_offset[at + 1] ? label[label_offset[at]] : -1;
}

static void add_clusters(Table *table, const HistoryIndex *index) {
    add_measurements(table, index);
    add_places(table, index);
}

static void add_truth(Table *table, const HistoryIndex *index) {
    add_matches(table, index);
    add_fates(table, index);
    if (index->event->truth.particles) add_particles(table, &index->event->truth);
    add_labels(table, index);
}

static const struct {
    const char *name;
    void (*fill)(Table *table, const HistoryIndex *index);
    bool needs_truth;
} FILES[] = {{"clusters", add_clusters, false},
             {"hits", add_hits, false},
             {"pairs", add_pairs, false},
             {"truth", add_truth, true}};
enum { FILE_COUNT = sizeof FILES / sizeof *FILES };

static void write_file(int file, const HistoryIndex *index, const char *folder, TpcError *error) {
    if (FILES[file].needs_truth && !index->has_truth) return;
    Table table = table_begin(error);
    FILES[file].fill(&table, index);
    table_write(&table, string_format("%s/%s.%d.npz", folder, FILES[file].name, index->event->index).text);
}

/* A file takes its bytes from one thread at a time, and that is the slowest step. So the files go side by side, and
 * each has all threads for its loops. */
bool tables_write(const HistoryIndex *index, const char *folder, TpcError *error) {
    TpcError errors[FILE_COUNT] = {0};
    const int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(2);
#pragma omp parallel for schedule(dynamic) if (clusters_in_file(index) > WORTH_THREADS)
    for (int file = 0; file < FILE_COUNT; file++) write_file(file, index, folder, &errors[file]);
    omp_set_max_active_levels(levels);
    for (int file = 0; file < FILE_COUNT; file++)
        if (errors[file].status) return tpc_fail(error, errors[file].status, "%s", errors[file].message);
    return true;
}
