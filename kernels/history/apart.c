/* Which two of a particle's tracks should have been joined, by which stage, and at which ends. */
#include "api/environment.h"
#include "history/obstacles.h"
#include "stages/merge/cuts.h"

/* The innermost and the outermost sector track of a collected track. */
static void end_sector_tracks(const TpcHistory *history, uint32_t collected, uint32_t ends[2]) {
    const Track *sector_tracks = history->decisions->sector_tracks;
    ends[0] = ends[1] = TPC_NONE;
    for (uint32_t sector_track = 0; sector_track < history->sector_tracks.count; sector_track++) {
        if (history->collected_of[sector_track] != collected) continue;
        if (ends[0] == TPC_NONE || sector_tracks[sector_track].first_row < sector_tracks[ends[0]].first_row)
            ends[0] = sector_track;
        if (ends[1] == TPC_NONE || sector_tracks[sector_track].last_row > sector_tracks[ends[1]].last_row)
            ends[1] = sector_track;
    }
}

static EndPair ends_to_merge(const TpcHistory *history, const uint32_t legs[2]) {
    const Track *sector_tracks = history->decisions->sector_tracks;
    uint32_t ends[2][2];
    end_sector_tracks(history, legs[0], ends[0]);
    end_sector_tracks(history, legs[1], ends[1]);
    const bool swapped = sector_tracks[ends[1][0]].first_row < sector_tracks[ends[0][0]].first_row;
    return (EndPair){end_number((int32_t)ends[swapped][1], OUTER_END),
                     end_number((int32_t)ends[!swapped][0], INNER_END)};
}

static TrackEnd leg_end(const TpcDecisions *decisions, uint32_t leg, int which) {
    return end_of(&decisions->context, &decisions->legs[leg], &decisions->leg_fits[leg], which);
}

/* The legs of one particle. */
typedef struct {
    const TpcHistory *history;
    const uint32_t *legs;
    uint32_t count;
    int32_t latest; /* the tick of their last cluster, which is the electrode's if they lie on both sides */
} Flight;

static bool has_track(const TpcHistory *history, uint32_t leg) {
    return leg < history->collected.count && history->track_of[leg] != TPC_NONE;
}

/* z (cm), up to a shift. */
static float height_of(const Flight *flight, uint32_t leg, int which) {
    const TrackEnd end = leg_end(flight->history->decisions, leg, which);
    const float drift = (float)(flight->latest - end.time) * flight->history->decisions->context.drift_per_tick;
    return end.sector < SECTORS_PER_SIDE ? drift : -drift;
}

static float middle_height(const Flight *flight, uint32_t leg) {
    return 0.5F * (height_of(flight, leg, INNER_END) + height_of(flight, leg, OUTER_END));
}

typedef struct {
    uint32_t legs[2];
    int ends[2]; /* like ones where legs turn into each other; unlike ones where one continues the other */
    float height, distance;
} Meeting;

static Meeting meeting_at(const Flight *flight, const uint32_t legs[2], int first, int second) {
    const TrackEnd a = leg_end(flight->history->decisions, legs[0], first),
                   b = leg_end(flight->history->decisions, legs[1], second);
    const float height = fabsf(height_of(flight, legs[0], first) - height_of(flight, legs[1], second));
    return (Meeting){{legs[0], legs[1]}, {first, second}, height, hypotf(hypotf(a.x - b.x, a.y - b.y), height)};
}

static Meeting nearer(Meeting a, Meeting b) { return b.distance < a.distance ? b : a; }

/* A wide loop's legs may be nearest where they do not turn. Their ends at the turn are closer in z, if that tells. */
static Meeting turn_between(const Flight *flight, const uint32_t legs[2]) {
    const Meeting inner = meeting_at(flight, legs, INNER_END, INNER_END),
                  outer = meeting_at(flight, legs, OUTER_END, OUTER_END);
    if (fabsf(inner.height - outer.height) < SAME_TURN_HEIGHT) return nearer(inner, outer);
    return inner.height < outer.height ? inner : outer;
}

/* Tracks point outward, so the legs on either side of a turn bend opposite ways. A stiff track's sign may be wrong. */
static Meeting meeting_of(const Flight *flight, const uint32_t legs[2]) {
    const TrackFit *fits = flight->history->decisions->leg_fits;
    const float a = fits[legs[0]].inner.param[P_QPT], b = fits[legs[1]].inner.param[P_QPT];
    const Meeting turn = turn_between(flight, legs);
    const Meeting straight =
        nearer(meeting_at(flight, legs, INNER_END, OUTER_END), meeting_at(flight, legs, OUTER_END, INNER_END));
    if (a * b >= 0) return straight;
    return fminf(fabsf(a), fabsf(b)) > LOOPING_QPT ? turn : nearer(straight, turn);
}

/* A particle climbs steadily in z. So two legs do not follow each other if a third lies clearly between them, however
 * near their ends are. */
static bool are_neighbours(const Flight *flight, const uint32_t legs[2]) {
    const float a = middle_height(flight, legs[0]), b = middle_height(flight, legs[1]);
    for (uint32_t i = 0; i < flight->count; i++) {
        const float c = has_track(flight->history, flight->legs[i]) ? middle_height(flight, flight->legs[i]) : NAN;
        if (c > fminf(a, b) + SAME_TURN_HEIGHT && c < fmaxf(a, b) - SAME_TURN_HEIGHT) return false;
    }
    return true;
}

/* A leg that crosses the electrode does so between its ends, and its time is known from that. */
static int32_t last_tick(const TpcDecisions *decisions, uint32_t leg) {
    const TrackEnd inner = leg_end(decisions, leg, INNER_END), outer = leg_end(decisions, leg, OUTER_END);
    if (merge_kind(inner.sector, outer.sector) != TPC_MERGE_ACROSS_ELECTRODE) return max_int(inner.time, outer.time);
    return decisions->legs[leg].time0 + (int32_t)(decisions->context.z_at_collision * decisions->context.ticks_per_cm);
}

static Meeting nearest_meeting(const TpcHistory *history, const uint32_t *collected, uint32_t count) {
    Flight flight = {history, collected, count, INT32_MIN};
    for (uint32_t i = 0; i < count; i++)
        if (has_track(history, collected[i]))
            flight.latest = max_int(flight.latest, last_tick(history->decisions, collected[i]));
    Meeting nearest = {.distance = INFINITY};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < i; k++) {
            const uint32_t legs[2] = {collected[k], collected[i]};
            if (!has_track(history, legs[0]) || !has_track(history, legs[1]) ||
                history->track_of[legs[0]] == history->track_of[legs[1]])
                continue;
            const Meeting meeting = meeting_of(&flight, legs);
            if (meeting.distance < nearest.distance && are_neighbours(&flight, legs)) nearest = meeting;
        }
    return nearest;
}

/* How far in z the second of two tracks lies from where the first would go on; 0 across the electrode. */
static float step_in_z(const TpcDecisions *decisions, const Meeting *meeting) {
    const TrackEnd from = leg_end(decisions, meeting->legs[0], meeting->ends[0]);
    const TrackEnd to = leg_end(decisions, meeting->legs[1], meeting->ends[1]);
    if (merge_kind(from.sector, to.sector) == TPC_MERGE_ACROSS_ELECTRODE) return 0;
    const float dx = to.x - from.x, dy = to.y - from.y;
    const float ahead = dx * (from.heading_x + to.heading_x) + dy * (from.heading_y + to.heading_y);
    const float rise = from.tgl * copysignf(hypotf(dx, dy), ahead);
    return (float)(to.time - from.time) * decisions->context.drift_per_tick +
           (from.sector < SECTORS_PER_SIDE ? rise : -rise);
}

static TpcObstacles obstacles_at(const TpcHistory *history, const Meeting *meeting) {
    const TpcDecisions *decisions = history->decisions;
    if (meeting->ends[0] == meeting->ends[1]) {
        TpcObstacles obstacles =
            obstacles_between(history, (EndPair){end_number((int32_t)meeting->legs[0], meeting->ends[0]),
                                                 end_number((int32_t)meeting->legs[1], meeting->ends[1])});
        obstacles.place = meeting->ends[0] == OUTER_END ? "at their outer turn" : "at their inner turn";
        return obstacles;
    }
    const TpcCause missing =
        missing_leg(&decisions->context, &decisions->leg_fits[meeting->legs[0]].inner, step_in_z(decisions, meeting));
    TpcObstacles obstacles = missing.stage ? (TpcObstacles){.count = 1, .causes = {missing}, .passing = {NAN}}
                                           : obstacles_between(history, ends_to_merge(history, meeting->legs));
    obstacles.place = "end to end";
    return obstacles;
}

TpcObstacles tpc_obstacles(const TpcHistory *history, const uint32_t *collected, uint32_t count) {
    USE_DEFAULT_ENVIRONMENT;
    const Meeting meeting = nearest_meeting(history, collected, history->decisions ? count : 0);
    if (meeting.distance == INFINITY) return (TpcObstacles){0};
    TpcObstacles obstacles = obstacles_at(history, &meeting);
    for (int i = 0; i < obstacles.count; i++)
        for (int k = 0; k < 2; k++) obstacles.causes[i].collected[k] = meeting.legs[k];
    return obstacles;
}

TpcCause tpc_why_apart(const TpcHistory *history, const uint32_t *collected, uint32_t count) {
    const TpcObstacles obstacles = tpc_obstacles(history, collected, count);
    return obstacles.count ? obstacles.causes[0] : cause_in(NULL, NULL);
}
