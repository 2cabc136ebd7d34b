/* Stage 1: from clusters to sorted hits. */
#include "prepare/hit.h"
#include "stage.h"

/* Cells are one time bin wide, or wider if there would be more than so many for each hit. */
enum { FINEST_CELL_SHIFT = 6, CELLS_PER_HIT = 3, MOST_CELLS = 1 << 30 };

static void lay_out_cells(Chain *chain) {
    Work *w = &chain->work;
    clear_counters(chain);
    LAUNCH(chain, find_time_range, (w->hit_count + TIME_RANGE_BATCH - 1) / TIME_RANGE_BATCH);
    const Counters range = read_counters(chain);
    w->first_time = min_int(HIT_TIME - range.negated_first_time, range.last_time);
    for (w->cell_shift = FINEST_CELL_SHIFT;; w->cell_shift++) {
        w->cells = ((range.last_time - w->first_time) >> w->cell_shift) + 1;
        const int64_t cells = (int64_t)w->cells * TPC_PLANES;
        if (w->cells == 1 || (cells <= (int64_t)CELLS_PER_HIT * w->hit_count && cells <= MOST_CELLS)) return;
    }
}

void prepare_hits(Chain *chain, const TpcEvent *event) {
    Work *w = &chain->work;
    const int32_t hits = w->hit_count = (int32_t)event->plane_start[TPC_PLANES];
    w->plane_start = device_import(chain->device, "plane starts", event->plane_start, TPC_PLANES + 1, sizeof(int32_t));
    TAKE(chain, hits, hits + HIT_PADDING);
    TAKE(chain, cluster_of, hits);
    TAKE(chain, charges, hits);
    w->clusters = device_import(chain->device, "clusters", event->clusters, (uint64_t)hits, sizeof(TpcCluster));
    lay_out_cells(chain);

    const int32_t cells = w->cells * TPC_PLANES;
    TAKE_FILLED(chain, cell_start, cells + 1, 0);
    TAKE(chain, place_in_cell, hits);
    TAKE(chain, cell_members, hits);
    LAUNCH(chain, count_cells, hits);
    device_scan(chain->device, w->cell_start, cells);
    LAUNCH(chain, fill_cells, hits);
    LAUNCH(chain, pack_hits, hits);
    LAUNCH(chain, measure_crowding, hits);
    RELEASE(chain, place_in_cell);
    RELEASE(chain, cell_members);
    RELEASE(chain, clusters);
}
