/* Searches a pad row for a track's hit: the one with the highest log-likelihood ratio. */
#ifndef TPC_TRACK_SEARCH_H
#define TPC_TRACK_SEARCH_H

#include "model/likelihood.h"
#include "track/measurement.h"
#include "track/window.h"

/* Position variance (cm^2) that the window allows for faint, single-pad and merged clusters. */
#define WINDOW_ALLOWANCE 0.035f
/* Bounds (cm) on the half width of a window. */
#define NARROWEST_WINDOW 0.1f
#define WIDEST_WINDOW 5.0f
/* Just inside the time range, so that no result depends on where the cells begin. */
#define WINDOW_EDGE 0.98f
/* A runner-up is remembered if its log-likelihood ratio is within this of the best. */
#define RUNNER_UP_MARGIN 1.5f
/* A hit is a rival of the nearest if its distance^2, in units of the window, is no more than this greater. */
#define RIVAL_MARGIN 0.25f
/* Another part of a long crossing is taken if its log-likelihood ratio is within this of the best, and no lower than
 * the second. */
#define PART_MARGIN 4.0f
#define LEAST_PART_RATIO (-1.0f)
/* A track up to this far (pads) beyond the centre of a row's last pad still leaves a cluster. */
#define PAD_PLANE_MARGIN 0.25f
/* Below this log-likelihood ratio, a hit is hardly likelier to be the track's than not. */
#define DOUBTFUL_RATIO 0.5f
#define NO_RATIO (-1e9f)

enum { RANKED = 1 + ROW_HIT_OTHERS };

typedef struct {
    RowHits row_hit; /* the best hit with its other parts or runners-up */
    Measurement measurement;
    Real log_likelihood_ratio, chi2;
    Mask on_pads;
} Choice;

/* The hits nearest to a prediction. A key is a distance^2 in units of the window, with the hit's place in the window
 * in its low bits. */
typedef struct {
    Int begin, keys[RANKED];
} Nearest;

enum { PLACE_BITS = 255, NO_KEY = 0x7f000000 };

INLINE Nearest find_nearest(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                            int32_t step, Mask *on_pads, Mask active) {
    const RowGeometry *row = &ctx->geometry->rows[crossing->row];
    const float sigmas = SETTING(ctx, search_window);
    const Position typical = typical_errors(ctx, crossing);
    const Real variance_y = crossing->at.yy + typical.yy + WINDOW_ALLOWANCE;
    const Real variance_z = crossing->at.zz + typical.zz + WINDOW_ALLOWANCE;
    const Real pads = clamp(sigmas * rough_sqrt(variance_y), NARROWEST_WINDOW, WIDEST_WINDOW) * row->steps_per_cm;
    const Real ticks = clamp(sigmas * rough_sqrt(variance_z), NARROWEST_WINDOW, WIDEST_WINDOW) * ctx->ticks_per_cm;
    const Real y = side_of(state->sector) * (crossing->at.y + state->shift_y);
    const Int pad = to_int((y + row->half_width) * row->steps_per_cm), pad_reach = to_int(pads);
    const Int time_reach = to_int(ticks);
    const Int time = state->time0 + ticks_at_z(ctx, state->sector, crossing->at.z + state->shift_z);
    *on_pads = vabs(y) < row->half_width + PAD_PLANE_MARGIN * row->pad_width;
    Window window = open_window(hits, state->sector * TPC_ROWS + crossing->row, time - time_reach, time + time_reach,
                                pad - pad_reach, pad + pad_reach, active);

    const Real rise = -side_of(state->sector) * crossing->slope_z * ((float)step * row->pad_height * ctx->ticks_per_cm);
    prefetch_windows(hits, state->sector, crossing->row, step, time - time_reach, to_int(rise));

    const Real per_pads = rough_inverse(pads), per_ticks = rough_inverse(ticks);
    Nearest nearest = {window.begin, {INT(NO_KEY), INT(NO_KEY), INT(NO_KEY)}};
    do {
        for (Batch batch = next_batch(hits, &window, ALL_HITS); any(batch.bits != 0);) {
            const Mask has = batch.bits != 0;
            const Int hit = next_in_batch(&batch);
            const Hits read = load_hits(hits, hit, has);
            const Real across = to_real((read.where & HIT_PAD) - pad) * per_pads;
            const Real later = to_real((read.when & HIT_TIME) - time) * per_ticks;
            const Real distance2 = mad(across, across, later * later);
            Int key = pick_int(has & (distance2 < WINDOW_EDGE),
                               (as_int(distance2) & ~PLACE_BITS) | (hit - nearest.begin), NO_KEY);
            UNROLL for (int k = 0; k < RANKED; k++) {
                const Int further = vmax_int(key, nearest.keys[k]);
                nearest.keys[k] = vmin_int(key, nearest.keys[k]);
                key = further;
            }
        }
    } while (any(has_more(&window)));
    return nearest;
}

/* The candidates in order of their log-likelihood ratio. A code is a hit's place in the window, and whether it is
 * PARTIAL. */
typedef struct {
    Real ratios[RANKED];
    Int codes[RANKED];
} Ranking;

enum { PARTIAL = PLACE_BITS + 1 };

INLINE void rank_candidate(Ranking *ranking, Real ratio, Int code) {
    UNROLL for (int k = 0; k < RANKED; k++) {
        const Mask better = ratio > ranking->ratios[k];
        const Real other_ratio = pick(better, ranking->ratios[k], ratio);
        const Int other_code = pick_int(better, ranking->codes[k], code);
        ranking->ratios[k] = pick(better, ratio, ranking->ratios[k]),
        ranking->codes[k] = pick_int(better, code, ranking->codes[k]);
        ratio = other_ratio, code = other_code;
    }
}

/* The other parts of the best candidate's crossing, or else its runners-up, as bits of RowHit.info. */
INLINE Int others_of(const Ranking *ranking) {
    const Mask split = has_flag(ranking->codes[0], PARTIAL);
    const Real least =
        pick(split, vmax(ranking->ratios[0] - PART_MARGIN, LEAST_PART_RATIO), ranking->ratios[0] - RUNNER_UP_MARGIN);
    Int info = INT(0);
    UNROLL for (int k = 1; k < RANKED; k++) {
        const Mask belongs = (ranking->ratios[k] > least) & (except(split) | has_flag(ranking->codes[k], PARTIAL));
        const Int distance = (ranking->codes[k] & PLACE_BITS) - (ranking->codes[0] & PLACE_BITS);
        info |=
            other_lane_bits(pick_int(belongs & (distance > -OTHER_SIGN) & (distance < OTHER_SIGN), distance, 0), k - 1);
    }
    return info | flag_if(split & (info != 0), ROW_HIT_SPLIT);
}

/* What a search is asked. */
typedef struct {
    Mask active;   /* these lanes search */
    Real least;    /* for hits with at least this log-likelihood ratio */
    RowHits given; /* the others get this measured */
    int32_t step;  /* the way to the next row */
} Request;

/* Ranks the candidates near crossing->at. The error model is dear, so it sees only the nearest hit and its close
 * rivals. The nearest comes last, since its measurement is mostly the one that is wanted. Returns the lanes in which
 * it is not. */
INLINE Mask choose_hit(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                       const Request *request, Choice *choice) {
    const Nearest nearest = find_nearest(ctx, hits, state, crossing, request->step, &choice->on_pads, request->active);
    const Real rival = pick(crossing->is_long, 1.0f, as_real(nearest.keys[0] & ~PLACE_BITS) + RIVAL_MARGIN);
    const Int limit = as_int(vmin(rival, 1.0f));
    const int rivals = any(nearest.keys[2] < limit) ? 2 : any(nearest.keys[1] < limit);
    Ranking ranking = {{REAL(NO_RATIO), REAL(NO_RATIO), REAL(NO_RATIO)}, {INT(0), INT(0), INT(0)}};
    NO_UNROLL for (int k = rivals; k >= 0; k--) {
        const Int key = k == 0 ? nearest.keys[0] : k == 1 ? nearest.keys[1] : nearest.keys[2];
        const LocalCluster cluster = read_cluster_in_row(
            ctx, state, crossing->row, load_hits(hits, nearest.begin + (key & PLACE_BITS), key < limit));
        choice->measurement = measure_cluster(ctx, crossing, &cluster);
        const Real ratio = log_likelihood_ratio(ctx, crossing, &choice->measurement, &choice->chi2);
        rank_candidate(&ranking, pick((key < limit) & (ratio > request->least), ratio, NO_RATIO),
                       (key & PLACE_BITS) | flag_if(choice->measurement.partial, PARTIAL));
    }
    const Mask found = ranking.ratios[0] > NO_RATIO;
    const Int place = ranking.codes[0] & PLACE_BITS;
    choice->log_likelihood_ratio = ranking.ratios[0];
    choice->row_hit.hit = pick_int(found, nearest.begin + place, NONE);
    choice->row_hit.info = rivals ? pick_int(found, others_of(&ranking), 0) : INT(0);
    return found & ((place != (nearest.keys[0] & PLACE_BITS)) | has_flag(choice->row_hit.info, ROW_HIT_SPLIT));
}

/* Takes a row's best hit or the given one, and measures it. */
ROUTINE void search_row(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                        const Request *request, Choice *choice) {
    const Mask searches = request->active;
    Mask unmeasured = everywhere(true);
    choice->row_hit = request->given, choice->log_likelihood_ratio = REAL(NO_RATIO), choice->on_pads = everywhere(true);
    if (any(searches)) {
        unmeasured =
            choose_hit(ctx, hits, state, crossing, request, choice) | (except(searches) & (request->given.hit >= 0));
        choice->row_hit = pick_row_hits(searches, choice->row_hit, request->given);
        choice->on_pads |= except(searches);
    }
    const Mask found = choice->row_hit.hit >= 0;
    if (any(unmeasured)) {
        measure_row_hit(ctx, hits, state, crossing, choice->row_hit, load_hits(hits, choice->row_hit.hit, found),
                        &choice->measurement);
        choice->log_likelihood_ratio = pick(searches, choice->log_likelihood_ratio,
                                            log_likelihood_ratio(ctx, crossing, &choice->measurement, &choice->chi2));
    }
    choice->measurement.taken &= found;
    const Int marks = flag_if(crossing->steep, ROW_HIT_STEEP) |
                      flag_if(found & choice->measurement.merged, ROW_HIT_MERGED) |
                      flag_if(choice->log_likelihood_ratio < DOUBTFUL_RATIO, VERDICT_DOUBTFUL);
    choice->row_hit.info = (choice->row_hit.info & ~ROW_HIT_SECTOR) | state->sector | pick_int(searches, marks, 0);
}

#endif
