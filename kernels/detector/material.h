/* The material on a straight segment: the exact sum over the cells of cylindrical layers that it passes.
 *
 * A TpcMaterial is one block of memory without pointers: this head, then the layers, their wedges (phi bins) and the
 * cells. A point on the segment is from + t * step, with t from 0 to 1. */
#ifndef TPC_MATERIAL_H
#define TPC_MATERIAL_H

#include "math/scalar.h"

struct TpcMaterial {
    uint64_t bytes, wedges_at, cells_at; /* byte offsets from the start of the block */
    int32_t layer_count;
    int32_t unused; /* instead of padding, so that the block's bytes can be hashed */
};

typedef struct {
    float inner_r2, outer_r2, half_length, z_step;
    int32_t z_bins, phi_bins, first_wedge;
} MaterialShell;

typedef struct {
    float cos_start, sin_start; /* the direction of its edge of lower phi */
    int32_t first_cell;
} MaterialWedge;

typedef struct {
    float from[3], step[3];
    float radiation_lengths, mass, inside; /* sums, per cm of the segment's length */
} MaterialWalk;

/* Host only. */
static inline size_t material_bytes(const TpcMaterial *material) { return material->bytes; }

/* The last wedge whose edge does not lie beyond the point, by bisection. */
INLINE int32_t material_wedge_at(const MaterialWedge *wedges, int32_t count, float x, float y) {
    int32_t low = 0, high = count;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        const bool edge_below = 2 * middle >= count, point_below = y < 0.0f;
        const bool past =
            edge_below != point_below ? point_below : wedges[middle].cos_start * y >= wedges[middle].sin_start * x;
        if (past)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* When the segment crosses a wedge's edge; 2 if it never does. `turn` is the sign of its change in phi. */
INLINE float material_edge_time(const MaterialWalk *walk, const MaterialWedge *edge, float turn) {
    const float approach = edge->cos_start * walk->step[1] - edge->sin_start * walk->step[0];
    const float gap = edge->sin_start * walk->from[0] - edge->cos_start * walk->from[1];
    return approach * turn > 0.0f ? gap / approach : 2.0f;
}

/* Adds the part from `t` to `end`, which lies between the shell's radii. */
INLINE void material_cross_shell(const TpcMaterial *material, const MaterialShell *shell, float t, float end,
                                 MaterialWalk *walk) {
    const float z = walk->from[2] + shell->half_length, dz = walk->step[2], full_length = 2.0f * shell->half_length;
    if (dz != 0.0f) {
        t = scalar_max(scalar_min(-z / dz, (full_length - z) / dz), t);
        end = scalar_min(scalar_max(-z / dz, (full_length - z) / dz), end);
    } else if (z < 0.0f || z > full_length)
        return;
    if (!(t < end)) return;

    const MaterialWedge *wedges =
        (const MaterialWedge *)((const char *)material + material->wedges_at) + shell->first_wedge;
    const TpcMaterialCell *cells = (const TpcMaterialCell *)((const char *)material + material->cells_at);
    const float turn = walk->from[0] * walk->step[1] - walk->from[1] * walk->step[0];
    const float probe = turn == 0.0f ? 0.5f * (t + end) : t; /* a radial segment may start on the axis */
    int32_t wedge = material_wedge_at(wedges, shell->phi_bins, walk->from[0] + probe * walk->step[0],
                                      walk->from[1] + probe * walk->step[1]);
    int32_t z_bin = scalar_bin((z + t * dz) / shell->z_step, shell->z_bins - 1);
    for (int32_t left = shell->phi_bins + shell->z_bins; left > 0 && t < end; left--) {
        const int32_t next_wedge = (wedge + (turn > 0.0f ? 1 : shell->phi_bins - 1)) % shell->phi_bins;
        const int32_t next_z_bin = z_bin + (dz > 0.0f ? 1 : -1);
        const bool z_ends = dz == 0.0f || next_z_bin < 0 || next_z_bin == shell->z_bins;
        const float z_time = z_ends ? 2.0f : ((float)(dz > 0.0f ? next_z_bin : z_bin) * shell->z_step - z) / dz;
        const float phi_time =
            shell->phi_bins == 1 ? 2.0f : material_edge_time(walk, &wedges[turn > 0.0f ? next_wedge : wedge], turn);
        const float leave = scalar_clamp(scalar_min(z_time, phi_time), t, end);
        const TpcMaterialCell cell = cells[wedges[wedge].first_cell + z_bin];
        walk->radiation_lengths += (leave - t) * cell.inverse_x0;
        walk->mass += (leave - t) * cell.density;
        walk->inside += leave - t;
        t = leave;
        if (!z_ends && z_time < phi_time)
            z_bin = next_z_bin;
        else
            wedge = next_wedge;
    }
}

INLINE TpcMaterialBudget material_between(const TpcMaterial *material, const float from[3], const float to[3]) {
    MaterialWalk walk = {{from[0], from[1], from[2]}, {to[0] - from[0], to[1] - from[1], to[2] - from[2]}, 0, 0, 0};
    const float transverse2 = walk.step[0] * walk.step[0] + walk.step[1] * walk.step[1];
    TpcMaterialBudget budget = {0.0f, 0.0f, sqrtf(transverse2 + walk.step[2] * walk.step[2])};
    if (!(budget.length >= 1e-4f)) return budget;

    /* The squared radius is nearest_r2 + transverse2 * (t - nearest)^2. */
    const bool along_z = transverse2 < 1e-12f;
    const float nearest = along_z ? 0.0f : -(from[0] * walk.step[0] + from[1] * walk.step[1]) / transverse2;
    const float lever = from[0] * walk.step[1] - from[1] * walk.step[0],
                from_r2 = from[0] * from[0] + from[1] * from[1];
    const float nearest_r2 = along_z ? from_r2 : lever * lever / transverse2, to_r2 = to[0] * to[0] + to[1] * to[1];
    const float least_r2 = nearest > 0.0f && nearest < 1.0f ? nearest_r2 : scalar_min(from_r2, to_r2);
    const MaterialShell *shells = (const MaterialShell *)(material + 1);
    for (int32_t i = 0; i < material->layer_count && shells[i].inner_r2 <= scalar_max(from_r2, to_r2); i++) {
        if (shells[i].outer_r2 <= least_r2) continue;
        const float inner = along_z ? 0.0f : sqrtf(scalar_max(shells[i].inner_r2 - nearest_r2, 0.0f) / transverse2);
        const float outer = along_z ? 1.0f : sqrtf(scalar_max(shells[i].outer_r2 - nearest_r2, 0.0f) / transverse2);
        for (int outward = 0; outward < 2; outward++) {
            const float enter = nearest + (outward ? inner : -outer), leave = nearest + (outward ? outer : -inner);
            material_cross_shell(material, &shells[i], scalar_max(enter, 0.0f), scalar_min(leave, 1.0f), &walk);
        }
    }
    budget.radiation_lengths = walk.radiation_lengths * budget.length;
    budget.mean_density = walk.inside > 0.0f ? walk.mass / walk.inside : 0.0f;
    return budget;
}

#endif
