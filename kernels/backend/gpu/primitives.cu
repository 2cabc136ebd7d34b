/* Scan and sort, from CUB or rocPRIM. They are slow to compile, so this file includes nothing that often changes. */
#include "backend/gpu/api.h"

#ifdef TPC_FOR_HIP
#include <hip/hip_runtime.h>

#include <cstring>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

#include "backend/gpu/short_sort.h"

namespace {

/* Associative for sizes, which are never negative. */
struct SaturatingSum {
    __host__ __device__ int32_t operator()(int32_t a, int32_t b) const {
        const uint32_t sum = (uint32_t)a + (uint32_t)b;
        return sum < (uint32_t)INT32_MAX ? (int32_t)sum : INT32_MAX;
    }
};

#ifdef TPC_FOR_HIP
template <class T> using Buffers = rocprim::double_buffer<T>;
template <class T> T *sorted(Buffers<T> &buffers) { return buffers.current(); }

GpuStatus library_scan(GpuStream stream, void *scratch, size_t &bytes, int32_t *values, int32_t count) {
    return rocprim::exclusive_scan(scratch, bytes, values, values, 0, (size_t)count, SaturatingSum(), stream);
}

GpuStatus library_sort(GpuStream stream, void *scratch, size_t &bytes, Buffers<uint64_t> &keys,
                       Buffers<int32_t> &values, int32_t count, int bits) {
    return rocprim::radix_sort_pairs(scratch, bytes, keys, values, (unsigned)count, 0, (unsigned)bits, stream);
}
#else
template <class T> using Buffers = cub::DoubleBuffer<T>;
template <class T> T *sorted(Buffers<T> &buffers) { return buffers.Current(); }

GpuStatus library_scan(GpuStream stream, void *scratch, size_t &bytes, int32_t *values, int32_t count) {
    return cub::DeviceScan::ExclusiveScan(scratch, bytes, values, values, SaturatingSum(), 0, count, stream);
}

GpuStatus library_sort(GpuStream stream, void *scratch, size_t &bytes, Buffers<uint64_t> &keys,
                       Buffers<int32_t> &values, int32_t count, int bits) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, count, 0, bits, stream);
}
#endif

size_t aligned(size_t bytes) { return (bytes + 255) / 256 * 256; }

template <class T> GpuStatus bring_home(GpuStream stream, T *home, Buffers<T> &buffers, int32_t count) {
    if (sorted(buffers) == home) return GPU(Success);
    return GPU(MemcpyAsync)(home, sorted(buffers), count * sizeof(T), GPU(MemcpyDeviceToDevice), stream);
}

__global__ void copy_bytes(char *to, const char *from, uint32_t bytes) {
    const uint32_t at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < bytes) to[at] = from[at];
}

} // namespace

GpuStatus OURS(scan)(GpuStream stream, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count) {
    /* The place of the sum is read as one more size, on which no offset depends. */
    return library_scan(stream, scratch, *scratch_bytes, values, count + 1);
}

/* The scratch holds other keys, other values and then the sort's own scratch. */
GpuStatus OURS(sort)(GpuStream stream, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values,
                     int32_t count, int bits) {
    const size_t key_bytes = aligned(count * sizeof *keys), other_bytes = key_bytes + aligned(count * sizeof *values);
    char *other = (char *)scratch;
    Buffers<uint64_t> key_buffers(keys, other ? (uint64_t *)other : keys);
    Buffers<int32_t> value_buffers(values, other ? (int32_t *)(other + key_bytes) : values);
    if (count <= short_sort::MOST_PAIRS && bits <= short_sort::MOST_BITS) {
        *scratch_bytes = other_bytes + short_sort::label_count(count) * sizeof(uint64_t);
        if (!other) return GPU(Success);
        return short_sort::sort(stream, {keys, (uint64_t *)other, values, (int32_t *)(other + key_bytes),
                                         (uint64_t *)(other + other_bytes), count, bits});
    }
    size_t bytes = other ? *scratch_bytes - other_bytes : 0;
    GpuStatus status =
        library_sort(stream, other ? other + other_bytes : nullptr, bytes, key_buffers, value_buffers, count, bits);
    *scratch_bytes = other_bytes + bytes;
    if (other && status == GPU(Success)) status = bring_home(stream, keys, key_buffers, count);
    if (other && status == GPU(Success)) status = bring_home(stream, values, value_buffers, count);
    return status;
}

GpuStatus OURS(find_primitives)(void) {
    GPU(FuncAttributes) attributes;
    return GPU(FuncGetAttributes)(&attributes, (const void *)copy_bytes);
}

GpuStatus OURS(peek)(GpuStream stream, void *to, const void *from, uint32_t bytes) {
    const uint32_t threads = 256;
    copy_bytes<<<(bytes + threads - 1) / threads, threads, 0, stream>>>((char *)to, (const char *)from, bytes);
    return GPU(GetLastError)();
}
