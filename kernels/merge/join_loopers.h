/* Joins the legs of loopers. Two legs belong together if they turn round at the same place and time, on one circle.
 *
 * Every leg is parametrised outward, so partners have opposite curvature and tan(lambda). A link always leads
 * towards lower z, which rules out loops: to later drift times on side A, through a leg that crosses the electrode,
 * and on to earlier ones on side C. Flight order is decided afterwards. */
#ifndef TPC_JOIN_LOOPERS_H
#define TPC_JOIN_LOOPERS_H

#include "fit/slots.h"
#include "fit/walker.h"
#include "merge/pairs.h"

/* A leg has its early turn, the one at higher z, at 2 * track, and its late one after it. */
enum { AZIMUTH_GROUPS = 36 };
/* A turn must lie within these radii (cm); beyond them the particle meets too much material. */
#define INNERMOST_TURN 60.0f
#define OUTERMOST_TURN 265.0f
/* Legs whose centres are less sure than this (cm) would too often match by chance. */
#define VAGUEST_CENTRE 3.0f

/* The turn that follows a leg's outer end (`way` 1) or precedes its inner end (-1). */
INLINE void describe_turn(const Work *w, Int index, const Tracks *tracks, int way, Mask early, Int leg_time,
                          Mask live) {
    Walker end;
    load_state(w, way > 0 ? &w->fits->outer : &w->fits->inner, sizeof *w->fits, index, live, &end);
    const Helix *h = &end.helix;
    const Real curvature = w->bend * h->p[P_QPT], snp = h->p[P_SNP], csp = cosine_from(snp);
    const Real radius = sign_of(curvature) / greater(magnitude(curvature), 1e-4f), size = magnitude(radius);
    const Real x = mad(-radius, snp, h->x), y = mad(radius, csp, h->p[P_Y]), distance = root(mad(x, x, y * y));
    const Real turn = angle_of(mad(x, csp, y * snp), (float)way * sign_of(radius) * mad(x, snp, -y * csp));
    const Real arc = size * magnitude(turn), centre_x = mad(x, end.cos_alpha, -y * end.sin_alpha);
    const Real centre_y = mad(x, end.sin_alpha, y * end.cos_alpha);
    const Mask exists = (tracks->hits > 0) & (distance + size < OUTERMOST_TURN + (way > 0 ? 0.0f : 100.0f)) &
                        (everywhere(way > 0) | (distance - size > INNERMOST_TURN));
    const Int azimuth = clamp_int(to_int(mad(angle_of(centre_y, centre_x), 0.5f / PI_F, 0.5f) * (float)AZIMUTH_GROUPS),
                                  0, AZIMUTH_GROUPS - 1);
    const Int kind = one_if(end.sector >= SECTORS_PER_SIDE) * 2 + (way > 0);
    const Int at = 2 * index + one_if(except(early));
    SCATTER(w->turns, at, centre_x, centre_x, live);
    SCATTER(w->turns, at, centre_y, centre_y, live);
    SCATTER(w->turns, at, radius, radius, live);
    SCATTER(w->turns, at, climb, magnitude(h->p[P_TGL]), live);
    SCATTER(w->turns, at, vagueness, lesser(root(COV(h, P_QPT, P_QPT)) * magnitude(w->bend * radius), 1.0f), live);
    SCATTER(w->turns, at, distance, arc, live);
    SCATTER_INT(w->turns, at, time,
                tracks->time0 + ticks_at_z(w, end.sector, mad((float)way * arc, h->p[P_TGL], h->p[P_Z])), live);
    SCATTER_INT(w->turns, at, leg_time, leg_time, live);
    SCATTER_INT(w->turns, at, group, pick_int(exists, kind * AZIMUTH_GROUPS + azimuth, NONE), live);
}

KERNEL describe_turns(const Work *w, Int index, Mask live) {
    const Tracks tracks = load_tracks(&w->tracks, index, live);
    const Int inner_sector = GATHER_INT(w->fits, index, inner.sector, live);
    const Int outer_sector = GATHER_INT(w->fits, index, outer.sector, live);
    const Int inner = ticks_at_z(w, inner_sector, GATHER(w->fits, index, inner.param[P_Z], live));
    const Int outer = ticks_at_z(w, outer_sector, GATHER(w->fits, index, outer.param[P_Z], live));
    /* For a leg that crosses the electrode the sides decide, so that no link leads from C back to A. */
    const Real rise =
        side_of(outer_sector) - side_of(inner_sector) + within(GATHER(w->fits, index, inner.param[P_TGL], live), 1.0f);
    const Int leg_time = tracks.time0 + ((inner + outer) >> 1);
    for (int way = -1; way <= 1; way += 2)
        describe_turn(w, index, &tracks, way, way > 0 ? (Mask)(rise > 0.0f) : except(rise > 0.0f), leg_time, live);
}

KERNEL key_turns(const Work *w, int32_t index) {
    const Turn *early = &w->turns[2 * (int64_t)index];
    w->keys[index] = place_key(w, early->group == NONE ? NO_GROUP : early->group, early->time);
    w->order[index] = index;
}

/* The differences in centre (across and along the radius), height, climb and size, and their chi2. */
INLINE float compare_turns(const Work *w, const Turn *late, const Turn *early, float residual[5], float sigma[5]) {
    const float size = 0.5f * (fabsf(late->radius) + fabsf(early->radius)), climb = 0.5f * (late->climb + early->climb);
    const float vagueness = late->vagueness + early->vagueness, unseen = late->distance + early->distance;
    const float dx = early->centre_x - late->centre_x, dy = early->centre_y - late->centre_y;
    const float per_distance = 1.0f / sqrtf(late->centre_x * late->centre_x + late->centre_y * late->centre_y + 1.0f);
    const float blur = 0.02f + vagueness + 3e-4f * unseen;
    residual[0] = (dy * late->centre_x - dx * late->centre_y) * per_distance;
    residual[1] = (float)(early->time - late->time) * w->drift_per_tick;
    residual[2] = (dx * late->centre_x + dy * late->centre_y) * per_distance;
    residual[3] = early->climb - late->climb;
    residual[4] = fabsf(early->radius) - fabsf(late->radius);
    sigma[0] = 0.3f + 0.5f * blur * size;
    sigma[1] = 0.4f + 0.01f * unseen + climb * sigma[0];
    sigma[2] = sigma[4] = 0.2f + 0.5f * blur * size;
    sigma[3] = 0.02f + 0.04f * climb;
    float chi2 = 0.0f;
    UNROLL for (int i = 0; i < 5; i++) chi2 += residual[i] * residual[i] / (sigma[i] * sigma[i]);
    return chi2;
}

KERNEL find_next_legs(const Work *w, int32_t index) {
    const Turn *late = &w->turns[2 * (int64_t)index + 1];
    Shortlist list = empty_shortlist(2.0f * SETTING(w, looper_chi2));
    const int32_t reach = (int32_t)scalar_clamp((6.0f + 6.0f * late->climb) / w->drift_per_tick, 0.0f, 1e6f);
    const int32_t side = late->group < 2 * AZIMUTH_GROUPS ? 1 : -1;
    for (int k = -1; k <= 1 && late->group != NONE; k++) {
        const int32_t group =
            late->group - late->group % AZIMUTH_GROUPS + (late->group + AZIMUTH_GROUPS + k) % AZIMUTH_GROUPS;
        const uint64_t last_key = place_key(w, group, late->time + reach);
        int32_t place = first_key_from(w->keys, w->tracks.count, place_key(w, group, late->time - reach));
        for (; place < w->tracks.count && w->keys[place] <= last_key; place++) {
            const int32_t other = w->order[place];
            const Turn *early = &w->turns[2 * (int64_t)other];
            float residual[5], sigma[5];
            const int32_t onward = side * (early->leg_time - late->leg_time) + (other > index);
            if (early->radius * late->radius > 0.0f || onward <= 0) continue;
            const float chi2 = compare_turns(w, late, early, residual, sigma);
            if (sigma[0] < VAGUEST_CENTRE) consider(&list, other, chi2);
        }
    }
    store_shortlist(w, index, &list);
}

KERNEL judge_legs(const Work *w, int32_t index) {
    TpcMergePair *pair = &w->pairs[index];
    pair->kind = TPC_MERGE_LOOPER_LEGS;
    pair->gap = 0;
    pair->chi2 = pair->cost = compare_turns(w, &w->turns[2 * (int64_t)pair->first + 1],
                                            &w->turns[2 * (int64_t)pair->second], pair->residual, pair->sigma);
    UNROLL for (int i = 0; i < 5; i++) pair->residual[i] += 0.0f;
    pair->limit = SETTING(w, looper_chi2);
    pair->verdict = pair->chi2 > pair->limit ? TPC_MERGE_CUT_CHI2 : TPC_MERGE_ACCEPTED;
}

#endif
