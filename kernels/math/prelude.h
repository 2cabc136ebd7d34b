/* What lets one kernel source compile as C, CUDA and HIP: integer types, function qualifiers and atomics. */
#ifndef TPC_PRELUDE_H
#define TPC_PRELUDE_H

#include "tpctrack.h"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TPC_GPU 1
#define INLINE static __device__ __forceinline__
#define ROUTINE static __device__ __forceinline__
#define SELDOM static __device__ __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#include <math.h>
#define TPC_GPU 0
#define INLINE static inline __attribute__((always_inline, unused))
/* A large function that the CPU had better call than copy. */
#define ROUTINE static __attribute__((noinline, unused))
/* One that most runs never call, and that a GPU keeps out of the way. */
#define SELDOM INLINE
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL _Pragma("GCC unroll 1")
#endif
#define KERNEL INLINE void

INLINE int32_t min_int(int32_t a, int32_t b) { return a < b ? a : b; }
INLINE int32_t max_int(int32_t a, int32_t b) { return a > b ? a : b; }
#if TPC_GPU
INLINE int32_t float_bits(float value) { return __float_as_int(value); }
INLINE float bits_float(int32_t bits) { return __int_as_float(bits); }
#else
typedef union {
    float value;
    int32_t bits;
} FloatBits;
INLINE int32_t float_bits(float value) { return (FloatBits){.value = value}.bits; }
INLINE float bits_float(int32_t bits) { return (FloatBits){.bits = bits}.value; }
#endif

/* The fast memory that a GPU sets aside for each lane of a QUEUE kernel. It is odd, so that neighbours use different
 * banks. */
enum { LANE_MEMORY_WORDS = 29 };
/* That of a larger block would not fit in the 48 kB that every card allows. */
enum { MOST_QUEUE_THREADS = 256 };

/* The sum of `value` over the members of a team that come before this one; `all` gets the sum over every member.
 * They must all call it together. */
enum { GPU_TEAM_SIZE = 32, TEAM_SIZE = TPC_GPU ? GPU_TEAM_SIZE : 1 };
#if TPC_GPU
#ifdef __HIPCC__
#define TEAM_SHUFFLE(kind, value, source) kind(value, source, TEAM_SIZE)
#else
#define TEAM_SHUFFLE(kind, value, source) kind##_sync(0xffffffff, value, source)
#endif
INLINE int32_t team_prefix(int32_t value, int32_t member, int32_t *all) {
    int32_t sum = value;
    UNROLL for (int distance = 1; distance < TEAM_SIZE; distance *= 2) {
        const int32_t earlier = TEAM_SHUFFLE(__shfl_up, sum, distance);
        sum += member >= distance ? earlier : 0;
    }
    *all = TEAM_SHUFFLE(__shfl, sum, TEAM_SIZE - 1);
    return sum - value;
}
#else
INLINE int32_t team_prefix(int32_t value, int32_t member, int32_t *all) {
    *all = value;
    return member;
}
#endif

/* team_read gives the `value` of another member. team_bits joins words in which member i has set no bit but
 * bit i; a team of one may set any. After team_sync, each member sees what the others wrote before it.
 * Again they must all call together. */
#if TPC_GPU
INLINE int32_t team_read(int32_t value, int32_t other) { return TEAM_SHUFFLE(__shfl, value, other); }
#ifdef __HIPCC__
INLINE uint32_t team_bits(uint32_t own) {
    return (uint32_t)(__ballot(own != 0) >> (threadIdx.x % warpSize & TEAM_SIZE));
}
INLINE void team_sync(void) { __threadfence_block(); } /* a wavefront runs in step */
#else
INLINE uint32_t team_bits(uint32_t own) { return __ballot_sync(0xffffffff, own != 0); }
INLINE void team_sync(void) { __syncwarp(); }
#endif
#else
INLINE int32_t team_read(int32_t value, int32_t other) { return (void)other, value; }
INLINE uint32_t team_bits(uint32_t own) { return own; }
INLINE void team_sync(void) {}
#endif

/* Atomics are integer only, and what they leave never depends on the order of arrival. Those that return something give
 * the old value. */
#if TPC_GPU
INLINE int32_t atomic_add(int32_t *to, int32_t value) { return atomicAdd(to, value); }
INLINE uint64_t atomic_add_wide(uint64_t *to, uint64_t value) { return atomicAdd((unsigned long long *)to, value); }
INLINE int32_t atomic_read(const int32_t *from) { return *from; }
INLINE int32_t atomic_max(int32_t *to, int32_t value) { return atomicMax(to, value); }
INLINE void atomic_and(int32_t *to, int32_t bits) { atomicAnd(to, bits); }
INLINE void atomic_max_wide(uint64_t *to, uint64_t value) { atomicMax((unsigned long long *)to, value); }
INLINE void atomic_or(int32_t *to, int32_t bits) { atomicOr(to, bits); }
/* For a byte that only this thread changes; as an atomic, it need not wait for the old value. */
INLINE void set_bits(uint8_t *to, uint8_t bits) {
    atomicOr((unsigned *)((uint64_t)to & ~(uint64_t)3), (unsigned)bits << 8 * ((uint64_t)to & 3));
}
#else
#define TPC_ATOMIC_MAX(type, to, value)                                                                                \
    type seen = __atomic_load_n(to, __ATOMIC_RELAXED);                                                                 \
    while (seen < (value) && !__atomic_compare_exchange_n(to, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
INLINE int32_t atomic_add(int32_t *to, int32_t value) { return __atomic_fetch_add(to, value, __ATOMIC_RELAXED); }
INLINE uint64_t atomic_add_wide(uint64_t *to, uint64_t value) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
}
INLINE int32_t atomic_read(const int32_t *from) { return __atomic_load_n(from, __ATOMIC_RELAXED); }
INLINE void atomic_and(int32_t *to, int32_t bits) { __atomic_fetch_and(to, bits, __ATOMIC_RELAXED); }
INLINE int32_t atomic_max(int32_t *to, int32_t value) {
    TPC_ATOMIC_MAX(int32_t, to, value) {}
    return seen;
}
INLINE void atomic_max_wide(uint64_t *to, uint64_t value) {
    TPC_ATOMIC_MAX(uint64_t, to, value) {}
}
INLINE void atomic_or(int32_t *to, int32_t bits) { __atomic_fetch_or(to, bits, __ATOMIC_RELAXED); }
INLINE void set_bits(uint8_t *to, uint8_t bits) { *to |= bits; }
#endif

/* Asks a CPU for the cache line that it will soon need. A GPU hides the wait behind other warps. */
INLINE void prefetch_line(const void *memory) {
#if !TPC_GPU
    __builtin_prefetch(memory);
#endif
}

/* For a variable that is seldom read again. A GPU's compiler would rather spill what a loop needs all the time. */
INLINE void keep_in_memory(void *variable) {
#if defined(__CUDA_ARCH__)
    asm volatile("" ::"l"(variable) : "memory");
#else
    (void)variable;
#endif
}

/* Sets a flag that many threads set. Reading it first spares nearly all of them the write. */
INLINE void raise_flag(int32_t *flag) {
    if (!TPC_GPU || !*flag) atomic_max(flag, 1);
}

#endif
