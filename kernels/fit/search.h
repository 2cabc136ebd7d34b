/* Searches a pad row for a track's hit, and keeps the score that says where a track ends.
 *
 * A hit's gain is the log-likelihood that it is the track's rather than there by chance. A row without a hit costs
 * something, and less the longer the gap, since gaps come from dead areas. A track ends where its score was highest. */
#ifndef TPC_SEARCH_H
#define TPC_SEARCH_H

#include "fit/start.h"
#include "prepare/window.h"

/* Position variance (cm^2) that the window allows for faint, single-pad and merged clusters. */
#define WINDOW_ALLOWANCE 0.035f
#define WIDEST_WINDOW 5.0f
/* Just inside the time range, so that no result depends on where the cells begin. */
#define WINDOW_EDGE 0.98f
/* A runner-up is remembered if its gain is within this of the best. */
#define RUNNER_UP_MARGIN 1.5f
/* A hit is a rival of the nearest if its distance^2, in units of the window, is no more than this greater. */
#define RIVAL_MARGIN 0.25f
#define DOUBTFUL_GAIN 0.5f
/* What a row without a hit costs: at least, if a sector track has taken its hit, and beside the pads. */
#define LEAST_MISS_COST 0.12f
#define TAKEN_COST 0.5f
#define OFF_PADS_COST 0.04f
#define NO_GAIN (-1e9f)

enum { RANKED = 1 + SLOT_OTHERS };

typedef struct {
    Slots slot; /* the best hit with its other parts or runners-up */
    Measurement measurement;
    Real gain, chi2;
    Mask on_pads;
} Choice;

/* A chi2 as -2 log-likelihood, where one hit in fifty has three times the error. */
INLINE Real with_tails(Real chi2) { return lesser(chi2, mad(chi2, 1.0f / 9, 11.0f)); }

INLINE Real gain_of(const Position *predicted, const Measurement *measurement, Real *chi2) {
    Real determinant;
    *chi2 = position_chi2(&measurement->at, predicted, &determinant);
    const Real chance = rough_log(determinant * square(2.0f * PI_F * measurement->crowding));
    return -0.5f * (with_tails(*chi2) + chance + measurement->oddness);
}

/* The hits nearest to a prediction. A key is a distance^2 in units of the window, with the hit's place in the window
 * in its low bits. */
typedef struct {
    Int begin, keys[RANKED];
} Nearest;

enum { PLACE_BITS = 31, NO_KEY = 0x7f000000 };

INLINE Nearest find_nearest(const Work *w, const Walker *walker, const Crossing *crossing, int32_t step, Mask *on_pads,
                            Mask active) {
    const RowGeometry *row = &w->geometry->rows[crossing->row];
    const float sigmas = SETTING(w, search_window);
    const Real extent = pick(crossing->is_long, 0.5f, 0.0f);
    const Real variance_y = mad(extent, crossing->smear_y, crossing->at.yy + crossing->error_y + WINDOW_ALLOWANCE);
    const Real variance_z = mad(extent, crossing->smear_z, crossing->at.zz + crossing->error_z + WINDOW_ALLOWANCE);
    const Real pads = clamp(sigmas * rough_root(variance_y), 0.1f, WIDEST_WINDOW) * row->steps_per_cm;
    const Real ticks = clamp(sigmas * rough_root(variance_z), 0.1f, WIDEST_WINDOW) * w->ticks_per_cm;
    const Real y = side_of(walker->sector) * (crossing->at.y + walker->shift_y);
    const Int pad = to_int((y + row->half_width) * row->steps_per_cm), pad_reach = to_int(pads);
    const Int time_reach = to_int(ticks);
    const Int time = walker->time0 + ticks_at_z(w, walker->sector, crossing->at.z + walker->shift_z);
    *on_pads = magnitude(y) < row->half_width + 0.25f * row->pad_width;
    Window window = open_window(w, walker->sector * TPC_ROWS + crossing->row, time - time_reach, time + time_reach,
                                pad - pad_reach, pad + pad_reach, false, active);

    const Real rise = -side_of(walker->sector) * crossing->slope_z * ((float)step * row->pad_height * w->ticks_per_cm);
    prefetch_windows(w, walker->sector, crossing->row, step, time - time_reach, to_int(rise));

    const Real per_pads = rough_inverse(pads), per_ticks = rough_inverse(ticks);
    Nearest nearest = {window.begin, {INT(NO_KEY), INT(NO_KEY), INT(NO_KEY)}};
    while (any(window.bits != 0)) {
        const Mask has = window.bits != 0;
        const Int hit = next_in_window(&window);
        const Hits read = load_hits(w, hit, has);
        const Real across = to_real((read.where & HIT_PAD) - pad) * per_pads;
        const Real later = to_real((read.when & HIT_TIME) - time) * per_ticks;
        const Real distance2 = mad(across, across, later * later);
        Int key =
            pick_int(has & (distance2 < WINDOW_EDGE), (as_int(distance2) & ~PLACE_BITS) | (hit - window.begin), NO_KEY);
        UNROLL for (int k = 0; k < RANKED; k++) {
            const Int further = greater_int(key, nearest.keys[k]);
            nearest.keys[k] = lesser_int(key, nearest.keys[k]), key = further;
        }
    }
    return nearest;
}

/* The candidates in order of their gain. A code is a hit's place in the window, and whether it is PARTIAL. */
typedef struct {
    Real gains[RANKED];
    Int codes[RANKED];
} Ranking;

enum { PARTIAL = PLACE_BITS + 1 };

INLINE void rank_candidate(Ranking *ranking, Real gain, Int code) {
    UNROLL for (int k = 0; k < RANKED; k++) {
        const Mask better = gain > ranking->gains[k];
        const Real other_gain = pick(better, ranking->gains[k], gain);
        const Int other_code = pick_int(better, ranking->codes[k], code);
        ranking->gains[k] = pick(better, gain, ranking->gains[k]),
        ranking->codes[k] = pick_int(better, code, ranking->codes[k]);
        gain = other_gain, code = other_code;
    }
}

/* The other parts of the best candidate's crossing, or else its runners-up, as bits of a slot. */
INLINE Int others_of(const Ranking *ranking) {
    const Mask split = has_flag(ranking->codes[0], PARTIAL);
    const Real least = pick(split, greater(ranking->gains[0] - 4.0f, -1.0f), ranking->gains[0] - RUNNER_UP_MARGIN);
    Int info = INT(0);
    UNROLL for (int k = 1; k < RANKED; k++) {
        const Mask belongs = (ranking->gains[k] > least) & (except(split) | has_flag(ranking->codes[k], PARTIAL));
        const Int distance = (ranking->codes[k] & PLACE_BITS) - (ranking->codes[0] & PLACE_BITS);
        info |= other_lane_bits(pick_int(belongs, distance, 0), k - 1);
    }
    return info | flag_if(split & (info != 0), SLOT_SPLIT);
}

/* What a search is asked. */
typedef struct {
    Mask active;  /* these lanes search */
    Real least;   /* for hits with at least this gain */
    Slots given;  /* the others get this measured */
    int32_t step; /* the way to the next row */
} Request;

/* Ranks the candidates near crossing->at. The error model is dear, so it sees only the nearest hit and its close
 * rivals. The nearest comes last, since its measurement is mostly the one that is wanted. Returns the lanes in which
 * it is not. */
INLINE Mask choose_hit(const Work *w, const Walker *walker, const Crossing *crossing, const Request *request,
                       Choice *choice) {
    const Nearest nearest = find_nearest(w, walker, crossing, request->step, &choice->on_pads, request->active);
    const Real rival = pick(crossing->is_long, 1.0f, as_real(nearest.keys[0] & ~PLACE_BITS) + RIVAL_MARGIN);
    const Int limit = as_int(lesser(rival, 1.0f));
    const int rivals = any(nearest.keys[2] < limit) ? 2 : any(nearest.keys[1] < limit);
    Ranking ranking = {{REAL(NO_GAIN), REAL(NO_GAIN), REAL(NO_GAIN)}, {INT(0), INT(0), INT(0)}};
    NO_UNROLL for (int k = rivals; k >= 0; k--) {
        const Int key = k == 0 ? nearest.keys[0] : k == 1 ? nearest.keys[1] : nearest.keys[2];
        const Blob blob =
            read_blob_in_row(w, walker, crossing->row, load_hits(w, nearest.begin + (key & PLACE_BITS), key < limit));
        choice->measurement = weigh_blob(w, walker, crossing, &blob);
        const Real gain = gain_of(&crossing->at, &choice->measurement, &choice->chi2);
        rank_candidate(&ranking, pick((key < limit) & (gain > request->least), gain, NO_GAIN),
                       (key & PLACE_BITS) | flag_if(choice->measurement.partial, PARTIAL));
    }
    const Mask found = ranking.gains[0] > NO_GAIN;
    const Int place = ranking.codes[0] & PLACE_BITS;
    choice->gain = ranking.gains[0];
    choice->slot.hit = pick_int(found, nearest.begin + place, NONE);
    choice->slot.info = rivals ? pick_int(found, others_of(&ranking), 0) : INT(0);
    return found & ((place != (nearest.keys[0] & PLACE_BITS)) | has_flag(choice->slot.info, SLOT_SPLIT));
}

/* Fills a row's slot, with the best hit or the given one, and measures it. */
ROUTINE void search_row(const Work *w, const Walker *walker, const Crossing *crossing, const Request *request,
                        Choice *choice) {
    const Mask searches = request->active;
    Mask unmeasured = everywhere(true);
    choice->slot = request->given, choice->gain = REAL(NO_GAIN), choice->on_pads = everywhere(true);
    if (any(searches)) {
        unmeasured = choose_hit(w, walker, crossing, request, choice) | (except(searches) & (request->given.hit >= 0));
        choice->slot = pick_slots(searches, choice->slot, request->given);
        choice->on_pads |= except(searches);
    }
    const Mask found = choice->slot.hit >= 0;
    if (any(unmeasured)) {
        measure_slot(w, walker, crossing, choice->slot, load_hits(w, choice->slot.hit, found), &choice->measurement);
        choice->gain = pick(searches, choice->gain, gain_of(&crossing->at, &choice->measurement, &choice->chi2));
    }
    choice->measurement.taken &= found;
    const Int marks = flag_if(crossing->steep, SLOT_STEEP) | flag_if(found & choice->measurement.wide, SLOT_BLURRED) |
                      flag_if(choice->gain < DOUBTFUL_GAIN, SLOT_DOUBTFUL);
    choice->slot.info = (choice->slot.info & ~SLOT_SECTOR) | walker->sector | pick_int(searches, marks, 0);
}

/* The running score of a search in one direction. */
typedef struct {
    Real score, best;
    Real misses; /* rows since the last hit */
    Int best_row;
} Trail;

INLINE Trail start_trail(Int row) {
    const Trail trail = {REAL(0.0f), REAL(0.0f), REAL(0.0f), row};
    return trail;
}

INLINE Real cost_of_miss(const Work *w, const Trail *trail) {
    return mad(SETTING(w, miss_cost), rough_inverse(square(trail->misses + 1.0f)), LEAST_MISS_COST);
}

/* Books a row. Returns the lanes for which it is the best end so far. */
INLINE Mask extend_trail(const Work *w, Trail *trail, int32_t row, const Choice *choice, Mask active) {
    const Mask found = active & (choice->slot.hit >= 0), missed = active & except(found);
    const Mask taken = choice->measurement.taken, expected = missed & choice->on_pads & except(taken);
    const Real cost = pick(expected, cost_of_miss(w, trail), pick(taken, TAKEN_COST, OFF_PADS_COST));
    trail->score += pick(found, choice->gain, pick(missed, -cost, 0.0f));
    trail->misses = pick(found, 0.0f, trail->misses + pick(expected, 1.0f, 0.0f));
    const Mask best = found & (trail->score > trail->best);
    trail->best = pick(best, trail->score, trail->best);
    trail->best_row = pick_int(best, row, trail->best_row);
    return best;
}

/* Ends a sweep that went in the direction `step`: books its end and score, and after the way out returns to the
 * bookmark. The rows up to there count on the way back. */
INLINE void end_sweep(const Work *w, Walker *walker, const Bookmark *mark, float looseness, int32_t step,
                      const Trail *trail, Tracks *tracks) {
    tracks->score += trail->best;
    tracks->first_row = trail->best_row;
    if (step < 0) return;
    tracks->last_row = trail->best_row, tracks->score -= mark->score;
    return_to_bookmark(w, walker, mark, looseness);
}

/* Whether to look at another row: the score may recover, the track knows where to look, and it has not left through
 * the end plate. Where the collision time is a guess, so is that, and it counts only once the hits have stopped. */
INLINE Mask trail_goes_on(const Work *w, const Trail *trail, const Walker *walker, float give_up) {
    const Helix *h = &walker->helix;
    const float vaguest = SETTING(w, vaguest_search) * SETTING(w, vaguest_search);
    return (trail->score > trail->best - give_up) & (COV(h, P_Y, P_Y) * COV(h, P_Z, P_Z) < vaguest * vaguest) &
           (COV(h, P_Y, P_Y) > 0.0f) &
           except((walker->timed | (trail->misses > 2.0f)) & (magnitude(h->p[P_Z]) > w->drift_length + 3.0f));
}

#endif
