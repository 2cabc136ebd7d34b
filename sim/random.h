/* Random numbers, by splitmix64. Draw one per statement: C leaves the order of arguments open. */
#ifndef SIM_RANDOM_H
#define SIM_RANDOM_H

#include <math.h>
#include <stdint.h>

typedef uint64_t Random;

typedef enum { FOR_CARDS, FOR_COLLISION, FOR_NOISE, FOR_OVERLAP, FOR_TRD, FOR_TRD_NOISE } RandomPurpose;

/* The state after so many draws. */
static inline Random random_after(Random random, uint64_t draws) { return random + draws * 0x9e3779b97f4a7c15ULL; }

static inline uint64_t random_bits(Random *random) {
    uint64_t z = *random = random_after(*random, 1);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

/* Each piece of work has a stream of its own, so the order in which threads take them does not show. */
static inline Random random_stream(int seed, int event, RandomPurpose purpose, int index) {
    Random key = (uint64_t)seed << 44 ^ (uint64_t)event << 32 ^ (uint64_t)purpose << 28 ^ (uint64_t)index;
    return random_bits(&key);
}

/* Between 0 and 1, and never either. */
static inline double random_flat(Random *random) { return ((double)(random_bits(random) >> 11) + 0.5) * 0x1p-53; }

static inline double random_between(Random *random, double low, double high) {
    return low + (high - low) * random_flat(random);
}

static inline double random_log_between(Random *random, double low, double high) {
    return low * pow(high / low, random_flat(random));
}

static inline double random_gauss(Random *random) {
    const double radius = sqrt(-2 * log(random_flat(random)));
    return radius * cos(2 * M_PI * random_flat(random));
}

static inline int random_sign(Random *random) { return random_bits(random) & 1 ? 1 : -1; }

#endif
