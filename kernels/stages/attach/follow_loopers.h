/* Follows a looper's helix beyond each end of a leg, and claims the clusters on its way. */
#ifndef TPC_ATTACH_FOLLOW_LOOPERS_H
#define TPC_ATTACH_FOLLOW_LOOPERS_H

#include "stages/attach/kernels.h"
#include "track/search/window.h"
#include "track/sets/row_hits.h"
#include "track/state/distorted_rows.h"

/* The helix is followed in steps of a row, but at most so long, and claims clusters within this reach
 * (both cm). */
#define LONGEST_LOOPER_STEP 1.5f
#define LOOPER_REACH 1.0f
/* Only a track that stays within this radius (cm) comes back. */
#define LOOPER_LIMIT 258.0f
/* Paths are sorted into so many classes of length, each this wide (cm). */
enum { LENGTH_CLASSES = 8 };
#define LENGTH_STEP 32.0f

/* The distortion is looked up every so many steps. */
enum { STEPS_PER_SHIFT = 4 };

/* A point on a helix, where it is measured, with its heading; in the frame of the sector that it is in. */
typedef struct {
    Real x, y, z, csp, snp;
    Shifts shift; /* from there to its true place */
    Int sector;
} Orbit;

INLINE void rotate_pair(Real *a, Real *b, Real cosine, Real sine) {
    const Real old_a = *a;
    *a = mad(old_a, cosine, -*b * sine), *b = mad(old_a, sine, *b * cosine);
}

INLINE void keep_in_sector(const Context *ctx, Orbit *orbit) {
    const Int turn = one_if(orbit->y > orbit->x * TAN_HALF_SECTOR) - one_if(orbit->y < -orbit->x * TAN_HALF_SECTOR);
    const Real cosine = pick(turn != 0, COS_SECTOR, 1.0f), sine = to_real(turn) * -SIN_SECTOR;
    rotate_pair(&orbit->x, &orbit->y, cosine, sine);
    rotate_pair(&orbit->csp, &orbit->snp, cosine, sine);
    if (ctx->has_distortion) rotate_pair(&orbit->shift.x, &orbit->shift.y, cosine, sine);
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

/* Takes on the distortion at its place in `row`. The true place stays as it is. */
INLINE void renew_shift(const Context *ctx, Orbit *orbit, Int row, Mask mask) {
    const Shifts old = orbit->shift;
    look_up_shifts(ctx, orbit->sector, row, orbit->y, orbit->z, mask, &orbit->shift);
    orbit->x += old.x - orbit->shift.x;
    orbit->y += old.y - orbit->shift.y;
    orbit->z += old.z - orbit->shift.z;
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

/* Half a turn, or a quarter if another leg meets this one there. */
INLINE float path_length_from(const Context *ctx, const KeyLoopers *args, int32_t leg, bool outer) {
    const StoredState *state = outer ? &args->fits[leg].outer : &args->fits[leg].inner;
    const float curvature = ctx->bend * state->param[P_QPT], snp = state->param[P_SNP];
    if (args->legs.at[leg].hits == 0 || !(fabsf(curvature) * LOOPER_LIMIT > 1.0f)) return 0.0f;
    const float to_centre = 1.0f / curvature, radius = fabsf(to_centre);
    const float x = state->x - to_centre * snp, y = state->param[P_Y] + to_centre * sqrtf(1.0f - snp * snp);
    if (!(x * x + y * y < (LOOPER_LIMIT - radius) * (LOOPER_LIMIT - radius))) return 0.0f;
    const Paths *paths = &args->flights.paths;
    const bool is_met = (outer == (args->flights.inward[leg] != 0) ? paths->previous : paths->next)[leg] != NONE;
    return (is_met ? 0.5f * PI_F : PI_F) * radius;
}

/* By sector, so that a batch reads the same hits, and then by falling length. Ends that lead nowhere come last. */
KERNEL key_loopers(const Context *ctx, const KeyLoopers *args, int32_t end) {
    const int32_t leg = end / LEG_ENDS;
    const float length = args->length[end] = path_length_from(ctx, args, leg, end % LEG_ENDS != 0);
    const int32_t shortness = max_int(LENGTH_CLASSES - 1 - (int32_t)(length * (1 / LENGTH_STEP)), 0);
    args->out.keys[end] = (uint64_t)(length > 0.0f ? args->fits[leg].outer.sector * LENGTH_CLASSES + shortness
                                                   : (1 << LOOPER_KEY_BITS) - 1);
    args->out.order[end] = end;
}

/* Follows the helix on from a leg's outer end, or back from its inner end. */
KERNEL follow_loopers(const Context *ctx, const FollowLoopers *args, Int item, Mask live) {
    const RowGeometry *rows = ctx->geometry->rows;
    const Int end = load_ints(args->order, item, live), leg = end >> 1;
    const Real length = load_reals(args->length, end, live);
    Mask going = live & (length > 0.0f);
    if (!any(going)) return;
    const Mask outward = (end & 1) != 0;
    const Tracks tracks = load_tracks(&args->source.tracks, leg, going);
#define AT_END(gather, choose, field)                                                                                  \
    choose(outward, gather(args->fits, leg, outer.field, going), gather(args->fits, leg, inner.field, going))
    const Real snp = AT_END(GATHER, pick, param[P_SNP]), tgl = AT_END(GATHER, pick, param[P_TGL]);
    const Real curvature = ctx->bend * AT_END(GATHER, pick, param[P_QPT]);
    Orbit orbit = {AT_END(GATHER, pick, x),
                   AT_END(GATHER, pick, param[P_Y]),
                   AT_END(GATHER, pick, param[P_Z]),
                   cosine_from(snp),
                   snp,
                   no_shifts(),
                   AT_END(GATHER_INT, pick_int, sector)};
#undef AT_END
    const Real way = pick(outward, 1.0f, -1.0f);
    Real left = length;
    const Int claim = (OWNER_LEGS - leg) | claim_of(TPC_CLASS_LOOPER, 0);
    Int row = pick_int(going, pick_int(outward, tracks.last_row, tracks.first_row), 0);
    if (ctx->has_distortion) renew_shift(ctx, &orbit, row, going);
    for (int32_t steps = 1; any(going); steps++) {
        if (ctx->has_distortion && steps % STEPS_PER_SHIFT == 1) renew_shift(ctx, &orbit, row, going);
        const Real height = GATHER(rows, row, pad_height, going);
        const Real size = vmin(height * rough_inverse(vmax(vabs(orbit.csp), 0.1f)), LONGEST_LOOPER_STEP),
                   step = way * size;
        const Real half_sine = clamp_abs(0.5f * curvature * step, 0.5f), half_cosine = cosine_from(half_sine);
        left -= size;
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        orbit.x = mad(orbit.csp, step, orbit.x), orbit.y = mad(orbit.snp, step, orbit.y);
        orbit.z = mad(tgl, step, orbit.z);
        rotate_pair(&orbit.csp, &orbit.snp, half_cosine, half_sine);
        keep_in_sector(ctx, &orbit);
        going &= (orbit.x > rows[0].x - rows[0].pad_height) & (left > 0.0f);
        row = row_at(ctx, row, orbit.x, going);
        const Real steps_per_cm = GATHER(rows, row, steps_per_cm, going);
        const Real from_first_pad = mad(side_of(orbit.sector), orbit.y, GATHER(rows, row, half_width, going));
        const Int time = tracks.time0 + ticks_at_z(ctx, orbit.sector, orbit.z);
        claim_around(ctx, args, orbit.sector * TPC_ROWS + row, to_int(from_first_pad * steps_per_cm), time,
                     steps_per_cm, claim, going);
    }
}

#endif
