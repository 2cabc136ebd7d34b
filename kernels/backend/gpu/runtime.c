/* The CUDA or HIP backend. Each queue is a stream that waits for no other, so trackers on one device overlap. */
#include "backend/amd_cards.h"
#include "backend/gpu/module.h"
#include "backend/host_limits.h"
#include "backend/host_memory.h"
#include "backend/rtc/rtc.h"
#include "context/settings_table.h"

#include <stdio.h>
#include <stdlib.h>

#if !defined TPC_FOR_HIP && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define WITH_NVTX
#endif

#ifdef TPC_FOR_HIP
#define BACKEND TPC_BACKEND_HIP
#define TITLE "HIP"
#define MAJOR_AND_MINOR(version) (version) / 10000000, (version) / 100000 % 100
#define RUNTIME_VERSION HIP_VERSION_MAJOR
#define ARCHITECTURE(properties) "%s", (properties).gcnArchName
#define MAP(memory, bytes) hipHostMalloc(memory, bytes, hipHostMallocPortable | hipHostMallocMapped)
#define UNMAP(memory) hipHostFree(memory)
typedef hipDeviceProp_t Properties;
#else
#define BACKEND TPC_BACKEND_CUDA
#define TITLE "CUDA"
#define MAJOR_AND_MINOR(version) (version) / 1000, (version) / 10 % 100
#define RUNTIME_VERSION (CUDART_VERSION / 1000)
#define ARCHITECTURE(properties) "sm_%d%d", (properties).major, (properties).minor
#define MAP(memory, bytes) cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
#define UNMAP(memory) cudaFreeHost(memory)
typedef struct cudaDeviceProp Properties;
#endif

typedef struct {
    int device, threads;
    GpuStream streams[QUEUE_COUNT];
    Module *module;
    TpcRtcOptions rtc;
    TpcSettings constants; /* what the module was compiled for, with run-time compilation */
    char *image;           /* of that module */
    bool in_stage;         /* an NVTX range is open */
} Gpu;

/* Also clears the runtime's last error, which the sorting library would take for its own. */
static Fault fault_of(GpuStatus status) {
    if (status == GPU(Success)) return NULL;
    (void)GPU(GetLastError)();
    return GPU(GetErrorString)(status);
}

#ifdef TPC_FOR_HIP
/* No call of HIP's may come before this. */
static bool gpu_is_barred(TpcError *why) {
    return HIP_VERSION_MAJOR < 6 && !amd_cards_check("", TPC_ARCHITECTURES, why);
}
#else
/* CUDA has one error for a driver that is too old and for none at all. */
static bool gpu_is_barred(TpcError *why) {
    int driver = 0, count = 0;
    if (fault_of(cudaDriverGetVersion(&driver)) || !driver) return false;
    const GpuStatus status = cudaGetDeviceCount(&count);
    const Fault fault = fault_of(status);
    if (!fault || status == cudaErrorNoDevice) return false;
    if (status == cudaErrorInsufficientDriver)
        tpc_fail(
            why, TPC_NO_RESOURCE,
            "the NVIDIA driver is too old: it serves CUDA %d.%d, and this build needs %d. Update it, or build with "
            "an older toolkit",
            driver / 1000, driver % 1000 / 10, RUNTIME_VERSION);
    else
        tpc_fail(why, TPC_NO_RESOURCE, "the NVIDIA driver does not start: %s", fault);
    return true;
}
#endif

static bool gpu_name(int device, char *name, size_t size) {
    int count = 0;
    Properties properties;
    if (gpu_is_barred(NULL) || fault_of(GPU(GetDeviceCount)(&count)) || device < 0 || device >= count ||
        fault_of(GPU(GetDeviceProperties)(&properties, device)))
        return false;
    snprintf(name, size, "%s", properties.name);
    return true;
}

static bool gpu_driver_name(char *name, size_t size) {
    int version = 0;
#ifdef TPC_FOR_HIP
    if (gpu_is_barred(NULL)) return false;
#endif
    if (fault_of(GPU(DriverGetVersion)(&version)) || version == 0) return false;
    snprintf(name, size, TITLE " %d.%d", MAJOR_AND_MINOR(version));
    return true;
}

#ifdef WITH_NVTX
static void gpu_announce_stage(void *state, const char *stage) {
    Gpu *gpu = state;
    if (gpu->in_stage) nvtxRangePop();
    gpu->in_stage = stage != NULL;
    if (stage) nvtxRangePushA(stage);
}
#else
#define gpu_announce_stage NULL
#endif

/* Makes the device the calling thread's, and waits for all queues. */
static Fault settle(const Gpu *gpu) {
    Fault fault = fault_of(GPU(SetDevice)(gpu->device));
    for (int i = 0; i < QUEUE_COUNT && !fault; i++)
        if (gpu->streams[i]) fault = fault_of(GPU(StreamSynchronize)(gpu->streams[i]));
    return fault;
}

static void gpu_close(void *state) {
    Gpu *gpu = state;
    settle(gpu);
    OURS(unload)(gpu->module);
    free(gpu->image);
    for (int i = 0; i < QUEUE_COUNT; i++)
        if (gpu->streams[i]) fault_of(GPU(StreamDestroy)(gpu->streams[i]));
    free(gpu);
}

static bool find_device(int device, TpcError *error) {
    if (gpu_is_barred(error)) return false;
    int count = 0;
    const Fault fault = fault_of(GPU(GetDeviceCount)(&count));
    if (fault)
        return tpc_fail(error, TPC_NO_RESOURCE, "no " TITLE " device is usable: no card, or no driver for it (%s)",
                        fault);
    return device < count ||
           tpc_fail(error, TPC_NO_RESOURCE, "there is no " TITLE " device %d: this machine has %d", device, count);
}

/* Scan and sort are always precompiled, so run-time compilation is no way round this. */
static bool has_code(const Gpu *gpu, TpcError *error) {
    const Fault fault = fault_of(OURS(find_primitives)());
    if (!fault) return true;
    Properties properties;
    char architecture[256] = "unknown";
    if (!fault_of(GPU(GetDeviceProperties)(&properties, gpu->device)))
        snprintf(architecture, sizeof architecture, ARCHITECTURE(properties));
    return tpc_fail(error, TPC_NO_RESOURCE,
                    TITLE " device %d is %s, and cannot run this build for " TPC_ARCHITECTURES
                          " (%s): build with its architecture in TPC_" TITLE "_ARCHITECTURES",
                    gpu->device, architecture, fault);
}

static bool start(Gpu *gpu, TpcError *error) {
    Fault fault = settle(gpu);

    for (int i = 0; i < QUEUE_COUNT && !fault; i++)
        fault = fault_of(GPU(StreamCreateWithFlags)(&gpu->streams[i], GPU(StreamNonBlocking)));
    if (fault) return tpc_fail(error, TPC_NO_RESOURCE, "cannot start " TITLE " device %d: %s", gpu->device, fault);
    if (!has_code(gpu, error)) return false;
    if (!gpu->rtc.enabled) gpu->module = OURS(load)(NULL, error);
    return gpu->module || gpu->rtc.enabled;
}

static void *gpu_open(const TpcTrackerOptions *options, TpcError *error) {
    if (!find_device(options->device, error)) return NULL;
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) {
        tpc_fail(error, TPC_NO_RESOURCE, "out of host memory for the tracker");
        return NULL;
    }
    gpu->device = options->device;
    gpu->threads = max_int(options->threads, 1);
    gpu->rtc = options->rtc;
    if (start(gpu, error)) return gpu;
    gpu_close(gpu);
    return NULL;
}

static bool compile_for(Gpu *gpu, const Properties *properties, const TpcSettings *settings, TpcError *error) {
    char architecture[256];
    snprintf(architecture, sizeof architecture, ARCHITECTURE(*properties));
    const RtcRequest request = {BACKEND, RUNTIME_VERSION, architecture, settings, gpu->rtc};
    RtcImage image;
    if (!rtc_build(&request, &image, error)) return false;
    OURS(unload)(gpu->module);
    free(gpu->image);
    gpu->image = image.bytes;
    gpu->constants = *settings;
    gpu->module = OURS(load)(image.bytes, error);
    return gpu->module != NULL;
}

static bool same_settings(const TpcSettings *a, const TpcSettings *b) {
    for (int i = 0; i < tpc_setting_count(); i++)
        if (tpc_settings_get(a, i) != tpc_settings_get(b, i)) return false;
    return true;
}

static bool gpu_prepare(void *state, const TpcSettings *settings, TpcError *error) {
    Gpu *gpu = state;
    const bool stale = gpu->rtc.enabled && !(gpu->module && same_settings(settings, &gpu->constants));
    Properties properties;
    Fault fault = settle(gpu);
    if (!fault && stale) fault = fault_of(GPU(GetDeviceProperties)(&properties, gpu->device));
    if (fault) return tpc_fail(error, TPC_NO_RESOURCE, TITLE " device %d has failed: %s", gpu->device, fault);
    return !stale || compile_for(gpu, &properties, settings, error);
}

#ifdef TPC_FOR_HIP
/* Not memory of our own: HIP 5 aborts in hipHostUnregister if the card saw that at the same address. */
static void *allocate_pinned(const Gpu *gpu, uint64_t bytes) {
    (void)gpu;
    void *memory = NULL;
    return !tpc_host_has_room(bytes) || fault_of(hipHostMalloc(&memory, bytes, hipHostMallocPortable)) ? NULL : memory;
}

static void free_pinned(void *memory) { fault_of(hipHostFree(memory)); }
#else
/* The runtime would claim small pages, one by one. Huge ones that all threads have claimed are pinned far sooner. */
static void *allocate_pinned(const Gpu *gpu, uint64_t bytes) {
    bytes = (bytes + PAGE - 1) / PAGE * PAGE;
    Pool *pool = bytes >= (uint64_t)gpu->threads * HUGE_PAGE ? pool_create(gpu->threads, NULL) : NULL;
    void *memory = tpc_claim_memory(pool, bytes);
    pool_destroy(pool);
    if (!memory || !fault_of(cudaHostRegister(memory, bytes, cudaHostRegisterPortable))) return memory;
    free(memory);
    return NULL;
}

static void free_pinned(void *memory) {
    fault_of(cudaHostUnregister(memory));
    free(memory);
}
#endif

static void *gpu_allocate(void *state, MemoryKind kind, uint64_t bytes) {
    const Gpu *gpu = state;
    void *memory = NULL;
    if (fault_of(GPU(SetDevice)(gpu->device))) return NULL;
    if (kind == MEMORY_HOST) return allocate_pinned(gpu, bytes);
    return fault_of(kind == MEMORY_MAPPED ? MAP(&memory, bytes) : GPU(Malloc)(&memory, bytes)) ? NULL : memory;
}

static void gpu_free(void *state, MemoryKind kind, void *memory) {
    settle(state);
    if (!memory) return;
    if (kind == MEMORY_HOST)
        free_pinned(memory);
    else
        fault_of(kind == MEMORY_MAPPED ? UNMAP(memory) : GPU(Free)(memory));
}

static GpuStream stream_of(const void *state, Queue queue) { return ((const Gpu *)state)->streams[queue]; }

static Fault gpu_fill(void *state, void *to, uint8_t byte, uint64_t bytes) {
    return fault_of(GPU(MemsetAsync)(to, byte, bytes, stream_of(state, QUEUE_MAIN)));
}

static Fault gpu_copy(void *state, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes) {
    const GpuStream stream = stream_of(state, queue);
    switch (kind) {
    case COPY_WITHIN: return fault_of(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDeviceToDevice), stream));
    case COPY_UP: return fault_of(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyHostToDevice), stream));
    case COPY_DOWN: return fault_of(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDeviceToHost), stream));
    default: return fault_of(OURS(peek)(stream, to, from, (uint32_t)bytes));
    }
}

static Fault gpu_launch(void *state, const Launch *launch) {
    return OURS(launch)(((const Gpu *)state)->module, stream_of(state, QUEUE_MAIN), launch);
}

static Fault gpu_wait(void *state, Queue queue) { return fault_of(GPU(StreamSynchronize)(stream_of(state, queue))); }

static Fault gpu_scan(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count) {
    return fault_of(OURS(scan)(stream_of(state, QUEUE_MAIN), scratch, scratch_bytes, values, count));
}

static Fault gpu_sort(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                      int bits) {
    return fault_of(OURS(sort)(stream_of(state, QUEUE_MAIN), scratch, scratch_bytes, keys, values, count, bits));
}

static void *gpu_create_marker(void *state, MarkerKind kind) {
    (void)state;
    GpuEvent event = NULL;
    const unsigned flags = kind == MARKER_EVENT ? GPU(EventDisableTiming) : GPU(EventDefault);
    return fault_of(GPU(EventCreateWithFlags)(&event, flags)) ? NULL : event;
}

static void gpu_destroy_marker(void *marker) { fault_of(GPU(EventDestroy)(marker)); }

static Fault gpu_mark(void *state, Queue queue, void *marker) {
    return fault_of(GPU(EventRecord)(marker, stream_of(state, queue)));
}

static Fault gpu_await(void *state, Queue queue, void *marker) {
    return fault_of(GPU(StreamWaitEvent)(stream_of(state, queue), marker, 0));
}

static double gpu_elapsed_ms(void *from, void *to) {
    float ms = 0;
    return fault_of(GPU(EventElapsedTime)(&ms, from, to)) ? 0 : ms;
}

const Backend *OURS(backend)(void) {
    static const Backend backend = {.device_name = gpu_name,
                                    .is_barred = gpu_is_barred,
                                    .open = gpu_open,
                                    .close = gpu_close,
                                    .prepare = gpu_prepare,
                                    .allocate = gpu_allocate,
                                    .free = gpu_free,
                                    .fill = gpu_fill,
                                    .copy = gpu_copy,
                                    .launch = gpu_launch,
                                    .wait = gpu_wait,
                                    .scan = gpu_scan,
                                    .sort = gpu_sort,
                                    .create_marker = gpu_create_marker,
                                    .destroy_marker = gpu_destroy_marker,
                                    .mark = gpu_mark,
                                    .await = gpu_await,
                                    .elapsed_ms = gpu_elapsed_ms,
                                    .driver_name = gpu_driver_name,
                                    .announce_stage = gpu_announce_stage};
    return &backend;
}
