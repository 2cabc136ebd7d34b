/* Meets each pad row where its electrons came from.
 *
 * Space charge moves electrons by several cm on their way, mostly outward in the inner rows. So a row does not see the
 * plane of its nominal x, and a soft particle leaves clusters in rows that it never reaches. A track is therefore
 * propagated to the row's true x, and compared there with the cluster's true y and z. The shifts depend on how far the
 * electrons drifted, and so on the track's collision time. */
#ifndef TPC_STATE_DISTORTED_ROWS_H
#define TPC_STATE_DISTORTED_ROWS_H

#include "detector/rows.h"
#include "detector/shift_grid.h"
#include "track/search/window.h"
#include "track/sets/row_hits.h"
#include "track/state/propagation.h"

typedef struct {
    float along[3];
} Shift;

SELDOM Shift shift_at(const TpcDistortion *distortion, int32_t sector, int32_t row, float y, float z) {
    Shift shift;
    distortion_forward(distortion, sector, row, y, z, shift.along);
    return shift;
}

/* For a measured y and z, in the lanes of `mask`. */
ROUTINE void look_up_shifts(const Context *ctx, Int sector, Int row, Real y, Real z, Mask mask, Shifts *shifts) {
    Real found[3];
    grid_shifts(ctx->distortion, sector, row, y, z, mask, found);
    const Shifts all = {found[0], found[1], found[2]};
    *shifts = pick_shifts(mask, &all, shifts);
}

ROUTINE void look_up_exact_shifts(const Context *ctx, Int sector, Int row, Real y, Real z, Mask mask, Shifts *shifts) {
    EACH_LANE_OF (lane, mask) {
        const Shift found =
            shift_at(ctx->distortion, LANE(sector, lane), LANE(row, lane), LANE(y, lane), LANE(z, lane));
        LANE(shifts->x, lane) = found.along[0];
        LANE(shifts->y, lane) = found.along[1];
        LANE(shifts->z, lane) = found.along[2];
    }
}

INLINE Real measured_y(const Rows *row, Int sector, Hits hit) {
    return side_of(sector) *
           mad(to_real(hit.where & HIT_PAD), row->pad_width * (1.0f / STEPS_PER_PAD), -row->half_width);
}

/* A step in x (cm) that is too short to give the distortion's slope. */
#define SHORTEST_SHIFT_STEP 0.1f

INLINE Real per_step(Real dx) {
    return pick(vabs(dx) > SHORTEST_SHIFT_STEP, sign_of(dx) * rough_inverse(vabs(dx)), 0.0f);
}

/* Where the shift in x grows with x by `slope`, a row collects the charge of a layer that is thicker than its pads. */
INLINE Real row_stretch(Real slope) { return clamp(1.0f + slope, 0.6f, 1.6f); }
INLINE void stretch_row(Real slope, Rows *row) { row->pad_height *= row_stretch(slope); }

/* The state comes from another row, with that one's shifts. */
INLINE void take_shifts(TrackState *state, Shifts shifts, Rows *row) {
    stretch_row((shifts.x - state->shift.x) * per_step(row->x + state->shift.x - state->helix.x), row);
    state->shift = shifts;
}

typedef enum { FROM_GRID, FROM_SPLINES } ShiftSource;

/* Takes on the shifts of a row's hit. In an empty row they are those of the track's last place. */
INLINE void take_shifts_of_hit(const Context *ctx, TrackState *state, Rows *row, RowHits row_hit, Hits hit,
                               ShiftSource source, Mask active) {
    if (!ctx->has_distortion) return;
    const Mask has_hit = row_hit.hit >= 0;
    Shifts shifts = state->shift;
    const Int sector = pick_int(has_hit, row_hit.info & ROW_HIT_SECTOR, state->sector);
    const Real y = pick(has_hit, measured_y(row, sector, hit), state->helix.p[P_Y] - shifts.y);
    const Real z =
        pick(has_hit, z_at_time(ctx, sector, (hit.when & HIT_TIME) - state->time0), state->helix.p[P_Z] - shifts.z);
    if (source == FROM_GRID)
        look_up_shifts(ctx, sector, row->index, y, z, active, &shifts);
    else
        look_up_exact_shifts(ctx, sector, row->index, y, z, active, &shifts);
    take_shifts(state, shifts, row);
}

/* That of the row's hit or, if it is empty, the one that lies ahead. */
INLINE Int sector_in_row(const TrackState *state, const Rows *row, RowHits row_hit, Mask active) {
    const Int sector = row_hit.info & ROW_HIT_SECTOR;
    if (!any(active & (row_hit.hit < 0))) return sector;
    return pick_int(row_hit.hit < 0, sector_seen_ahead(state, row->x, &state->shift), sector);
}

/* With the shifts that the state has. `index` is the row's. Returns the lanes that turned back before they got there.
 */
INLINE Mask propagate_to_row(const Context *ctx, TrackState *state, int32_t index, const Rows *row, RowHits row_hit,
                             Mask active) {
    const Int sector = sector_in_row(state, row, row_hit, active);
    if (index % MATERIAL_ROWS == 0) set_material_effects(ctx, state, active);
    return propagate_to_x(ctx, state, row->x + state->shift.x, sector, active);
}

#endif
