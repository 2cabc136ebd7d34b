/* The drift distortion: a weighted sum of up to three maps, each with one bicubic spline per plane and direction.
 *
 * A TpcDistortion is one block of memory without pointers, so a plain copy brings it to a device: this head, then
 * patches[map][direction][plane], the splines' cells, the forward knots, and the coarse grid of shift_grid.h. The rest
 * is for the host alone: the inverse knots, and the grid's state. tpc_distortion_create has checked every index. */
#ifndef TPC_DISTORTION_H
#define TPC_DISTORTION_H

#include "math/scalar.h"

/* Aligned records let a GPU read four words at a time. */
struct __attribute__((aligned(16))) TpcDistortion {
    uint64_t cells_at, knots_at, grid_at, host_part_at, grid_state_at; /* byte offsets from the start of the block */
    uint64_t hash; /* of the head and the splines, by which a device knows the copy that it has */
    int32_t map_count, has_inverse;
    float z_offset;
    float weight[TPC_MAX_DISTORTION_MAPS][TPC_DIRECTIONS][3];
    int32_t wild_splines; /* that came with absurd values */
    int32_t unused[2];    /* no struct of the block has padding, so that its bytes can be hashed */
};

typedef struct __attribute__((aligned(16))) {
    TpcSplineFrame frame;
    int32_t first_cell[2], last_cell[2]; /* per axis; the last counts from the first */
    int32_t knots_along_y, first_knot;
    int32_t unused[2];
} DistortionPatch;

/* One unit of a grid axis, with the knot interval that it lies in. */
typedef struct __attribute__((aligned(16))) {
    int32_t knot;
    float start, inverse_width;
    int32_t unused;
} DistortionCell;

typedef struct __attribute__((aligned(16))) {
    float value[3], by_z[3], by_y[3], by_both[3];
} DistortionKnot;

/* The cubic Hermite weights of the knots on both ends of an interval. */
typedef struct {
    int32_t knot;
    float value[2], slope[2];
} HermiteWeights;

#define DISTORTION_LIMIT 100.0f
enum { DISTORTION_INVERSION_ROUNDS = 4 };

INLINE HermiteWeights distortion_weights(const TpcDistortion *distortion, const DistortionPatch *patch, int axis,
                                         float coordinate) {
    const TpcSplineFrame *frame = &patch->frame;
    const DistortionCell *cells = (const DistortionCell *)((const char *)distortion + distortion->cells_at);
    const float limited = scalar_clamp(coordinate, frame->low[axis], frame->high[axis]);
    const float on_grid = (limited - frame->origin[axis]) * frame->scale[axis];
    const DistortionCell cell = cells[patch->first_cell[axis] + scalar_bin(on_grid, patch->last_cell[axis])];
    const float distance = on_grid - cell.start, t = distance * cell.inverse_width, rest = t - 1.0f;
    const float rise = t * t * fmaf(-2.0f, t, 3.0f), bulge = distance * rest;
    const HermiteWeights weights = {cell.knot, {1.0f - rise, rise}, {bulge * rest, bulge * t}};
    return weights;
}

/* About the same knots of the patch `next` are fetched ahead. */
INLINE void distortion_spline(const TpcDistortion *distortion, const DistortionPatch *patch,
                              const DistortionPatch *next, float y, float z, float sum[3]) {
    const HermiteWeights along_y = distortion_weights(distortion, patch, 0, y);
    const HermiteWeights along_z = distortion_weights(distortion, patch, 1, z);
    const DistortionKnot *knots = (const DistortionKnot *)((const char *)distortion + distortion->knots_at);
    sum[0] = sum[1] = sum[2] = 0.0f;
    UNROLL for (int corner = 0; corner < 4; corner++) {
        const int a = corner & 1, b = corner >> 1;
        const int32_t place = (along_z.knot + b) * patch->knots_along_y + along_y.knot + a;
        const DistortionKnot knot = knots[patch->first_knot + place];
        prefetch_line((const char *)&knots[next->first_knot + place] + a * (sizeof knot - 1));
        const float of_value = along_y.value[a] * along_z.value[b], of_z = along_y.value[a] * along_z.slope[b];
        const float of_y = along_y.slope[a] * along_z.value[b], of_both = along_y.slope[a] * along_z.slope[b];
        UNROLL for (int k = 0; k < 3; k++) {
            sum[k] = fmaf(of_z, knot.by_z[k], fmaf(of_value, knot.value[k], sum[k]));
            sum[k] = fmaf(of_both, knot.by_both[k], fmaf(of_y, knot.by_y[k], sum[k]));
        }
    }
}

INLINE void distortion_sum(const TpcDistortion *distortion, int direction, int plane, float y, float z,
                           float shift[3]) {
    const DistortionPatch *patches = (const DistortionPatch *)(distortion + 1);
    shift[0] = shift[1] = 0.0f;
    shift[2] = distortion->z_offset;
    for (int map = 0; map < distortion->map_count; map++) {
        const DistortionPatch *patch = &patches[(map * TPC_DIRECTIONS + direction) * TPC_PLANES + plane];
        const TpcSplineFrame *frame = &patch->frame;
        float part[3];
        distortion_spline(distortion, patch, patch + (plane + 1 < TPC_PLANES), y, z, part);
        /* A wild value voids its spline. The inverse is two splines: one for x, one for y and z. */
        const bool sane_x = fabsf(part[0]) <= DISTORTION_LIMIT;
        const bool sane_yz = fabsf(part[1]) <= DISTORTION_LIMIT && fabsf(part[2]) <= DISTORTION_LIMIT;
        const float fade = 1.0f - scalar_clamp((z - frame->fade_start) * frame->fade_rate, 0.0f, 1.0f);
        UNROLL for (int k = 0; k < 3; k++) {
            const bool sane = direction == TPC_FORWARD ? sane_x && sane_yz : k == 0 ? sane_x : sane_yz;
            const float limited = sane ? scalar_clamp(part[k], frame->min[k], frame->max[k]) : 0.0f;
            shift[k] = fmaf(distortion->weight[map][direction][k] * fade, limited, shift[k]);
        }
    }
}

/* The shift to the true position of a cluster whose nominal position in the sector's frame is (row's x, y, z). */
INLINE void distortion_forward(const TpcDistortion *distortion, int sector, int row, float y, float z, float shift[3]) {
    distortion_sum(distortion, TPC_FORWARD, sector * TPC_ROWS + row, y, z, shift);
}

#endif
