#include "tests/support/soundness.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/helpers.h"

static bool all_finite(const float *values, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        if (!isfinite(values[i])) return false;
    return true;
}

static void check_hit_lists(const TpcTracks *tracks, uint32_t clusters) {
    if (tracks->count == 0) return;
    REQUIRE(tracks->hit_offset[0] == 0 && tracks->hit_offset[tracks->count] == tracks->hit_count);
    uint64_t *last_seen_in = calloc(clusters + 1, sizeof *last_seen_in);
    for (uint64_t track = 0; track < tracks->count; track++) {
        REQUIRE(tracks->hit_offset[track] <= tracks->hit_offset[track + 1]);
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
            const uint32_t cluster = tracks->hit_cluster[hit], state = tracks->hit_state[hit];
            const uint32_t origin = (state & TPC_HIT_ORIGIN_MASK) >> TPC_HIT_ORIGIN_SHIFT;
            REQUIRE(cluster < clusters && last_seen_in[cluster] != track + 1);
            last_seen_in[cluster] = track + 1;
            REQUIRE(origin <= TPC_ORIGIN_DROPPED);
            REQUIRE(origin != TPC_ORIGIN_DROPPED || !(state & TPC_HIT_ON_TRACK));
            REQUIRE(!(state & TPC_HIT_FITTED) || (state & (TPC_HIT_ON_TRACK | TPC_HIT_STEEP)) == TPC_HIT_ON_TRACK);
        }
    }
    free(last_seen_in);
}

static void check_tracks(const TpcTracks *tracks, uint32_t clusters) {
    TPC_EACH_TRACK_ARRAY (array) {
        const float *values = tpc_array_values(tracks, array);
        if (array->type[0] != 'f' || !values) continue;
        for (uint64_t i = 0; i < tracks->count * array->width; i++) REQUIRE(isfinite(values[i]));
    }
    check_hit_lists(tracks, clusters);
}

static void check_state(const float *param, const float *cov) {
    REQUIRE(fabsf(param[2]) < 1);
    for (int i = 0; i < 5; i++) REQUIRE(cov[i * (i + 3) / 2] > 0);
}

static void check_fits(const TpcTracks *tracks) {
    for (uint64_t i = 0; i < tracks->count; i++) {
        if (tracks->flags[i] & TPC_TRACK_REFIT_FAILED) continue;
        REQUIRE(tracks->ndf[i] > 0 && tracks->chi2[i] >= 0);
        REQUIRE(tracks->dedx_total[i] >= 0 && tracks->dedx_peak[i] >= 0);
        check_state(tracks->param + 5 * i, tracks->cov + 15 * i);
        check_state(tracks->outer_param + 5 * i, tracks->outer_cov + 15 * i);
    }
}

static void check_owners(const TpcResult *result, uint32_t clusters) {
    const TpcTracks *tracks = &result->tracks;
    for (uint32_t i = 0; i < clusters; i++) {
        REQUIRE(result->cluster_class[i] < TPC_CLASS_COUNT);
        REQUIRE(result->cluster_class[i] == TPC_CLASS_UNATTACHED ? result->cluster_track[i] == TPC_NONE
                                                                 : result->cluster_track[i] < tracks->count);
    }
    for (uint64_t hit = 0; hit < tracks->hit_count; hit++)
        REQUIRE(!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK) ||
                result->cluster_class[tracks->hit_cluster[hit]] == TPC_CLASS_ON_TRACK);
}

/* Each accepted pair makes one track of two, so that every sector track is in exactly one. */
static void check_merges(const TpcHistory *history) {
    uint64_t merges = 0;
    for (uint64_t i = 0; i < history->sector_tracks.count; i++)
        REQUIRE(history->collected_of[i] < history->collected.count);
    for (uint64_t i = 0; i < history->pair_count; i++) {
        const TpcMergePair *pair = &history->pairs[i];
        const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
        const uint64_t parts = legs ? history->collected.count : history->sector_tracks.count;
        const uint32_t *whole = legs ? history->track_of : history->collected_of;
        REQUIRE(pair->kind < TPC_MERGE_KIND_COUNT && pair->verdict < TPC_MERGE_VERDICT_COUNT);
        REQUIRE(pair->first < parts && pair->second < parts && pair->first != pair->second);
        REQUIRE(all_finite(pair->residual, 5) && all_finite(pair->sigma, 5));
        REQUIRE(isfinite(pair->chi2) && isfinite(pair->cost) && isfinite(pair->limit));
        if (pair->verdict != TPC_MERGE_ACCEPTED) continue;
        REQUIRE(whole[pair->first] == whole[pair->second] && whole[pair->first] != TPC_NONE);
        merges += !legs;
    }
    REQUIRE(history->sector_tracks.count == history->collected.count + merges);
}

static void check_history(const TpcResult *result, uint32_t clusters) {
    const TpcHistory *history = &result->history;
    for (uint32_t i = 0; i < clusters; i++) REQUIRE(history->link[i] < clusters || history->link[i] == TPC_NONE);
    check_tracks(&history->seeds, clusters);
    check_tracks(&history->sector_tracks, clusters);
    check_tracks(&history->collected, clusters);
    check_merges(history);
    for (uint64_t i = 0; i < history->collected.count; i++)
        REQUIRE(history->track_of[i] < result->tracks.count || history->track_of[i] == TPC_NONE);
    for (uint64_t i = 0; i < history->candidate_count; i++) {
        const TpcCandidate *candidate = &history->candidates[i];
        REQUIRE(candidate->track < history->collected.count && candidate->cluster < clusters);
        REQUIRE(candidate->row < TPC_ROWS && candidate->chosen <= 1);
    }
    REQUIRE(all_finite(history->hit_residual, 4 * result->tracks.hit_count));
}

void assert_sound(const TpcResult *result, const TpcEvent *event) {
    const uint32_t clusters = event->plane_start[TPC_PLANES];
    check_tracks(&result->tracks, clusters);
    check_fits(&result->tracks);
    if (result->cluster_class) check_owners(result, clusters);
    if (result->history.link) check_history(result, clusters);
}
