/* The contract of a stage, and what its host code works with.
 *
 * A stage is a folder of stages/. Its header, which has the folder's name, declares functions that take what the stage
 * reads and return what it makes. An input that is not const is changed, and the header says how. Its scratch goes back
 * by itself, and what it returns belongs to the chain. Its contract.c says what that must satisfy. Its kernels.h lists
 * its kernels and their arguments. It includes track/, model/ and what lies below them, never another stage. */
#ifndef TPC_STAGE_H
#define TPC_STAGE_H

#include "backend/device.h"
#include "context/context.h"

/* One run of the chain. */
typedef struct {
    Device *device;
    const TpcDetector *detector;
    Context context;
    Geometry geometry; /* the host's copy */
    TpcNote notes[TPC_MAX_NOTES];
    int note_count;
    Counter *counters; /* that take_counter hands out */
    int counters_left;
} Run;

void run_begin(Run *run, Device *device, const TpcDetector *detector, const TpcSettings *settings);

/* Tells the caller of something odd in the input, unless its count is 0. */
void add_note(Run *run, TpcNote note);

/* Begins a stage's function. Until that returns, kernels are timed under `name`; then its scratch goes back. */
#define STAGE(run, name)                                                                                               \
    __attribute__((cleanup(device_end_scope))) const Scope scope_ = device_begin_scope((run)->device, name)
/* For a function whose scratch should go back before the stage ends. */
#define OWN_SCRATCH(run) STAGE(run, device_stage((run)->device))

/* Whole sectors, from the first up to the end. */
typedef struct {
    int32_t first, end;
} SectorRange;
#define ALL_SECTORS ((SectorRange){0, TPC_SECTORS})

/* ---- buffers: each macro names a pointer, whose type gives the size of an element ---- */

#define TAKE(run, pointer, count)                                                                                      \
    ((pointer) = device_take((run)->device, #pointer, (uint64_t)(count), sizeof *(pointer)))
#define TAKE_FILLED(run, pointer, count, byte)                                                                         \
    device_fill((run)->device, TAKE(run, pointer, count), byte, (uint64_t)(count) * sizeof *(pointer))
#define SCRATCH(run, pointer, count)                                                                                   \
    ((pointer) = device_take_scratch((run)->device, #pointer, (uint64_t)(count), sizeof *(pointer)))
#define SCRATCH_FILLED(run, pointer, count, byte)                                                                      \
    device_fill((run)->device, SCRATCH(run, pointer, count), byte, (uint64_t)(count) * sizeof *(pointer))
/* Moves a buffer that was taken, or is NULL, into a longer one. Its first `used` elements come along. */
#define GROW(run, pointer, used, count)                                                                                \
    ((pointer) = grow_buffer(run, #pointer, pointer, (uint64_t)(used), (uint64_t)(count), sizeof *(pointer)))
void *grow_buffer(Run *run, const char *name, void *old, uint64_t used, uint64_t count, size_t size);
/* A copy in host memory, which lasts until the next run. NULL after a failure. */
#define HOST_COPY(run, pointer, count) host_copy(run, pointer, (uint64_t)(count) * sizeof *(pointer))
void *host_copy(Run *run, const void *buffer, uint64_t bytes);
/* Gives any number of buffers back early. */
#define RELEASE(run, ...)                                                                                              \
    release_buffers(run, (const void *[]){__VA_ARGS__}, sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
void release_buffers(Run *run, const void *const *buffers, size_t count);

/* The byte that fills an array of int32_t with NONE. */
enum { ALL_NONE = 0xff };

/* A counter at 0, which lasts as long as the run. Reading it waits for the device. */
Counter *take_counter(Run *run);
int64_t read_counter(Run *run, Counter *counter);

/* ---- kernels ---- */

/* A stage's host code says X_KERNELS(USE_KERNEL) once, and can then launch each with its arguments by name:
 *
 *     LAUNCH(run, note_ranks, tracks->count, .order = order, .rank = rank, .claims = claims); */
#define USE_KERNEL(name, kind, Arguments)                                                                              \
    extern const Kernel name##_kernel;                                                                                 \
    typedef Arguments name##_arguments;
#define LAUNCH(run, name, count, ...)                                                                                  \
    device_launch((run)->device, &name##_kernel, &(run)->context, &(const name##_arguments){__VA_ARGS__}, count)
/* Likewise, with a struct of arguments that exists already. */
#define LAUNCH_WITH(run, name, count, arguments)                                                                       \
    device_launch((run)->device, &name##_kernel, &(run)->context, (const name##_arguments *){&(arguments)}, count)
/* For the kinds that go by plane. */
#define LAUNCH_PLANES(run, name, planes, ...)                                                                          \
    device_launch_planes((run)->device, &name##_kernel, &(run)->context, &(const name##_arguments){__VA_ARGS__}, planes)

#endif
