/* Each cluster is one hit of its plane. Hits are in order of time, and the index finds them. */
#include "stages/prepare/prepare.h"

static Breach breach_of_plane(const TpcCluster *clusters, const HitSet *hits, int32_t plane, uint8_t *times_named) {
    const int32_t first = (int32_t)hits->starts.on_host[plane], end = (int32_t)hits->starts.on_host[plane + 1];
    const CellLayout *layout = &hits->layout;
    const int32_t *cells = &hits->cell_start[(int64_t)plane * (layout->cells + 1)];
    MUST(cells[0] == first && cells[layout->cells] == end, "a plane's cells hold its hits");
    for (int32_t hit = first, last_tick = 0; hit < end; hit++) {
        const int32_t cluster = hits->cluster_of[hit], tick = hits->at[hit].when & HIT_TIME;
        MUST(cluster >= first && cluster < end && times_named[cluster]++ == 0, "each cluster is one hit of its plane");
        MUST(tick == cluster_tick(&clusters[cluster]), "a hit has its cluster's time");
        MUST(tick >= last_tick, "a plane's hits are in order of time");
        last_tick = tick;
        const int32_t cell = max_int(0, min_int((tick - layout->first_time) >> layout->cell_shift, layout->cells - 1));
        MUST(cells[cell] <= hit && hit < cells[cell + 1], "a hit lies in the cell of its time");
    }
    return NO_BREACH;
}

Breach breach_of_prepare(Audit *audit, const TpcCluster *clusters, HitSet hits) {
    MUST(hits.starts.on_host[TPC_PLANES] == (uint32_t)hits.count, "there are as many hits as clusters");
    uint8_t *times_named;
    HOST_SCRATCH(audit, times_named, hits.count);
    FETCH(audit, clusters, hits.count);
    FETCH(audit, hits.at, hits.count);
    FETCH(audit, hits.cluster_of, hits.count);
    FETCH(audit, hits.cell_start, cell_entries(&hits.layout));
    for (int32_t plane = 0; plane < TPC_PLANES; plane++)
        MUST_KEEP(audit, breach_of_plane(clusters, &hits, plane, times_named));
    return NO_BREACH;
}
