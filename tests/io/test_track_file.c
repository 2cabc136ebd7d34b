/* Track files, with NumPy as the other party. */
#include "io/npz/track_file.h"
#include "io/text/track_csv.h"
#include "tests/support/helpers.h"

/* Debian's Python, which has the NumPy of the test packages. */
#define NUMPY "/usr/bin/python3 -c \"import numpy as np; "

/* Two tracks, with the hits 2, 0 and 1. */
static void save_with_numpy(const char *how, const char *change) {
    shell_ok(NUMPY
             "t = dict(x=np.array([83, 90.5]), alpha=np.zeros(2, 'f4'), param=np.arange(10).reshape(2, 5) / 16, "
             "time0=np.array([7, -8], 'i2'), hit_offset=np.array([0, 2, 3]), hit_cluster=np.array([2, 0, 1], 'u8'), "
             "hit_state=np.array([True, False, True])); %s; np.%s('made.npz', **t)\"",
             change, how);
}

START_TEST(reads_what_numpy_writes_and_writes_what_it_reads) {
    TpcError error;
    TpcTracks tracks;
    save_with_numpy("savez_compressed", "pass");
    ASSERT_OK(track_file_read("made.npz", NULL, &tracks, &error));
    ck_assert(tracks.count == 2 && tracks.hit_count == 3 && tracks.hit_offset[1] == 2 && tracks.hit_cluster[0] == 2);
    ck_assert(tracks.x[1] == 90.5F && tracks.param[9] == 0.5625F && tracks.time0[1] == -8 && tracks.cov[29] == 0);
    ASSERT_OK(track_file_write("ours.npz", &tracks, NULL, &error));
    track_file_free(&tracks);
    const Outcome seen =
        shell_ok(NUMPY "t, m = np.load('ours.npz'), np.load('made.npz'); assert all((t[k] == m[k]).all() for k in m); "
                       "print(t['format'], *(t[k].dtype.str for k in m), t['cov'].shape)\"");
    ck_assert_str_eq(seen.out, "[1] <f4 <f4 <f4 <f4 <u8 <u4 |u1 (2, 15)\n");
}

START_TEST(hits_are_stored_by_their_index_in_the_file) {
    TpcError error;
    const TpcCluster clusters[3] = {{.pad = 64}, {.pad = 128, .time_flags = 96}, {.pad = 192}};
    Event event = {.tpc.clusters = clusters, .file_index = (uint32_t[]){1, 2, 0}};
    for (int plane = 154; plane <= TPC_PLANES; plane++) event.tpc.plane_start[plane] = 3;
    TpcTracks tracks, stored;
    save_with_numpy("savez", "pass");
    ASSERT_OK(track_file_read("made.npz", &event, &tracks, &error));
    ck_assert_mem_eq(tracks.hit_cluster, ((uint32_t[]){1, 2, 0}), 12);
    ASSERT_OK(track_file_write("ours.npz", &tracks, &event, &error));
    ASSERT_OK(track_file_read("ours.npz", NULL, &stored, &error));
    ck_assert_mem_eq(stored.hit_cluster, ((uint32_t[]){2, 0, 1}), 12);

    ASSERT_OK(track_csv_write("tracks.csv", &tracks, &error) && hit_csv_write("hits.csv", &tracks, &event, &error));
    ck_assert_str_eq(shell_ok("head -n 2 hits.csv").out,
                     "track,cluster,on_track,state,sector,row,pad,time\n0,2,1,1,1,1,2,1.5\n");
    ck_assert_str_eq(shell_ok("head -n 2 tracks.csv | cut -d, -f1-14").out,
                     "track,hits,charge,pt,eta,phi,x,alpha,y,z,snp,tgl,qpt,cov_0\n0,1,1,4,0.1864184,0.1253278,83,0,0,0."
                     "0625,0.125,0.1875,0.25,0\n");
    track_file_free(&tracks);
    track_file_free(&stored);
}

static void assert_unreadable(const char *message) {
    TpcError error = {0};
    TpcTracks tracks;
    Event event = {.tpc.plane_start[TPC_PLANES] = 3};
    ck_assert_msg(!track_file_read("made.npz", &event, &tracks, &error), "expected: %s", message);
    ASSERT_CONTAINS(error.message, message);
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
}

START_TEST(the_table_turns_an_inward_track_round) {
    TpcError error;
    TpcTracks tracks;
    save_with_numpy("savez", "t['flags'] = np.array([6, 0])");
    ASSERT_OK(track_file_read("made.npz", NULL, &tracks, &error) && track_csv_write("tracks.csv", &tracks, &error));
    ck_assert_str_eq(shell_ok("sed -n 2p tracks.csv | cut -d, -f3-6,13").out, "-1,4,-0.1864184,3.26692,0.25\n");
    track_file_free(&tracks);
}

START_TEST(bad_track_files_are_refused) {
    const char *cases[][2] = {{"del t['param']", "it has no array 'param'"},
                              {"t['format'] = 2", "not a track file of format 1"},
                              {"t['alpha'] = np.zeros(3)", "'alpha' has 3 rows of 1, not 2 of 1"},
                              {"t['param'][1, 0] = np.nan", "row 1 of 'param' cannot hold nan"},
                              {"t['param'] = np.asfortranarray(t['param'])", "Fortran order"},
                              {"t['hit_cluster'][1] = 2**32", "row 1 of 'hit_cluster' cannot hold"},
                              {"t['hit_offset'][1] = 4", "'hit_offset' must rise"},
                              {"t['hit_cluster'][1] = 3", "are these tracks from another event?"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        save_with_numpy("savez", cases[i][0]);
        assert_unreadable(cases[i][1]);
    }
    shell_ok("printf X | dd of=made.npz bs=1 seek=190 conv=notrunc");
    assert_unreadable("its checksum is wrong");
    shell_ok("truncate -s -30 made.npz");
    assert_unreadable("cut off");
}

SUITE(track_file, reads_what_numpy_writes_and_writes_what_it_reads, hits_are_stored_by_their_index_in_the_file,
      the_table_turns_an_inward_track_round, bad_track_files_are_refused)
