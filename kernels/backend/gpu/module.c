/* See module.h. Precompiled and run-time compiled kernels take the same path. */
#include "backend/gpu/module.h"
#include "backend/kernel_list.h"

#include <dlfcn.h>
#include <stdlib.h>

#ifdef TPC_FOR_HIP
#define DRIVER(cuda, hip) hip
#else
#include <cuda.h>
#define DRIVER(cuda, hip) cuda
#endif

typedef DRIVER(CUresult, hipError_t) Result;

/* X(our name, CUDA's, HIP's) */
#define DRIVER_CALLS(X)                                                                                                \
    X(load, cuModuleLoadData, hipModuleLoadData)                                                                       \
    X(unload, cuModuleUnload, hipModuleUnload)                                                                         \
    X(find, cuModuleGetFunction, hipModuleGetFunction)                                                                 \
    X(attribute, cuFuncGetAttribute, hipFuncGetAttribute)                                                              \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel)                                                                   \
    X(explain, cuGetErrorString, hipGetErrorString)

struct Module {
#define DECLARE_CALL(name, cuda, hip) __typeof__(DRIVER(cuda, hip)) *(name);
    DRIVER_CALLS(DECLARE_CALL)
    DRIVER(CUmodule, hipModule_t) handle;
    DRIVER(CUfunction, hipFunction_t) entries[KERNEL_COUNT];
    int threads[KERNEL_COUNT]; /* per block: the entry's launch bound */
    unsigned busy_threads;     /* so many give each of the card's schedulers a warp */
};

#define ENTRY_NAME(name, kind, Arguments) #name "_entry",
static const char *const ENTRY_NAMES[] = {TPC_KERNELS(ENTRY_NAME)};

extern const char OURS(image)[];

#ifdef TPC_FOR_HIP
static bool find_driver(Module *module) {
#define LINK_CALL(name, cuda, hip) module->name = hip;
    DRIVER_CALLS(LINK_CALL)
    return true;
}

static Fault fault_of(const Module *module, Result result) { return result ? module->explain(result) : NULL; }
#else
/* The driver is not linked, so that the executable starts without one. The runtime has loaded it by now. */
static bool find_driver(Module *module) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!driver) return false;
    bool found = true;
#define FIND_CALL(name, cuda, hip)                                                                                     \
    module->name = (__typeof__(module->name))dlsym(driver, #cuda);                                                     \
    found = found && module->name;
    DRIVER_CALLS(FIND_CALL)
    dlclose(driver);
    return found;
}

static Fault fault_of(const Module *module, Result result) {
    const char *text = NULL;
    if (result) module->explain(result, &text);
    return result && !text ? "unknown error" : text;
}
#endif

static Fault count_busy_threads(Module *module) {
    enum { SCHEDULERS_PER_MULTIPROCESSOR = 4 };
    int device = 0, multiprocessors = 0, warp = 0;
    GpuStatus status = GPU(GetDevice)(&device);
    if (!status)
        status = GPU(DeviceGetAttribute)(
            &multiprocessors, DRIVER(cudaDevAttrMultiProcessorCount, hipDeviceAttributeMultiprocessorCount), device);
    if (!status)
        status = GPU(DeviceGetAttribute)(&warp, DRIVER(cudaDevAttrWarpSize, hipDeviceAttributeWarpSize), device);
    module->busy_threads = (unsigned)(multiprocessors * SCHEDULERS_PER_MULTIPROCESSOR * warp);
    return status ? GPU(GetErrorString)(status) : NULL;
}

static Fault load_entries(Module *module, const void *image) {
    if (!find_driver(module)) return "the driver's library is not usable";
    Result result = module->load(&module->handle, image);
    if (result) module->handle = NULL;
    for (int i = 0; i < KERNEL_COUNT && !result; i++) {
        result = module->find(&module->entries[i], module->handle, ENTRY_NAMES[i]);
        if (result) break;
        result =
            module->attribute(&module->threads[i],
                              DRIVER(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                              module->entries[i]);
    }
    return result ? fault_of(module, result) : count_busy_threads(module);
}

Module *OURS(load)(const void *image, TpcError *error) {
    Module *module = calloc(1, sizeof *module);
    const Fault fault = module ? load_entries(module, image ? image : OURS(image)) : "out of host memory";
    if (!fault) return module;
    tpc_fail(error, TPC_NO_RESOURCE, "cannot load the kernels on the GPU: %s", fault);
    OURS(unload)(module);
    return NULL;
}

void OURS(unload)(Module *module) {
    if (module && module->handle) (void)module->unload(module->handle);
    free(module);
}

/* A plane's row of blocks is as long as the fullest plane needs, but at most a few times the mean, since blocks
 * that find no hits cost time too. */
static unsigned blocks_per_plane(const Planes *planes, unsigned threads) {
    enum { MOST_TIMES_THE_MEAN = 4 };
    const int64_t most = (int64_t)MOST_TIMES_THE_MEAN * planes->items / (planes->end - planes->first);
    return (unsigned)(planes->widest < most ? planes->widest : most) / threads + 1;
}

Fault OURS(launch)(const Module *module, GpuStream stream, const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Planes planes = launch->planes;
    int32_t count = launch->count;
    const unsigned threads = (unsigned)module->threads[kernel->id];
    const unsigned items = kernel->kind == KIND_BLOCK  ? 1
                           : kernel->kind == KIND_TEAM ? threads / GPU_TEAM_SIZE
                                                       : threads;
    const unsigned spread =
        kernel->kind == KIND_QUEUE ? (unsigned)max_int(count, (int32_t)module->busy_threads) : (unsigned)count;
    const unsigned columns = goes_by_plane(kernel) ? blocks_per_plane(&planes, threads) : (spread + items - 1) / items;
    const unsigned rows = goes_by_plane(kernel) ? (unsigned)(planes.end - planes.first) : 1;
    const unsigned shared_bytes =
        kernel->kind == KIND_QUEUE ? threads * LANE_MEMORY_WORDS * (unsigned)sizeof(int32_t) : 0;
    void *arguments[] = {(void *)launch->context, (void *)launch->arguments, &count, &planes.start, &planes.first};
    return fault_of(module, module->launch(module->entries[kernel->id], columns, rows, 1, threads, 1, 1, shared_bytes,
                                           stream, arguments, NULL));
}
