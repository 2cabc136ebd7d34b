/* A stable sort for a small event's few thousand pairs, in two launches; a radix sort takes one for each byte of the
 * keys, and some more.
 *
 * Each key gets its pair's index appended, which makes it a unique *label*. A pair's place is then the number of lower
 * labels. The first kernel counts those within each tile, and so sorts the tiles. The second looks up how many each of
 * them has. */
#ifndef TPC_GPU_SHORT_SORT_H
#define TPC_GPU_SHORT_SORT_H

#include "backend/gpu/api.h"

/* One program may have this twice, for CUDA and for HIP. */
namespace {
namespace short_sort {

/* The work grows with the square of the number of pairs, so the radix sort is quicker for more than these. */
enum { INDEX_BITS = 16, MOST_PAIRS = 1 << INDEX_BITS, MOST_BITS = 63 - INDEX_BITS };
/* A block has so many pairs, and for each so many helpers, who share the counting. A helper searches several tiles
 * together, so that it waits for their labels only once. */
enum { TILE = 1024, PAIRS = 32, HELPERS = 8, TOGETHER = 3 };

struct Job {
    uint64_t *keys, *other_keys;
    int32_t *values, *other_values;
    uint64_t *labels; /* of whole tiles */
    int32_t count, bits;
};

inline int32_t label_count(int32_t count) { return (count + TILE - 1) / TILE * TILE; }

/* The places that fill up the last tile sort behind all pairs. */
__device__ inline uint64_t label_of(const Job &job, int32_t index) {
    const uint64_t beyond = (uint64_t)1 << job.bits;
    return (index < job.count ? job.keys[index] & (beyond - 1) : beyond) << INDEX_BITS | (uint64_t)index;
}

__device__ inline int32_t sum_over_helpers(int32_t own) {
    __shared__ int32_t counts[HELPERS][PAIRS];
    counts[threadIdx.y][threadIdx.x] = own;
    __syncthreads();
    int32_t sum = 0;
    for (int helper = 0; helper < HELPERS; helper++) sum += counts[helper][threadIdx.x];
    return sum;
}

__global__ void sort_tiles(Job job) {
    __shared__ uint64_t tile[TILE];
    const int32_t own = (int32_t)(blockIdx.x * PAIRS + threadIdx.x), first = own / TILE * TILE;
#pragma unroll
    for (int32_t done = 0; done < TILE; done += PAIRS * HELPERS) {
        const int32_t k = done + (int32_t)(threadIdx.y * PAIRS + threadIdx.x);
        tile[k] = label_of(job, first + k);
    }
    __syncthreads();
    const uint64_t label = tile[own - first], *others = tile + threadIdx.y * (TILE / HELPERS);
    int32_t lower = 0;
#pragma unroll 32
    for (int k = 0; k < TILE / HELPERS; k++) lower += others[k] < label;
    lower = sum_over_helpers(lower);
    if (threadIdx.y == 0) job.labels[first + lower] = label;
    if (threadIdx.y == 1 && own < job.count)
        job.other_keys[own] = job.keys[own], job.other_values[own] = job.values[own];
}

__global__ void merge_tiles(Job job) {
    const int32_t own = (int32_t)(blockIdx.x * PAIRS + threadIdx.x);
    const uint64_t label = job.labels[own];
    int32_t lower = 0;
    for (int32_t first = (int32_t)threadIdx.y * TOGETHER * TILE; first < job.count;
         first += HELPERS * TOGETHER * TILE) {
        int32_t found[TOGETHER] = {0};
#pragma unroll
        for (int32_t span = TILE; span > 0; span /= 2) {
            const int32_t step = (span + 1) / 2;
#pragma unroll
            for (int k = 0; k < TOGETHER; k++)
                if (first + k * TILE < job.count && job.labels[first + k * TILE + found[k] + step - 1] < label)
                    found[k] += step;
        }
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) lower += found[k];
    }
    lower = sum_over_helpers(lower);
    if (threadIdx.y > 0 || own >= job.count) return;
    job.keys[lower] = job.other_keys[label % MOST_PAIRS];
    job.values[lower] = job.other_values[label % MOST_PAIRS];
}

inline GpuStatus sort(GpuStream stream, const Job &job) {
    const dim3 threads(PAIRS, HELPERS);
    sort_tiles<<<label_count(job.count) / PAIRS, threads, 0, stream>>>(job);
    merge_tiles<<<(job.count + PAIRS - 1) / PAIRS, threads, 0, stream>>>(job);
    return GPU(GetLastError)();
}

} // namespace short_sort
} // namespace

#endif
