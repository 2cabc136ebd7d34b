/* See result.h. */
#include "run/result.h"

#include <string.h>

void send_bundle(Run *run, const Bundle *bundle, TpcTracks *tracks) {
    point_into_copy(bundle, EXPORT(run, bundle->memory, bundle->bytes), tracks);
}

/* The result takes longer to reach the host than to make. So the lists of clusters travel during the last fit, and the
 * fits during all that follows it. Until a bundle is sent, the result's arrays point to the device. */
void write_tracks(Job *job, Step step) {
    Run *run = &job->run;
    Products *made = &job->made;
    const LegSet legs = finished_legs(made);
    const Listing *listing = &made->listing;
    TpcTracks *tracks = &job->result->tracks;
    if (step == MADE_TIMES) {
        made->listing = list_tracks(run, &legs);
        *tracks = (TpcTracks){.count = (uint64_t)listing->count, .hit_count = (uint64_t)listing->hit_count};
        const Bundle clusters = take_bundle(run, HIT_CLUSTERS, tracks);
        export_hit_clusters(run, &made->prepared.hits, &legs, listing, tracks);
        send_bundle(run, &clusters, tracks);
    } else if (step == MADE_TRD_MATCHES) {
        const Bundle fits = take_bundle(run, FITTED_ARRAYS | (matches_trd(job) ? TRD_ARRAYS : 0), tracks);
        const Bundle states = take_bundle(run, HIT_STATES, tracks);
        export_tracks(run, &legs, listing, tracks);
        if (matches_trd(job)) export_trd_matches(run, &legs, made->trd, listing, tracks);
        count_collision_tracks(run, tracks, made->collisions.listed);
        send_bundle(run, &fits, tracks);
        export_hit_states(run, &legs, listing, tracks);
        send_bundle(run, &states, tracks);
        job->result->collisions = EXPORT(run, made->collisions.listed, made->collisions.count);
        job->result->collision_count = (uint32_t)made->collisions.count;
    } else if (step == MADE_DEDX) {
        const Bundle dedx = take_bundle(run, DEDX_ARRAYS, tracks);
        export_dedx(run, made->dedx, listing, tracks);
        send_bundle(run, &dedx, tracks);
    }
}

void write_block_part(Job *job) {
    const GrowingBlock *block = &job->made.block;
    TpcResult *result = job->result;
    if (block->part == PART_ATTACHED)
        result->compressed.bytes = device_take_host(job->run.device, block->most_bytes, 1);
    char *host = (char *)result->compressed.bytes;
    if (!host) return;
    const PartBytes part = block_part_bytes(&block->head, block->part);
    device_export_to(job->run.device, host + part.first, block->bytes, part.size);
    if (block->part != PART_LOOSE) return;
    memset(host, 0, block_part_bytes(&block->head, PART_ATTACHED).first);
    memcpy(host, &block->head, sizeof block->head);
    result->compressed.size = block->head.bytes;
    result->removed_clusters = result->cluster_count - block->head.attached - block->head.loose;
}

void write_clusters(Job *job) {
    Run *run = &job->run;
    const ClusterSet *clusters = &job->made.clusters;
    TpcEvent *event = device_take_host(run->device, 1, sizeof *event);
    if (!event) return;
    const uint32_t count = job->result->cluster_count = clusters->starts.on_host[TPC_PLANES];
    *event = (TpcEvent){.clusters = HOST_COPY(run, clusters->at, count)};
    memcpy(event->plane_start, clusters->starts.on_host, sizeof event->plane_start);
    job->result->clusters = event;
}

void write_peaks(Job *job) {
    const ClusterFinder *finder = &job->input.finder;
    if (finder->detail == WITH_PEAKS && finder->count)
        job->result->cluster_peak = EXPORT(&job->run, finder->peaks, finder->count);
}
