/* A backend is a small table of functions that drive one kind of processor. device.c builds the rest on it. */
#ifndef TPC_BACKEND_H
#define TPC_BACKEND_H

#include "backend/device.h"
#include "backend/host_limits.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Host memory is fast to copy to and from. Mapped memory is host memory that kernels can write too, for a few bytes. */
typedef enum { MEMORY_DEVICE, MEMORY_HOST, MEMORY_MAPPED } MemoryKind;
/* A peek is a short download into mapped memory that the host is waiting for. */
typedef enum { COPY_WITHIN, COPY_UP, COPY_DOWN, COPY_PEEK } CopyKind;
/* The transfer queue only copies. */
typedef enum { QUEUE_MAIN, QUEUE_TRANSFER, QUEUE_COUNT } Queue;
/* A queue passes a marker once it has done all before it. A timer notes when; an event lets another queue go on. */
typedef enum { MARKER_TIMER, MARKER_EVENT } MarkerKind;

/* Why a call failed, as text that outlives it; NULL if it did not. */
typedef const char *Fault;

typedef struct {
    const Kernel *kernel;
    const struct Context *context;
    const void *arguments;
    int32_t count;
    Planes planes; /* for the kinds that go by plane */
} Launch;

static inline bool goes_by_plane(const Kernel *kernel) {
    return kernel->kind == KIND_PLANE_ITEM || kernel->kind == KIND_PLANE_LANES;
}

/* `state` is what `open` returned. Each queue works in order, and is done when `wait` returns. */
typedef struct {
    bool is_host; /* kernels read host memory, and every call is done on return */
    bool (*device_name)(int device, char *name, size_t size);
    /* May be NULL. True if the machine has this kind of GPU or its driver, but none can be used; `why` says why. */
    bool (*is_barred)(TpcError *why);
    void *(*open)(const TpcTrackerOptions *options, TpcError *error);
    void (*close)(void *state);
    /* Gets ready for a run on the calling thread. */
    bool (*prepare)(void *state, const TpcSettings *settings, TpcError *error);

    /* Any thread may call these two. `allocate` aligns to 256 bytes, or gives NULL; `free` waits for queued work. */
    void *(*allocate)(void *state, MemoryKind kind, uint64_t bytes);
    void (*free)(void *state, MemoryKind kind, void *memory);

    Fault (*fill)(void *state, void *to, uint8_t byte, uint64_t bytes);
    Fault (*copy)(void *state, Queue queue, CopyKind kind, void *to, const void *from, uint64_t bytes);
    Fault (*launch)(void *state, const Launch *launch);
    Fault (*wait)(void *state, Queue queue);

    /* With a NULL `scratch` these two only set `scratch_bytes`. The scan's sums saturate at INT32_MAX. */
    Fault (*scan)(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count);
    Fault (*sort)(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                  int bits);

    /* `create_marker` gives NULL on failure. */
    void *(*create_marker)(void *state, MarkerKind kind);
    void (*destroy_marker)(void *marker);
    Fault (*mark)(void *state, Queue queue, void *marker);
    Fault (*await)(void *state, Queue queue, void *event); /* holds the queue until the other has passed the event */
    double (*elapsed_ms)(void *from, void *to);            /* between two timers */

    /* These may be NULL. */
    bool (*driver_name)(char *name, size_t size);
    void (*announce_stage)(void *state, const char *stage); /* to a profiler; NULL at the end of a run */
} Backend;

const Backend *tpc_cpu_backend(void);
const Backend *tpc_cuda_backend(void);
const Backend *tpc_hip_backend(void);
/* NULL if it is not built in. */
const Backend *tpc_find_backend(TpcBackend backend);

#ifdef __cplusplus
}
#endif
#endif
