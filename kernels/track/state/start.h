/* Starts a track state from three hits, its anchors. No fit depends on an earlier one's result. */
#ifndef TPC_START_H
#define TPC_START_H

#include "track/state/inflation.h"
#include "track/state/measurement.h"
#include "track/state/pass.h"
#include "track/state/propagation.h"

/* The position error (cm) assumed for the three hits, and the spread of q/pT where they say nothing about it. */
#define ANCHOR_ERROR 0.15f
#define QPT_PRIOR 12.0f
/* What scattering and energy loss between the three leave unknown: in rad^2, and as a relative variance of q/pT. */
#define LEAST_ANGLE_VARIANCE 1e-5f
#define START_QPT_VARIANCE 0.0025f

/* Most legs beyond this |q/pT| are a looper's later ones, which point nowhere. To get their distortion least wrong, the
 * guess of their time goes this share of the way to the middle of its range. */
#define LOOPER_QPT 5.0f
#define LOOPER_DOUBT 0.8f

typedef struct {
    Int hit, row, sector;
} Anchor;

typedef struct {
    Real x, y, z;
    LocalCluster cluster;
    Real row_x, height;
    Shifts shift;
} AnchorPoint;

/* An anchor in the track's frame. With `corrected`, distortion is undone, for the track's collision time. */
INLINE AnchorPoint place_anchor(const Context *ctx, const HitIndex *hits, const TrackState *state, const Anchor *anchor,
                                bool corrected, Mask live) {
    const RowGeometry *rows = ctx->geometry->rows;
    TrackState there = *state;
    enter_sector(ctx, &there, anchor->sector);
    AnchorPoint point;
    point.cluster = read_cluster(ctx, &there, GATHER(rows, anchor->row, pad_width, live),
                                 GATHER(rows, anchor->row, half_width, live), load_hits(hits, anchor->hit, live));
    point.row_x = GATHER(rows, anchor->row, x, live);
    point.height = GATHER(rows, anchor->row, pad_height, everywhere(true));
    point.shift = no_shifts();
    if (corrected)
        look_up_shifts(ctx, anchor->sector, anchor->row, point.cluster.y, point.cluster.z, live, &point.shift);
    const Real x = point.row_x + point.shift.x, y = point.cluster.y + point.shift.y;
    point.z = point.cluster.z + point.shift.z;
    const Real cosine = mad(there.cos_alpha, state->cos_alpha, there.sin_alpha * state->sin_alpha);
    const Real sine = mad(there.sin_alpha, state->cos_alpha, -there.cos_alpha * state->sin_alpha);
    point.x = mad(x, cosine, -y * sine), point.y = mad(x, sine, y * cosine);
    return point;
}

typedef enum { AT_FIRST, AT_LAST } AnchorEnd;

/* The helix at the first or last of three points, with the variances that they leave. For the arms u and v between
 * them, the circle through them has the curvature 2 (u x v) / (|u| |v| |u + v|), with a variance of 6 error^2 / (u^2
 * v^2). The direction at the first point is the chord's, less half of the turn. The small bounds only keep divisions
 * finite. */
INLINE void helix_through(const Context *ctx, const AnchorPoint p[3], AnchorEnd end, Helix *h) {
    const Real ux = p[1].x - p[0].x, uy = p[1].y - p[0].y, vx = p[2].x - p[1].x, vy = p[2].y - p[1].y;
    const Real dx = ux + vx, dy = uy + vy, chord2 = vmax(mad(dx, dx, dy * dy), 0.1f), chord = vsqrt(chord2);
    const Real arms2 = vmax(mad(ux, ux, uy * uy) * mad(vx, vx, vy * vy), 0.01f);
    const Real seen = 2.0f * mad(ux, vy, -uy * vx) / (vsqrt(arms2) * chord);
    const Real seen_variance = 6.0f * ANCHOR_ERROR * ANCHOR_ERROR / arms2;
    const Real weight = QPT_PRIOR * QPT_PRIOR / (seen_variance + QPT_PRIOR * QPT_PRIOR * ctx->bend * ctx->bend);
    /* The curvature that the points show is weighed against the prior, which also covers the case of no field. */
    const Real qpt = seen * ctx->bend * weight, qpt_variance = seen_variance * weight;
    const Real half_sine = clamp_abs(0.5f * ctx->bend * qpt * chord, 0.999f), half_cosine = cosine_from(half_sine);
    const Real sine = vmax(vabs(half_sine), 1e-4f), arc = chord * vatan2(sine, half_cosine) / sine;

    const bool is_first = end == AT_FIRST;
    h->x = is_first ? p[0].x : p[2].x;
    h->p[P_Y] = is_first ? p[0].y : p[2].y, h->p[P_Z] = is_first ? p[0].z : p[2].z, h->p[P_QPT] = qpt;
    h->p[P_SNP] =
        clamp_abs(clamp_abs(mad(dy, half_cosine, (is_first ? -dx : dx) * half_sine) / chord, SETTING(ctx, steep_snp)),
                  SETTING(ctx, max_snp));
    h->p[P_TGL] = (p[2].z - p[0].z) / arc;
    const Real secant2 = mad(h->p[P_TGL], h->p[P_TGL], 1.0f);
    const Real by_chord = 2.0f * ANCHOR_ERROR * ANCHOR_ERROR / chord2 + LEAST_ANGLE_VARIANCE;
    UNROLL for (int i = 0; i < COVARIANCES; i++) h->c[i] = REAL(0.0f);
    COV(h, P_Y, P_Y) = ANCHOR_ERROR * ANCHOR_ERROR / mad(-h->p[P_SNP], h->p[P_SNP], 1.0f);
    COV(h, P_Z, P_Z) = COV(h, P_Y, P_Y) * secant2;
    COV(h, P_SNP, P_SNP) = mad(0.25f * ctx->bend * ctx->bend * qpt_variance, chord2, by_chord);
    COV(h, P_TGL, P_TGL) = by_chord * secant2;
    COV(h, P_QPT, P_QPT) = mad(START_QPT_VARIANCE * qpt, qpt, qpt_variance);
}

/* The arc from where the helix is nearest to the beam line to where it is now. */
INLINE Real arc_from_beam(const Context *ctx, const Helix *h) {
    const Real signed_curvature = ctx->bend * h->p[P_QPT], snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real curvature = sign_of(signed_curvature) * vmax(vabs(signed_curvature), 1e-6f);
    const Real ahead = mad(h->x, csp, h->p[P_Y] * snp), aside = mad(h->p[P_Y], csp, -h->x * snp);
    return vatan2(curvature * ahead, mad(curvature, aside, 1.0f)) / curvature;
}

/* Unless it is known, the collision time is the one that puts the track's origin at z = 0, as far as the drift length
 * allows for its first and last point. In triggered data it is the trigger's, and counts as known, if the drift length
 * allows that; if not, the track is of a later collision, or the drift is slower than calibrated. Returns the lanes
 * with the trigger's time. */
INLINE Mask guess_time0(const Context *ctx, TrackState *state, Real last_z, Mask known) {
    Helix *h = &state->helix;
    const Real side = side_of(state->sector), first = side * h->p[P_Z], last = side * last_z;
    const Real earliest = -vmin(first, last), latest = ctx->drift_length - vmax(first, last);
    const Real wanted = side * mad(h->p[P_TGL], arc_from_beam(ctx, h), -h->p[P_Z]);
    const Real to_trigger = to_real(state->time0) * -ctx->drift_per_tick;
    const Mask at_trigger = everywhere(!ctx->continuous) & (to_trigger > earliest - SETTING(ctx, trigger_margin));
    const Real doubt = pick(vabs(h->p[P_QPT]) > LOOPER_QPT, ctx->has_distortion ? LOOPER_DOUBT : 0.0f, 0.0f);
    const Real pointed = clamp(wanted, earliest, latest),
               chosen = mad(doubt, 0.5f * (earliest + latest) - pointed, pointed);
    const Int guessed = to_int(clamp_abs(chosen * ctx->ticks_per_cm, FARTHEST_TICK));
    const Int ticks = pick_int(known, 0, pick_int(at_trigger, -state->time0, guessed));
    state->time0 += ticks;
    h->p[P_Z] = mad(side * ctx->drift_per_tick, to_real(ticks), h->p[P_Z]);
    return at_trigger;
}

/* The median ionisation of the three clusters, over their true paths. */
INLINE Real ionisation_at_anchors(const Context *ctx, const Helix *h, const AnchorPoint points[3]) {
    if (!ctx->model.measured.charges) return REAL(SETTING(ctx, mip_charge));
    Real charge[3];
    UNROLL for (int k = 0; k < 3; k++) charge[k] = points[k].cluster.charge / points[k].height;
    Real median = clamp(charge[2], vmin(charge[0], charge[1]), vmax(charge[0], charge[1]));
    if (ctx->has_distortion)
        median /= row_stretch((points[2].shift.x - points[0].shift.x) * per_step(points[2].row_x - points[0].row_x));
    return median * vsqrt(mad(-h->p[P_SNP], h->p[P_SNP], 1.0f) / mad(h->p[P_TGL], h->p[P_TGL], 1.0f));
}

/* The state starts at the first anchor. `time0` counts only if the TRACK_ `flags` say that it is no guess. */
ROUTINE void start_state(const Context *ctx, const HitIndex *hits, const Anchor anchors[3], Int time0, Int flags,
                         Mask live, TrackState *state) {
    AnchorPoint points[3];
    Mask at_trigger = everywhere(false);
    enter_sector(ctx, state, anchors[0].sector);
    const Mask known = has_flag(flags, TRACK_TIMED | TRACK_TIME_CHOSEN);
    state->timed = has_flag(flags, TRACK_TIMED);
    state->time0 = pick_int(known, time0, hit_when(hits, anchors[0].hit, live) & HIT_TIME);
    state->shift = no_shifts();
    state->scattering = state->loss = REAL(0.0f);
    /* The time is guessed without the distortion, and tells where to look that up. It must then stay: a search would
     * take the shifts for another time as a kink. */
    const int rough_passes = ctx->has_distortion && any(live & except(known)) ? 1 : 0;
    for (int pass = 0; pass <= rough_passes; pass++) {
        const bool corrected = ctx->has_distortion && pass == rough_passes;
        UNROLL for (int k = 0; k < 3; k++) points[k] = place_anchor(ctx, hits, state, &anchors[k], corrected, live);
        helix_through(ctx, points, AT_FIRST, &state->helix);
        at_trigger = guess_time0(ctx, state, points[2].z, known | everywhere(corrected));
    }
    state->timed |= at_trigger & (state->time0 == 0);
    state->ionisation = ionisation_at_anchors(ctx, &state->helix, points);
    state->occupancy = points[0].cluster.occupancy;
    state->shift = points[0].shift;
    state->qpt2 = square(state->helix.p[P_QPT]) + COV(&state->helix, P_QPT, P_QPT);
    set_material_effects(ctx, state, live);
}

/* Moves `row` by `step` until it has a hit that can be fitted. Returns the lanes that found one before `end`. */
INLINE Mask find_anchor(const TrackView *set, const Tracks *tracks, Int row, int32_t step, Int end, Mask mask,
                        Anchor *anchor) {
    Mask found = everywhere(false);
    anchor->hit = anchor->row = anchor->sector = INT(0);
    for (Mask open = mask & ((end - row) * step > 0); any(open); open &= except(found) & ((end - row) * step > 0)) {
        const RowHits row_hit = load_row_hits(set, tracks, row, open);
        const Mask good = can_be_fitted(row_hit);
        anchor->hit = pick_int(good, row_hit.hit, anchor->hit);
        anchor->row = pick_int(good, row, anchor->row);
        anchor->sector = pick_int(good, row_hit.info & ROW_HIT_SECTOR, anchor->sector);
        found |= good;
        row += step;
    }
    return found;
}

/* A track's first, middle and last hit. Returns the lanes that have three to fit. */
INLINE Mask find_anchors(const TrackView *set, const Tracks *tracks, Mask live, Anchor anchors[3]) {
    Anchor below;
    live &= find_anchor(set, tracks, tracks->first_row, 1, tracks->last_row, live & (tracks->hits > 0), &anchors[0]);
    live &= find_anchor(set, tracks, tracks->last_row, -1, anchors[0].row, live, &anchors[2]);
    const Int middle = (anchors[0].row + anchors[2].row + 1) >> 1;
    const Mask has_above = find_anchor(set, tracks, middle, 1, anchors[2].row, live, &anchors[1]);
    const Mask has_below = find_anchor(set, tracks, middle - 1, -1, anchors[0].row, live, &below);
    const Mask lower = has_below & (except(has_above) | (middle - below.row < anchors[1].row - middle));
    anchors[1].hit = pick_int(lower, below.hit, anchors[1].hit);
    anchors[1].row = pick_int(lower, below.row, anchors[1].row);
    anchors[1].sector = pick_int(lower, below.sector, anchors[1].sector);
    return live & (has_above | has_below);
}

/* Starts the fit of stored tracks. Returns its outward pass, which is live in the lanes with three hits to fit. */
ROUTINE Pass start_fit(const Context *ctx, const TrackSource *source, const Tracks *tracks, Mask live,
                       TrackState *state) {
    Anchor anchors[3];
    live = find_anchors(&source->tracks, tracks, live, anchors);
    start_state(ctx, &source->hits, anchors, tracks->time0, tracks->flags, live, state);
    inflate_covariance(&state->helix, START_INFLATION, live);
    const Pass out = {pick_int(live, anchors[0].row, TPC_ROWS), pick_int(live, anchors[2].row, NONE), 1, live};
    return out;
}

#endif
