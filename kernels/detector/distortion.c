/* Checks distortion maps and packs them into the block that distortion.h reads. */
#include "detector/distortion.h"
#include "api/environment.h"
#include "detector/shift_grid.h"
#include "detector/wild_knots.h"
#include "tpctrack_host.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(DistortionKnot) == TPC_KNOT_VALUES * sizeof(float), "knots are copied as they come");

/* The shift grid lies between the forward knots and the inverse ones, and takes the room of so many. */
enum { GRID_BYTES = sizeof(GridEdge) * TPC_PLANES * GRID_EDGES, GRID_KNOTS = GRID_BYTES / sizeof(DistortionKnot) };
_Static_assert(GRID_BYTES % sizeof(DistortionKnot) == 0, "one array holds the knots of both directions");

enum { MAX_GRIDS = 2 * TPC_PLANES };
static const float MAX_WEIGHT = 1000;

typedef struct {
    uint64_t cells, knots[TPC_DIRECTIONS];
} Counts;

static bool all_within(const float *values, size_t count, float limit) {
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) <= limit)) return false;
    return true;
}

static bool all_finite(const float *values, size_t count) { return all_within(values, count, 3e38f); }

static bool axis_valid(const float *positions, int knots) {
    if (knots < 2 || !positions || positions[0] != 0) return false;
    for (int i = 1; i < knots; i++)
        if (!(positions[i] > positions[i - 1] && positions[i] <= TPC_MAX_KNOT_POSITION) ||
            positions[i] != floorf(positions[i]))
            return false;
    return true;
}

static bool frame_valid(const TpcSplineFrame *frame) {
    float numbers[sizeof *frame / sizeof(float)];
    memcpy(numbers, frame, sizeof numbers);
    return all_finite(numbers, sizeof numbers / sizeof *numbers) && all_within(frame->min, 3, DISTORTION_LIMIT) &&
           all_within(frame->max, 3, DISTORTION_LIMIT);
}

static int cell_count(const TpcSplineGrid *grid, int axis) { return (int)grid->positions[axis][grid->knots[axis] - 1]; }

static size_t knot_count(const TpcDistortionMap *map, const TpcSpline *spline) {
    return (size_t)map->grids[spline->grid].knots[0] * (size_t)map->grids[spline->grid].knots[1];
}

static bool is_zero(const TpcDistortionMap *map, const TpcSpline *spline) {
    return all_within(spline->values, knot_count(map, spline) * TPC_KNOT_VALUES, 0);
}

static bool shifts(const TpcDistortionMap *map, int direction) {
    if (!map->splines[direction] || all_within(map->weight[direction], 3, 0)) return false;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        if (!is_zero(map, &map->splines[direction][plane])) return true;
    return false;
}

static const char *spline_fault(const TpcDistortionMap *map, const TpcSpline *spline) {
    if (!all_finite(spline->values, knot_count(map, spline) * TPC_KNOT_VALUES)) return "has a value that is not finite";
    if (!frame_valid(&spline->frame) && !is_zero(map, spline)) return "has a range or scale that is not finite";
    return NULL;
}

/* An inverse only saves time, so one that is not finite is done without. */
static bool inverse_is_finite(const TpcDistortionMap *map) {
    for (int plane = 0; map->splines[TPC_INVERSE] && plane < TPC_PLANES; plane++)
        if (spline_fault(map, &map->splines[TPC_INVERSE][plane])) return false;
    return true;
}

static bool check_map(const TpcDistortionMap *map, TpcError *error) {
    if (map->grid_count < 1 || map->grid_count > MAX_GRIDS || !map->grids || !map->splines[TPC_FORWARD])
        return tpc_fail(error, TPC_BAD_INPUT, "a distortion map needs forward splines and 1 to %d grids", MAX_GRIDS);
    if (!all_within(&map->z_offset, 1, DISTORTION_LIMIT))
        return tpc_fail(error, TPC_BAD_INPUT, "a distortion map's offset in z is beyond %g cm", DISTORTION_LIMIT);
    for (int grid = 0; grid < map->grid_count; grid++)
        for (int axis = 0; axis < 2; axis++)
            if (!axis_valid(map->grids[grid].positions[axis], map->grids[grid].knots[axis]))
                return tpc_fail(error, TPC_BAD_INPUT,
                                "the knots of grid %d are not two or more whole numbers that rise from 0 to at most %d",
                                grid, TPC_MAX_KNOT_POSITION);
    for (int direction = 0; direction < TPC_DIRECTIONS; direction++) {
        if (!all_within(map->weight[direction], 3, MAX_WEIGHT))
            return tpc_fail(error, TPC_BAD_INPUT, "a distortion map's weight is not between -%g and %g", MAX_WEIGHT,
                            MAX_WEIGHT);
        for (int plane = 0; map->splines[direction] && plane < TPC_PLANES; plane++) {
            const TpcSpline *spline = &map->splines[direction][plane];
            const char *fault = spline->grid < 0 || spline->grid >= map->grid_count ? "names a grid that does not exist"
                                : !spline->values                                   ? "has no values"
                                : direction == TPC_FORWARD                          ? spline_fault(map, spline)
                                                                                    : NULL;
            if (fault)
                return tpc_fail(error, TPC_BAD_INPUT, "the %s spline of sector %d, row %d %s",
                                direction == TPC_FORWARD ? "forward" : "inverse", plane / TPC_ROWS, plane % TPC_ROWS,
                                fault);
        }
    }
    return true;
}

static void count_map(const TpcDistortionMap *map, Counts *counts) {
    for (int grid = 0; grid < map->grid_count; grid++)
        counts->cells += (uint64_t)cell_count(&map->grids[grid], 0) + (uint64_t)cell_count(&map->grids[grid], 1);
    for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
        for (int plane = 0; map->splines[direction] && plane < TPC_PLANES; plane++)
            counts->knots[direction] += knot_count(map, &map->splines[direction][plane]);
}

static void pack_axis(const float *positions, int knots, DistortionCell *cells) {
    for (int knot = 0; knot + 1 < knots; knot++)
        for (int cell = (int)positions[knot]; cell < (int)positions[knot + 1]; cell++)
            cells[cell] = (DistortionCell){knot, positions[knot], 1 / (positions[knot + 1] - positions[knot]), 0};
}

/* A missing spline keeps its zeroed patch, which reads the block's first cell and knots and gives no shift. */
static void pack_map(const TpcDistortionMap *map, int index, TpcDistortion *block, Counts *used) {
    DistortionPatch *patches = (DistortionPatch *)(block + 1) + (size_t)index * TPC_DIRECTIONS * TPC_PLANES;
    DistortionCell *cells = (DistortionCell *)((char *)block + block->cells_at);
    DistortionKnot *knots = (DistortionKnot *)((char *)block + block->knots_at);
    int32_t first_cell[MAX_GRIDS];
    for (int grid = 0; grid < map->grid_count; grid++) {
        first_cell[grid] = (int32_t)used->cells;
        for (int axis = 0; axis < 2; axis++) {
            pack_axis(map->grids[grid].positions[axis], map->grids[grid].knots[axis], cells + used->cells);
            used->cells += (uint64_t)cell_count(&map->grids[grid], axis);
        }
    }
    memcpy(block->weight[index], map->weight, sizeof map->weight);
    for (int direction = 0; direction < TPC_DIRECTIONS; direction++)
        for (int plane = 0; map->splines[direction] && plane < TPC_PLANES; plane++) {
            const TpcSpline *spline = &map->splines[direction][plane];
            const TpcSplineGrid *grid = &map->grids[spline->grid];
            if (is_zero(map, spline)) continue;
            DistortionKnot *own = knots + used->knots[direction];
            patches[direction * TPC_PLANES + plane] = (DistortionPatch){
                .frame = spline->frame,
                .first_cell = {first_cell[spline->grid], first_cell[spline->grid] + cell_count(grid, 0)},
                .last_cell = {cell_count(grid, 0) - 1, cell_count(grid, 1) - 1},
                .knots_along_y = grid->knots[0],
                .first_knot = (int32_t)used->knots[direction]};
            memcpy(own, spline->values, knot_count(map, spline) * sizeof *knots);
            if (direction == TPC_FORWARD || block->has_inverse)
                block->wild_splines += mend_wild_knots(map, direction, plane, (float *)own);
            used->knots[direction] += knot_count(map, spline);
        }
}

bool tpc_distortion_create(const TpcDistortionMap *maps, int count, TpcDistortion **distortion, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    *distortion = NULL;
    if (count < 0 || count > TPC_MAX_DISTORTION_MAPS)
        return tpc_fail(error, TPC_BAD_INPUT, "a distortion has at most %d maps", TPC_MAX_DISTORTION_MAPS);
    const TpcDistortionMap *kept[TPC_MAX_DISTORTION_MAPS];
    TpcDistortion head = {0};
    Counts counts = {0};
    bool has_forward = false, inverses_finite = true;
    for (const TpcDistortionMap *map = maps; map < maps + count; map++) {
        if (!check_map(map, error)) return false;
        head.z_offset += map->z_offset;
        const bool forward = shifts(map, TPC_FORWARD), inverse = shifts(map, TPC_INVERSE);
        if (!forward && !inverse) continue;
        has_forward |= forward;
        head.has_inverse |= inverse;
        inverses_finite &= inverse_is_finite(map);
        kept[head.map_count++] = map;
        count_map(map, &counts);
    }
    if (!has_forward && head.z_offset == 0) return true;
    if (!inverses_finite) head.has_inverse = 0;
    if (!has_forward) head.map_count = head.has_inverse = 0; /* there is nothing for an inverse to undo */
    const uint64_t first_inverse = counts.knots[TPC_FORWARD] + GRID_KNOTS;
    if (first_inverse + counts.knots[TPC_INVERSE] > INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "the distortion maps have too many knots");

    head.cells_at = sizeof head + (uint64_t)head.map_count * TPC_DIRECTIONS * TPC_PLANES * sizeof(DistortionPatch);
    head.knots_at = head.cells_at + counts.cells * sizeof(DistortionCell);
    head.grid_at = head.knots_at + counts.knots[TPC_FORWARD] * sizeof(DistortionKnot);
    head.host_part_at = head.grid_at + GRID_BYTES;
    head.grid_state_at = head.host_part_at + counts.knots[TPC_INVERSE] * sizeof(DistortionKnot);
    TpcDistortion *block = new_distortion_block(&head);
    if (!block)
        return tpc_fail(error, TPC_NO_RESOURCE, "no memory for a distortion map of %zu bytes",
                        (size_t)head.grid_state_at);
    Counts used = {.knots[TPC_INVERSE] = first_inverse};
    for (int i = 0; i < head.map_count; i++) pack_map(kept[i], i, block, &used);
    block->hash = tpc_hash_bytes(tpc_hash_bytes(0, block, head.grid_at), (char *)block + head.host_part_at,
                                 head.grid_state_at - head.host_part_at);
    *distortion = block;
    return true;
}

void tpc_distortion_destroy(TpcDistortion *distortion) { free(distortion); }

/* The shift, looked up from the true y and z. Without an inverse map it is the forward map's fixed point. */
static void distortion_inverse(const TpcDistortion *distortion, int sector, int row, float y, float z, float shift[3]) {
    const int direction = distortion->has_inverse ? TPC_INVERSE : TPC_FORWARD;
    const int rounds = distortion->has_inverse ? 1 : DISTORTION_INVERSION_ROUNDS;
    shift[0] = shift[1] = shift[2] = 0.0f;
    for (int round = 0; round < rounds; round++)
        distortion_sum(distortion, direction, sector * TPC_ROWS + row, y - shift[1], z - shift[2], shift);
}

void tpc_distortion_shift(const TpcDistortion *distortion, TpcDirection direction, int plane, float y, float z,
                          float shift[3]) {
    if (!distortion)
        shift[0] = shift[1] = shift[2] = 0;
    else if (direction == TPC_FORWARD)
        distortion_forward(distortion, plane / TPC_ROWS, plane % TPC_ROWS, y, z, shift);
    else
        distortion_inverse(distortion, plane / TPC_ROWS, plane % TPC_ROWS, y, z, shift);
}
