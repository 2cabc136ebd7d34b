/* The arena: buffers never overlap, a warm run allocates nothing, and little more is reserved than is used. */
#include "tests/support/devices.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

enum { KB = 1 << 10 };

/* Takes and releases buffers at random, and checks that each keeps its contents. */
static TpcResult churn(Device *device, unsigned seed, int percent) {
    static const char *const names[] = {"hits", "links", "seeds", "tracks", "pairs", "scratch", "weights", "owners"};
    enum { LIVE = COUNT_OF(names) };
    unsigned char *buffers[LIVE] = {0};
    size_t sizes[LIVE] = {0};
    begin_run(device);
    for (int step = 0; step < 100; step++) {
        const int i = rand_r(&seed) % LIVE;
        if (buffers[i]) ck_assert(buffers[i][0] == i && memcmp(buffers[i], buffers[i] + 1, sizes[i] - 1) == 0);
        device_release(device, buffers[i]);
        sizes[i] = (size_t)(10 + rand_r(&seed) % 140) * KB * percent / 100;
        buffers[i] = device_take(device, names[i], sizes[i], 1);
        ck_assert(buffers[i] && (uintptr_t)buffers[i] % 256 == 0);
        memset(buffers[i], i, sizes[i]);
    }
    return end_run(device);
}

START_TEST(a_warm_run_allocates_nothing) {
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    const TpcResult cold = churn(device, 1, 100);
    churn(device, 1, 100);
    const int allocations = mock_memory()->allocations;
    ck_assert_uint_eq(churn(device, 1, 100).peak_bytes, cold.peak_bytes);
    churn(device, 1, 102);
    churn(device, 1, 30);
    ck_assert_int_eq(mock_memory()->allocations, allocations);
    device_destroy(device);
    ck_assert_uint_eq(mock_memory()->held, 0);
}
END_TEST

START_TEST(runs_of_any_shape_may_follow_each_other) {
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    for (int run = 0; run < 12; run++) churn(device, run / 2, 20 + run * 37 % 100);
    device_destroy(device);
}
END_TEST

/* Placed as they come, the last buffer would not fit the gap that the first leaves, and 900 KB would be needed. */
START_TEST(the_slab_is_packed_with_hindsight) {
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    for (int run = 0; run < 3; run++) {
        begin_run(device);
        const void *clusters = device_take(device, "clusters", 300, KB);
        device_take(device, "hits", 200, KB);
        device_release(device, clusters);
        device_take(device, "tracks", 400, KB);
        const TpcResult result = end_run(device);
        ck_assert(result.peak_bytes / KB == 600 && result.reserved_bytes / KB <= 620);
        ck_assert(result.reserved_bytes / KB + 20 > mock_memory()->most_held / KB);
    }
    device_destroy(device);
}
END_TEST

START_TEST(a_larger_event_does_not_pay_for_the_old_slab) {
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    for (int run = 0; run < 4; run++) {
        const uint32_t clusters = run < 2 ? 500 : 600;
        device_begin_run(device, NULL, clusters);
        device_take(device, "hits", clusters, KB);
        ck_assert_uint_le(end_run(device).reserved_bytes / KB, clusters + 20);
    }
    device_destroy(device);
}
END_TEST

START_TEST(a_limit_that_holds_the_peak_is_enough) {
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    const uint64_t limit = churn(device, 5, 100).peak_bytes;
    device_destroy(device);
    device = open_device(mock_backend(), (TpcTrackerOptions){.memory_limit = limit});
    for (int run = 0; run < 3; run++) ck_assert_uint_le(churn(device, 5, 100).reserved_bytes, limit);
    device_destroy(device);
}
END_TEST

START_TEST(a_slab_that_is_in_the_way_is_given_up) {
    TpcError error;
    TpcResult result;
    mock_memory()->capacity = 1000 * (uint64_t)KB;
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){0});
    device_take(device, "hits", 500, KB);
    for (int attempt = 0; attempt < 2; attempt++) {
        begin_run(device);
        device_take(device, "hits", 800, KB);
        ck_assert(device_end_run(device, &result, &error) == (attempt == 1));
        if (attempt == 0) ck_assert(device_make_room(device));
    }
    ASSERT_CONTAINS(error.message, "out of device memory: buffer 'hits' needs 0.8 MB");
    device_destroy(device);
}
END_TEST

START_TEST(a_kept_buffer_counts_against_the_limit) {
    static const char map[600 * KB];
    TpcError error;
    TpcResult result;
    Device *device = open_device(mock_backend(), (TpcTrackerOptions){.memory_limit = 1000 * (uint64_t)KB});
    device_take(device, "hits", 500, KB);
    for (int attempt = 0; attempt < 2; attempt++) { /* the slab for those hits is in the way at first */
        begin_run(device);
        device_keep(device, 0, "map", map, sizeof map, 1);
        ck_assert(device_end_run(device, &result, &error) == (attempt == 1));
        if (attempt == 0) ck_assert(device_make_room(device));
    }
    begin_run(device);
    ck_assert_ptr_nonnull(device_keep(device, 0, "map", map, sizeof map, 1));
    ck_assert_ptr_null(device_take(device, "hits", 500, KB));
    ck_assert(!device_end_run(device, &result, &error));
    ASSERT_CONTAINS(error.message, "buffer 'hits' needs 0.5 MB beside the 0.6 MB in use");
    device_destroy(device);
    ck_assert_uint_eq(mock_memory()->held, 0);
}
END_TEST

SUITE(arena, a_kept_buffer_counts_against_the_limit, a_warm_run_allocates_nothing,
      runs_of_any_shape_may_follow_each_other, the_slab_is_packed_with_hindsight,
      a_larger_event_does_not_pay_for_the_old_slab, a_limit_that_holds_the_peak_is_enough,
      a_slab_that_is_in_the_way_is_given_up)
