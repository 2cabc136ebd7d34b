/* Builds the story's clusters, truth, tracks and history. */
#include "tests/support/story.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/helpers.h"

enum { MOST = 1024 }; /* of anything */
static const int SECTORS[STORY_PARTICLES] = {0, 5, 6, 20};
static const float START_X = 83, SLOPE = 0.5F;

static void *take(Story *story, size_t size) {
    ck_assert_int_lt(story->block_count, COUNT_OF(story->blocks));
    return story->blocks[story->block_count++] = calloc(MOST, size);
}

static float time_of(int particle) { return particle == 3 ? LATER_TIME : FIRST_TIME; }
static float slope_of(int particle) { return particle == 3 ? -SLOPE : SLOPE; }

/* A circle that starts along x, at y = 0 and z = START_X tan(lambda). */
static void local_position(const Story *story, int particle, int row, double position[3]) {
    const double radius = (particle + 1) / (-0.000299792458 * story->detector.bz);
    const double angle = asin((story->detector.rows[row].x - START_X) / radius);
    position[0] = story->detector.rows[row].x;
    position[1] = radius * (1 - cos(angle));
    position[2] = (START_X + radius * angle) * slope_of(particle);
}

void story_position(const Story *story, int particle, int row, float position[3]) {
    const double alpha = (SECTORS[particle] % 18 * 20 + 10) * M_PI / 180;
    double local[3];
    local_position(story, particle, row, local);
    position[0] = (float)(local[0] * cos(alpha) - local[1] * sin(alpha));
    position[1] = (float)(local[0] * sin(alpha) + local[1] * cos(alpha));
    position[2] = (float)local[2];
}

static TpcCluster cluster_of(const Story *story, int particle, int row, double pads_aside) {
    const TpcDetector *detector = &story->detector;
    const double side = SECTORS[particle] < 18 ? 1 : -1;
    double at[3];
    local_position(story, particle, row, at);
    const double pad = side * at[1] / detector->rows[row].pad_width + 0.5 * (detector->rows[row].pads - 1) + pads_aside;
    const double time =
        time_of(particle) + detector->time_offset + (detector->drift_length - side * at[2]) / detector->drift_velocity;
    TpcCluster cluster;
    ck_assert(cluster_pack(pad, time, pads_aside ? TPC_CLUSTER_SINGLE : 0, &cluster));
    return cluster;
}

static void write_event(Story *story) {
    TpcCluster *clusters = take(story, sizeof *clusters);
    Truth *truth = &story->event.truth;
    *truth = (Truth){.label_start = take(story, 4),
                     .labels = take(story, 4),
                     .particle_count = STORY_PARTICLES,
                     .collision_count = 2,
                     .particles = take(story, sizeof(McParticle)),
                     .collisions = take(story, sizeof(McCollision))};
    uint32_t count = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        for (int particle = 0, row = plane % TPC_ROWS; particle < STORY_PARTICLES; particle++) {
            if (SECTORS[particle] != plane / TPC_ROWS) continue;
            story->cluster_at[particle][row] = count;
            truth->labels[count] = (uint32_t)particle;
            clusters[count++] = cluster_of(story, particle, row, 0);
            if (particle != 3 || row != 10) continue;
            truth->labels[story->noise = count] = TPC_NONE;
            clusters[count++] = cluster_of(story, particle, row, 2);
        }
        story->event.tpc.plane_start[plane + 1] = count;
    }
    story->event.tpc.clusters = clusters;
    for (uint32_t i = 0; i <= count; i++) truth->label_start[i] = i;
    for (int i = 0; i < STORY_PARTICLES; i++)
        truth->particles[i] = (McParticle){.charge = 3,
                                           .primary = 1,
                                           .pid = 2,
                                           .px = (float)i + 1,
                                           .pz = slope_of(i) * ((float)i + 1),
                                           .time0 = time_of(i)};
    truth->collisions[0] = (McCollision){0, 3};
    truth->collisions[1] = (McCollision){3, 1};
}

static TpcTracks empty_tracks(Story *story) {
    TpcTracks tracks = {0};
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence != TPC_WITH_TRD)
            tpc_array_point(&tracks, array, take(story, (size_t)(array->type[1] - '0')));
    return tracks;
}

static void add_hit(TpcTracks *tracks, uint32_t cluster, int state) {
    tracks->hit_cluster[tracks->hit_count] = cluster;
    tracks->hit_state[tracks->hit_count++] = (uint8_t)state;
    tracks->hit_offset[tracks->count] = tracks->hit_count;
}

static void add_rows(const Story *story, TpcTracks *tracks, int particle, int first, int last, TpcHitOrigin origin) {
    for (int row = first; row <= last; row++)
        add_hit(tracks, story->cluster_at[particle][row], TPC_HIT_ON_TRACK | (int)origin << TPC_HIT_ORIGIN_SHIFT);
}

static void add_track(const Story *story, TpcTracks *tracks, int particle, int first, int last) {
    const uint64_t track = tracks->count++;
    const float param[5] = {0, START_X * slope_of(particle), 0, slope_of(particle), 1 / ((float)particle + 1)};
    memcpy(&tracks->param[5 * track], param, sizeof param);
    tracks->cov[15 * track + 14] = 1e-4F;
    tracks->x[track] = START_X;
    tracks->alpha[track] = tpc_sector_alpha(SECTORS[particle]);
    tracks->time0[track] = time_of(particle);
    add_rows(story, tracks, particle, first, last, TPC_ORIGIN_KEPT);
}

static void write_tracks(Story *story) {
    TpcResult *result = &story->result;
    TpcTracks *tracks = &result->tracks;
    *tracks = empty_tracks(story);
    add_track(story, tracks, 0, 0, 59);
    add_track(story, tracks, 0, 70, 151);
    add_track(story, tracks, 1, 0, 99);
    add_rows(story, tracks, 2, 100, 151, TPC_ORIGIN_KEPT);
    add_track(story, tracks, 3, 0, 9);
    add_rows(story, tracks, 3, 10, 10, TPC_ORIGIN_REPLACED);
    add_hit(tracks, story->noise, TPC_ORIGIN_DROPPED << TPC_HIT_ORIGIN_SHIFT);
    add_rows(story, tracks, 3, 11, 19, TPC_ORIGIN_KEPT);
    add_rows(story, tracks, 3, 20, 20, TPC_ORIGIN_FILLED);
    add_rows(story, tracks, 3, 21, 29, TPC_ORIGIN_KEPT);
    add_hit(tracks, story->cluster_at[3][30], 0);
    add_rows(story, tracks, 3, 31, 150, TPC_ORIGIN_KEPT);
    add_rows(story, tracks, 3, 151, 151, TPC_ORIGIN_EXTENDED);
    result->cluster_track = memset(take(story, 4), 0xff, 4 * MOST);
    result->cluster_class = take(story, 1);
    result->cluster_fate = take(story, 1);
    result->history.hit_residual = take(story, 4 * sizeof(float));
    for (uint32_t track = 0; track < tracks->count; track++)
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
            const bool accepted = tracks->hit_state[hit] & TPC_HIT_ON_TRACK;
            result->cluster_track[tracks->hit_cluster[hit]] = track;
            result->cluster_class[tracks->hit_cluster[hit]] = accepted ? TPC_CLASS_ON_TRACK : TPC_CLASS_REJECTED;
            if (accepted)
                memcpy(&result->history.hit_residual[4 * hit], (float[]){0.05F, -0.3F, 0.1F, 0.2F}, 4 * sizeof(float));
        }
}

static void write_history(Story *story) {
    static const int SECTOR_TRACKS[STORY_SECTOR_TRACKS][4] = {
        {0, 0, 59, 0}, {0, 70, 151, 1}, {1, 0, 99, 2}, {2, 100, 151, 2}, {3, 0, 150, 3}};
    static const TpcMergePair PAIRS[] = {
        {0, 3, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_OUTBID, 40, {0}, {1, 1, 1, 1, 1}, 20, 25, 9},
        {2, 3, TPC_MERGE_ACROSS_SECTORS, TPC_MERGE_ACCEPTED, 0, {0}, {1, 1, 1, 1, 1}, 8, 9, 30},
        {0,
         1,
         TPC_MERGE_WITHIN_SECTOR,
         TPC_MERGE_CUT_CHI2,
         10,
         {0.1F, -1.3F, 0, 0, 0},
         {0.1F, 0.2F, 1, 1, 1},
         45,
         46,
         30}};
    TpcHistory *history = &story->result.history;
    history->sector_tracks = empty_tracks(story);
    history->collected_of = take(story, 4);
    history->track_of = take(story, 4);
    for (int i = 0; i < STORY_SECTOR_TRACKS; i++) {
        add_track(story, &history->sector_tracks, SECTOR_TRACKS[i][0], SECTOR_TRACKS[i][1], SECTOR_TRACKS[i][2]);
        history->collected_of[i] = history->track_of[SECTOR_TRACKS[i][3]] = (uint32_t)SECTOR_TRACKS[i][3];
    }
    history->collected = story->result.tracks;
    history->pairs = memcpy(take(story, sizeof *PAIRS), PAIRS, sizeof PAIRS);
    history->pair_count = COUNT_OF(PAIRS);
    history->seeds = empty_tracks(story);
    add_track(story, &history->seeds, 3, 0, 9);
    history->link = memset(take(story, 4), 0xff, 4 * MOST);
    for (int row = 0; row < 14; row++) history->link[story->cluster_at[3][row]] = story->cluster_at[3][row + 1];
}

void story_write(Story *story) {
    memset(story, 0, sizeof *story);
    story->detector = tpc_detector_nominal();
    write_event(story);
    write_tracks(story);
    write_history(story);
}

void story_open(Story *story) {
    TpcError error;
    ASSERT_OK(history_index_open(&story->index, &story->detector, &story->event, &story->result, &error));
}

void story_close(Story *story) {
    history_index_close(&story->index);
    for (int i = 0; i < story->block_count; i++) free(story->blocks[i]);
}
