#include "io/o2/calibration/splines.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A knot has a value and three derivatives for each component; a file has six components per knot. */
enum { KNOT_TERMS = 4, KNOT_BYTES_IN_FILE = KNOT_TERMS * 6 * sizeof(float) };
static const float NO_LIMIT = 100;

void splines_free(SplineSet *set) {
    for (int grid = 0; grid < set->grid_count; grid++)
        for (int axis = 0; axis < 2; axis++) free((float *)set->grids[grid].positions[axis]);
    for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
        for (int plane = 0; plane < TPC_PLANES; plane++) free((float *)set->splines[direction][plane].values);
}

TpcDistortionMap splines_as_map(const SplineSet *set) {
    return (TpcDistortionMap){.grids = set->grids,
                              .grid_count = set->grid_count,
                              .splines = {set->splines[TPC_FORWARD], set->splines[TPC_INVERSE]},
                              .weight = {{1, 1, 1}, {1, 1, 1}}};
}

/* `sizes` is where the number of knots and the last position stand. The interval table follows from the positions. */
static void read_axis(Blob *blob, uint64_t sizes, uint64_t data, TpcSplineGrid *grid, int axis) {
    const int knots = blob_i32_in(blob, sizes, 2, TPC_MAX_KNOT_POSITION, "the number of knots");
    const float last = (float)blob_i32_in(blob, sizes + 4, knots - 1, TPC_MAX_KNOT_POSITION, "the last knot");
    float *positions = blob_allocate(blob, (uint64_t)knots, sizeof *positions, "spline knots");
    if (!positions) return;
    grid->knots[axis] = knots;
    grid->positions[axis] = positions;
    for (int i = 0; i < knots; i++) {
        const uint64_t at = data + 8 * (uint64_t)i;
        const float least = i == knots - 1 ? last : i ? positions[i - 1] + 1 : 0;
        positions[i] = blob_f32_in(blob, at, least, i ? last - (float)(knots - 1 - i) : 0, "a knot's position");
        if (positions[i] != floorf(positions[i])) blob_fail(blob, at, "a knot's position is not a whole number");
    }
}

bool splines_add_grid(SplineSet *set, Blob *blob, uint64_t record, uint64_t record_size, uint64_t data) {
    const bool wide = record_size == WIDE_GRID_RECORD;
    TpcSplineGrid *grid = &set->grids[set->grid_count++];
    const int first_axis_bytes = blob_i32_in(blob, record + (wide ? 32 : 8), 0, 1 << 20, "the size of a grid's axis");
    read_axis(blob, record + (wide ? 60 : 16), data, grid, 0);
    read_axis(blob, record + (wide ? 124 : 40), data + aligned((uint64_t)first_axis_bytes, 8), grid, 1);
    return blob->ok;
}

float splines_last_knot(const SplineSet *set, int grid, int axis) {
    return set->grids[grid].positions[axis][set->grids[grid].knots[axis] - 1];
}

/* Copies a spline of `count` components into those from `first` on. Returns whether any value is not zero. */
static bool copy_components(Blob *blob, uint64_t at, uint64_t knots, int direction, int first, int count,
                            const float signs[3], float *values) {
    if (!blob_holds(blob, at, knots, KNOT_TERMS * (uint64_t)count * sizeof(float), "a spline")) return false;
    bool shifts = false;
    for (uint64_t term = 0; term < knots * KNOT_TERMS; term++)
        for (int k = first; k < first + count; k++, at += sizeof(float)) {
            float value;
            memcpy(&value, blob->bytes + at, sizeof value);
            if (direction == TPC_FORWARD && !(fabsf(value) < 1e38f))
                return blob_fail(blob, at, "a spline's parameter is %g", value);
            values[3 * term + k] = signs[k] * value;
            shifts |= value != 0;
        }
    return shifts;
}

static bool frame_finite(const TpcSplineFrame *frame) {
    float numbers[sizeof *frame / sizeof(float)];
    memcpy(numbers, frame, sizeof numbers);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!(fabsf(numbers[i]) < 1e38f)) return false;
    return true;
}

bool splines_add_plane(SplineSet *set, Blob *blob, int plane, const PlaneSplines *source) {
    if (!blob->ok) return false;
    const uint64_t *at = source->parameters;
    const uint64_t knots = (uint64_t)set->grids[source->grid].knots[0] * (uint64_t)set->grids[source->grid].knots[1];
    set->knot_count += knots;
    if (set->knot_count > blob->size / KNOT_BYTES_IN_FILE)
        return blob_fail(blob, at[0], "the grids have more knots than the file has room for");
    for (int direction = 0; direction < TPC_DIRECTIONS; direction++) {
        float *values = blob_allocate(blob, knots, TPC_KNOT_VALUES * sizeof *values, "a distortion map");
        if (!values) return false;
        set->splines[direction][plane] = (TpcSpline){source->frames[direction], source->grid, values};
        const bool shifts = direction == TPC_FORWARD
                                ? copy_components(blob, at[0], knots, direction, 0, 3, source->signs, values)
                                : copy_components(blob, at[1], knots, direction, 0, 1, source->signs, values);
        if (direction == TPC_INVERSE) copy_components(blob, at[2], knots, direction, 1, 2, source->signs, values);
        /* A spline that was never filled in has no frame either. An inverse that is not finite is done without. */
        if (direction == TPC_FORWARD && shifts && !frame_finite(&source->frames[direction]))
            return blob_fail(blob, source->frames_at, "the range of the spline of sector %d, row %d is not finite",
                             plane / TPC_ROWS, plane % TPC_ROWS);
    }
    return blob->ok;
}

TpcSplineFrame open_frame(void) {
    return (TpcSplineFrame){.min = {-NO_LIMIT, -NO_LIMIT, -NO_LIMIT}, .max = {NO_LIMIT, NO_LIMIT, NO_LIMIT}};
}

static float narrowed(double value) { return fabs(value) <= FLT_MAX ? (float)value : NAN; }

void set_frame_axis(TpcSplineFrame *frame, int axis, double end, double other_end, double origin, double scale) {
    frame->low[axis] = narrowed(end < other_end ? end : other_end);
    frame->high[axis] = narrowed(end < other_end ? other_end : end);
    frame->origin[axis] = narrowed(origin);
    frame->scale[axis] = narrowed(scale);
}

void read_pad_rows(Blob *blob, uint64_t count_at, uint64_t table, uint64_t record_size, TpcDetector *detector) {
    blob_i32_in(blob, count_at, TPC_ROWS, TPC_ROWS, "the number of pad rows (Run 2 had 159)");
    for (int i = 0; i < TPC_ROWS; i++) {
        const uint64_t record = table + (uint64_t)i * record_size;
        TpcRow *row = &detector->rows[i];
        row->x = blob_f32_in(blob, record, i ? row[-1].x + 0.1f : 75, 260, "a pad row's x");
        row->pads = blob_i32_in(blob, record + 4, 1, 254, "a row's last pad") + 1;
        row->pad_width = blob_f32_in(blob, record + 8, 0.1f, 2, "a row's pad width");
    }
}

void read_drift(Blob *blob, uint64_t offset, TpcDetector *detector) {
    detector->time_offset = blob_f32_in(blob, offset, -1e4f, 1e4f, "T0");
    detector->drift_velocity = blob_f32_in(blob, offset + 4, 0.05f, 5, "the drift velocity in cm per time bin");
}

float read_drift_length(Blob *blob, uint64_t offset) { return blob_f32_in(blob, offset, 200, 300, "the drift length"); }
