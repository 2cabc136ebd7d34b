/* The filter with which tracks are found: the split one, in a uniform field, and with each lane in a row of its own.
 *
 * It keeps a TrackState's sector, but not its cos_alpha and sin_alpha, which only the field's polynomial needs. A lane
 * sits a step out by staying in its row, with no slack. */
#ifndef TPC_TRACK_SEARCH_FILTER_H
#define TPC_TRACK_SEARCH_FILTER_H

#include "math/split_kalman.h"
#include "track/state/measurement.h"
#include "track/state/propagation.h"

/* Leftover distortion: its jump at a sector border is the turn per row times this lever (cm), and in z it has this
 * share of the variance in y. */
#define BORDER_JUMP_LEVER 100.0f
#define SLACK_SHARE_IN_Z 0.25f

/* Returns the lanes that head too far sideways in their new sector. */
INLINE Mask split_change_sector(const Context *ctx, TrackState *state, Int sector, Mask mask) {
    const Geometry *geometry = ctx->geometry;
    const Real old_cos = load_reals(geometry->cos_alpha, state->sector, mask);
    const Real old_sin = load_reals(geometry->sin_alpha, state->sector, mask);
    const Real new_cos = load_reals(geometry->cos_alpha, sector, mask),
               new_sin = load_reals(geometry->sin_alpha, sector, mask);
    const Mask crosses = mask & (side_of(sector) != side_of(state->sector));
    COV(&state->helix, P_Z, P_Z) += pick(crosses, SETTING(ctx, error_electrode) * SETTING(ctx, error_electrode), 0.0f);
    state->sector = pick_int(mask, sector, state->sector);
    return split_rotate(&state->helix, pick(mask, mad(new_cos, old_cos, new_sin * old_sin), 1.0f),
                        mad(new_sin, old_cos, -new_cos * old_sin), ctx->bend, SETTING(ctx, max_snp), mask);
}

/* Goes into `sector`. `slack` is the random turn (rad) for distortion that was left uncorrected, which bends a track's
 * image and breaks it at sector borders. Returns the lanes that head too far sideways there. */
INLINE Mask split_enter_sector(const Context *ctx, TrackState *state, Int sector, Real slack, Mask active) {
    const Mask changes = active & (sector != state->sector);
    if (!any(changes)) return changes;
    const Mask turned = split_change_sector(ctx, state, sector, changes);
    const Real jump2 = pick(changes, square(BORDER_JUMP_LEVER * slack), 0.0f);
    COV(&state->helix, P_Y, P_Y) += jump2;
    COV(&state->helix, P_Z, P_Z) += SLACK_SHARE_IN_Z * jump2;
    return turned;
}

/* Propagates to x in one step, through the gas. Returns the lanes that turned back before they got there. */
INLINE Mask split_propagate_to_x(const Context *ctx, TrackState *state, Real x, Real slack) {
    Helix *h = &state->helix;
    Mask turned;
    const Real arc = split_propagate(h, x, ctx->bend, SETTING(ctx, max_snp), &turned);
    const Real lost = state->loss * h->p[P_QPT];
    h->p[P_QPT] = mad(lost, arc, h->p[P_QPT]);
    COV(h, P_QPT, P_QPT) = mad(square(lost) * LOSS_CORRELATION, vabs(arc), COV(h, P_QPT, P_QPT));
    split_scatter(h, state->scattering * vabs(arc));
    COV(h, P_SNP, P_SNP) += square(slack);
    COV(h, P_TGL, P_TGL) = mad(SLACK_SHARE_IN_Z, square(slack), COV(h, P_TGL, P_TGL));
    return turned;
}

INLINE void split_cross_row(const Context *ctx, const TrackState *state, const Rows *row, Crossing *crossing) {
    cross_row(ctx, state, *row, crossing);
    crossing->at.yz = REAL(0.0f);
}

INLINE void split_update_state(const Context *ctx, TrackState *state, const Measurement *measurement, Real chi2,
                               Mask mask) {
    const Position weighed = weigh(ctx, measurement, chi2);
    follow_surroundings(state, measurement, mask);
    split_update(&state->helix, &weighed, mask, SETTING(ctx, max_snp));
}

#endif
