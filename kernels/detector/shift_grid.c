/* See shift_grid.h. */
#include "detector/shift_grid.h"

#include "backend/pool.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    pthread_mutex_t lock;
    bool is_filled;
} GridState;

static GridState *state_of(const TpcDistortion *distortion) {
    return (GridState *)((char *)distortion + distortion->grid_state_at);
}

TpcDistortion *new_distortion_block(const TpcDistortion *head) {
    TpcDistortion *block = calloc(1, head->grid_state_at + sizeof(GridState));
    if (!block) return NULL;
    *block = *head;
    *state_of(block) = (GridState){.lock = PTHREAD_MUTEX_INITIALIZER};
    return block;
}

INLINE void node_shift(const TpcDistortion *distortion, int plane, int node_y, int node_z, int32_t units[3]) {
    const int sector = plane / TPC_ROWS, row = plane % TPC_ROWS;
    const float y = ((float)node_y / GRID_CELLS_Y - 0.5F) * GRID_WIDTH((float)row);
    const float depth = (float)(node_z - 1) * GRID_STEP_Z;
    float shift[3];
    distortion_forward(distortion, sector, row, y, sector < TPC_SECTORS / 2 ? depth : -depth, shift);
    shift[2] -= distortion->z_offset;
    /* The low half of a word adds half a unit on average, so rounding down is right. */
    for (int k = 0; k < 3; k++)
        units[k] = (int32_t)(scalar_clamp(shift[k] / GRID_UNIT, -MOST_GRID_UNITS, MOST_GRID_UNITS) + MOST_GRID_UNITS) -
                   MOST_GRID_UNITS;
}

/* The splines are mostly fmaf, which is a call unless the compiler may use the instruction. */
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
static void
fill_sector(const void *block, int32_t sector) {
    const TpcDistortion *distortion = block;
    GridEdge *edges = (GridEdge *)((char *)distortion + distortion->grid_at);
    for (int plane = sector * TPC_ROWS; plane < (sector + 1) * TPC_ROWS; plane++)
        for (int node_z = 0; node_z < GRID_NODES_Z; node_z++) {
            int32_t from[3], to[3];
            node_shift(distortion, plane, 0, node_z, from);
            for (int cell = 0; cell < GRID_CELLS_Y; cell++) {
                GridEdge *edge = &edges[plane * GRID_EDGES + cell * GRID_NODES_Z + node_z];
                edge->unused = 0;
                node_shift(distortion, plane, cell + 1, node_z, to);
                for (int k = 0; k < 3; k++) {
                    edge->along[k] = from[k] * (1 << 16) + ((to[k] - from[k]) & 0xffff);
                    from[k] = to[k];
                }
            }
        }
}

void require_shift_grid(const TpcDistortion *distortion, int threads) {
    GridState *state = state_of(distortion);
    pthread_mutex_lock(&state->lock);
    if (!state->is_filled) {
        Pool *pool = pool_create(min_int(threads, TPC_SECTORS), NULL); /* without one, this thread does it all */
        pool_run(pool, fill_sector, distortion, TPC_SECTORS);
        pool_destroy(pool);
        state->is_filled = true;
    }
    pthread_mutex_unlock(&state->lock);
}
