/* See wild_knots.h. */
#include "detector/wild_knots.h"

#include "detector/distortion.h"

/* One knot of a spline, and of its like in the other rows of the sector. */
typedef struct {
    const TpcDistortionMap *map;
    const TpcSpline *rows;
    const TpcSplineGrid *grid;
    size_t first_value;
} KnotColumn;

enum { NO_ROW = -1 };

static const float *knot_in(const KnotColumn *column, int row) {
    return column->rows[row].values + column->first_value;
}

static bool is_wild(const float *knot) {
    for (int i = 0; i < TPC_KNOT_VALUES; i++)
        if (!(fabsf(knot[i]) <= DISTORTION_LIMIT)) return true;
    return false;
}

static bool is_sound_in(const KnotColumn *column, int row) {
    const TpcSplineGrid *own = column->grid, *other = &column->map->grids[column->rows[row].grid];
    if (own->knots[0] != other->knots[0] || own->knots[1] != other->knots[1] || is_wild(knot_in(column, row)))
        return false;
    for (int axis = 0; axis < 2 && own != other; axis++)
        for (int i = 0; i < own->knots[axis]; i++)
            if (own->positions[axis][i] != other->positions[axis][i]) return false;
    return true;
}

static int next_sound_row(const KnotColumn *column, int from, int step) {
    for (int row = from; row >= 0 && row < TPC_ROWS; row += step)
        if (is_sound_in(column, row)) return row;
    return NO_ROW;
}

/* On the line through two sound rows: one on either side, or else two on one side. These then lie at least as far
 * apart as the nearer is from `row`, so that their noise does not grow much. */
static void mend_knot(const KnotColumn *column, int row, float *knot) {
    const int inner = next_sound_row(column, row, -1), outer = next_sound_row(column, row, 1);
    if (inner == NO_ROW && outer == NO_ROW) return;
    const int near = inner == NO_ROW ? outer : inner;
    const int far =
        inner != NO_ROW && outer != NO_ROW ? outer : next_sound_row(column, 2 * near - row, near > row ? 1 : -1);
    const float *base = knot_in(column, near);
    for (int i = 0; i < TPC_KNOT_VALUES; i++) {
        const float slope = far == NO_ROW ? 0 : (knot_in(column, far)[i] - base[i]) / (float)(far - near);
        knot[i] = base[i] + slope * (float)(row - near);
    }
}

bool mend_wild_knots(const TpcDistortionMap *map, int direction, int plane, float *values) {
    const int row = plane % TPC_ROWS;
    KnotColumn column = {.map = map, .rows = &map->splines[direction][plane - row]};
    column.grid = &map->grids[column.rows[row].grid];
    const size_t count = (size_t)column.grid->knots[0] * (size_t)column.grid->knots[1] * TPC_KNOT_VALUES;
    bool any = false;
    for (; column.first_value < count; column.first_value += TPC_KNOT_VALUES) {
        if (!is_wild(knot_in(&column, row))) continue;
        mend_knot(&column, row, values + column.first_value);
        any = true;
    }
    return any;
}
