/* Propagates each end of a leg to its turn.
 *
 * Near a turn a track runs along the pad rows and leaves no usable clusters, or it is outside the gas. That arc may
 * bend by more than a right angle, so it is taken in a few steps, each in the frame of the heading at its start. The
 * particle may have flown either way. So the state is propagated without energy loss, and beside it one with the loss:
 * their difference is the shift that the loss brings, with either sign. */
#ifndef TPC_LOOPERS_DESCRIBE_TURNS_H
#define TPC_LOOPERS_DESCRIBE_TURNS_H

#include "stages/loopers/kernels.h"
#include "track/sets/row_hits.h"
#include "track/state/material_effects.h"

/* Turns are grouped by the azimuth of their heading. */
enum { AZIMUTH_GROUPS = 36, TURN_STEPS = 6 };
/* The gas lies between these radii (cm). Beyond them are the vessels and the other detectors, of which a radiation
 * length costs a minimum-ionising particle so many GeV. */
#define GAS_INNER_RADIUS 79.0f
#define GAS_OUTER_RADIUS 258.0f
#define LOSS_PER_X0 0.045f
/* A particle that would lose more than this share of its momentum on the way to a turn does not come back from it. */
#define MOST_TURN_LOSS 0.3f
/* In its own frame, a step turns by 30 degrees at most. */
#define TURN_MAX_SNP 0.9f

/* Changes to the frame whose x axis is the heading of `h`. `other` goes along. */
INLINE void face_heading(const Context *ctx, Helix *h, Helix *other, Real *azimuth) {
    const Real sine = h->p[P_SNP], cosine = cosine_from(sine);
    helix_rotate(h, cosine, sine, REAL(ctx->bend), TURN_MAX_SNP);
    helix_rotate(other, cosine, sine, REAL(ctx->bend), TURN_MAX_SNP);
    *azimuth += vatan2(sine, cosine);
}

/* The arc ahead to where the distance from the beam line is greatest, or least, for a helix that heads along x. There
 * the heading is at right angles to the position: x cos(k s) + (y + 1 / k) sin(k s) = 0. */
INLINE Real arc_to_turn(const Helix *h, Real curvature, Mask outer) {
    const Real size = vmax(vabs(curvature), LEAST_CURVATURE), lever = mad(sign_of(curvature) * size, h->p[P_Y], 1.0f);
    const Real way = pick(outer, -1.0f, 1.0f);
    return vatan2(-way * size * h->x, way * lever) / size;
}

/* The radiation lengths outside the gas, on a chord that heads along x. */
INLINE Real walls_ahead(const Context *ctx, const Helix *h, Real length) {
    const Real y2 = square(h->p[P_Y]), end = h->x + length;
    const Real inner = vsqrt(vmax(GAS_INNER_RADIUS * GAS_INNER_RADIUS - y2, 0.0f)),
               outer = vsqrt(vmax(GAS_OUTER_RADIUS * GAS_OUTER_RADIUS - y2, 0.0f));
    const Real within_inner = clamp(end, -inner, inner) - clamp(h->x, -inner, inner);
    const Real within_outer = clamp(end, -outer, outer) - clamp(h->x, -outer, outer);
    return SETTING(ctx, looper_wall_x0) * vabs(within_inner + length - within_outer);
}

/* Propagates `h` by `arc`, and `lossy` to the same plane. Gives the relative loss of momentum. */
INLINE Real cross_unseen(const Context *ctx, const TrackState *leg, Real arc, Helix *h, Helix *lossy, Real *azimuth) {
    const Real bend = REAL(ctx->bend), step = arc * (1.0f / TURN_STEPS), turn = bend * h->p[P_QPT] * step;
    const Real dx =
        step * mad(square(turn), mad(square(turn), 1.0f / 120, -1.0f / 6), 1.0f); /* sin(turn) / curvature */
    const Real gas_x0 = rough_inverse(REAL(SETTING(ctx, gas_radiation_length)));
    const Real scattering_per_x0 = leg->scattering * SETTING(ctx, gas_radiation_length);
    const Real loss_per_x0 = leg->loss * (LOSS_PER_X0 / vmax(SETTING(ctx, gas_energy_loss), LEAST_DIVISOR));
    Real lost = REAL(0.0f);
    NO_UNROLL for (int k = 0; k < TURN_STEPS; k++) {
        const Real walls = walls_ahead(ctx, h, step), loss = mad(walls, loss_per_x0, leg->loss * vabs(step));
        const Real half_scattering = 0.5f * scattering_per_x0 * mad(vabs(step), gas_x0, walls);
        Mask turned;
        helix_scatter(h, half_scattering);
        helix_propagate(h, dx, bend, TURN_MAX_SNP, &turned);
        helix_scatter(h, half_scattering);
        h->x += dx;
        lossy->p[P_QPT] *= mad(0.5f, loss, 1.0f);
        helix_propagate(lossy, h->x - lossy->x, bend, TURN_MAX_SNP, &turned);
        lossy->p[P_QPT] *= mad(0.5f, loss, 1.0f);
        lossy->x = h->x;
        face_heading(ctx, h, lossy, azimuth);
        lost += loss;
    }
    return lost;
}

/* A fit's outer state directly follows its inner one, so that one load can take either. */
enum { FIT_WORDS = sizeof(TrackFit) / sizeof(float), STATE_WORDS = sizeof(StoredState) / sizeof(float) };

KERNEL describe_turns(const Context *ctx, const DescribeTurns *args, Int turn, Mask live) {
    const Int leg = turn >> 1;
    const Mask outer = (turn & 1) == OUTER_END;
    const Tracks tracks = load_tracks(&args->legs, leg, live);
    TrackState end;
    load_state(ctx, &args->fits->inner, sizeof(float), leg * FIT_WORDS + pick_int(outer, STATE_WORDS, 0), live, &end);
    Helix h = end.helix, lossy = h;
    Real azimuth = load_reals(ctx->geometry->alpha, end.sector, live);
    face_heading(ctx, &h, &lossy, &azimuth);
    helix_reverse(&h, except(outer));
    lossy = h;
    azimuth += pick(outer, 0.0f, PI_F);

    const Real arc = arc_to_turn(&h, ctx->bend * h.p[P_QPT], outer);
    const Real lost = cross_unseen(ctx, &end, arc, &h, &lossy, &azimuth);
    const Real radius = vabs(h.p[P_Y]), curvature = ctx->bend * h.p[P_QPT];
    /* Two particles from one collision can lie back to back. So a turn near the beam line must be a looper's. */
    const Real farthest = vabs(h.p[P_Y] * curvature + 2.0f);
    const Mask comes_back = farthest < SETTING(ctx, looper_outer_radius) * vabs(curvature);
    const Mask allowed = (outer & (radius < SETTING(ctx, looper_outer_radius))) |
                         (except(outer) & (comes_back | (radius > SETTING(ctx, looper_inner_radius))));
    const Mask exists = (tracks.hits > 0) & allowed & (lost < MOST_TURN_LOSS) & helix_is_sound(&h) &
                        (vabs(arc) < SETTING(ctx, looper_gap));
    const Mask too_long = vabs(arc) >= SETTING(ctx, looper_gap);
    const Int bar_on_the_way =
        pick_int(too_long, CUT_TURN_FAR_ON, pick_int(lost >= MOST_TURN_LOSS, CUT_TURN_LOSS, CUT_TURN_UNSOUND));
    const Mask misplaced = except(allowed) & helix_is_sound(&h);
    const Int bar = pick_int(misplaced, pick_int(outer, CUT_TURN_FAR_OUT, CUT_TURN_FAR_IN), bar_on_the_way);
    const Real bar_value = pick(misplaced, radius, pick(too_long, vabs(arc), lost));
    const Real radius_limit = pick(outer, SETTING(ctx, looper_outer_radius), SETTING(ctx, looper_inner_radius));
    const Real bar_limit = pick(misplaced, radius_limit, pick(too_long, SETTING(ctx, looper_gap), MOST_TURN_LOSS));
    DEBUG_LANES(live & exists, "turns", leg, one_if(outer), radius, arc, lost);

    const Real in_turns = azimuth * (0.5f / PI_F) + 4.0f, fraction = in_turns - to_real(to_int(in_turns));
    const Int kind = one_if(outer) * 2 + one_if(end.sector >= SECTORS_PER_SIDE);
    const Int group =
        kind * AZIMUTH_GROUPS + clamp_int(to_int(fraction * (float)AZIMUTH_GROUPS), 0, AZIMUTH_GROUPS - 1);
    const Int end_time = tracks.time0 + ticks_at_z(ctx, end.sector, end.helix.p[P_Z]);
    const Int time = tracks.time0 + ticks_at_z(ctx, end.sector, pick(exists, h.p[P_Z], 0.0f));
    EACH_LANE_OF (lane, live) {
        Turn made;
        made.azimuth = 2.0f * PI_F * LANE(fraction, lane);
        made.y = LANE(h.p[P_Y], lane);
        made.tgl = LANE(h.p[P_TGL], lane);
        made.qpt = LANE(h.p[P_QPT], lane);
        UNROLL for (int i = 0; i < COVARIANCES; i++) made.cov[i] = LANE(h.c[i], lane);
        UNROLL for (int i = 0; i < PARAMETERS; i++) made.loss_shift[i] = LANE(lossy.p[i], lane) - LANE(h.p[i], lane);
        made.unseen = fabsf(LANE(arc, lane));
        made.time = LANE(time, lane);
        made.end_time = LANE(end_time, lane);
        made.group = LANE(exists, lane) ? LANE(group, lane) : NONE;
        made.bar = cut_of(LANE(bar, lane), LANE(bar_value, lane), LANE(bar_limit, lane));
        args->turns[LANE(turn, lane)] = made;
    }
}

#endif
