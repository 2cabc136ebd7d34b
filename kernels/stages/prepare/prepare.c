/* See prepare.h. */
#include "stages/prepare/prepare.h"

PREPARE_KERNELS(USE_KERNEL)

/* Cells are two time bins wide, or wider if there would be more than so many for each hit. */
enum { FINEST_CELL_SHIFT = 7, CELLS_PER_HIT = 3, MOST_CELLS = 1 << 30 };
/* Parts are of about one size, so scratch with this fraction to spare seldom has to be taken again. */
enum { SPARE_SCRATCH_DIVISOR = 2 };

/* Electrons that curl along z look like pads that fire for less than a drift time. In sparse data they make a few hits
 * in a thousand, so that only more than so many, and one in so many besides, are news. */
enum { CURL_HITS = 1000, HITS_PER_CURL_HIT = 100 };

static CellLayout lay_out_cells(const ClusterSet *clusters) {
    CellLayout layout = {.first_time = clusters->first_time, .cell_shift = FINEST_CELL_SHIFT};
    for (;; layout.cell_shift++) {
        layout.cells = ((clusters->last_time - layout.first_time) >> layout.cell_shift) + 1;
        const int64_t all = (int64_t)layout.cells * TPC_PLANES;
        if (layout.cells == 1 || (all <= (int64_t)CELLS_PER_HIT * clusters->planes.all_items && all <= MOST_CELLS))
            return layout;
    }
}

HitSorter begin_hits(Run *run, const ClusterSet *clusters) {
    HitSet hits = {.layout = lay_out_cells(clusters), .planes = clusters->planes, .count = clusters->planes.all_items};
    TAKE_FILLED(run, hits.cell_start, cell_entries(&hits.layout), 0);
    TAKE(run, hits.at, (int64_t)hits.count + HIT_PADDING);
    hits.tags = take_tags(run, hits.count);
    TAKE(run, hits.cluster_of, hits.count);
    TAKE(run, hits.charges, hits.count);
    HitSorter sorter = {.hits = hits};
    TAKE_FILLED(run, sorter.findings, 1, 0);
    return sorter;
}

static CellScratch scratch_for(Run *run, const ClusterSet *clusters, const Planes *part, HitSorter *sorter) {
    const int32_t first = (int32_t)clusters->host_plane_start[part->first];
    const int32_t count = (int32_t)clusters->host_plane_start[part->end] - first;
    if (!sorter->scratch || count > sorter->scratch_clusters) {
        RELEASE(run, sorter->scratch);
        sorter->scratch_clusters = min_int(count + count / SPARE_SCRATCH_DIVISOR, sorter->hits.count);
        TAKE(run, sorter->scratch, 2 * (int64_t)sorter->scratch_clusters);
    }
    if (!sorter->scratch) return (CellScratch){0};
    return (CellScratch){sorter->scratch, sorter->scratch + count, first};
}

void sort_hits(Run *run, const ClusterSet *clusters, const Planes *part, HitSorter *sorter) {
    const HitSet *hits = &sorter->hits;
    const FillCells cells = {clusters->at, hits->layout, hits->cell_start, scratch_for(run, clusters, part, sorter)};
    LAUNCH_PLANES(run, count_cells, part, .clusters = clusters->at, .layout = hits->layout,
                  .cell_counts = hits->cell_start, .scratch = cells.scratch);
    LAUNCH(run, sum_cells, part->end - part->first, .plane_start = part->start, .first_plane = part->first,
           .cells = cells, .cell_start = hits->cell_start);
    LAUNCH_PLANES(run, fill_cells, part, .clusters = clusters->at, .layout = hits->layout,
                  .cell_start = hits->cell_start, .scratch = cells.scratch);
    LAUNCH_PLANES(run, pack_hits, part, .cells = cells, .hits = hits->at, .cluster_of = hits->cluster_of,
                  .charges = hits->charges, .findings = sorter->findings);
    LAUNCH_PLANES(run, measure_crowding, part, .plane_start = part->start, .hits = hits->at, .tags = hits->tags,
                  .findings = sorter->findings);
}

static Findings findings_so_far(Run *run, const HitSorter *sorter) {
    Findings findings = {0};
    device_download(run->device, &findings, sorter->findings, sizeof findings);
    return findings;
}

bool all_is_measured(Run *run, const HitSorter *sorter) {
    const Measured measured = findings_so_far(run, sorter).measured;
    return measured.widths && measured.charges;
}

HitSet end_hits(Run *run, HitSorter *sorter, TpcResult *result) {
    const Findings findings = findings_so_far(run, sorter);
    RELEASE(run, sorter->scratch, sorter->findings);
    run->context.model.measured = findings.measured;
    add_note(result, (TpcNote){.what = "clusters beyond the end of their pad row, which join no track",
                               .count = (uint64_t)findings.beyond_rows});
    if (findings.outlasting || findings.on_noisy_pads > CURL_HITS + sorter->hits.count / HITS_PER_CURL_HIT)
        add_note(result, (TpcNote){.what = "clusters on pads that keep firing, which start no tracks",
                                   .count = (uint64_t)findings.on_noisy_pads});
    add_note(result, (TpcNote){.what = "clusters in rows so full that searches may miss them",
                               .count = (uint64_t)findings.in_crowds});
    return sorter->hits;
}
