/* Joins the legs of loopers. Two legs belong together if they turn round at the same place and time, on one circle.
 *
 * Every leg is parametrised outward, so partners have opposite curvature and tan(lambda). A link always leads
 * towards lower z, which rules out loops: to later drift times on side A, through a leg that crosses the electrode,
 * and on to earlier ones on side C. Flight order is decided afterwards. */
#ifndef TPC_LOOPERS_JOIN_LEGS_H
#define TPC_LOOPERS_JOIN_LEGS_H

#include "math/scalar.h"
#include "stages/loopers/kernels.h"
#include "track/material_effects.h"
#include "track/pairing/shortlist.h"
#include "track/row_hits.h"

/* Turns are grouped by the azimuth of their circle's centre. */
enum { AZIMUTH_GROUPS = 36 };
/* A leg that comes from an inner turn may go this much further out (cm) than one that has to come back. */
#define WIDER_FOR_INNER_TURN 100.0f
/* What scattering and energy loss at a turn, which no hit sees, leave unknown: the relative radius, with a part per cm
 * of unseen path; the centre across and along its own direction (cm); the height (cm); and tan(lambda). */
#define RADIUS_BLUR 0.02f
#define RADIUS_BLUR_PER_CM 3e-4f
#define CENTRE_ERROR_ACROSS 0.3f
#define CENTRE_ERROR_ALONG 0.2f
#define HEIGHT_ERROR 0.4f
#define HEIGHT_ERROR_PER_CM 0.01f
#define CLIMB_ERROR 0.02f
#define CLIMB_ERROR_SHARE 0.04f
/* Partners are looked for within this many cm of drift, times 1 + |tan(lambda)|. */
#define TURN_REACH 6.0f

/* The turn that follows a leg's outer end (`way` 1) or precedes its inner end (-1). */
INLINE void describe_turn(const Context *ctx, const DescribeTurns *args, Int index, const Tracks *tracks, int way,
                          Mask early, Int leg_time, Mask live) {
    TrackState end;
    load_state(ctx, way > 0 ? &args->fits->outer : &args->fits->inner, sizeof *args->fits, index, live, &end);
    const Helix *h = &end.helix;
    const Real curvature = ctx->bend * h->p[P_QPT], snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real radius = sign_of(curvature) / vmax(vabs(curvature), LEAST_CURVATURE), size = vabs(radius);
    const Real x = mad(-radius, snp, h->x), y = mad(radius, csp, h->p[P_Y]), distance = vsqrt(mad(x, x, y * y));
    const Real turn = vatan2(mad(x, csp, y * snp), (float)way * sign_of(radius) * mad(x, snp, -y * csp));
    const Real arc = size * vabs(turn), centre_x = mad(x, end.cos_alpha, -y * end.sin_alpha);
    const Real centre_y = mad(x, end.sin_alpha, y * end.cos_alpha);
    const Mask exists =
        (tracks->hits > 0) &
        (distance + size < SETTING(ctx, looper_outer_radius) + (way > 0 ? 0.0f : WIDER_FOR_INNER_TURN)) &
        (everywhere(way > 0) | (distance - size > SETTING(ctx, looper_inner_radius)));
    const Int azimuth = clamp_int(to_int(mad(vatan2(centre_y, centre_x), 0.5f / PI_F, 0.5f) * (float)AZIMUTH_GROUPS), 0,
                                  AZIMUTH_GROUPS - 1);
    const Int kind = one_if(end.sector >= SECTORS_PER_SIDE) * 2 + (way > 0);
    const Int at = 2 * index + one_if(except(early));
    SCATTER(args->turns, at, centre_x, centre_x, live);
    SCATTER(args->turns, at, centre_y, centre_y, live);
    SCATTER(args->turns, at, radius, radius, live);
    SCATTER(args->turns, at, climb, vabs(h->p[P_TGL]), live);
    SCATTER(args->turns, at, vagueness, vmin(vsqrt(COV(h, P_QPT, P_QPT)) * vabs(ctx->bend * radius), 1.0f), live);
    SCATTER(args->turns, at, distance, arc, live);
    SCATTER_INT(args->turns, at, time,
                tracks->time0 + ticks_at_z(ctx, end.sector, mad((float)way * arc, h->p[P_TGL], h->p[P_Z])), live);
    SCATTER_INT(args->turns, at, leg_time, leg_time, live);
    SCATTER_INT(args->turns, at, group, pick_int(exists, kind * AZIMUTH_GROUPS + azimuth, NONE), live);
}

KERNEL describe_turns(const Context *ctx, const DescribeTurns *args, Int index, Mask live) {
    const Tracks tracks = load_tracks(&args->legs, index, live);
    const Int inner_sector = GATHER_INT(args->fits, index, inner.sector, live);
    const Int outer_sector = GATHER_INT(args->fits, index, outer.sector, live);
    const Int inner = ticks_at_z(ctx, inner_sector, GATHER(args->fits, index, inner.param[P_Z], live));
    const Int outer = ticks_at_z(ctx, outer_sector, GATHER(args->fits, index, outer.param[P_Z], live));
    /* For a leg that crosses the electrode the sides decide, so that no link leads from C back to A. */
    const Real rise = side_of(outer_sector) - side_of(inner_sector) +
                      clamp_abs(GATHER(args->fits, index, inner.param[P_TGL], live), 1.0f);
    const Int leg_time = tracks.time0 + ((inner + outer) >> 1);
    for (int way = -1; way <= 1; way += 2)
        describe_turn(ctx, args, index, &tracks, way, way > 0 ? (Mask)(rise > 0.0f) : except(rise > 0.0f), leg_time,
                      live);
}

KERNEL key_turns(const Context *ctx, const KeyTurns *args, int32_t index) {
    (void)ctx;
    const Turn *early = &args->turns[2 * (int64_t)index];
    args->out.keys[index] = time_key(early->group == NONE ? NO_GROUP : early->group, early->time);
    args->out.order[index] = index;
}

/* The differences in centre (across and along the radius), height, climb and size, and their chi2. */
INLINE float compare_turns(const Context *ctx, const Turn *late, const Turn *early, float residual[5], float sigma[5]) {
    const float size = 0.5f * (fabsf(late->radius) + fabsf(early->radius)), climb = 0.5f * (late->climb + early->climb);
    const float vagueness = late->vagueness + early->vagueness, unseen = late->distance + early->distance;
    const float dx = early->centre_x - late->centre_x, dy = early->centre_y - late->centre_y;
    const float per_distance = 1.0f / sqrtf(late->centre_x * late->centre_x + late->centre_y * late->centre_y + 1.0f);
    const float blur = RADIUS_BLUR + vagueness + RADIUS_BLUR_PER_CM * unseen;
    residual[0] = (dy * late->centre_x - dx * late->centre_y) * per_distance;
    residual[1] = (float)(early->time - late->time) * ctx->drift_per_tick;
    residual[2] = (dx * late->centre_x + dy * late->centre_y) * per_distance;
    residual[3] = early->climb - late->climb;
    residual[4] = fabsf(early->radius) - fabsf(late->radius);
    sigma[0] = CENTRE_ERROR_ACROSS + 0.5f * blur * size;
    sigma[1] = HEIGHT_ERROR + HEIGHT_ERROR_PER_CM * unseen + climb * sigma[0];
    sigma[2] = sigma[4] = CENTRE_ERROR_ALONG + 0.5f * blur * size;
    sigma[3] = CLIMB_ERROR + CLIMB_ERROR_SHARE * climb;
    float chi2 = 0.0f;
    UNROLL for (int i = 0; i < 5; i++) chi2 += residual[i] * residual[i] / (sigma[i] * sigma[i]);
    return chi2;
}

KERNEL find_next_legs(const Context *ctx, const FindNextLegs *args, int32_t index) {
    const Turn *late = &args->turns[2 * (int64_t)index + 1];
    Shortlist list = empty_shortlist(2.0f * SETTING(ctx, looper_chi2));
    const int32_t reach =
        (int32_t)scalar_clamp((TURN_REACH + TURN_REACH * late->climb) / ctx->drift_per_tick, 0.0f, 1e6f);
    const int32_t side = late->group < 2 * AZIMUTH_GROUPS ? 1 : -1;
    for (int k = -1; k <= 1 && late->group != NONE; k++) {
        const int32_t group =
            late->group - late->group % AZIMUTH_GROUPS + (late->group + AZIMUTH_GROUPS + k) % AZIMUTH_GROUPS;
        const uint64_t last_key = time_key(group, late->time + reach);
        int32_t place = first_key_from(&args->early, time_key(group, late->time - reach));
        for (; place < args->early.count && args->early.keys[place] <= last_key; place++) {
            const int32_t other = args->early.order[place];
            const Turn *early = &args->turns[2 * (int64_t)other];
            float residual[5], sigma[5];
            const int32_t onward = side * (early->leg_time - late->leg_time) + (other > index);
            if (early->radius * late->radius > 0.0f || onward <= 0) continue;
            const float chi2 = compare_turns(ctx, late, early, residual, sigma);
            if (sigma[0] < SETTING(ctx, looper_centre_error)) consider(&list, other, chi2);
        }
    }
    store_shortlist(&args->out, index, &list);
}

KERNEL judge_legs(const Context *ctx, const JudgeLegs *args, int32_t index) {
    TpcMergePair *pair = &args->pairs[index];
    pair->kind = TPC_MERGE_LOOPER_LEGS;
    pair->gap = 0;
    pair->chi2 = pair->cost = compare_turns(ctx, &args->turns[2 * (int64_t)pair->first + 1],
                                            &args->turns[2 * (int64_t)pair->second], pair->residual, pair->sigma);
    UNROLL for (int i = 0; i < 5; i++) pair->residual[i] += 0.0f;
    pair->limit = SETTING(ctx, looper_chi2);
    pair->verdict = pair->chi2 > pair->limit ? TPC_MERGE_CUT_CHI2 : TPC_MERGE_ACCEPTED;
}

#endif
