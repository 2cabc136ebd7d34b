/* Searches a pad row for a track's hit.
 *
 * The error model is dear, so it sees one candidate only: the hit nearest to the prediction, in units of the window,
 * where a faint one counts as further off. Its log-likelihood ratio then decides whether the track takes it. */
#ifndef TPC_TRACK_SEARCH_H
#define TPC_TRACK_SEARCH_H

#include "detector/response.h"
#include "model/likelihood.h"
#include "track/search/window.h"
#include "track/state/measurement.h"

/* Position variance (cm^2) that the window allows for faint, single-pad and merged clusters. */
#define WINDOW_ALLOWANCE 0.035f
/* Bounds (cm) on the half width of a window. */
#define NARROWEST_WINDOW 0.1f
#define WIDEST_WINDOW 5.0f
/* Just inside the time range, so that no result depends on where the cells begin. */
#define WINDOW_EDGE 0.98f
/* In units of the window squared: a runner-up is remembered if it is within this of the nearest, and a faint hit counts
 * as so much further. */
#define RUNNER_UP_MARGIN 0.15f
#define FAINT_DISTANCE2 0.2f
/* Another part of a long crossing lies within this distance (cm) of the track's line through the first. No part has
 * more than so many times the whole crossing's typical charge, which one clump of ionisation can exceed. */
#define PART_DISTANCE 0.3f
#define HEAVIEST_PART 2.0f
/* A track up to this far (pads) beyond the centre of a row's last pad still leaves a cluster. */
#define PAD_PLANE_MARGIN 0.25f
/* Below this log-likelihood ratio, a hit is hardly likelier to be the track's than not. */
#define DOUBTFUL_RATIO 0.5f

/* A seed takes only free hits, and those within this share of the window: a wrong one would mislead it, and the rebuild
 * brings in what it leaves. */
typedef enum { FOLLOW_SEEDS, FOLLOW_TRACKS } Following;
#define SEED_WINDOW_SHARE 0.65f
/* Where a crossing is long, seeds and tracks alike get this share. A seed must take all its parts, or the rest would
 * make a second track. */
#define LONG_WINDOW_SHARE 0.9f

enum { RANKED = 1 + ROW_HIT_OTHERS };

typedef struct {
    RowHits row_hit; /* the best hit with its other parts or runners-up */
    Measurement measurement;
    Real log_likelihood_ratio, chi2;
    Mask on_pads; /* the track comes by a pad that is not known to be dead */
} Choice;

/* The hits nearest to a prediction. A key is a distance^2 in units of the window, with the hit's place in the window
 * in its low bits. Places count from where a cell begins, so only their differences and their order may be used. */
typedef struct {
    Int begin, keys[RANKED];
    Hits best; /* the first key's */
} Nearest;

enum { PLACE_BITS = 255, NO_KEY = 0x7f000000 };

/* A GPU would wait for each of a window's hits in turn, so it asks for so many at once. */
enum { READ_TOGETHER = TPC_GPU ? 4 : 1 };

INLINE void rank_hit(Nearest *nearest, Hits hit, Int key) {
    nearest->best.when = pick_int(key < nearest->keys[0], hit.when, nearest->best.when);
    nearest->best.where = pick_int(key < nearest->keys[0], hit.where, nearest->best.where);
    UNROLL for (int k = 0; k < RANKED; k++) {
        const Int further = vmax_int(key, nearest->keys[k]);
        nearest->keys[k] = vmin_int(key, nearest->keys[k]);
        key = further;
    }
}

/* Measures hits against a prediction. */
typedef struct {
    Real per_pads, per_ticks, at_pad0; /* 1 / the window's half widths, and pad 0 in those units */
    Int time, faint_code;
} Gauge;

/* The key of the hit at this place in the window, or NO_KEY if it lies outside. */
INLINE Int key_of(const Gauge *gauge, Hits hit, Int place, Mask mask) {
    const Real across = mad(pad_of(hit.where), gauge->per_pads, gauge->at_pad0);
    const Real later = to_real((hit.when & HIT_TIME) - gauge->time) * gauge->per_ticks;
    const Real distance2 = mad(across, across, later * later);
    const Mask faint = ((hit.when >> HIT_CHARGE_SHIFT) & HIT_CHARGE_CODES) < gauge->faint_code;
    const Int rank = as_int(distance2 + pick(faint, FAINT_DISTANCE2, 0.0f)) & ~PLACE_BITS;
    return pick_int(mask & (distance2 < WINDOW_EDGE), rank | place, NO_KEY);
}

INLINE Nearest rank_window(const HitIndex *hits, Window window, HitFilter filter, const Gauge *gauge) {
    Nearest nearest = {window.begin, {INT(NO_KEY), INT(NO_KEY), INT(NO_KEY)}, {INT(0), INT(0)}};
    do {
        for (Batch batch = next_batch(hits, &window, filter); any(batch.bits != 0);) {
            Mask has[READ_TOGETHER];
            Int hit[READ_TOGETHER];
            Hits read[READ_TOGETHER];
            UNROLL for (int i = 0; i < READ_TOGETHER; i++) {
                has[i] = batch.bits != 0;
                hit[i] = next_in_batch(&batch);
                read[i] = load_hits(hits, hit[i], has[i]);
            }
            loads_issued();
            UNROLL for (int i = 0; i < READ_TOGETHER; i++)
                rank_hit(&nearest, read[i], key_of(gauge, read[i], hit[i] - nearest.begin, has[i]));
        }
    } while (any(has_more(&window)));
    return nearest;
}

INLINE Int expected_tick(const Context *ctx, const TrackState *state, const Crossing *crossing) {
    return state->time0 + ticks_at_z(ctx, state->sector, crossing->at.z - state->shift.z);
}

/* `step` is the way to the next row. */
INLINE void prefetch_next_rows(const Context *ctx, const HitIndex *hits, const TrackState *state,
                               const Crossing *crossing, Int step, Mask active) {
    const Rows *row = &crossing->row;
    const Real rise = -side_of(state->sector) * crossing->slope_z * to_real(step) * row->pad_height * ctx->ticks_per_cm;
    prefetch_windows(hits, state->sector, row->index, step, expected_tick(ctx, state, crossing), to_int(rise), active);
}

INLINE Nearest find_nearest(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                            Following following, Mask *on_pads, Mask active) {
    const Rows *row = &crossing->row;
    const float usual_share = following == FOLLOW_SEEDS ? SEED_WINDOW_SHARE : 1.0f;
    const Real sigmas = SETTING(ctx, search_window) * pick(crossing->is_long, LONG_WINDOW_SHARE, usual_share);
    const Position typical = typical_errors(ctx, crossing);
    const Real variance_y = crossing->at.yy + typical.yy + WINDOW_ALLOWANCE;
    const Real variance_z = crossing->at.zz + typical.zz + WINDOW_ALLOWANCE;
    const Real pads = clamp(sigmas * rough_sqrt(variance_y), NARROWEST_WINDOW, WIDEST_WINDOW) * row->steps_per_cm;
    const Real ticks = clamp(sigmas * rough_sqrt(variance_z), NARROWEST_WINDOW, WIDEST_WINDOW) * ctx->ticks_per_cm;
    const Real y = side_of(state->sector) * (crossing->at.y - state->shift.y);
    const Int pad = to_int((y + row->half_width) * row->steps_per_cm), pad_reach = to_int(pads);
    const Int time_reach = to_int(ticks);
    const Int time = expected_tick(ctx, state, crossing);
    const Int own_pad = nearest_pad(state->sector, row->index, pad);
    const Int dead_pads = ctx->has_dead_pads ? dead_pads_around(ctx->response, own_pad, active) : INT(0);

    const Window window = open_window(hits, state->sector * TPC_ROWS + row->index, time - time_reach, time + time_reach,
                                      pad - pad_reach, pad + pad_reach, active);

    *on_pads = (vabs(y) < row->half_width + PAD_PLANE_MARGIN * row->pad_width) & except(is_dead(dead_pads, own_pad));

    const Real per_pads = rough_inverse(pads), faint_charge = FAINT_RATIO * rough_inverse(crossing->per_charge);
    const Int faint_code = pick_int(crossing->is_long | everywhere(!ctx->model.measured.charges), 0,
                                    (as_int(faint_charge) - CHARGE_ZERO) >> CHARGE_STEP_BITS);
    const Gauge gauge = {per_pads, rough_inverse(ticks), -to_real(pad) * per_pads, time, faint_code};
    return rank_window(hits, window, following == FOLLOW_SEEDS ? FREE_HITS : ALL_HITS, &gauge);
}

/* Whether a cluster could be only a part of a long crossing. It is then narrower than the whole would be. */
INLINE Mask could_be_part(const Context *ctx, const Crossing *crossing, const LocalCluster *cluster) {
    const Mask narrow = cluster->width_y + cluster->width_z < crossing->expected_y + crossing->expected_z;
    const Mask light = cluster->charge * crossing->per_charge < HEAVIEST_PART;
    return (light | everywhere(!ctx->model.measured.charges)) & (narrow | everywhere(!ctx->model.measured.widths));
}

/* The other parts of the nearest hit's crossing, as bits of RowHit.info. They lie in line with it, and no further off
 * than the crossing is long. */
INLINE Int parts_of(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                    const Nearest *nearest, Mask mask) {
    const Int own = nearest->begin + (nearest->keys[0] & PLACE_BITS);
    const LocalCluster first = read_cluster_in_row(ctx, state, &crossing->row, nearest->best);
    const Real slope2 = mad(crossing->slope_y, crossing->slope_y, square(crossing->slope_z));
    const Real length2 = square(crossing->row.pad_height) * slope2;
    mask &= could_be_part(ctx, crossing, &first);
    Int info = INT(0);
    UNROLL for (int k = 1; k < RANKED; k++) {
        const Int distance = (nearest->keys[k] & PLACE_BITS) - (nearest->keys[0] & PLACE_BITS);
        const Mask exists = mask & (nearest->keys[k] != NO_KEY) & CAN_BE_NAMED(distance, PART);
        if (k > 1 && !any(exists)) break;
        const LocalCluster part =
            read_cluster_in_row(ctx, state, &crossing->row, load_hits(hits, own + distance, exists));
        const Real dy = part.y - first.y, dz = part.z - first.z;
        const Real aside = mad(dy, crossing->slope_z, -dz * crossing->slope_y);
        const Mask in_line =
            (square(aside) < PART_DISTANCE * PART_DISTANCE * slope2) & (mad(dy, dy, dz * dz) < length2);
        info |=
            other_lane_bits(pick_int(exists & in_line & could_be_part(ctx, crossing, &part), distance, 0), PART, k - 1);
    }
    return info;
}

INLINE Int runners_up_of(const Nearest *nearest) {
    const Int limit = as_int(vmin(as_real(nearest->keys[0] & ~PLACE_BITS) + RUNNER_UP_MARGIN, WINDOW_EDGE));
    Int info = INT(0);
    UNROLL for (int k = 1; k < RANKED; k++) {
        const Int distance = (nearest->keys[k] & PLACE_BITS) - (nearest->keys[0] & PLACE_BITS);
        const Mask is_close = (nearest->keys[k] & ~PLACE_BITS) < limit;
        info |= other_lane_bits(pick_int(is_close & CAN_BE_NAMED(distance, RUNNER_UP), distance, 0), RUNNER_UP, k - 1);
    }
    return info;
}

/* The nearest hit, with its other parts or else its runners-up. */
INLINE RowHits choose_hit(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                          const Nearest *nearest) {
    RowHits chosen = {pick_int(nearest->keys[0] != NO_KEY, nearest->begin + (nearest->keys[0] & PLACE_BITS), NONE),
                      runners_up_of(nearest)};
    const Mask may_be_split = crossing->is_long & (nearest->keys[1] != NO_KEY);
    if (any(may_be_split)) {
        const Int parts = parts_of(ctx, hits, state, crossing, nearest, may_be_split);
        chosen.info = pick_int(parts != 0, parts, chosen.info);
    }
    return chosen;
}

/* Takes a row's best hit if its log-likelihood ratio is above `least`, and measures it. */
INLINE void search_row(const Context *ctx, const HitIndex *hits, const TrackState *state, const Crossing *crossing,
                       Following following, Real least, Mask active, Choice *choice) {
    const Nearest nearest = find_nearest(ctx, hits, state, crossing, following, &choice->on_pads, active);
    const RowHits best = choose_hit(ctx, hits, state, crossing, &nearest);
    const Mask exists = best.hit >= 0;
    const LocalCluster cluster = read_row_hit(ctx, hits, state, &crossing->row, best, nearest.best);
    choice->measurement = measure_cluster(ctx, crossing, &cluster);
    choice->log_likelihood_ratio = log_likelihood_ratio(ctx, crossing, &choice->measurement, &choice->chi2);

    const Mask found = exists & (choice->log_likelihood_ratio > least);
    const Int marks = flag_if(crossing->steep, ROW_HIT_STEEP) | flag_if(choice->measurement.merged, ROW_HIT_MERGED) |
                      flag_if(choice->log_likelihood_ratio < DOUBTFUL_RATIO, VERDICT_DOUBTFUL);
    choice->row_hit.hit = pick_int(found, best.hit, NONE);
    choice->row_hit.info = state->sector | pick_int(found, best.info | marks, 0);
}

#endif
