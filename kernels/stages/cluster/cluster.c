/* See cluster.h. */
#include "stages/cluster/cluster.h"

CLUSTER_KERNELS(USE_KERNEL)

/* Collisions give a candidate for about 7 samples. If there is more than one for so many, the search is done again. */
enum { SAMPLES_PER_CANDIDATE = 5, EXTRA_CANDIDATES = 4096 };
/* The event's clusters are estimated from its first sectors, with this much to spare. */
static const double CLUSTER_HEADROOM = 1.1;

/* O2 looks for noise in its first fragment. Up to 2025 it left out the bins that this shares with the next, if any. */
static int32_t noise_bins(const Run *run, TpcClusterRules rules, int32_t last_time_bin) {
    const int32_t fragment = run->context.settings.fragment_bins;
    const bool several_fragments = run->detector->continuous && last_time_bin >= fragment;
    return rules != TPC_RULES_LATER && several_fragments ? fragment - HALO_BINS : fragment;
}

/* After 2024 a charge is cut to whole counts before it meets the threshold. */
static int32_t peak_level(const Run *run, TpcClusterRules rules) {
    const int32_t cut_off = rules == TPC_RULES_OF_2024 ? 0 : CHARGE_STEPS - 1;
    return level_of(CHARGE_STEPS * run->context.settings.peak_threshold + cut_off);
}

ClusterFinder begin_clusters(Run *run, int32_t reach, ClusterDetail detail) {
    STAGE(run, "cluster");
    ClusterFinder finder = {.detail = detail};
    finder.rules = tpc_cluster_rules(run->detector, &run->context.settings);
    finder.noise_bins = noise_bins(run, finder.rules, reach);
    PadPlane *pads = device_take_host(run->device, 1, sizeof *pads);
    if (pads) describe_pad_plane(pads);
    finder.pads = device_import(run->device, "pad plane", pads, 1, sizeof *pads);
    TAKE_FILLED(run, finder.tally, 1, 0);
    TAKE_FILLED(run, finder.plane_start, TPC_PLANES + 1, 0);
    finder.host_plane_start = device_take_host(run->device, TPC_PLANES + 1, sizeof *finder.host_plane_start);
    return finder;
}

static void cut_regions(Tiling *tiling, int32_t bins) {
    for (int region = 0; region < REGIONS; region++) {
        const int32_t slab_bins = TILE_CELLS / region_line_cells(region) - 2 * HALO_BINS;
        const int32_t slabs = (bins + slab_bins - 1) / slab_bins;
        tiling->cuts[region] = (RegionCut){slab_bins, slabs, tiling->sector_slabs, tiling->sector_tiles};
        tiling->sector_slabs += slabs;
        tiling->sector_tiles += slabs * region_rows(region);
    }
}

static Tiling tile_samples(Run *run, const SampleSet *samples, const PadPlane *pads) {
    Tiling tiling = {.samples = samples->at,
                     .batches = samples->batches,
                     .pads = pads,
                     .batch_count = samples->batch_count,
                     .first_sector = samples->first_sector,
                     .first_bin = samples->first_time};
    cut_regions(&tiling, samples->last_time + 1 - samples->first_time);
    const int32_t count = (samples->end_sector - samples->first_sector) * tiling.sector_slabs;
    Slab *slabs;
    SCRATCH(run, slabs, count);
    LAUNCH(run, describe_slabs, count, .tiling = tiling, .slabs = slabs);
    LAUNCH(run, index_batches, samples->batch_count, .tiling = tiling, .slabs = slabs);
    tiling.slabs = slabs;
    return tiling;
}

static const NoisyPads *find_noise(Run *run, const SampleSet *samples, const Tiling *tiling,
                                   const ClusterFinder *finder) {
    const int32_t planes = (samples->end_sector - samples->first_sector) * TPC_ROWS;
    NoisyPads *noisy;
    SCRATCH(run, noisy, planes);
    LAUNCH(run, find_noisy_pads, planes, .tiling = *tiling, .window_bins = finder->noise_bins,
           .end_bin = min_int(finder->noise_bins, samples->last_time + 1), .rules = finder->rules, .noisy = noisy);
    return noisy;
}

/* Fills in the search's `found`, and takes more room for it until all fit. */
static void search_tiles(Run *run, FindTileClusters *search, int32_t items) {
    for (;;) {
        SCRATCH(run, search->found, search->room);
        search->found_count = take_counter(run);
        device_launch(run->device, &find_tile_clusters_kernel, &run->context, search, items);
        const int64_t needed = read_counter(run, search->found_count);
        if (needed <= search->room) return;
        RELEASE(run, search->found);
        search->room = (int32_t)needed;
    }
}

static void make_room(Run *run, ClusterFinder *finder, int32_t more, float share_done) {
    const int64_t needed = (int64_t)finder->count + more;
    if (needed > TPC_MAX_CLUSTERS)
        device_fail(run->device, TPC_BAD_INPUT, "the event gives more than 1000000000 clusters, which is the limit");
    if (needed <= finder->capacity || device_failed(run->device)) return;
    const double expected = (double)needed * (share_done < 1 ? CLUSTER_HEADROOM / share_done : 1);
    finder->capacity = (int32_t)fmin(expected, TPC_MAX_CLUSTERS);
    GROW(run, finder->clusters, finder->count, finder->capacity);
    if (finder->detail == WITH_PEAKS) GROW(run, finder->peaks, finder->count, finder->capacity);
}

static void search_samples(Run *run, const SampleSet *samples, ClusterFinder *finder) {
    const Tiling tiling = tile_samples(run, samples, finder->pads);
    const int32_t sectors = samples->end_sector - samples->first_sector, tiles = sectors * tiling.sector_tiles;
    const int32_t items = sectors * tiling.sector_slabs * MAX_REGION_ROWS;
    FindTileClusters search = {.tiling = tiling,
                               .noisy = find_noise(run, samples, &tiling, finder),
                               .peak_level = peak_level(run, finder->rules),
                               .room = samples->count / SAMPLES_PER_CANDIDATE + EXTRA_CANDIDATES};
    SCRATCH(run, search.ranges, tiles);
    SCRATCH(run, search.kept, tiles + 1);
    search_tiles(run, &search, items);

    const int32_t count = device_scan(run->device, search.kept, tiles);
    make_room(run, finder, count, samples->share_done);
    if (device_failed(run->device)) return;
    LAUNCH(run, gather_clusters, items, .tiling = tiling, .found = search.found, .ranges = search.ranges,
           .tile_start = search.kept, .first_cluster = finder->count, .rules = finder->rules,
           .with_peaks = finder->detail == WITH_PEAKS, .clusters = finder->clusters, .peaks = finder->peaks,
           .tally = finder->tally);

    finder->count += count;
    finder->mapped = samples->mapped;
}

/* Diffusion and the pads' response spread a strong signal over several pads: fewer than one in ten has a single one. A
 * wrong mapping tears them apart, and then more than eight in ten have. */
static void note_wrong_mapping(Run *run, const ClusterFinder *finder) {
    enum { FEWEST_SURVEYED = 50 };
    if (!finder->mapped) return;
    WidthSurvey survey = {0};
    device_download(run->device, &survey, &finder->tally->survey, sizeof survey);
    if (survey.strong >= FEWEST_SURVEYED && survey.single > survey.strong / 3 * 2)
        add_note(run, (TpcNote){.what = "clusters in doubt, as the link mapping seems not to be that of the pages",
                                .count = (uint64_t)finder->count});
}

void add_clusters(Run *run, const SampleSet *samples, ClusterFinder *finder, ClusterSet *clusters) {
    STAGE(run, "cluster");
    if (samples->count && !device_failed(run->device)) search_samples(run, samples, finder);
    if (device_failed(run->device)) return;
    /* The starts are summed on the device, since an upload would queue behind that of the next sectors. */
    const int32_t first = samples->first_sector * TPC_ROWS, planes = samples->end_sector * TPC_ROWS - first;
    LAUNCH(run, start_planes, 1, .counts = finder->tally->plane_counts + first, .planes = planes,
           .start = finder->plane_start + first);
    device_download(run->device, finder->host_plane_start + first, finder->plane_start + first,
                    ((uint64_t)planes + 1) * sizeof *finder->plane_start);
    if (samples->end_sector == TPC_SECTORS) note_wrong_mapping(run, finder);
    clusters->at = finder->clusters;
    clusters->starts = (PlaneStarts){finder->plane_start, finder->host_plane_start};
    clusters->capacity = finder->capacity;
}
