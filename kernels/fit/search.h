/* Searches a pad row for a track's hit, and keeps the score that says where a track ends.
 *
 * A hit's gain is the log-likelihood that it is the track's rather than there by chance. A row without a hit costs
 * something, and less the longer the gap, since gaps come from dead areas. A track ends where its score was highest. */
#ifndef TPC_SEARCH_H
#define TPC_SEARCH_H

#include "fit/measure.h"
#include "prepare/window.h"

/* Position variance (cm^2) that the window allows for faint, single-pad and merged clusters. */
#define WINDOW_ALLOWANCE 0.035f
#define WIDEST_WINDOW 5.0f
/* A runner-up is remembered if its gain is within this of the best. */
#define RUNNER_UP_MARGIN 1.5f
#define DOUBTFUL_GAIN 0.5f
#define NO_GAIN (-1e9f)

enum { RANKED = 1 + SLOT_OTHERS };

typedef struct {
    Slots slot; /* the best hit with its other parts or runners-up */
    Real gain;
    Mask taken; /* a sector track has the best hit */
    Mask on_pads;
} Choice;

/* A chi2 as -2 log-likelihood, where one hit in fifty has three times the error. */
INLINE Real with_tails(Real chi2) { return lesser(chi2, mad(chi2, 1.0f / 9, 11.0f)); }

INLINE Real gain_of(const Position *predicted, const Measurement *measurement, const Blob *blob, Real *chi2) {
    Real determinant;
    *chi2 = position_chi2(&measurement->at, predicted, &determinant);
    const Real chance = rough_log(determinant * square(2.0f * PI_F * blob->crowding));
    return -0.5f * (with_tails(*chi2) + chance + measurement->oddness);
}

INLINE Window window_around(const Work *w, const Walker *walker, const Crossing *crossing, Int *first_time,
                            Int *last_time, Mask *on_pads, Mask active) {
    const RowGeometry *row = &w->geometry->rows[crossing->row];
    const float sigmas = SETTING(w, search_window), steps_per_cm = STEPS_PER_PAD / row->pad_width;
    const Real extent = pick(crossing->is_long, 0.5f, 0.0f);
    const Real reach_y =
        sigmas * root(mad(extent, crossing->smear_y, crossing->at.yy + crossing->error_y + WINDOW_ALLOWANCE));
    const Real reach_z =
        sigmas * root(mad(extent, crossing->smear_z, crossing->at.zz + crossing->error_z + WINDOW_ALLOWANCE));
    const Real y = side_of(walker->sector) * (crossing->at.y + walker->shift_y);
    const Int pad = to_int((y + row->half_width) * steps_per_cm),
              pads = to_int(lesser(reach_y, WIDEST_WINDOW) * steps_per_cm);
    const Int time = walker->time0 + ticks_at_z(w, walker->sector, crossing->at.z + walker->shift_z);
    const Int ticks = to_int(lesser(reach_z, WIDEST_WINDOW) * (1.0f / w->drift_per_tick));
    *on_pads = magnitude(y) < row->half_width + 0.25f * row->pad_width;
    *first_time = time - ticks, *last_time = time + ticks;
    return open_window(w, walker->sector * TPC_ROWS + crossing->row, *first_time, *last_time, pad - pads, pad + pads,
                       false, active);
}

/* Ranks the hits near crossing->at whose gain is above `least`. */
ROUTINE void search_row(const Work *w, const Walker *walker, const Crossing *crossing, Real least, Mask active,
                        Choice *choice) {
    enum { PARTIAL = 1, WIDE = 2, TAKEN = 4, MARKS = 8 };
    Int first_time, last_time;
    Window window = window_around(w, walker, crossing, &first_time, &last_time, &choice->on_pads, active);
    Real gains[RANKED];
    Int codes[RANKED]; /* a hit's place in the window, and marks */
    UNROLL for (int k = 0; k < RANKED; k++) gains[k] = REAL(NO_GAIN), codes[k] = INT(0);
    while (any(window.bits != 0)) {
        const Mask has = window.bits != 0;
        const Int hit = next_in_window(&window);
        const Blob blob = read_blob_in_row(w, walker, crossing->row, hit, has);
        const Measurement measurement = weigh_blob(w, walker, crossing, &blob);
        Real chi2, gain = gain_of(&crossing->at, &measurement, &blob, &chi2);
        gain = pick(has & (blob.time >= first_time) & (blob.time <= last_time) & (gain > least), gain, NO_GAIN);
        Int code = (hit - window.begin) * MARKS + flag_if(measurement.partial, PARTIAL) +
                   flag_if(measurement.wide, WIDE) + flag_if(blob.taken, TAKEN);
        UNROLL for (int k = 0; k < RANKED; k++) {
            const Mask better = gain > gains[k];
            const Real other_gain = pick(better, gains[k], gain);
            const Int other_code = pick_int(better, codes[k], code);
            gains[k] = pick(better, gain, gains[k]), codes[k] = pick_int(better, code, codes[k]);
            gain = other_gain, code = other_code;
        }
    }
    const Mask found = gains[0] > NO_GAIN, split = has_flag(codes[0], PARTIAL);
    Int info = walker->sector | flag_if(crossing->steep, SLOT_STEEP) | flag_if(split, SLOT_SPLIT) |
               flag_if(has_flag(codes[0], WIDE), SLOT_BLURRED) | flag_if(gains[0] < DOUBTFUL_GAIN, SLOT_DOUBTFUL);
    UNROLL for (int k = 1; k < RANKED; k++) {
        const Mask part = split & has_flag(codes[k], PARTIAL) & (gains[k] > greater(gains[0] - 4.0f, -1.0f));
        const Mask runner_up = except(split) & (gains[k] > gains[0] - RUNNER_UP_MARGIN);
        info |= other_lane_bits(pick_int(found & (part | runner_up), (codes[k] >> 3) - (codes[0] >> 3), 0), k - 1);
    }
    choice->slot.hit = pick_int(found, window.begin + (codes[0] >> 3), NONE);
    choice->slot.info = pick_int(found, info, 0);
    choice->gain = gains[0];
    choice->taken = has_flag(codes[0], TAKEN);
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
    return SETTING(w, miss_cost) / square(trail->misses + 1.0f) + 0.12f;
}

/* Books a row. Returns the lanes for which it is the best end so far. */
INLINE Mask extend_trail(const Work *w, Trail *trail, int32_t row, const Choice *choice, Mask active) {
    const Mask found = active & (choice->slot.hit >= 0), missed = active & except(found);
    const Mask expected = missed & choice->on_pads & except(choice->taken);
    const Real cost = pick(expected, cost_of_miss(w, trail), pick(choice->taken, 0.5f, 0.04f));
    trail->score += pick(found, choice->gain, pick(missed, -cost, 0.0f));
    trail->misses = pick(found, 0.0f, trail->misses + pick(expected, 1.0f, 0.0f));
    const Mask best = found & (trail->score > trail->best);
    trail->best = pick(best, trail->score, trail->best);
    trail->best_row = pick_int(best, row, trail->best_row);
    return best;
}

/* Whether to look at another row: the score may recover, and the track knows where to look. */
INLINE Mask trail_goes_on(const Work *w, const Trail *trail, const Walker *walker) {
    const Helix *h = &walker->helix;
    return (trail->score > trail->best - SETTING(w, give_up)) & (COV(h, P_Y, P_Y) * COV(h, P_Z, P_Z) < 4.0f) &
           (COV(h, P_Y, P_Y) > 0.0f) & except(walker->timed & (magnitude(h->p[P_Z]) > w->drift_length + 3.0f));
}

#endif
