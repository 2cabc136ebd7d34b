#include "io/given_tracks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/input.h"
#include "io/npz/track_file.h"
#include "io/text/collision_times.h"

enum { RESIDUAL_VALUES = 4, PARAMETERS = 5, SNP = 2 };

String given_tracks_path(const char *given, int event) {
    return path_is_folder(given) ? path_join(given, string_format("tracks.%d.npz", event).text)
                                 : string_format("%s", given);
}

static bool names_trd_data(const TpcTracks *tracks, uint64_t track, const TpcTrdData *trd) {
    const uint32_t trigger = tracks->trd_trigger[track], *tracklets = &tracks->trd_tracklet[TPC_TRD_LAYERS * track];
    bool known = trigger == TPC_NONE || trigger < trd->trigger_count;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++)
        known &= tracklets[layer] == TPC_NONE || (trd->points && tracklets[layer] < trd->tracklet_count);
    return known;
}

/* What a refit would mend, but whoever takes the track as it is cannot use. NULL if there is nothing. */
static const char *fault_of(const TpcTracks *tracks, uint64_t track, const Event *event) {
    if (tracks->hit_offset[track] == tracks->hit_offset[track + 1]) return "has no hits";
    if (fabsf(tracks->param[PARAMETERS * track + SNP]) > 1 || fabsf(tracks->outer_param[PARAMETERS * track + SNP]) > 1)
        return "has a sin(phi) beyond 1; the parameters are y, z, sin(phi), tan(lambda) and q/pT";
    if (fabsf(tracks->time0[track]) > FARTHEST_TIME0) return "has a time0 outside any time frame; it counts time bins";
    if (tracks->trd_trigger && !names_trd_data(tracks, track, &event->tpc.trd))
        return "names a TRD trigger or tracklet that the event does not have";
    return NULL;
}

static bool check_tracks(const char *path, const TpcTracks *tracks, const Event *event, TpcError *error) {
    for (uint64_t track = 0; track < tracks->count; track++) {
        const char *fault = fault_of(tracks, track, event);
        if (fault) return tpc_fail(error, TPC_BAD_INPUT, "%s: track %" PRIu64 " %s", path, track, fault);
    }
    return true;
}

/* A cluster goes to a track that accepts it, rather than to one that shares or rejects it; then to the first. */
static void find_owners(TpcResult *result) {
    const TpcTracks *tracks = &result->tracks;
    for (uint32_t i = 0; i < result->cluster_count; i++) result->cluster_track[i] = TPC_NONE;
    for (uint32_t track = 0; track < tracks->count; track++)
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
            const uint32_t cluster = tracks->hit_cluster[hit], state = tracks->hit_state[hit];
            const uint8_t kind = state & TPC_HIT_ON_TRACK ? TPC_CLASS_ON_TRACK : TPC_CLASS_REJECTED;
            if (kind <= result->cluster_class[cluster] && (state & TPC_HIT_SHARED || kind == TPC_CLASS_REJECTED))
                continue;
            result->cluster_class[cluster] = kind;
            result->cluster_track[cluster] = track;
        }
}

static bool complete(TpcResult *result, const Event *event, TpcError *error) {
    const uint32_t clusters = result->cluster_count = event_clusters(event);
    result->cluster_track = allocate_array(clusters, sizeof *result->cluster_track, "the clusters' owners", error);
    result->cluster_class = allocate_array(clusters, sizeof *result->cluster_class, "the clusters' owners", error);
    result->cluster_fate = allocate_array(clusters, sizeof *result->cluster_fate, "the clusters' owners", error);
    result->history.hit_residual =
        allocate_array(result->tracks.hit_count, sizeof(float[RESIDUAL_VALUES]), "the hits", error);
    if (!result->cluster_track || !result->cluster_class || !result->cluster_fate || !result->history.hit_residual)
        return false;
    find_owners(result);
    return true;
}

TpcResult *given_tracks_read(const char *given, const Event *event, TpcError *error) {
    const String path = given_tracks_path(given, event->index);
    TpcResult *result = allocate_array(1, sizeof *result, "the tracks", error);
    if (result && track_file_read(path.text, event, &result->tracks, error) &&
        check_tracks(path.text, &result->tracks, event, error) && complete(result, event, error))
        return result;
    given_tracks_free(result);
    return NULL;
}

void given_tracks_free(TpcResult *result) {
    if (!result) return;
    track_file_free(&result->tracks);
    free(result->cluster_track);
    free(result->cluster_class);
    free(result->cluster_fate);
    free(result->history.hit_residual);
    free(result);
}
