/* Follows a looper's helix for a quarter of a turn beyond each end of a leg, and claims the clusters on its way. */
#ifndef TPC_ATTACH_FOLLOW_LOOPERS_H
#define TPC_ATTACH_FOLLOW_LOOPERS_H

#include "stages/attach/kernels.h"
#include "track/search/window.h"
#include "track/sets/row_hits.h"
#include "track/state/material_effects.h"

/* The helix is followed in steps of the smallest pad height, and claims clusters within this reach (both cm). */
#define LOOPER_STEP 0.75f
#define LOOPER_REACH 1.0f
/* Only a track that stays within this radius (cm) comes back. */
#define LOOPER_LIMIT 258.0f
/* Paths are sorted into so many classes of radius, each this wide (cm). */
enum { RADIUS_CLASSES = 8 };
#define RADIUS_STEP 12.5f

/* A point on a circle, with its heading, in the frame of the sector that it is in. */
typedef struct {
    Real x, y, csp, snp;
    Int sector;
} Orbit;

INLINE void rotate_pair(Real *a, Real *b, Real cosine, Real sine) {
    const Real old_a = *a;
    *a = mad(old_a, cosine, -*b * sine), *b = mad(old_a, sine, *b * cosine);
}

INLINE void keep_in_sector(Orbit *orbit) {
    const Int turn = one_if(orbit->y > orbit->x * TAN_HALF_SECTOR) - one_if(orbit->y < -orbit->x * TAN_HALF_SECTOR);
    const Real cosine = pick(turn != 0, COS_SECTOR, 1.0f), sine = to_real(turn) * -SIN_SECTOR;
    rotate_pair(&orbit->x, &orbit->y, cosine, sine);
    rotate_pair(&orbit->csp, &orbit->snp, cosine, sine);
    orbit->sector = neighbour_sector(orbit->sector, turn);
}

/* Moves from `row` to the one whose pads cover x, or to the nearest. */
INLINE Int row_at(const Context *ctx, Int row, Real x, Mask mask) {
    const RowGeometry *rows = ctx->geometry->rows;
    const Int way = pick_int(x > GATHER(rows, row, x, mask), 1, -1);
    while (any(mask)) {
        const Int next = clamp_int(row + way, 0, TPC_ROWS - 1);
        mask &= vabs(GATHER(rows, next, x, mask) - x) < vabs(GATHER(rows, row, x, mask) - x);
        row = pick_int(mask, next, row);
    }
    return row;
}

/* Claims the free hits of a plane within reach of a pad and a time. */
INLINE void claim_around(const Context *ctx, const FollowLoopers *args, Int plane, Int pad, Int time, Real steps_per_cm,
                         Int claim, Mask mask) {
    const Int pads = to_int(LOOPER_REACH * steps_per_cm), ticks = to_int(REAL(LOOPER_REACH * ctx->ticks_per_cm));
    const HitIndex *hits = &args->source.hits;
    Window window = open_window(hits, plane, time - ticks, time + ticks, pad - pads, pad + pads, mask);
    while (any(has_more(&window)))
        for (Batch batch = next_batch(hits, &window, FREE_HITS); any(batch.bits != 0);) {
            const Mask has = batch.bits != 0;
            const Int hit = next_in_batch(&batch);
            const Hits read = load_hits(hits, hit, has);
            const Int later = (read.when & HIT_TIME) - time;
            const Mask near =
                has & (later >= -ticks) & (later <= ticks) & (vabs(pad_of(read.where) - to_real(pad)) <= to_real(pads));
            EACH_LANE_OF (lane, near) {
                uint8_t *fate = &args->owners.fate[LANE(hit, lane)];
                atomic_max(&args->owners.of_hit[LANE(hit, lane)], LANE(claim, lane));
                if (*fate == TPC_FATE_UNATTACHED) *fate = TPC_FATE_USELESS;
            }
        }
}

/* By sector, so that a batch reads the same hits, and by falling radius, so that its paths are equally long. The ends
 * that lead nowhere come last. */
KERNEL key_loopers(const Context *ctx, const KeyLoopers *args, int32_t end) {
    const TrackFit *fit = &args->fits[end / LEG_ENDS];
    const StoredState *state = end % LEG_ENDS ? &fit->outer : &fit->inner;
    args->out.keys[end] = (1 << LOOPER_KEY_BITS) - 1;
    args->out.order[end] = end;
    if (args->legs.at[end / LEG_ENDS].hits == 0) return;
    const float curvature = ctx->bend * state->param[P_QPT], snp = state->param[P_SNP];
    if (!(fabsf(curvature) * LOOPER_LIMIT > 1.0f)) return;
    const float to_centre = 1.0f / curvature, radius = fabsf(to_centre);
    const float x = state->x - to_centre * snp, y = state->param[P_Y] + to_centre * sqrtf(1.0f - snp * snp);
    if (x * x + y * y < (LOOPER_LIMIT - radius) * (LOOPER_LIMIT - radius))
        args->out.keys[end] = (uint64_t)(state->sector * RADIUS_CLASSES +
                                         max_int(RADIUS_CLASSES - 1 - (int32_t)(radius / RADIUS_STEP), 0));
}

/* Follows the helix on from a leg's outer end, or back from its inner end. */
KERNEL follow_loopers(const Context *ctx, const FollowLoopers *args, Int item, Mask live) {
    const RowGeometry *rows = ctx->geometry->rows;
    const Int end = load_ints(args->order, item, live), leg = end >> 1;
    const Mask outward = (end & 1) != 0;
    const Tracks tracks = load_tracks(&args->source.tracks, leg, live);
#define END(field) pick(outward, GATHER(args->fits, leg, outer.field, live), GATHER(args->fits, leg, inner.field, live))
    const Real snp = END(param[P_SNP]), z = END(param[P_Z]), tgl = END(param[P_TGL]);
    const Real curvature = ctx->bend * END(param[P_QPT]), radius = 1.0f / vmax(vabs(curvature), LEAST_CURVATURE);
    Orbit orbit = {END(x), END(param[P_Y]), cosine_from(snp), snp,
                   pick_int(outward, GATHER_INT(args->fits, leg, outer.sector, live),
                            GATHER_INT(args->fits, leg, inner.sector, live))};
#undef END
    const Real centre_x = mad(-sign_of(curvature) * radius, orbit.snp, orbit.x);
    const Real centre_y = mad(sign_of(curvature) * radius, orbit.csp, orbit.y);
    const Real step = pick(outward, LOOPER_STEP, -LOOPER_STEP);
    const Real half_sine = clamp_abs(0.5f * curvature * step, 0.5f), half_cosine = cosine_from(half_sine);
    const Int claim = (load_ints(args->owners.mark, leg, live) & OWNER_LEGS) | claim_of(TPC_CLASS_LOOPER, 0);
    Mask going =
        live & (tracks.hits > 0) & (vsqrt(mad(centre_x, centre_x, centre_y * centre_y)) + radius < LOOPER_LIMIT);
    Int row = pick_int(going, pick_int(outward, tracks.last_row, tracks.first_row), 0);
    for (int32_t steps = 1; any(going); steps++) {
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        orbit.x = mad(orbit.csp, step, orbit.x), orbit.y = mad(orbit.snp, step, orbit.y);
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        keep_in_sector(&orbit);
        going &= (orbit.x > rows[0].x - LOOPER_STEP) & (0.5f * PI_F * radius > (float)steps * LOOPER_STEP);
        row = row_at(ctx, row, orbit.x, going);
        const Real steps_per_cm = GATHER(rows, row, steps_per_cm, going);
        const Real from_first_pad = mad(side_of(orbit.sector), orbit.y, GATHER(rows, row, half_width, going));
        const Int time = tracks.time0 + ticks_at_z(ctx, orbit.sector, mad(tgl, (float)steps * step, z));
        claim_around(ctx, args, orbit.sector * TPC_ROWS + row, to_int(from_first_pad * steps_per_cm), time,
                     steps_per_cm, claim, going);
    }
}

#endif
