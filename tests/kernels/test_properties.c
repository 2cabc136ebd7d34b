/* What holds for any clusters and any settings. Each trial asserts sound output, and the same bytes on every backend.
 * TPCTRACK_TEST_ROUNDS makes the seeded tests go on for longer. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <stdlib.h>

static int rounds(int usual) {
    const char *wish = getenv("TPCTRACK_TEST_ROUNDS");
    return wish ? (int)strtol(wish, NULL, 10) : usual;
}

static uint64_t expected_hash;

static void assert_hash_for_any_wish(const Backend *backend) {
    TpcError error;
    for (trial.want = 0; trial.want <= WANT_ALL; trial.want++)
        ck_assert_uint_eq(trial_hash_on(backend, 1, &error), expected_hash);
}

START_TEST(the_hash_depends_on_neither_threads_nor_instruction_set_nor_what_is_wanted) {
    TpcError error;
    SimOptions options = sim_preset(SIM_ROUGH);
    options.collisions = 2, options.dndeta = 50;
    trial_begin_generated(options);
    const TpcResult *result = trial_track();
    ck_assert_uint_gt(result->tracks.count, 200);
    expected_hash = tpc_tracks_hash(&result->tracks);
    for (int threads = 2; threads <= 7; threads += 5)
        ck_assert_uint_eq(trial_hash_on(tpc_cpu_backend(), threads, &error), expected_hash);
    for_each_backend(assert_hash_for_any_wish);
}
END_TEST

/* A seed steeper than the limit must not fare differently for having sat out a step of its companions. */
START_TEST(a_low_limit_of_snp_leaves_lanes_independent) {
    SimOptions options = sim_preset(SIM_CENTRAL);
    options.dndeta = 100;
    trial_begin_generated(options);
    trial_set("max_snp", 0.5);
    ck_assert_uint_gt(trial_track()->tracks.count, 200);
}
END_TEST

static double between(double low, double high) { return random_between(&sketch.random, low, high); }
static bool one_in(int n) { return random_bits(&sketch.random) % (uint64_t)n == 0; }

/* Primaries, secondaries and loopers around one sector border and the electrode, with gaps. */
static void fly_at_random(int particles) {
    for (int i = 0; i < particles; i++) {
        Flight flight = {.time0 = trial.detector.continuous ? 100 : 0};
        flight.z = between(-15, 15);
        flight.phi = between(-0.2, 0.2);
        flight.tgl = between(-0.3, 0.3);
        flight.qpt = between(-7, 7);
        if (i % 2) {
            flight.x = between(90, 220);
            flight.phi *= 15, flight.qpt *= 8, flight.length = 300;
            if (one_in(4)) flight.tgl *= 15;
        }
        const int particle = sketch_fly(flight), gap = (int)between(0, TPC_ROWS);
        sketch_erase(particle, gap, gap + (int)between(0, 20));
    }
}

/* Any bits at all in some clusters, and others beside them. */
static void spoil_marks(int rarity) {
    const int count = sketch.mark_count;
    for (Mark *mark = sketch.marks; mark < sketch.marks + count; mark++) {
        const uint64_t bits = random_bits(&sketch.random);
        TpcCluster *cluster = &mark->cluster;
        if (one_in(rarity)) cluster->time_flags |= (uint32_t)bits << 24;
        if (one_in(rarity)) cluster->sigma_pad = (uint8_t)(bits >> 8), cluster->sigma_time = (uint8_t)(bits >> 16);
        if (one_in(rarity))
            cluster->q_total = (uint16_t)(bits >> 24) >> (bits >> 60), cluster->q_max = bits >> 40 & 1023;
        for (int k = 0; k < 4 && one_in(rarity); k++) {
            const double dy = between(-1, 1);
            sketch_add_beside(mark, dy, between(-1, 1));
        }
        if (one_in(20 * rarity)) cluster->pad = (uint16_t)bits, cluster->time_flags = (uint32_t)(bits >> 32);
    }
}

/* A box so full that chance makes tracks in it. */
static void add_noise(int clusters) {
    for (int i = 0; i < clusters; i++) {
        const TpcCluster cluster = {.time_flags = 30000 + random_bits(&sketch.random) % 1000, 0, 20, 16, 20, 70};
        Mark *mark = sketch_add((Mark){.cluster = cluster, .particle = STRAY});
        mark->sector = one_in(2) ? 0 : 18;
        mark->row = (int)between(0, 40);
        mark->cluster.pad = (uint16_t)between(0, 1200);
    }
}

static void draw_at_random(int seed, int particles) {
    const float fields[] = {-5.00668F, 2, 0, 100};
    sketch_begin();
    sketch.random = (Random)seed;
    trial.detector.bz = fields[seed % 8 < 5 ? 0 : seed % 4];
    trial.detector.continuous = seed % 3;
    trial.detector.uniform_field = seed % 2;
    trial_set("gas_energy_loss", 1.763e-6);
    fly_at_random(particles);
    spoil_marks(2 + seed % 5 * 3);
    add_noise(seed % 4 * 30 * particles);
}

START_TEST(random_clusters_give_sound_tracks) {
    uint64_t tracks = 0;
    for (int seed = 0; seed < rounds(16); seed++) {
        draw_at_random(seed, 20);
        const TpcTracks *found = &sketch_track()->tracks;
        tracks += found->count;
        trial_set("refit_direction", seed & 1);
        trial_set("refit_reset", seed >> 1 & 1);
        trial_refit(found);
    }
    ck_assert_uint_gt(tracks, 10 * (uint64_t)rounds(16));
}
END_TEST

/* Stored tracks may come from anywhere: here their clusters, states, parameters and times are spoiled. */
START_TEST(a_refit_of_random_hit_lists_is_sound) {
    for (int seed = 0; seed < rounds(8); seed++) {
        draw_at_random(seed, 10);
        const TpcTracks *tracks = &sketch_track()->tracks;
        for (uint64_t i = 0; i < tracks->count; i++) {
            if (one_in(3)) tracks->time0[i] = (float)between(-1e7, 1e7);
            if (one_in(3)) tracks->x[i] = (float)between(-300, 300);
            if (one_in(3)) tracks->param[5 * i + i % 5] = (float)between(-1e3, 1e3);
            if (one_in(3)) tracks->outer_param[5 * i + i % 5] *= 1e20F;
            if (one_in(3)) tracks->outer_cov[15 * i + i % 15] = (float)between(-1e6, 1e6);
        }
        /* With other sectors the clusters sort anew, and the hit lists name any of them. */
        for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++)
            if (one_in(200)) mark->sector = (int)between(0, TPC_SECTORS);
        if (seed % 2) sketch_finish();
        trial_set("refit_direction", seed >> 1 & 1);
        trial_set("refit_reset", seed >> 2 & 1);
        ck_assert_uint_eq(trial_refit(tracks)->tracks.count, tracks->count);
    }
}
END_TEST

static void set_to_end(int index, bool upper) {
    const TpcSettingInfo *info = tpc_setting_info(index);
    double last = info->max;
    for (const char *letter = info->choices; letter && *letter; letter++) last += *letter == '|';
    if (strcmp(info->name, "validate") != 0) trial_set(info->name, upper ? last : info->min);
}

START_TEST(each_setting_works_at_both_ends_of_its_range) {
    draw_at_random(4, 8);
    ck_assert_uint_gt(sketch_track()->tracks.count, 4);
    for (int index = 0; index < tpc_setting_count(); index++) {
        if (strncmp(tpc_setting_info(index)->name, "trd", 3) == 0) continue;
        /* The chambers' gains are all alike, and the next test sets them all. */
        if (index > chamber_gain_setting(0) && index <= chamber_gain_setting(TPC_CHAMBERS - 1)) continue;
        for (int upper = 0; upper < 2; upper++) {
            trial_begin(trial.event, trial.detector);
            set_to_end(index, upper);
            trial_track();
        }
    }
}
END_TEST

START_TEST(settings_work_at_the_ends_of_their_ranges_together) {
    for (int seed = 0; seed < rounds(24); seed++) {
        draw_at_random(seed, 10);
        for (int index = 0; index < tpc_setting_count(); index++)
            if (one_in(1 + seed % 8)) set_to_end(index, one_in(2));
        trial_refit(&sketch_track()->tracks);
    }
}
END_TEST

SUITE(properties, the_hash_depends_on_neither_threads_nor_instruction_set_nor_what_is_wanted,
      a_low_limit_of_snp_leaves_lanes_independent, random_clusters_give_sound_tracks,
      a_refit_of_random_hit_lists_is_sound, each_setting_works_at_both_ends_of_its_range,
      settings_work_at_the_ends_of_their_ranges_together)
