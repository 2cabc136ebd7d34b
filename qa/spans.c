#include "qa/spans.h"

#include <omp.h>

enum {
    SPANS_PER_THREAD = 4, /* enough to even out their lengths */
    TILE_WIDTH = 512,     /* clusters per row, on average: 0.6 MB of labels in a tile */
    MOST_SLOTS = 16384    /* many times the particles in one row of a tile, so that two seldom want the same */
};

static bool run_tasks(int threads, uint64_t count, QaWork *work, void *context) {
    const uint64_t most = (uint64_t)threads * SPANS_PER_THREAD, spans = count < most ? count : most;
    bool ok = true;
#pragma omp taskloop grainsize(1) shared(ok)
    for (uint64_t span = 0; span < spans; span++) {
        if (work(context, (QaSpan){count * span / spans, count * (span + 1) / spans})) continue;
#pragma omp atomic write
        ok = false;
    }
    return ok;
}

bool qa_in_spans(int threads, uint64_t count, QaWork *work, void *context) {
    if (count == 0) return true;
    if (threads == 1) return work(context, (QaSpan){0, count});
    if (omp_in_parallel()) return run_tasks(threads, count, work, context);
    bool ok = true;
#pragma omp parallel num_threads(threads)
#pragma omp single
    ok = run_tasks(threads, count, work, context);
    return ok;
}

QaTiles qa_tiles(const TpcEvent *event) {
    const uint32_t per_sector = event->plane_start[TPC_PLANES] / (TPC_PLANES * TILE_WIDTH) + 1;
    return (QaTiles){event->plane_start, per_sector, TPC_SECTORS * per_sector};
}

QaSpan qa_tile_clusters(const QaTiles *tiles, uint64_t tile, int row) {
    const uint32_t *start = &tiles->plane_start[qa_tile_plane(tiles, tile, row)];
    const uint64_t count = start[1] - start[0], share = tile % tiles->per_sector;
    return (QaSpan){start[0] + count * share / tiles->per_sector, start[0] + count * (share + 1) / tiles->per_sector};
}

uint32_t qa_tile_near(const QaTiles *tiles, uint32_t cluster) {
    const int plane = qa_search_plane(tiles->plane_start, cluster);
    const uint32_t *start = &tiles->plane_start[plane];
    const uint64_t share = (uint64_t)(cluster - start[0]) * tiles->per_sector / (start[1] - start[0]);
    return (uint32_t)(plane / TPC_ROWS) * tiles->per_sector + (uint32_t)share;
}

uint32_t qa_slot_count(uint64_t objects) {
    uint32_t slots = 1;
    while (slots < objects && slots < MOST_SLOTS) slots *= 2;
    return slots;
}

int qa_search_plane(const uint32_t *plane_start, uint32_t cluster) {
    int plane = 0;
    for (int left = TPC_PLANES; left > 1; left -= left / 2)
        plane += plane_start[plane + left / 2] <= cluster ? left / 2 : 0;
    return plane;
}
