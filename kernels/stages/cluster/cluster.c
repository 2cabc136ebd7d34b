/* See cluster.h. */
#include "stages/cluster/cluster.h"

#include "stages/cluster/kernels.h"

CLUSTER_KERNELS(USE_KERNEL)

/* Collisions give a peak for about 9 samples. If there is more than one for so many, the search is done again. */
enum { SAMPLES_PER_PEAK = 5, SPARE_PEAKS = 4096 };
/* The event's clusters are estimated from its first sectors, with this much to spare. */
static const double SPARE_CLUSTERS = 1.1;

/* O2 looks for noise in its first fragment. In 2024 it left out the bins that this shares with the next, if any. */
static int32_t noise_bins(const Chain *chain, bool rules_of_2024, int32_t last_time_bin) {
    const int32_t fragment = chain->context.settings.fragment_bins;
    const bool several_fragments = chain->detector->continuous && last_time_bin >= fragment;
    return rules_of_2024 && several_fragments ? fragment - HALO_BINS : fragment;
}

ClusterFinder begin_clusters(Chain *chain, int32_t last_time_bin) {
    const int32_t rules = chain->context.settings.cluster_rules;
    ClusterFinder finder = {.first_time = LAST_TIME_BIN};
    finder.rules_of_2024 = rules == RULES_OF_DATA_SET ? !chain->detector->after_2024 : rules == RULES_OF_2024;
    finder.noise_bins = noise_bins(chain, finder.rules_of_2024, last_time_bin);
    PadPlane *pads = device_take_host(chain->device, 1, sizeof *pads);
    if (pads) describe_pad_plane(pads);
    finder.pads = device_import(chain->device, "pad plane", pads, 1, sizeof *pads);
    TAKE_FILLED(chain, finder.plane_counts, TPC_PLANES, 0);
    return finder;
}

static Tiling tile_samples(Chain *chain, const SampleSet *samples, const PadPlane *pads) {
    Tiling tiling = {.samples = samples->at,
                     .batches = samples->batches,
                     .pads = pads,
                     .batch_count = samples->batch_count,
                     .first_sector = samples->first_sector,
                     .first_slab = samples->first_time / SLAB_BINS};
    tiling.slabs = samples->last_time / SLAB_BINS + 1 - tiling.first_slab;
    BatchSpan *spans;
    TAKE_FILLED(chain, spans, (samples->end_sector - samples->first_sector) * SECTOR_STREAMS * tiling.slabs, 0);
    LAUNCH(chain, index_batches, samples->batch_count, .tiling = tiling, .spans = spans);
    tiling.spans = spans;
    return tiling;
}

static const uint8_t *find_noise(Chain *chain, const Tiling *tiling, int32_t planes, const ClusterFinder *finder) {
    const int32_t slabs = (finder->noise_bins + SLAB_BINS - 1) / SLAB_BINS - tiling->first_slab;
    const NoiseWindow window = {finder->noise_bins, max_int(min_int(slabs, tiling->slabs), 0)};
    const int64_t pads = (int64_t)planes * LINE_CELLS;
    uint8_t *noisy;
    uint32_t *busy;
    int32_t *saturated, *in_use;
    TAKE(chain, noisy, pads);
    TAKE_FILLED(chain, busy, pads * window.slabs * SLAB_WORDS, 0);
    TAKE_FILLED(chain, in_use, planes, 0);
    TAKE_FILLED(chain, saturated, pads, 0);
    LAUNCH(chain, note_busy_bins, (int64_t)planes * window.slabs, .tiling = *tiling, .window = window, .busy = busy,
           .saturated = saturated, .in_use = in_use);
    LAUNCH(chain, find_noisy_pads, pads, .pads = finder->pads, .window = window, .rules_of_2024 = finder->rules_of_2024,
           .busy = busy, .saturated = saturated, .in_use = in_use, .noisy = noisy);
    RELEASE(chain, busy, saturated, in_use);
    return noisy;
}

/* Fills in the search's `found`, and takes more room for it until all fit. */
static void search_tiles(Chain *chain, FindTileClusters *search, int32_t tiles) {
    for (;;) {
        TAKE(chain, search->found, search->room);
        search->found_count = take_counter(chain);
        device_launch(chain->device, &find_tile_clusters_kernel, &chain->context, search, tiles);
        const int64_t needed = read_counter(chain, search->found_count);
        if (needed <= search->room) return;
        RELEASE(chain, search->found);
        search->room = (int32_t)needed;
    }
}

static void *grow(Chain *chain, const char *name, void *array, int32_t count, int32_t capacity, size_t size) {
    void *larger = device_take(chain->device, name, (uint64_t)capacity, size);
    device_copy(chain->device, larger, array, (uint64_t)count * size);
    RELEASE(chain, array);
    return larger;
}

static void make_room(Chain *chain, ClusterFinder *finder, int32_t more, float share_done) {
    const int64_t needed = (int64_t)finder->count + more;
    if (needed > TPC_MAX_CLUSTERS)
        device_fail(chain->device, TPC_BAD_INPUT, "the event gives more than 1000000000 clusters, which is the limit");
    if (needed <= finder->capacity || device_failed(chain->device)) return;
    const double expected = (double)needed * (share_done < 1 ? SPARE_CLUSTERS / share_done : 1);
    finder->capacity = (int32_t)fmin(expected, TPC_MAX_CLUSTERS);
    finder->clusters = grow(chain, "clusters", finder->clusters, finder->count, finder->capacity, sizeof(TpcCluster));
    if (wants(chain, TPC_WANT_PEAKS))
        finder->peaks = grow(chain, "peaks", finder->peaks, finder->count, finder->capacity, sizeof *finder->peaks);
}

void search_samples(Chain *chain, const SampleSet *samples, ClusterFinder *finder) {
    if (!samples->count) return;
    const int32_t planes = (samples->end_sector - samples->first_sector) * TPC_ROWS;
    FindTileClusters search = {.tiling = tile_samples(chain, samples, finder->pads),
                               .rules_of_2024 = finder->rules_of_2024,
                               .room = samples->count / SAMPLES_PER_PEAK + SPARE_PEAKS};
    const int32_t tiles = planes * search.tiling.slabs;
    search.noisy = find_noise(chain, &search.tiling, planes, finder);
    TAKE(chain, search.ranges, tiles);
    TAKE(chain, search.kept, tiles + 1);
    search_tiles(chain, &search, tiles);

    const int32_t count = device_scan(chain->device, search.kept, tiles);
    make_room(chain, finder, count, samples->share_done);
    if (device_failed(chain->device)) return;
    LAUNCH(chain, gather_clusters, tiles, .found = search.found, .ranges = search.ranges, .tile_start = search.kept,
           .slabs = search.tiling.slabs, .first_cluster = finder->count, .with_peaks = wants(chain, TPC_WANT_PEAKS),
           .clusters = finder->clusters, .peaks = finder->peaks,
           .plane_counts = finder->plane_counts + (ptrdiff_t)samples->first_sector * TPC_ROWS);
    RELEASE(chain, search.tiling.spans, search.noisy, search.found, search.ranges, search.kept);
    finder->count += count;
    finder->first_time = min_int(finder->first_time, samples->first_time);
    finder->last_time = max_int(finder->last_time, samples->last_time);
}

ClusterSet end_clusters(Chain *chain, ClusterFinder *finder, TpcResult *result) {
    static const uint32_t NO_CLUSTERS[TPC_PLANES + 1];
    uint32_t *plane_start = device_take_host(chain->device, TPC_PLANES + 1, sizeof *plane_start);
    if (!plane_start) return describe_clusters(chain, NULL, NO_CLUSTERS, 0, 0);
    device_download(chain->device, plane_start + 1, finder->plane_counts, TPC_PLANES * sizeof *plane_start);
    plane_start[0] = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++) plane_start[plane + 1] += plane_start[plane];
    RELEASE(chain, finder->plane_counts, finder->pads);
    if (finder->peaks) result->cluster_peak = EXPORT(chain, finder->peaks, finder->count);
    return describe_clusters(chain, finder->clusters, plane_start, finder->first_time * TICKS_PER_BIN,
                             finder->last_time * TICKS_PER_BIN);
}
