/* Stage 1: from clusters to sorted hits. */
#include "prepare/hit.h"
#include "stage.h"

/* Cells are one time bin wide, or wider if there would be more than so many for each hit. */
enum { FINEST_CELL_SHIFT = 6, CELLS_PER_HIT = 3, MOST_CELLS = 1 << 30 };
/* A plane is overfull if it has more than this many times the mean number of clusters. */
enum { OVERFULL = 64 };

/* The cells span the times of each plane's first and last cluster. If clusters are unsorted, that is a sample; the
 * layout decides the speed and whether a cell is too full, but no track. An overfull plane is read whole: a cell's
 * sort takes the square of its count. */
static void lay_out_cells(Work *w, const TpcEvent *event) {
    int32_t first = HIT_TIME, last = 0;
    for (const uint32_t *start = event->plane_start; start < event->plane_start + TPC_PLANES; start++) {
        if (start[0] == start[1]) continue;
        const int32_t a = cluster_time(&event->clusters[start[0]]), b = cluster_time(&event->clusters[start[1] - 1]);
        first = min_int(first, min_int(a, b)), last = max_int(last, max_int(a, b));
        if (start[1] - start[0] <= OVERFULL * (uint32_t)(w->hit_count / TPC_PLANES + 1)) continue;
        for (const TpcCluster *cluster = event->clusters + start[0]; cluster < event->clusters + start[1]; cluster++)
            first = min_int(first, cluster_time(cluster)), last = max_int(last, cluster_time(cluster));
    }
    w->first_time = min_int(first, last);
    for (w->cell_shift = FINEST_CELL_SHIFT;; w->cell_shift++) {
        w->cells = ((last - w->first_time) >> w->cell_shift) + 1;
        const int64_t cells = (int64_t)w->cells * TPC_PLANES;
        if (w->cells == 1 || (cells <= (int64_t)CELLS_PER_HIT * w->hit_count && cells <= MOST_CELLS)) return;
    }
}

static void sort_arrived_hits(Chain *chain) {
    Work *w = &chain->work;
    int32_t end_plane;
    device_planes(chain->device, &w->first_plane, &end_plane);
    device_stage(chain->device, "prepare");
    LAUNCH(chain, count_cells, w->hit_count);
    LAUNCH(chain, sum_cells, end_plane - w->first_plane);
    LAUNCH(chain, fill_cells, w->hit_count);
    LAUNCH(chain, pack_hits, w->hit_count);
    LAUNCH(chain, measure_crowding, w->hit_count);
}

static void refuse_overfull_cells(Chain *chain) {
    const int plane = read_counters(chain).faults - 1;
    if (plane < 0) return;
    TpcError error;
    tpc_fail(&error, TPC_BAD_INPUT,
             "sector %d, row %d has more than %d clusters within %d time bins; no detector gives that",
             plane / TPC_ROWS, plane % TPC_ROWS, FULLEST_CELL, (1 << chain->work.cell_shift) / TICKS_PER_BIN);
    device_fail(chain->device, error.status, error.message);
}

void prepare_hits(Chain *chain, const TpcEvent *event, bool link) {
    Work *w = &chain->work;
    const int32_t hits = w->hit_count = (int32_t)event->plane_start[TPC_PLANES];
    w->plane_start = device_import(chain->device, "plane starts", event->plane_start, TPC_PLANES + 1, sizeof(int32_t));
    w->clusters = device_import_clusters(chain->device, event);
    lay_out_cells(w, event);
    TAKE_FILLED(chain, cell_start, cell_entries(w), 0);
    TAKE(chain, hits, hits + HIT_PADDING);
    TAKE(chain, cluster_of, hits);
    TAKE(chain, charges, hits);
    /* A part's links take the place of its sort's scratch. */
    w->place_in_cell = TAKE(chain, link_up, hits);
    w->cell_members = TAKE(chain, link_down, hits);
    clear_counters(chain);
    while (device_next_planes(chain->device)) {
        sort_arrived_hits(chain);
        if (link) link_arrived_hits(chain);
    }
    RELEASE(chain, clusters);
    refuse_overfull_cells(chain);
}
