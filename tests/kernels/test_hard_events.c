/* Events on which trackers have failed. Each trial also asserts sound output, and the same bytes on every backend. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"
#include "tests/support/transform_files.h"

#include <stdlib.h>

#include "io/o2/calibration.h"
#include "run/chain.h"

enum { LAST_TICK = (1 << 24) - 1, FRAME_BINS = 128 * 3564 / 8, BUNDLE = 8 };

/* Particles from one collision, on both sides and of both charges. The first stays in sector 2. */
static void fly_bundle(double time0) {
    for (int i = 0; i < BUNDLE; i++)
        sketch_fly((Flight){.phi = (50 + 43 * i) * DEGREE,
                            .tgl = (i % 4 < 2 ? 1 : -1) * (0.3 + 0.06 * i),
                            .qpt = (i % 2 ? 1 : -1) * (0.5 + 0.4 * i),
                            .time0 = time0});
}

static const TpcTracks *assert_bundle_found(void) {
    const TpcTracks *tracks = &sketch_track()->tracks;
    for (int i = 0; i < BUNDLE; i++) assert_on_helix(tracks, assert_found(tracks, i), i);
    return tracks;
}

static Mark stray_at(int sector, int row, double pad, double time) {
    const TpcCluster cluster = {(uint32_t)(64 * time), (uint16_t)(64 * pad), 20, 16, 20, 80};
    return (Mark){.cluster = cluster, .sector = sector, .row = row, .particle = STRAY};
}

START_TEST(an_event_of_no_clusters_or_one_has_no_tracks) {
    sketch_begin();
    for (int clusters = 0; clusters < 2; clusters++) {
        const TpcTracks *tracks = &sketch_track()->tracks;
        ck_assert(tracks->count == 0 && tracks->hit_count == 0 && tracks->hit_offset[0] == 0);
        ck_assert_uint_eq(trial_refit(tracks)->tracks.count, 0);
        sketch_add(stray_at(TPC_SECTORS - 1, TPC_ROWS - 1, 0, 0));
    }
}
END_TEST

START_TEST(tracks_pass_through_empty_rows_and_an_empty_sector) {
    sketch_begin();
    fly_bundle(300);
    for (int i = 0; i < BUNDLE; i++)
        for (const int *row = (const int[]){0, 30, 31, 72, 100, TPC_ROWS - 1, -1}; *row >= 0; row++)
            sketch_erase(i, *row, *row);
    ck_assert_uint_eq(assert_bundle_found()->count, BUNDLE);

    sketch_begin();
    sketch_fly((Flight){.phi = 20 * DEGREE, .tgl = 0.3, .qpt = 4, .time0 = 300});
    int kept = 0;
    for (int i = 0; i < sketch.mark_count; i++)
        if (sketch.marks[i].sector != 2) sketch.marks[kept++] = sketch.marks[i];
    ck_assert_int_lt(kept, sketch.mark_count - 50);
    sketch.mark_count = kept;
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_int_ge(finding_of(tracks, 0).own, 20);
    for (int track = 0; track < (int)tracks->count; track++) assert_on_helix(tracks, track, 0);
}
END_TEST

START_TEST(clusters_all_in_one_row_make_no_track) {
    for (const int *row = (const int[]){0, 70, TPC_ROWS - 1, -1}; *row >= 0; row++) {
        sketch_begin();
        for (int i = 0; i < 10000; i++) {
            const double pad = random_between(&sketch.random, 0, 65);
            sketch_add(stray_at(*row ? TPC_SECTORS - 1 : 0, *row, pad, random_between(&sketch.random, 0, 1000)));
        }
        ck_assert_uint_eq(sketch_track()->tracks.count, 0);
    }
}
END_TEST

/* The spots lie on a track, in successive rows, where every cluster could link with every other. */
START_TEST(thousands_of_clusters_on_one_spot_do_no_harm) {
    sketch_begin();
    fly_bundle(300);
    for (int row = 70; row < 74; row++) {
        const Mark twin = *sketch_mark(0, row);
        for (int i = 0; i < 2000; i++) sketch_add(twin);
    }
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, BUNDLE);
    ck_assert_int_ge(finding_of(tracks, 0).own, TPC_ROWS - 8);
    for (int i = 0; i < BUNDLE; i++) assert_on_helix(tracks, finding_of(tracks, i).track, i);
}
END_TEST

static void assert_hits_in_order(Job *job) {
    make_all_hits(job);
    const HitSet hits = job->made.prepared.hits;
    int32_t *order = calloc((size_t)hits.count, sizeof *order);
    device_download(job->run.device, order, hits.cluster_of, (size_t)hits.count * sizeof *order);
    const uint32_t *start = trial.event->plane_start;
    for (int plane = 0; plane < TPC_PLANES; plane++) {
        uint64_t last = 0;
        for (uint32_t hit = start[plane]; hit < start[plane + 1]; hit++) {
            REQUIRE((uint32_t)order[hit] >= start[plane] && (uint32_t)order[hit] < start[plane + 1]);
            const TpcCluster *cluster = &trial.event->clusters[order[hit]];
            const uint64_t key = (uint64_t)cluster->time_flags << 40 | (uint64_t)cluster->pad << 24 | (order[hit] + 1);
            REQUIRE(key > last);
            last = key;
        }
    }
    free(order);
}

/* Bursts of many sizes, in no order, in a frame so sparse that each falls into one cell or two. */
START_TEST(hot_rows_of_any_size_are_sorted) {
    sketch_begin();
    fly_bundle(300);
    const int sizes[] = {255, 256, 257, 3, 513, 1024, 1025, 51000};
    for (int burst = 0; burst < COUNT_OF(sizes); burst++)
        for (int i = 0; i < sizes[burst]; i++) {
            const int pad = (int)random_between(&sketch.random, 0, 60), bin = (int)random_between(&sketch.random, 0, 9);
            sketch_add(stray_at(17, 30, pad, 5000 + 32768 * burst + bin));
        }
    ck_assert_uint_eq(assert_bundle_found()->count, BUNDLE);
    TpcCluster *row = (TpcCluster *)trial.event->clusters + trial.event->plane_start[17 * TPC_ROWS + 30];
    for (int i = 1; i < 54000; i++) {
        TpcCluster *other = &row[(int)random_between(&sketch.random, 0, i)];
        const TpcCluster own = row[i];
        row[i] = *other;
        *other = own;
    }
    trial_run(assert_hits_in_order);
}
END_TEST

START_TEST(clusters_beyond_their_row_are_counted) {
    sketch_begin();
    const int pads = trial.detector.rows[0].pads;
    for (int i = 0; i < 5; i++) sketch_add(stray_at(3, 0, pads - 1 + 2 * i, 100 * i));
    const TpcResult *result = sketch_track();
    ck_assert(result->note_count == 1 && result->notes[0].count == 4);
    ASSERT_CONTAINS(result->notes[0].what, "beyond the end of their pad row");
}
END_TEST

/* A central collision has 2000 particles per unit of eta, which is 17 in this wedge. */
START_TEST(most_tracks_are_found_at_ten_times_the_usual_occupancy) {
    enum { PARTICLES = 170 };
    sketch_begin();
    for (int i = 0; i < PARTICLES; i++) {
        const double qpt = random_between(&sketch.random, -3, 3), phi = random_between(&sketch.random, 40, 60);
        const double tgl = random_between(&sketch.random, 0.3, 0.46);
        sketch_fly((Flight){.phi = (phi - 4 * qpt) * DEGREE, .tgl = tgl, .qpt = qpt, .time0 = 300});
    }
    const TpcTracks *tracks = &sketch_track()->tracks;
    int found = 0;
    for (int i = 0; i < PARTICLES; i++) {
        const Finding finding = finding_of(tracks, i);
        found += finding.own > 0.8 * finding.drawn && finding.foreign < 0.1 * finding.own;
    }
    ck_assert_int_ge(found, 0.9 * PARTICLES);
    ck_assert_uint_le(tracks->count, 1.1 * PARTICLES);
}
END_TEST

static Event *begin_small_event(void) {
    SimOptions options = sim_preset(SIM_DEMO);
    options.collisions = 2, options.dndeta = 20;
    return trial_begin_generated(options);
}

START_TEST(clusters_unsorted_within_their_rows_give_the_same_tracks) {
    const TpcEvent *event = &begin_small_event()->tpc;
    const TpcTracks *sorted = &trial_track()->tracks;
    ck_assert_uint_gt(sorted->count, 50);
    TpcCluster *clusters = (TpcCluster *)event->clusters;
    uint32_t *origin = calloc(event->plane_start[TPC_PLANES], sizeof *origin);
    Random random = 1;
    for (const uint32_t *start = event->plane_start; start < event->plane_start + TPC_PLANES; start++)
        for (uint32_t i = start[0]; i < start[1]; i++) {
            const uint32_t other = start[0] + (uint32_t)(random_bits(&random) % (i + 1 - start[0]));
            const TpcCluster cluster = clusters[i];
            clusters[i] = clusters[other], origin[i] = origin[other];
            clusters[other] = cluster, origin[other] = i;
        }
    const TpcTracks *shuffled = &trial_track()->tracks;
    ck_assert_uint_ne(tpc_tracks_hash(shuffled), tpc_tracks_hash(sorted));
    for (uint64_t hit = 0; hit < shuffled->hit_count; hit++)
        shuffled->hit_cluster[hit] = origin[shuffled->hit_cluster[hit]];
    ck_assert_uint_eq(tpc_tracks_hash(shuffled), tpc_tracks_hash(sorted));
    free(origin);
}
END_TEST

/* Into the end of a 128-orbit frame whose first part is empty, and then as far as the time field goes. The tracks of
 * one collision are listed by sector and period. */
START_TEST(a_later_time_gives_the_same_tracks) {
    enum { PERIOD = 256 * 64 };
    const TpcEvent *event = &begin_small_event()->tpc;
    TpcCluster *clusters = (TpcCluster *)event->clusters, *end = clusters + event->plane_start[TPC_PLANES];
    const TpcTracks *early = &trial_track()->tracks;
    int32_t last = 0, shift = 0;
    for (const TpcCluster *c = clusters; c < end; c++) last = (int32_t)fmax(last, c->time_flags & LAST_TICK);
    for (int k = 0; k < 2; k++) {
        const int32_t step = ((k ? LAST_TICK : 64 * FRAME_BINS) - last - shift) / PERIOD * PERIOD;
        for (TpcCluster *c = clusters; c < end; c++) c->time_flags += (uint32_t)step;
        shift += step;
        const TpcTracks *late = &trial_track()->tracks;
        ck_assert_uint_eq(late->count, early->count);
        for (uint64_t i = 0; i < late->count; i++) {
            REQUIRE(fabs(late->time0[i] - shift / 64.0 - early->time0[i]) < 0.02);
            late->time0[i] = early->time0[i];
            for (uint64_t at = 2 * i; at < 2 * i + 2; at++) {
                REQUIRE(fabs(late->time0_range[at] - shift / 64.0 - early->time0_range[at]) < 0.04);
                late->time0_range[at] = early->time0_range[at];
            }
        }
        ck_assert_uint_eq(tpc_tracks_hash(late), tpc_tracks_hash(early));
    }
}
END_TEST

START_TEST(collisions_at_both_ends_of_the_time_field_are_found) {
    sketch_begin();
    fly_bundle(0);
    fly_bundle(LAST_TICK / 64.0 - 450);
    const TpcTracks *tracks = assert_bundle_found();
    for (int i = BUNDLE; i < 2 * BUNDLE; i++) assert_on_helix(tracks, assert_found(tracks, i), i);
}
END_TEST

START_TEST(clusters_later_than_the_declared_frame_are_tracked) {
    enum { FRAME_BINS_AT = 20 };
    shell_ok("tpctrack generate data --collisions 2 --dndeta 10 && tpctrack run data --threads 1 --tracks -o whole");
    Bytes settings;
    settings.bytes = (uint8_t *)read_file("data/settings.dump", &settings.size);
    poke_i32(settings, FRAME_BINS_AT, 10);
    save_bytes("data/settings.dump", settings);
    shell_ok("tpctrack run data --threads 1 --tracks -o cut && cmp whole/tracks.0.npz cut/tracks.0.npz");
}
END_TEST

START_TEST(without_a_field_tracks_are_straight) {
    sketch_begin();
    trial.detector.bz = 0;
    fly_bundle(300);
    const TpcTracks *tracks = assert_bundle_found();
    ck_assert_uint_eq(tracks->count, BUNDLE);
    for (int i = 0; i < BUNDLE; i++) ck_assert_double_eq_tol(tracks->time0[i], 300, 1);
    const TpcTracks *again = &trial_refit(tracks)->tracks;
    for (int i = 0; i < BUNDLE; i++) ck_assert_int_eq(again->ndf[i], tracks->ndf[i]);
}
END_TEST

START_TEST(a_reversed_field_gives_the_opposite_charges) {
    sketch_begin();
    trial.detector.bz *= -1;
    fly_bundle(300);
    sketch_fly(looper_around(170, 70 * DEGREE, 25, -40, -0.2, 2));
    const TpcTracks *tracks = assert_bundle_found();
    assert_on_helix(tracks, assert_found(tracks, BUNDLE), BUNDLE);
    trial.detector.bz *= -1;
    const TpcTracks *mirrored = &trial_track()->tracks;
    ck_assert_uint_eq(mirrored->count, tracks->count);
    for (uint64_t i = 0; i < tracks->count; i++)
        ck_assert_float_eq_tol(mirrored->param[5 * i + 4], -tracks->param[5 * i + 4], 1e-4);
}
END_TEST

/* They lie in line with one another, and some would lie on a track if their pad were cut to 14 bits. */
START_TEST(pads_beyond_the_row_join_no_track) {
    sketch_begin();
    fly_bundle(300);
    for (int row = 0; row < TPC_ROWS; row++)
        for (int k = 0; k < 3; k++) {
            const double pads[] = {trial.detector.rows[row].pads + 0.5, 256 + sketch_mark(0, row)->cluster.pad / 64.0,
                                   UINT16_MAX / 64.0};
            sketch_add(stray_at(2, row, pads[k], sketch_mark(0, row)->cluster.time_flags / 64.0));
        }
    ck_assert_uint_eq(assert_bundle_found()->count, BUNDLE);
}
END_TEST

START_TEST(a_row_with_more_pads_than_a_hit_can_name_is_refused) {
    TpcError error;
    sketch_begin();
    trial.detector.rows[9].pads = 257;
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU}, &error);
    ck_assert_ptr_null(tpc_track(tracker, &trial.detector, trial.settings, trial.event, 0, &error));
    ASSERT_CONTAINS(error.message, "pad row 9 cannot have 257 pads");
    tpc_tracker_destroy(tracker);
}
END_TEST

START_TEST(clusters_of_zero_or_full_charge_still_make_tracks) {
    for (int i = 0; i < 4; i++) {
        sketch_begin();
        fly_bundle(300);
        for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
            mark->cluster.q_max = mark->cluster.q_total = i & 1 ? UINT16_MAX : 0;
            if (i & 2) mark->cluster.sigma_pad = mark->cluster.sigma_time = 0;
        }
        const TpcTracks *tracks = assert_bundle_found();
        /* Charges that are all alike were not measured. */
        ck_assert(tracks->dedx_total[0] == 0 && tracks->dedx_peak[0] == 0 && tracks->dedx_samples[0] == 0);
    }
}
END_TEST

START_TEST(a_few_huge_charges_leave_dedx_as_it_was) {
    sketch_begin();
    fly_bundle(300);
    for (int i = 0; i < sketch.mark_count; i += 5) sketch.marks[i].cluster.q_total = UINT16_MAX;
    const TpcTracks *tracks = assert_bundle_found();
    for (int i = 0; i < BUNDLE; i++) ck_assert_float_eq_tol(tracks->dedx_total[i], 70, 4);
}
END_TEST

START_TEST(a_looper_circles_through_sector_35_into_18) {
    for (int i = 0; i < 4; i++) {
        const double side = i & 1 ? 1 : -1;
        sketch_begin();
        sketch_fly(looper_around(170, 0, i & 2 ? 35 : -35, 40 * side, 0.15 * side, 3));
        const TpcTracks *tracks = &sketch_track()->tracks;
        assert_on_helix(tracks, assert_found(tracks, 0), 0);
        ck_assert_uint_eq(tracks->flags[0], TPC_TRACK_LOOPER);
    }
}
END_TEST

/* It crosses in the middle of its third or fourth leg, which flies outward or inward. */
START_TEST(a_looper_crosses_the_electrode) {
    for (int i = 0; i < 4; i++) {
        const double side = i & 1 ? 1 : -1;
        sketch_begin();
        Flight flight = looper_around(170, 50 * DEGREE, 25, (i & 2 ? -39 : -55) * side, 0.2 * side, 3);
        flight.time0 = 300;
        sketch_fly(flight);
        const TpcTracks *tracks = &sketch_track()->tracks;
        assert_found(tracks, 0);
        ck_assert_uint_eq(tracks->flags[0] & ~TPC_TRACK_INWARD, TPC_TRACK_LOOPER | TPC_TRACK_CROSSES_ELECTRODE);
        ck_assert_double_eq_tol(fabsf(tracks->param[4]), fabs(flight.qpt), 0.03 * fabs(flight.qpt));
        for (uint64_t hit = 1; hit < tracks->hit_count; hit++)
            REQUIRE(side *
                        (sketch.marks[tracks->hit_cluster[hit]].arc - sketch.marks[tracks->hit_cluster[hit - 1]].arc) <
                    0);
    }
}
END_TEST

/* Each stays near the border, on one side of it or crossing it once or twice. */
START_TEST(a_track_along_a_sector_edge_is_found) {
    const Flight flights[] = {{.y = 1.7}, {.y = -1.7}, {.y = -8, .phi = 0.045}, {.y = -12, .phi = 0.17, .qpt = -0.68}};
    for (int i = 0; i < 2 * COUNT_OF(flights); i++) {
        Flight flight = flights[i / 2];
        flight.tgl = i % 2 ? 0.4 : -0.4, flight.time0 = 300;
        sketch_begin();
        sketch_fly(flight);
        const TpcTracks *tracks = &sketch_track()->tracks;
        const Finding found = finding_of(tracks, 0);
        ck_assert_int_gt(found.drawn, 40);
        ck_assert_msg(found.pieces == 1 && found.own > 0.9 * found.drawn, "flight %d: %d pieces, %d of %d clusters", i,
                      found.pieces, found.own, found.drawn);
        assert_on_helix(tracks, found.track, 0);
    }
}
END_TEST

/* Moves each cluster to where the map's shift brings it back onto the helix, which is taken as straight nearby. */
static void distort_marks(void) {
    for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
        const Flight *flight = &sketch.flights[mark->particle];
        const int plane = mark->sector * TPC_ROWS + mark->row;
        TpcDetector nominal = trial.detector;
        nominal.distortion = NULL;
        float truth[3], seen[3];
        tpc_cluster_position(&nominal, plane, &mark->cluster, flight->time0, truth);
        for (int round = 0; round < 4; round++) {
            tpc_cluster_position(&trial.detector, plane, &mark->cluster, flight->time0, seen);
            const double arc = (seen[0] - truth[0]) / sqrt(1 - mark->snp * mark->snp);
            sketch_move(mark, truth[1] + arc * mark->snp - seen[1], truth[2] + arc * flight->tgl - seen[2]);
        }
    }
}

static double mean_chi2(const TpcTracks *tracks) {
    double sum = 0;
    for (uint64_t i = 0; i < tracks->count; i++) sum += tracks->chi2[i] / (float)tracks->ndf[i];
    return sum / (double)tracks->count;
}

START_TEST(a_distortion_map_is_undone) {
    TpcError error;
    sketch_begin();
    save_bytes("map", transform_2024(4552, 3));
    ASSERT_OK(calibration_read_transform("map", &trial.detector, &error));
    for (int i = 0; i < BUNDLE; i++)
        sketch_fly((Flight){.phi = (48 + 40 * i) * DEGREE, .tgl = 0.2 * i - 0.7, .qpt = 0.3, .time0 = 300});
    distort_marks();
    const TpcTracks *tracks = assert_bundle_found();
    ck_assert_double_lt(mean_chi2(tracks), 0.5);
    const TpcTracks *again = &trial_refit(tracks)->tracks;
    for (int i = 0; i < BUNDLE; i++) assert_on_helix(again, assert_found(again, i), i);

    calibration_free(&trial.detector);
    trial.detector.distortion = NULL;
    const TpcTracks *raw = &trial_track()->tracks;
    double worst = 0;
    for (int i = 0; i < BUNDLE; i++)
        worst =
            fmax(worst, fabsf(raw->param[5 * finding_of(raw, i).track] - again->param[5 * finding_of(again, i).track]));
    ck_assert_double_gt(worst, 0.5);
}
END_TEST

/* The map's shift jumps at each border. Searches look it up only every fourth row, so the tracks cross in many
 * rows, both ways. Clusters that the map would move off the pads are lost. */
START_TEST(distorted_tracks_keep_their_hits_across_sector_borders) {
    enum { CROSSING = 16 };
    TpcError error;
    sketch_begin();
    save_bytes("map", transform_2024(4552, 3));
    ASSERT_OK(calibration_read_transform("map", &trial.detector, &error));
    for (int i = 0; i < CROSSING; i++) {
        const double qpt = (i % 2 ? 1 : -1) * (2 + 0.05 * i), to_border = (8.5 + 0.6 * i) * (i % 2 ? -1 : 1);
        sketch_fly((Flight){.phi = (20 * i + to_border) * DEGREE,
                            .tgl = (i % 4 < 2 ? 1 : -1) * (0.2 + 0.04 * i),
                            .qpt = qpt,
                            .time0 = 300 + 20 * i});
    }
    distort_marks();
    for (int i = sketch.mark_count - 1; i >= 0; i--)
        if (sketch.marks[i].cluster.pad > 64 * (trial.detector.rows[sketch.marks[i].row].pads - 1))
            sketch.marks[i] = sketch.marks[--sketch.mark_count];
    trial_set("merge_across_sectors", 0); /* so that the search itself must get across */
    const TpcTracks *tracks = &sketch_track()->tracks;
    ck_assert_uint_eq(tracks->count, CROSSING);
    for (int i = 0; i < CROSSING; i++) {
        const Finding found = finding_of(tracks, i);
        ck_assert(tracks->alpha[found.track] != tracks->outer_alpha[found.track]);
        ck_assert_int_eq(found.own, found.drawn);
        assert_on_helix(tracks, assert_found(tracks, i), i);
    }
    calibration_free(&trial.detector);
}
END_TEST

SUITE(hard_events, an_event_of_no_clusters_or_one_has_no_tracks, tracks_pass_through_empty_rows_and_an_empty_sector,
      clusters_all_in_one_row_make_no_track, thousands_of_clusters_on_one_spot_do_no_harm,
      hot_rows_of_any_size_are_sorted, clusters_beyond_their_row_are_counted,
      most_tracks_are_found_at_ten_times_the_usual_occupancy, clusters_unsorted_within_their_rows_give_the_same_tracks,
      a_later_time_gives_the_same_tracks, collisions_at_both_ends_of_the_time_field_are_found,
      clusters_later_than_the_declared_frame_are_tracked, without_a_field_tracks_are_straight,
      a_reversed_field_gives_the_opposite_charges, pads_beyond_the_row_join_no_track,
      a_row_with_more_pads_than_a_hit_can_name_is_refused, clusters_of_zero_or_full_charge_still_make_tracks,
      a_few_huge_charges_leave_dedx_as_it_was, a_looper_circles_through_sector_35_into_18,
      a_looper_crosses_the_electrode, a_track_along_a_sector_edge_is_found, a_distortion_map_is_undone,
      distorted_tracks_keep_their_hits_across_sector_borders)
