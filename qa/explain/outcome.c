/* See outcome.h. */
#include "qa/explain/outcome.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tpctrack_host.h"

static void *copy_of(const void *values, uint64_t count, size_t size) {
    void *copy = calloc(count + 1, size);
    return copy && values ? memcpy(copy, values, count * size) : copy;
}

static void note_particles(RunOutcome *outcome, const HistoryIndex *index) {
    for (uint32_t i = 0; i < index->particle_count; i++) {
        const QaParticleMatch *match = &index->match.particles[i];
        outcome->particles[i] = (ParticleOutcome){match->good_tracks, match->fake_tracks, 0,
                                                  (index->particle_faults[i] & FAULT_MISMERGED) != 0};
    }
    for (uint32_t track = 0; index->has_truth && track < index->tracks->count; track++) {
        const QaTrackMatch *match = &index->match.tracks[track];
        if (match->kind <= QA_TRACK_CLONE) outcome->particles[match->particle].found_clusters += match->right_hits;
    }
}

bool outcome_keep(RunOutcome *outcome, const HistoryIndex *index, TpcError *error) {
    const TpcTracks *tracks = index->tracks;
    const uint32_t clusters = event_clusters(index->event);
    *outcome = (RunOutcome){
        .tracks = {.count = tracks->count,
                   .hit_count = tracks->hit_count,
                   .hit_offset = copy_of(tracks->hit_offset, tracks->count + 1, sizeof *tracks->hit_offset),
                   .hit_cluster = copy_of(tracks->hit_cluster, tracks->hit_count, sizeof *tracks->hit_cluster),
                   .hit_state = copy_of(tracks->hit_state, tracks->hit_count, sizeof *tracks->hit_state)},
        .pt = calloc(tracks->count + 1, sizeof *outcome->pt),
        .particle = calloc(tracks->count + 1, sizeof *outcome->particle),
        .track_with = calloc((size_t)clusters + 1, sizeof *outcome->track_with),
        .cluster_hash = tpc_hash_bytes(0, index->event->tpc.clusters, (size_t)clusters * sizeof(TpcCluster)),
        .particles = calloc((size_t)index->particle_count + 1, sizeof *outcome->particles),
        .knows_merges = !result_lacks_history(index->result)};
    if (!outcome->tracks.hit_offset || !outcome->tracks.hit_cluster || !outcome->tracks.hit_state || !outcome->pt ||
        !outcome->particle || !outcome->track_with || !outcome->particles) {
        outcome_free(outcome);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to keep the tracks for a comparison");
    }
    for (uint32_t track = 0; track < tracks->count; track++) {
        outcome->pt[track] = track_pt(tracks, track);
        outcome->particle[track] = track_particle(index, track);
    }
    for (uint32_t i = 0; i < clusters; i++) outcome->track_with[i] = tracks->count ? track_with(index, i) : TPC_NONE;
    note_particles(outcome, index);
    return true;
}

bool outcome_read(RunOutcome *outcome, const char *path, const HistoryIndex *index, TpcError *error) {
    const String file = given_tracks_path(path, index->event->index);
    *outcome = (RunOutcome){0};
    if (path_is_folder(path) && access(file.text, F_OK) != 0)
        return tpc_fail(error, TPC_BAD_INPUT, "--against needs %.300s, which run --tracks writes", file.text);
    TpcResult *result = given_tracks_read(path, index->event, error);
    HistoryIndex earlier = {0};
    const bool ok = result && history_index_open(&earlier, index->detector, index->event, result, error) &&
                    outcome_keep(outcome, &earlier, error);
    history_index_close(&earlier);
    given_tracks_free(result);
    return ok;
}

void outcome_free(RunOutcome *outcome) {
    free(outcome->tracks.hit_offset);
    free(outcome->tracks.hit_cluster);
    free(outcome->tracks.hit_state);
    free(outcome->pt);
    free(outcome->particle);
    free(outcome->track_with);
    free(outcome->particles);
    *outcome = (RunOutcome){0};
}
