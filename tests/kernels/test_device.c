/* Scan, sort, transfers, timers and failures, on every backend that the machine has. */
#include "backend/overlap.h"
#include "tests/support/devices.h"
#include "tests/support/helpers.h"

#include <stdlib.h>

#define ON_EVERY_BACKEND(name)                                                                                         \
    static void name##_on(const Backend *backend);                                                                     \
    START_TEST(name) { for_each_backend(name##_on); }                                                                  \
    END_TEST                                                                                                           \
    static void name##_on(const Backend *backend)

/* Around the sizes at which the CPU and the libraries change their methods. */
static const int SIZES[] = {0, 1, 2, 1000, 1024, 1025, 32767, 65536, 100003};
enum { LONGEST = 100003 };

static uint64_t scrambled(uint64_t i) {
    i = (i + 1) * 0x9e3779b97f4a7c15U;
    return (i ^ (i >> 31)) * 0xbf58476d1ce4e5b9U;
}

static void *uploaded(Device *device, const void *host, uint64_t count, size_t size) {
    void *buffer = device_take(device, "test", count + 1, size);
    device_upload(device, buffer, host, count * size);
    return buffer;
}

static void assert_run_fails(Device *device, const char *part) {
    TpcError error;
    TpcResult result;
    ck_assert(!device_end_run(device, &result, &error));
    ck_assert_int_eq(error.status, TPC_NO_RESOURCE);
    ASSERT_CONTAINS(error.message, part);
}

ON_EVERY_BACKEND(a_scan_gives_offsets_and_the_sum) {
    static int32_t sizes[LONGEST], expected[LONGEST + 1], offsets[LONGEST + 1];
    for (int i = 0; i < LONGEST; i++) {
        sizes[i] = (int32_t)(scrambled(i) >> 56);
        expected[i + 1] = expected[i] + sizes[i];
    }
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    for (const int *count = SIZES; count < SIZES + COUNT_OF(SIZES); count++) {
        int32_t *values = uploaded(device, sizes, *count, sizeof *sizes);
        ck_assert_int_eq(device_scan(device, values, *count), expected[*count]);
        device_download(device, offsets, values, (*count + 1) * sizeof *offsets);
        ck_assert(memcmp(offsets, expected, (*count + 1) * sizeof *offsets) == 0);
    }
    end_run(device);
    device_destroy(device);
}

ON_EVERY_BACKEND(rows_are_scanned_each_by_itself) {
    static const int32_t sizes[] = {1, 0, 1, -7, 20, 0, 35, -7}, expected[] = {0, 1, 1, 2, 0, 20, 20, 55};
    int32_t offsets[8], sums[2];
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    int32_t *values = uploaded(device, sizes, 8, sizeof *sizes);
    device_scan_rows(device, values, 2, 3, sums);
    device_download(device, offsets, values, sizeof offsets);
    ck_assert(sums[0] == 2 && sums[1] == 55);
    ck_assert_mem_eq(offsets, expected, sizeof offsets);
    end_run(device);
    device_destroy(device);
}

ON_EVERY_BACKEND(a_scan_never_wraps) {
    static const int32_t sizes[] = {1 << 30, 1 << 30, 1 << 30, 1 << 30, 5}; /* 5 in 32 bits */
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    ck_assert_int_eq(device_scan(device, uploaded(device, sizes, 5, sizeof *sizes), 5), 0);
    assert_run_fails(device, "the event is too large");
    device_destroy(device);
}

static void check_sort(Device *device, int count, int bits) {
    static uint64_t keys[LONGEST];
    static int32_t values[LONGEST];
    for (int i = 0; i < count; i++) {
        keys[i] = scrambled(i / 2);
        values[i] = i;
    }
    uint64_t *device_keys = uploaded(device, keys, count, sizeof *keys);
    int32_t *device_values = uploaded(device, values, count, sizeof *values);
    device_sort(device, device_keys, device_values, count, bits);
    device_download(device, keys, device_keys, count * sizeof *keys);
    device_download(device, values, device_values, count * sizeof *values);
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    for (int i = 0; i < count; i++) {
        const uint64_t key = keys[i] & mask, before = i ? keys[i - 1] & mask : 0;
        const bool ordered = i == 0 || before < key || (before == key && values[i - 1] < values[i]);
        if (!ordered || values[i] >= count || keys[i] != scrambled(values[i] / 2))
            ck_abort_msg("pair %d of %d is wrong after a sort by %d bits", i, count, bits);
    }
}

ON_EVERY_BACKEND(a_sort_is_stable_and_reads_only_the_low_bits) {
    static const int widths[] = {1, 12, 23, 47, 48, 64};
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    for (int size = 0; size < COUNT_OF(SIZES); size++)
        for (int width = 0; width < COUNT_OF(widths); width++) check_sort(device, SIZES[size], widths[width]);
    end_run(device);
    device_destroy(device);
}

static bool is_filled(const uint8_t *bytes, size_t count, uint8_t byte) {
    return bytes[0] == byte && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* More exports than may be under way at once, whose memory is taken again and overwritten. */
ON_EVERY_BACKEND(exports_survive_the_reuse_of_their_buffers) {
    enum { EXPORTS = 80, BYTES = 50001 };
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    for (int run = 0; run < 4; run++) {
        const uint8_t *exported[EXPORTS];
        begin_run(device);
        if (run >= 2) device_release(device, device_take(device, "an earlier peak", 2 * (uint64_t)EXPORTS, BYTES));
        for (int i = 0; i < EXPORTS; i++) {
            void *buffer = device_take(device, "result", BYTES, 1);
            device_fill(device, buffer, (uint8_t)(run + i), BYTES);
            exported[i] = device_export(device, buffer, BYTES, 1);
        }
        const TpcResult result = end_run(device);
        for (int i = 0; i < EXPORTS; i++) ck_assert(is_filled(exported[i], BYTES, (uint8_t)(run + i)));
        if (!backend->is_host && run < 2) ck_assert_uint_lt(result.peak_bytes, 2 * (uint64_t)BYTES);
    }
    device_destroy(device);
}

ON_EVERY_BACKEND(a_piece_has_arrived_once_it_is_awaited) {
    static const int32_t host[] = {11, 22, 33, 44};
    int32_t arrived[4];
    Device *device = open_device(backend, (TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    const void *array = device_expect(device, "array", host, sizeof host);
    Signal arrivals[2];
    for (uint64_t half = 0; half < 2; half++) {
        device_send(device, array, host, half * sizeof host / 2, sizeof host / 2);
        arrivals[half] = device_sent(device);
    }
    for (uint64_t half = 0; half < 2; half++) {
        device_await(device, arrivals[half]);
        device_download(device, arrived, array, (half + 1) * sizeof host / 2);
        ck_assert_mem_eq(arrived, host, (half + 1) * sizeof host / 2);
    }
    device_drop(device, array);
    end_run(device);
    device_destroy(device);
}

ON_EVERY_BACKEND(scratch_goes_back_with_its_scope_and_nothing_goes_back_twice) {
    enum { BYTES = 600000 };
    Device *device = open_device(backend, (TpcTrackerOptions){.memory_limit = 1000000});
    const void *outer = device_take_scratch(device, "outer", 100, 1), *kept = NULL;
    for (int turn = 0; turn < 3; turn++) {
        const Scope scope = device_begin_scope(device, "stage");
        ck_assert_ptr_nonnull(device_take_scratch(device, "scratch", BYTES, 1));
        kept = device_take(device, "product", 100, 1);
        device_end_scope(&scope);
    }
    device_release(device, outer);
    device_release(device, kept);
    ck_assert(!device_failed(device));
    device_release(device, kept);
    assert_run_fails(device, "releases a buffer that is not in use");
    device_destroy(device);
}

ON_EVERY_BACKEND(steps_are_timed_by_stage_and_name) {
    enum { BYTES = 3 << 20 };
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    char *first = device_take(device, "first", BYTES, 1), *second = device_take(device, "second", BYTES, 1), last;
    device_begin_scope(device, "early");
    for (int i = 0; i < 300; i++) device_fill(device, first, 7, i ? 16 : BYTES);
    device_begin_scope(device, "late");
    device_copy(device, second, first, BYTES);
    device_download(device, &last, second + BYTES - 1, 1);
    const TpcResult result = end_run(device);
    ck_assert_int_eq(last, 7);
    static const TpcKernelTime expected[] = {
        {"fill", "early", 300, 0, 0}, {"copy", "late", 1, 0, 0}, {"counts", "transfer", 1, 0, 0}};
    ck_assert_int_eq(result.kernel_count, 3);
    for (int i = 0; i < 3; i++) {
        ck_assert_str_eq(result.kernels[i].name, expected[i].name);
        ck_assert_str_eq(result.kernels[i].stage, expected[i].stage);
        ck_assert_uint_eq(result.kernels[i].launches, expected[i].launches);
        ck_assert(result.kernels[i].ms > 0 && result.kernels[i].ms <= result.wall_ms);
    }
    device_destroy(device);
}

ON_EVERY_BACKEND(a_failure_sticks_until_the_next_run) {
    Device *device = open_device(backend, (TpcTrackerOptions){.memory_limit = 1000000});
    int32_t *small = device_take(device, "small", 1000, sizeof *small), value = 1;
    ck_assert_ptr_null(device_take(device, "large", 2000000, 1));
    ck_assert_ptr_null(device_take(device, "tiny", 1, 1));
    device_fill(device, NULL, 1, 100);
    device_download(device, &value, small, sizeof value);
    ck_assert_int_eq(value, 0);
    assert_run_fails(device, "the memory limit of 1.0 MB is too low: buffer 'large' needs 2.0 MB");
    begin_run(device);
    ck_assert_ptr_nonnull(device_take(device, "large", 900000, 1));
    end_run(device);
    device_destroy(device);
}

ON_EVERY_BACKEND(calibration_is_uploaded_again_only_if_it_has_changed) {
    static const int32_t first[1000] = {11}, second[2000] = {22};
    static const struct {
        const int32_t *host;
        uint64_t bytes, hash;
        uint32_t uploads;
    } runs[] = {{first, sizeof first, 1, 1},   {first, sizeof first, 1, 0},
                {second, sizeof second, 2, 1}, {NULL, 0, 0, 0},
                {second, sizeof second, 2, 1}, {second, sizeof second, 2, 0}};
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    for (int i = 0; i < COUNT_OF(runs); i++) {
        int32_t value = 0;
        begin_run(device);
        device_keep(device, 0, "nothing", NULL, 0, 0);
        const int32_t *kept = device_keep(device, 1, "map", runs[i].host, runs[i].bytes, runs[i].hash);
        device_fill(device, device_take(device, "other", 1 << 16, 1), 0xff, 1 << 16);
        if (kept) device_download(device, &value, kept, sizeof value);
        const TpcResult result = end_run(device);
        const uint64_t bytes = (1 << 16) + (backend->is_host ? 0 : runs[i].bytes);
        ck_assert_int_eq(value, runs[i].host ? runs[i].host[0] : 0);
        ck_assert_uint_eq(launches_of(&result, "upload"), backend->is_host ? 0 : runs[i].uploads);
        ck_assert(result.peak_bytes >= bytes && result.peak_bytes < bytes + 1000);
    }
    device_destroy(device);
}

ON_EVERY_BACKEND(memory_that_does_not_exist_is_refused) {
    static const int32_t sizes[] = {3, 4};
    Device *device = open_device(backend, (TpcTrackerOptions){0});
    ck_assert_ptr_null(device_take(device, "vast", (uint64_t)1 << 46, 1));
    assert_run_fails(device, "memory: buffer 'vast' needs");
    begin_run(device);
    ck_assert_ptr_null(device_take(device, "wrapping", (uint64_t)1 << 62, 4));
    assert_run_fails(device, "out of memory: buffer 'wrapping'");
    begin_run(device);
    ck_assert_int_eq(device_scan(device, uploaded(device, sizes, 2, sizeof *sizes), 2), 7);
    device_destroy(device);
}

START_TEST(a_backend_asked_for_by_name_never_falls_back) {
    for (TpcBackend backend = TPC_BACKEND_CUDA; backend <= TPC_BACKEND_HIP; backend++) {
        TpcError error;
        ck_assert_ptr_null(tpc_tracker_create(&(TpcTrackerOptions){.backend = backend, .device = 99}, &error));
        ck_assert_int_eq(error.status, TPC_NO_RESOURCE);
        ck_assert_ptr_nonnull(strcasestr(error.message, tpc_backend_name(backend)));
    }
}
END_TEST

SUITE(device, a_scan_gives_offsets_and_the_sum, rows_are_scanned_each_by_itself,
      calibration_is_uploaded_again_only_if_it_has_changed, a_scan_never_wraps,
      a_sort_is_stable_and_reads_only_the_low_bits, exports_survive_the_reuse_of_their_buffers,
      a_piece_has_arrived_once_it_is_awaited, scratch_goes_back_with_its_scope_and_nothing_goes_back_twice,
      steps_are_timed_by_stage_and_name, a_failure_sticks_until_the_next_run, memory_that_does_not_exist_is_refused,
      a_backend_asked_for_by_name_never_falls_back)
