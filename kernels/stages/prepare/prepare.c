/* See prepare.h. */
#include "stages/prepare/prepare.h"

PREPARE_KERNELS(USE_KERNEL)

/* Cells are two time bins wide, or wider if there would be more than so many for each hit. */
enum { FINEST_CELL_SHIFT = 7, CELLS_PER_HIT = 3, MOST_CELLS = 1 << 30 };

/* Electrons that curl along z look like pads that fire for less than a drift time. In sparse data they make a few hits
 * in a thousand, so that only more than so many, and one in so many besides, are news. */
enum { CURL_HITS = 1000, HITS_PER_CURL_HIT = 100 };

static CellLayout lay_out_cells(const ClusterSet *clusters) {
    CellLayout layout = {.first_time = clusters->first_time, .cell_shift = FINEST_CELL_SHIFT};
    for (;; layout.cell_shift++) {
        layout.cells = (max_int(clusters->last_time - layout.first_time, 0) >> layout.cell_shift) + 1;
        const int64_t all = (int64_t)layout.cells * TPC_PLANES;
        if (layout.cells == 1 || (all <= (int64_t)CELLS_PER_HIT * clusters->expected && all <= MOST_CELLS))
            return layout;
    }
}

static void begin_hits(Run *run, const ClusterSet *clusters, PreparedHits *prepared) {
    HitSet *hits = &prepared->hits;
    hits->layout = lay_out_cells(clusters);
    TAKE_FILLED(run, hits->cell_start, cell_entries(&hits->layout), 0);
    TAKE_FILLED(run, prepared->findings, 1, 0);
}

static void reserve_hits(Run *run, HitSet *hits, int32_t capacity) {
    GROW(run, hits->at, hits->count, (int64_t)capacity + HIT_PADDING);
    GROW(run, hits->tags, hits->count, (int64_t)capacity + TAG_PADDING);
    GROW(run, hits->cluster_of, hits->count, capacity);
    GROW(run, hits->charges, hits->count, capacity);
    hits->capacity = capacity;
}

static void sort_hits(Run *run, const ClusterSet *clusters, const Planes *part, const PreparedHits *prepared) {
    const HitSet *hits = &prepared->hits;
    FillCells cells = {clusters->at, hits->layout, hits->cell_start, {.first_cluster = part->first_item}};
    SCRATCH(run, cells.scratch.place_in_cell, part->items);
    SCRATCH(run, cells.scratch.cell_members, part->items);
    LAUNCH_PLANES(run, count_cells, part, .clusters = clusters->at, .layout = hits->layout,
                  .cell_counts = hits->cell_start, .scratch = cells.scratch);
    LAUNCH(run, sum_cells, part->end - part->first, .plane_start = part->start, .first_plane = part->first,
           .cells = cells, .cell_start = hits->cell_start);
    LAUNCH_PLANES(run, fill_cells, part, .clusters = clusters->at, .layout = hits->layout,
                  .cell_start = hits->cell_start, .scratch = cells.scratch);
    LAUNCH_PLANES(run, pack_hits, part, .cells = cells, .hits = hits->at, .cluster_of = hits->cluster_of,
                  .charges = hits->charges, .findings = prepared->findings);
    LAUNCH_PLANES(run, measure_crowding, part, .plane_start = part->start, .hits = hits->at, .tags = hits->tags,
                  .findings = prepared->findings);
}

static void note_findings(Run *run, const PreparedHits *prepared) {
    Findings findings = {0};
    device_download(run->device, &findings, prepared->findings, sizeof findings);
    add_note(run, (TpcNote){.what = "clusters beyond the end of their pad row, which join no track",
                            .count = (uint64_t)findings.beyond_rows});
    if (findings.outlasting || findings.on_noisy_pads > CURL_HITS + prepared->hits.count / HITS_PER_CURL_HIT)
        add_note(run, (TpcNote){.what = "clusters on pads that keep firing, which start no tracks",
                                .count = (uint64_t)findings.on_noisy_pads});
    add_note(run, (TpcNote){.what = "clusters in rows so full that searches may miss them",
                            .count = (uint64_t)findings.in_crowds});
}

void prepare_hits(Run *run, const ClusterSet *clusters, SectorRange sectors, PreparedHits *prepared) {
    STAGE(run, "prepare");
    HitSet *hits = &prepared->hits;
    if (sectors.first == 0) begin_hits(run, clusters, prepared);
    if (sectors.first == 0 || clusters->capacity > hits->capacity) reserve_hits(run, hits, clusters->capacity);
    if (device_failed(run->device)) return;
    const Planes part = planes_in(clusters->starts, sectors);
    sort_hits(run, clusters, &part, prepared);
    hits->starts = clusters->starts;
    hits->count += part.items;
    if (sectors.end < TPC_SECTORS) return;
    pad_tags(run, hits->tags, hits->count);
    note_findings(run, prepared);
}
