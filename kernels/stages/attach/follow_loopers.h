/* Follows a looper's helix for half a turn beyond each end of a leg, and claims the clusters on its way. */
#ifndef TPC_ATTACH_FOLLOW_LOOPERS_H
#define TPC_ATTACH_FOLLOW_LOOPERS_H

#include "stages/attach/owners.h"
#include "track/sets/row_hits.h"
#include "track/state/material_effects.h"

/* The helix is followed in steps of the smallest pad height, and claims clusters within this reach (both cm). */
#define LOOPER_STEP 0.75f
#define LOOPER_REACH 1.0f
/* Only a track that stays within this radius (cm) comes back. */
#define LOOPER_LIMIT 258.0f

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

/* Follows the helix on from a leg's outer end (`way` 1) or back from its inner end (-1). */
ROUTINE void claim_looper_path(const Context *ctx, const ClaimClusters *args, Int index, int way, Mask live) {
    const RowGeometry *rows = ctx->geometry->rows;
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    TrackState end;
    load_state(ctx, way > 0 ? &args->fits->outer : &args->fits->inner, sizeof *args->fits, index, live, &end);
    const Real *p = end.helix.p, curvature = ctx->bend * p[P_QPT],
               radius = 1.0f / vmax(vabs(curvature), LEAST_CURVATURE);
    Orbit orbit = {end.helix.x, p[P_Y], cosine_from(p[P_SNP]), p[P_SNP], end.sector};
    const Real centre_x = mad(-sign_of(curvature) * radius, orbit.snp, orbit.x);
    const Real centre_y = mad(sign_of(curvature) * radius, orbit.csp, orbit.y);
    const float step = (float)way * LOOPER_STEP;
    const Real half_sine = clamp_abs(0.5f * curvature * step, 0.5f), half_cosine = cosine_from(half_sine);
    Mask going = live & (vsqrt(mad(centre_x, centre_x, centre_y * centre_y)) + radius < LOOPER_LIMIT);
    Int row = pick_int(going, way > 0 ? tracks.last_row : tracks.first_row, 0);
    for (int32_t steps = 1; any(going); steps++) {
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        orbit.x = mad(orbit.csp, step, orbit.x), orbit.y = mad(orbit.snp, step, orbit.y);
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        keep_in_sector(&orbit);
        going &= (orbit.x > rows[0].x - LOOPER_STEP) & (PI_F * radius > (float)steps * LOOPER_STEP);
        row = row_at(ctx, row, orbit.x, going);
        const Real steps_per_cm = GATHER(rows, row, steps_per_cm, going);
        const Real from_first_pad = mad(side_of(orbit.sector), orbit.y, GATHER(rows, row, half_width, going));
        const Int time = tracks.time0 + ticks_at_z(ctx, orbit.sector, mad(p[P_TGL], (float)steps * step, p[P_Z]));
        claim_around(ctx, args, orbit.sector * TPC_ROWS + row, to_int(from_first_pad * steps_per_cm), time,
                     LOOPER_REACH, steps_per_cm, TPC_CLASS_LOOPER, index, going);
    }
}

KERNEL follow_loopers(const Context *ctx, const ClaimClusters *args, Int item, Mask live) {
    const Int index = load_ints(args->order, item, live);
    live &= GATHER_INT(args->source.tracks.at, index, hits, live) > 0;
    NO_UNROLL for (int way = -1; way <= 1; way += 2) claim_looper_path(ctx, args, index, way, live);
}

#endif
