#include "display/scene/extrapolation.h"

#include <math.h>

#include "tpctrack_host.h"

/* In cm: how far a track is drawn beyond the other's end, and the longest way to a turn. */
static const double OVERSHOOT = 6, LONGEST_WAY = 200;
enum { STEPS_TO_TURN = 400 };

typedef struct {
    uint32_t sector_track;
    bool outer;
} End;

static TpcTrackState state_at(const TpcTracks *sector_tracks, End end) {
    const size_t i = end.sector_track;
    TpcTrackState state = {.x = (end.outer ? sector_tracks->outer_x : sector_tracks->x)[i],
                           .alpha = (end.outer ? sector_tracks->outer_alpha : sector_tracks->alpha)[i]};
    for (int k = 0; k < 5; k++)
        state.param[k] = (end.outer ? sector_tracks->outer_param : sector_tracks->param)[5 * i + k];
    for (int k = 0; k < 15; k++) state.cov[k] = (end.outer ? sector_tracks->outer_cov : sector_tracks->cov)[15 * i + k];
    return state;
}

static PathPoint point_of(const TpcTrackState *state) {
    const double cosine = cos(state->alpha), sine = sin(state->alpha), y = state->param[0];
    return (PathPoint){
        {(float)(state->x * cosine - y * sine), (float)(state->x * sine + y * cosine), (float)state->param[1]},
        (float)(state->alpha + asin(state->param[2])),
        (float)sqrt(fmax(state->cov[0], 0)),
        (float)sqrt(fmax(state->cov[2], 0))};
}

/* How far a place lies ahead of a point, along its heading. */
static double ahead_of(const PathPoint *point, const float place[3]) {
    return (place[0] - point->position[0]) * cosf(point->heading) +
           (place[1] - point->position[1]) * sinf(point->heading);
}

static double distance(const PathPoint *a, const PathPoint *b) {
    return hypotf(a->position[0] - b->position[0], a->position[1] - b->position[1]);
}

/* At a turn the beam line passes from behind the track to before it, or the other way. */
static double way_to_turn(const HistoryIndex *index, const TpcSettings *settings, End end) {
    const TpcTrackState start = state_at(index->sector_tracks, end);
    const double step = (end.outer ? LONGEST_WAY : -LONGEST_WAY) / STEPS_TO_TURN;
    TpcTrackState states[STEPS_TO_TURN];
    const int count = tpc_trace_track(index->detector, settings, &start, step, STEPS_TO_TURN, states);
    int steps = 0;
    while (steps + 1 < count && states[steps].x > 0) steps++;
    return steps * step;
}

/* Goes `way` along the track from an end, and a little further. */
static void extrapolate(const HistoryIndex *index, const TpcSettings *settings, End end, double way,
                        Extrapolation *path) {
    const Numbers hits = hits_of(index->sector_tracks, end.sector_track);
    const TpcTrackState start = state_at(index->sector_tracks, end);
    const double step = (way + copysign(OVERSHOOT, way)) / (EXTRAPOLATION_POINTS - 1);
    *path = (Extrapolation){.sector_track = end.sector_track, .time0 = index->sector_tracks->time0[end.sector_track]};
    if (!hits.count || !(start.x > 0)) return;
    path->sector = cluster_plane(index, hits.items[end.outer ? hits.count - 1 : 0]) / TPC_ROWS;
    TpcTrackState states[EXTRAPOLATION_POINTS];
    path->count = tpc_trace_track(index->detector, settings, &start, step, EXTRAPOLATION_POINTS, states);
    for (int i = 0; i < path->count; i++) path->points[i] = point_of(&states[i]);
    path->plane_point = (int)fmax(0, fmin(way / step, path->count - 1));
}

/* The innermost or outermost sector track of a collected one. */
static End end_of_leg(const HistoryIndex *index, uint32_t leg, bool outer) {
    End end = {index->longest_sector_track[leg], outer};
    for (uint32_t sector_track = 0; sector_track < index->sector_tracks->count; sector_track++)
        if (index->result->history.collected_of[sector_track] == leg &&
            (index->sector_tracks->x[sector_track] > index->sector_tracks->x[end.sector_track]) == outer)
            end.sector_track = sector_track;
    return end;
}

/* The history does not say at which of their turns two legs were compared: it is taken to be the one whose ends'
 * clusters arrive closest in time. */
static void extrapolate_legs(const HistoryIndex *index, const TpcSettings *settings, const TpcMergePair *pair,
                             Extrapolation paths[2]) {
    const Numbers hits[2] = {pair_hits(index, pair, 0), pair_hits(index, pair, 1)};
    double times[2][2] = {{0}};
    for (int i = 0; i < 2; i++)
        for (int outer = 0; outer < 2 && hits[i].count; outer++)
            times[outer][i] = cluster_time(&index->event->tpc.clusters[hits[i].items[outer ? hits[i].count - 1 : 0]]);
    const bool outer = fabs(times[1][0] - times[1][1]) < fabs(times[0][0] - times[0][1]);
    for (int i = 0; i < 2; i++) {
        const End end = end_of_leg(index, i ? pair->second : pair->first, outer);
        extrapolate(index, settings, end, way_to_turn(index, settings, end), &paths[i]);
    }
}

/* The merger compares at the outer track's first hit. */
void extrapolate_pair(const HistoryIndex *index, const TpcSettings *settings, const TpcMergePair *pair,
                      Extrapolation ends[2]) {
    if (pair->kind == TPC_MERGE_LOOPER_LEGS) {
        extrapolate_legs(index, settings, pair, ends);
        return;
    }
    const End inner = {pair->first, true}, outer = {pair->second, false};
    const TpcTrackState from = state_at(index->sector_tracks, inner), to = state_at(index->sector_tracks, outer);
    const PathPoint a = point_of(&from), b = point_of(&to);
    const double way = copysign(distance(&a, &b), ahead_of(&a, b.position));
    extrapolate(index, settings, inner, way, &ends[0]);
    extrapolate(index, settings, outer, -way, &ends[1]);
    ends[1].plane_point = 0;
}

void path_point_shifted(const PathPoint *point, float aside, float along_beam, float position[3]) {
    position[0] = point->position[0] - aside * point->sigma_y * sinf(point->heading);
    position[1] = point->position[1] + aside * point->sigma_y * cosf(point->heading);
    position[2] = point->position[2] + along_beam * point->sigma_z;
}
