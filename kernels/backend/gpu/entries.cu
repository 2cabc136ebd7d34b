/* An entry point for every kernel. This is device code alone: the build, or the run-time compiler, makes an image of
 * it, which module.c loads. */
#if defined(__HIPCC__) && !defined(TPC_RTC)
#include <hip/hip_runtime.h>
#endif

#define any any_lane /* CUDA has an any of its own */

#include "math/root.h" /* before any use of sqrtf */

#include "backend/gpu/launch_shapes.h"
#include "backend/kernel_bodies.h"
#include "backend/kernel_list.h"

#define QUOTED(text) #text
#define VALUE_QUOTED(macro) QUOTED(macro)

/* Without __grid_constant__, nvcc would give every thread a copy of a parameter whose address is taken. AMD's second
 * bound counts wavefronts for each of a multiprocessor's four units. */
#ifdef __HIPCC__
#define IN_PLACE
#define IS_TARGET(architecture) same_text(#architecture, __amdgcn_processor__)
#define RESIDENT(shape) (((shape).threads * (shape).blocks + 255) / 256)
#else
#define IN_PLACE __grid_constant__
#define IS_TARGET(architecture) same_text(#architecture "0", "sm_" VALUE_QUOTED(__CUDA_ARCH__))
#define RESIDENT(shape) ((shape).blocks)
#endif

namespace launch {

struct Shape {
    int threads, blocks;
};

__host__ __device__ constexpr bool same_text(const char *a, const char *b) {
    return *a == *b && (!*a || same_text(a + 1, b + 1));
}

__host__ __device__ constexpr Shape shape_of(const char *kernel, Shape otherwise) {
#define TRY_ROW(architecture, name, threads, blocks)                                                                   \
    static_assert((threads) % 64 == 0, "a block is made of whole warps");                                              \
    if (IS_TARGET(architecture) && same_text(kernel, #name)) return {threads, blocks};
    TPC_LAUNCH_SHAPES(TRY_ROW)
    return otherwise;
}

__host__ __device__ constexpr Shape fitted(Shape shape, bool has_lane_memory) {
    constexpr int most = MOST_QUEUE_THREADS;
    return has_lane_memory && shape.threads > most ? Shape{most, shape.threads * shape.blocks / most} : shape;
}

INLINE int32_t thread() { return (int32_t)(blockIdx.x * blockDim.x + threadIdx.x); }
/* A warp enters a kernel over lanes whole, if its first item exists. */
INLINE bool warp_is_before(int32_t item, int32_t end) { return item - ((int32_t)threadIdx.x & (warpSize - 1)) < end; }

} // namespace launch

/* A row of blocks for each plane, so that no warp straddles two and blocks start in the order of the hits. A plane
 * with more hits than its row has threads takes several turns. */
#define EACH_HIT_WHILE(condition)                                                                                      \
    const int32_t plane = first_plane + (int32_t)blockIdx.y, stride = (int32_t)(gridDim.x * blockDim.x);               \
    const int32_t end = plane_start[plane + 1];                                                                        \
    _Pragma("unroll 1") for (int32_t hit = plane_start[plane] + launch::thread(); condition; hit += stride)

#define RUN_ITEM(name)                                                                                                 \
    const int32_t item = launch::thread();                                                                             \
    if (item < count) name(&ctx, &args, item)
#define RUN_LANES(name)                                                                                                \
    const int32_t item = launch::thread();                                                                             \
    if (launch::warp_is_before(item, count)) name(&ctx, &args, vmin_int(item, count - 1), item < count)
/* Lanes that part ways hold each other up. So if the launch has more of them than items, each warp uses only some. */
#define RUN_QUEUE(name)                                                                                                \
    const int32_t warps = (int32_t)(gridDim.x * blockDim.x) / warpSize, lanes = (count + warps - 1) / warps;           \
    name(&ctx, &args, own_lane() < lanes)
#define RUN_TEAM(name)                                                                                                 \
    const int32_t item = (int32_t)(blockIdx.x * (blockDim.x / TEAM_SIZE) + threadIdx.x / TEAM_SIZE);                   \
    if (item < count) name(&ctx, &args, item, (int32_t)(threadIdx.x % TEAM_SIZE))
/* Knowing the size of a block spares its loops a division. */
#define RUN_BLOCK(name)                                                                                                \
    const bool in_shape = blockDim.x == name##_shape.threads && threadIdx.x < name##_shape.threads;                    \
    __builtin_assume(in_shape);                                                                                        \
    name(&ctx, &args, (int32_t)blockIdx.x, (int32_t)threadIdx.x)
#define RUN_PLANE_ITEM(name) EACH_HIT_WHILE(hit < end) name(&ctx, &args, plane, hit)
#define RUN_PLANE_LANES(name)                                                                                          \
    EACH_HIT_WHILE(launch::warp_is_before(hit, end)) name(&ctx, &args, plane, vmin_int(hit, end - 1), hit < end)

#define TPC_QUEUE_SHAPE TPC_LANES_SHAPE
#define TPC_TEAM_SHAPE TPC_ITEM_SHAPE
#define TPC_BLOCK_SHAPE TPC_ITEM_SHAPE
#define TPC_PLANE_ITEM_SHAPE TPC_ITEM_SHAPE
#define TPC_PLANE_LANES_SHAPE TPC_LANES_SHAPE

#define DEFINE_ENTRY(name, kind, Arguments)                                                                            \
    constexpr launch::Shape name##_shape =                                                                             \
        launch::fitted(launch::shape_of(#name, {TPC_##kind##_SHAPE}), launch::same_text(#kind, "QUEUE"));              \
    extern "C" __global__ void __launch_bounds__(name##_shape.threads, RESIDENT(name##_shape))                         \
        name##_entry(const IN_PLACE Context ctx, const IN_PLACE Arguments args, int32_t count,                         \
                     const int32_t *plane_start, int32_t first_plane) {                                                \
        RUN_##kind(name);                                                                                              \
    }
TPC_KERNELS(DEFINE_ENTRY)
