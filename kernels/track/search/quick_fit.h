/* A quick pass of the search's filter over the hits that a track has, for its state at one end.
 *
 * Far from that end a few hits give the lever arm, and scattering has blurred what more of them could tell. So the pass
 * skips rows, and fewer as it gets nearer: a track through all 152 rows takes about 25 steps. */
#ifndef TPC_TRACK_QUICK_FIT_H
#define TPC_TRACK_QUICK_FIT_H

#include "track/search/search_filter.h"
#include "track/search/width_gauge.h"
#include "track/state/filter.h"
#include "track/state/inflation.h"

/* A step skips a share of the rows that are left, the second in a rough fit. It takes at most so many to be left, and
 * skips no more than the track needs to turn by about this angle (rad), if a row is 1 cm high. */
#define SKIPPED_SHARE 0.2f
#define ROUGH_SKIPPED_SHARE 0.7f
#define MOST_ROWS_LEFT 55.0f
#define MOST_SKIPPED_TURN 0.1f

/* Material effects are renewed every so many steps. */
enum { QUICK_MATERIAL_STEPS = 4 };

typedef enum { WITHOUT_WIDTHS, WITH_WIDTHS } Gauging;

/* Goes from the pass's first row to its last. It works on a copy of the state, which can stay in registers. */
ROUTINE Tally fit_quickly(const Context *ctx, const TrackSource *source, const Tracks *tracks, const Pass *pass,
                          QuickFit kind, TrackState *result, Gauging gauging, WidthGauge *gauge) {
    const float share = kind == ROUGH_FIT ? ROUGH_SKIPPED_SHARE : SKIPPED_SHARE;
    Tally tally = empty_tally();
    TrackState state = *result;
    const Real per_curvature = rough_inverse(vmax(vabs(ctx->bend * state.helix.p[P_QPT]), LEAST_CURVATURE));
    const Real most_skipped = vmin(MOST_SKIPPED_TURN * per_curvature, share * MOST_ROWS_LEFT);
    Mask going = pass->live;
    Int index = pick_int(going, pass->from, 0);
    RowHits next = load_row_hits(&source->tracks, tracks, index, going);
    for (int32_t steps = 0; any(going); steps++) {
        Rows row = own_rows(ctx, index);
        const RowHits row_hit = next;
        const Hits own = load_hits(&source->hits, row_hit.hit, row_hit.hit >= 0);
        const Int left = (pass->to - index) * pass->step;
        const Mask goes_on = going & (left > 0);
        index += pick_int(goes_on, (1 + to_int(vmin(share * to_real(left), most_skipped))) * pass->step, 0);
        next = load_row_hits(&source->tracks, tracks, index, goes_on);
        prefetch(source->hits.at, sizeof(Hit), vmax_int(next.hit, 0));

        if (steps % QUICK_MATERIAL_STEPS == 0) set_material_effects(ctx, &state, going);
        take_shifts_of_hit(ctx, &state, &row, row_hit, own, FROM_GRID, going);
        Mask turned = split_enter_sector(ctx, &state, sector_in_row(&state, &row, row_hit, going), REAL(0.0f), going);
        turned |= split_propagate_to_x(ctx, &state, pick(going, row.x + state.shift.x, state.helix.x), REAL(0.0f));
        const Mask fits = can_be_fitted(row_hit) & except(turned);
        Crossing crossing;
        split_cross_row(ctx, &state, &row, &crossing);
        const LocalCluster cluster = read_row_hit(ctx, &source->hits, &state, &row, row_hit, own);
        const Measurement measurement = measure_cluster(ctx, &crossing, &cluster);
        Real determinant;
        const Real chi2 = position_chi2(&measurement.at, &crossing.at, &determinant);
        split_update_state(ctx, &state, &measurement, chi2, fits);
        if (gauging == WITH_WIDTHS)
            gauge_cluster(ctx, &crossing, &cluster, mad(-side_of(state.sector), cluster.z, ctx->drift_length), fits,
                          gauge);
        tally.chi2 += pick(fits, chi2, 0.0f);
        tally.fitted += one_if(fits);
        going = goes_on;
    }
    *result = state;
    return tally;
}

/* A quick fit may skip every hit of a short track but its two ends. The third that a fit needs was in its start. */
enum { QUICK_FIT_ENDS = 2 };

/* Stores the state at the end that the pass leads to. Lanes whose fit fails store nothing, and leave the pass. */
INLINE void fit_to_end(const Context *ctx, const TrackSource *source, const Tracks *tracks, Pass *pass, QuickFit kind,
                       TrackState *state, TrackFit *fits, Gauging gauging, WidthGauge *gauge) {
    const Tally tally = fit_quickly(ctx, source, tracks, pass, kind, state, gauging, gauge);
    pass->live &= helix_is_sound(&state->helix) & is_finite(tally.chi2) & (tally.fitted >= QUICK_FIT_ENDS);
    store_state(pass->step < 0 ? &fits->inner : &fits->outer, sizeof *fits, tracks->index, state, pass->live);
    if (pass->step < 0) store_tally(fits, tracks->index, &tally, pass->live);
}

INLINE void turn_pass_round(Pass *pass, TrackState *state) {
    inflate_covariance(&state->helix, RETURN_INFLATION, pass->live);
    const Int from = pass->to;
    pass->to = pass->from;
    pass->from = from;
    pass->step = -pass->step;
}

#endif
