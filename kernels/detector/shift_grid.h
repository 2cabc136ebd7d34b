/* The distortion on a coarse grid, for searches and quick fits.
 *
 * The splines take some twenty loads and 250 instructions for each lane by itself. The grid takes two loads, for all
 * lanes at once, and is bilinear in between. Its cells are 12.5 cm long and a twelfth of the row wide, which leaves a
 * few tenths of a mm of a smooth field. The last fit uses the splines. */
#ifndef TPC_DETECTOR_SHIFT_GRID_H
#define TPC_DETECTOR_SHIFT_GRID_H
#include "detector/distortion.h"
#include "math/functions.h"

/* The nodes along the drift begin one cell beyond the electrode, and end one beyond the pads. */
enum { GRID_CELLS_Y = 12, GRID_NODES_Z = 23, GRID_EDGES = GRID_CELLS_Y * GRID_NODES_Z };
#define GRID_STEP_Z 12.5f
/* Shifts count in this unit (cm), up to so many. */
#define GRID_UNIT (1.0f / 256)
enum { MOST_GRID_UNITS = 16000 };

/* From one node to the next in y. Per axis, the high half of a word is the first one's shift, and the low half the
 * rise to the second. */
typedef struct __attribute__((aligned(16))) {
    int32_t along[3], unused;
} GridEdge;

/* The grid's width (cm) in a row, which is a little more than the pads'. */
#define GRID_WIDTH(row) (31.0f + 0.38f * (row))

/* Host only. A block with this head and nothing else: its grid is still to be filled. NULL if memory is short. */
TpcDistortion *new_distortion_block(const TpcDistortion *head);
/* Host only. The first call fills the grid from the splines; that takes 90 ms of CPU time, which only a run should
 * pay. Several threads may call it. */
void require_shift_grid(const TpcDistortion *distortion, int threads);

INLINE Real along_edge(Real edge, Real share) {
    return mad(to_real((Int)((Word)as_int(edge) << 16)), share, to_real(as_int(edge)));
}

/* For a measured y and z. */
INLINE void grid_shifts(const TpcDistortion *distortion, Int sector, Int row, Real y, Real z, Mask mask,
                        Real shift[3]) {
    const Real depth = pick(sector < TPC_SECTORS / 2, z, -z);
    const Real across =
        clamp(mad(y / GRID_WIDTH(to_real(row)), (float)GRID_CELLS_Y, 0.5f * GRID_CELLS_Y), 0.0f, GRID_CELLS_Y - 0.001f);
    const Real along = clamp(mad(depth, 1 / GRID_STEP_Z, 1.0f), 0.0f, GRID_NODES_Z - 1.001f);
    const Int cell_y = truncate_in_range(across), cell_z = truncate_in_range(along);
    const Int edge = pick_int(mask, (sector * TPC_ROWS + row) * GRID_EDGES + cell_y * GRID_NODES_Z + cell_z, 0);
    const GridEdge *edges = (const GridEdge *)((const char *)distortion + distortion->grid_at);
    Real first[4], second[4];
    gather_quads(edges, sizeof *edges, edge, first);
    gather_quads(edges + 1, sizeof *edges, edge, second);
    const Real share_y = across - to_real(cell_y), share_z = along - to_real(cell_z);
    UNROLL for (int k = 0; k < 3; k++) {
        const Real from = along_edge(first[k], share_y), to = along_edge(second[k], share_y);
        shift[k] = mad(mad(to - from, share_z, from), GRID_UNIT / (1 << 16), k == 2 ? distortion->z_offset : 0.0f);
    }
}

#endif
