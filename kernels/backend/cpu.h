/* The parts of the CPU backend. */
#ifndef TPC_CPU_H
#define TPC_CPU_H

#include "backend/backend.h"

/* Runs a kernel on the items from `begin` up to `end`. */
typedef void (*CpuKernel)(const struct Work *work, int32_t begin, int32_t end);

/* The same kernels, compiled for any processor and for those with AVX2 and FMA. */
extern const CpuKernel tpc_baseline_kernels[KERNEL_COUNT], tpc_avx2_kernels[KERNEL_COUNT];

typedef struct {
    int threads;
    const CpuKernel *kernels;
} Cpu;

/* Where part `part` of `parts` equal ones begins. */
static inline size_t cpu_share(size_t count, int part, int parts) { return count * (size_t)part / (size_t)parts; }

void *tpc_cpu_allocate(void *state, MemoryKind kind, uint64_t bytes);
Fault tpc_cpu_scan(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count);
Fault tpc_cpu_sort(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                   int bits);

#endif
