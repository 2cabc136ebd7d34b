/* The CPU backend: each thread works through its own share of the items, and then helps with the others. */
#include "backend/cpu.h"
#include "backend/host_memory.h"
#include "backend/kernel_list.h"
#include "tpctrack_host.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARALLEL_BYTES = 1 << 20 }; /* less than this is filled or copied sooner than threads wake up */

static bool cpu_name(int device, char *name, size_t size) {
    if (device != 0) return false;
    char line[256], model[sizeof line] = "CPU";
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", model) != 1) {
    }
    if (file) fclose(file);
    snprintf(name, size, "%s", model);
    return true;
}

#define DECLARE_ENTRIES(name, kind, Arguments)                                                                         \
    void name##_baseline(const Launch *, int32_t, int32_t);                                                            \
    void name##_avx2(const Launch *, int32_t, int32_t);                                                                \
    void name##_avx512(const Launch *, int32_t, int32_t);
TPC_KERNELS(DECLARE_ENTRIES)

static const CpuKernel *choose_kernels(const TpcTrackerOptions *options) {
#define BASELINE_ENTRY(name, kind, Arguments) name##_baseline,
    static const CpuKernel baseline[] = {TPC_KERNELS(BASELINE_ENTRY)};
    if (options->debug & TPC_DEBUG_BASELINE_CPU) return baseline;
#ifdef TPC_WITH_AVX512
#define AVX512_ENTRY(name, kind, Arguments) name##_avx512,
    static const CpuKernel avx512[] = {TPC_KERNELS(AVX512_ENTRY)};
    if (!(options->debug & TPC_DEBUG_NO_AVX512) && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("bmi2"))
        return avx512;
#endif
#ifdef TPC_WITH_AVX2
#define AVX2_ENTRY(name, kind, Arguments) name##_avx2,
    static const CpuKernel avx2[] = {TPC_KERNELS(AVX2_ENTRY)};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2;
#endif
    return baseline;
}

static void *cpu_open(const TpcTrackerOptions *options, TpcError *error) {
    Cpu *cpu = malloc(sizeof *cpu);
    if (!cpu) {
        tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the tracker");
        return NULL;
    }
    *cpu = (Cpu){options->threads, pool_create(options->threads, error), choose_kernels(options)};
    if (cpu->pool) return cpu;
    free(cpu);
    return NULL;
}

static void cpu_close(void *state) {
    pool_destroy(((Cpu *)state)->pool);
    free(state);
}

static bool cpu_prepare(void *state, const TpcSettings *settings, TpcError *error) {
    (void)state, (void)settings, (void)error;
    return true;
}

static void *cpu_allocate(void *state, MemoryKind kind, uint64_t bytes) {
    (void)kind;
    return tpc_claim_memory(((const Cpu *)state)->pool, bytes);
}

static void cpu_free(void *state, MemoryKind kind, void *memory) {
    (void)state, (void)kind;
    free(memory);
}

typedef struct {
    char *to;
    const char *from; /* NULL: fill with `byte` */
    uint8_t byte;
    uint64_t bytes;
    int parts;
} Write;

static void write_part(const void *job, int32_t part) {
    const Write *write = job;
    const size_t begin = cpu_share(write->bytes, part, write->parts);
    const size_t size = cpu_share(write->bytes, part + 1, write->parts) - begin;
    if (write->from)
        memcpy(write->to + begin, write->from + begin, size);
    else
        memset(write->to + begin, write->byte, size);
}

static Fault write_all(const Cpu *cpu, Write write) {
    write.parts = write.bytes < PARALLEL_BYTES ? 1 : cpu->threads;
    pool_run(cpu->pool, write_part, &write, write.parts);
    return NULL;
}

static Fault cpu_fill(void *state, void *to, uint8_t byte, uint64_t bytes) {
    return write_all(state, (Write){.to = to, .byte = byte, .bytes = bytes});
}

static Fault cpu_copy(void *state, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    (void)queue, (void)kind;
    return write_all(state, (Write){.to = to, .from = from, .bytes = bytes});
}

/* Items differ much in cost, so each thread should get many chunks; neighbours share data, so chunks should be long.
 * A chunk is a whole number of batches of lanes. */
static int32_t chunk_size(int32_t count, int threads) {
    enum { CHUNKS_PER_THREAD = 64, BATCH = 16, LONGEST = 8192 };
    const int32_t size = (count / (threads * CHUNKS_PER_THREAD) / BATCH + 1) * BATCH;
    return size < LONGEST ? size : LONGEST;
}

/* Threads that worked on neighbouring chunks would all load the same hits, and take the cache lines of their bids from
 * each other. So each begins with a long run of chunks, whose next one is kept in a line of its own. */
enum { MOST_SHARES = 64 };
typedef struct {
    _Alignas(64) atomic_int next;
    int32_t end;
} Share;

typedef struct {
    CpuKernel kernel;
    const Launch *launch;
    int32_t first, end, size, share_count;
    Share *shares;
} Chunks;

static void run_chunks(const void *job, int32_t part) {
    const Chunks *chunks = job;
    for (int32_t turn = 0; turn < chunks->share_count; turn++) {
        Share *share = &chunks->shares[(part + turn) % chunks->share_count];
        for (int32_t chunk; share->next < share->end && (chunk = share->next++) < share->end;) {
            const int32_t begin = chunks->first + chunk * chunks->size;
            chunks->kernel(chunks->launch, begin,
                           chunks->end - begin < chunks->size ? chunks->end : begin + chunks->size);
        }
    }
}

static Fault cpu_launch(void *state, const Launch *launch) {
    const Cpu *cpu = state;
    const CpuKernel kernel = cpu->kernels[launch->kernel->id];
    const int32_t first = launch->planes.first_item, end = first + launch->count;
    const int32_t size = chunk_size(end - first, cpu->threads), count = (end - first + size - 1) / size;
    const int32_t parts = min_int(count, cpu->threads), share_count = min_int(parts, MOST_SHARES);
    Share shares[MOST_SHARES];
    for (int32_t i = 0; i < share_count; i++) {
        atomic_init(&shares[i].next, (int)cpu_share((size_t)count, i, share_count));
        shares[i].end = (int32_t)cpu_share((size_t)count, i + 1, share_count);
    }
    pool_run(cpu->pool, run_chunks, &(Chunks){kernel, launch, first, end, size, share_count, shares}, parts);
    return NULL;
}

static Fault cpu_wait(void *state, Queue queue) {
    (void)state, (void)queue;
    return NULL;
}

static void *cpu_create_marker(void *state, MarkerKind kind) {
    (void)state, (void)kind;
    return malloc(sizeof(double));
}

static Fault cpu_mark(void *state, Queue queue, void *marker) {
    (void)state, (void)queue;
    *(double *)marker = tpc_clock_ms();
    return NULL;
}

static Fault cpu_await(void *state, Queue queue, void *marker) {
    (void)marker;
    return cpu_wait(state, queue);
}

static double cpu_elapsed_ms(void *from, void *to) { return *(const double *)to - *(const double *)from; }

const Backend *tpc_cpu_backend(void) {
    static const Backend backend = {.is_host = true,
                                    .device_name = cpu_name,
                                    .open = cpu_open,
                                    .close = cpu_close,
                                    .prepare = cpu_prepare,
                                    .allocate = cpu_allocate,
                                    .free = cpu_free,
                                    .fill = cpu_fill,
                                    .copy = cpu_copy,
                                    .launch = cpu_launch,
                                    .wait = cpu_wait,
                                    .scan = tpc_cpu_scan,
                                    .sort = tpc_cpu_sort,
                                    .create_marker = cpu_create_marker,
                                    .destroy_marker = free,
                                    .mark = cpu_mark,
                                    .await = cpu_await,
                                    .elapsed_ms = cpu_elapsed_ms};
    return &backend;
}
