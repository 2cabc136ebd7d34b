/* The parts of the CPU backend. */
#ifndef TPC_CPU_H
#define TPC_CPU_H

#include "backend/backend.h"
#include "backend/pool.h"

/* Runs a launch's kernel on the items from `begin` up to `end`. cpu_entries.h makes one for each kernel. */
typedef void (*CpuKernel)(const Launch *launch, int32_t begin, int32_t end);

typedef struct {
    int threads;
    Pool *pool;
    const CpuKernel *kernels; /* by id, for the best instruction set that the processor has */
} Cpu;

/* Where part `part` of `parts` equal ones begins. */
static inline size_t cpu_share(size_t count, int part, int parts) { return count * (size_t)part / (size_t)parts; }

Fault tpc_cpu_scan(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count);
Fault tpc_cpu_sort(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                   int bits);

#endif
