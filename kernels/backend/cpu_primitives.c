/* Scan and sort on the CPU. Both cut the array into one part per thread, count within each part, turn the counts
 * into starting points, and go over the parts again. */
#include "backend/cpu.h"

#include <string.h>

enum { PARALLEL_ITEMS = 1 << 15, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static int part_count(const Cpu *cpu, int32_t items) { return items < PARALLEL_ITEMS ? 1 : cpu->threads; }

static int32_t saturate(int64_t sum) { return sum < INT32_MAX ? (int32_t)sum : INT32_MAX; }

Fault tpc_cpu_scan(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count) {
    const int parts = part_count(state, count);
    int64_t *starts = scratch;
    *scratch_bytes = ((size_t)parts + 1) * sizeof *starts;
    if (!scratch) return NULL;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        int64_t sum = 0;
        for (size_t i = cpu_share(count, part, parts), end = cpu_share(count, part + 1, parts); i < end; i++)
            sum += values[i];
        starts[part + 1] = sum;
    }
    starts[0] = 0;
    for (int part = 0; part < parts; part++) starts[part + 1] += starts[part];
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        int64_t sum = starts[part];
        for (size_t i = cpu_share(count, part, parts), end = cpu_share(count, part + 1, parts); i < end; i++) {
            const int32_t size = values[i];
            values[i] = saturate(sum);
            sum += size;
        }
    }
    values[count] = saturate(starts[parts]);
    return NULL;
}

typedef struct {
    uint64_t *keys;
    int32_t *values;
} Pairs;

/* One pass of the radix sort. */
typedef struct {
    int32_t count;
    int parts, shift;
    uint32_t mask;
    int32_t (*places)[DIGITS]; /* per part and digit: how many there are, then where the next one goes */
} Pass;

/* False if all keys have the same digit, so that the pass would change nothing. */
static bool place_digits(Pass pass, const uint64_t *keys) {
#pragma omp parallel for num_threads(pass.parts) firstprivate(pass)
    for (int part = 0; part < pass.parts; part++) {
        int32_t *counts = memset(pass.places[part], 0, (pass.mask + 1) * sizeof *counts);
        const size_t end = cpu_share(pass.count, part + 1, pass.parts);
        for (size_t i = cpu_share(pass.count, part, pass.parts); i < end; i++)
            counts[(keys[i] >> pass.shift) & pass.mask]++;
    }
    int32_t next = 0;
    for (uint32_t digit = 0; digit <= pass.mask; digit++) {
        const int32_t first = next;
        for (int part = 0; part < pass.parts; part++) {
            const int32_t count = pass.places[part][digit];
            pass.places[part][digit] = next;
            next += count;
        }
        if (next - first == pass.count) return false;
    }
    return true;
}

static void move_pairs(Pass pass, Pairs from, Pairs to) {
#pragma omp parallel for num_threads(pass.parts) firstprivate(pass, from, to)
    for (int part = 0; part < pass.parts; part++) {
        int32_t *places = pass.places[part];
        const size_t end = cpu_share(pass.count, part + 1, pass.parts);
        for (size_t i = cpu_share(pass.count, part, pass.parts); i < end; i++) {
            const int32_t place = places[(from.keys[i] >> pass.shift) & pass.mask]++;
            to.keys[place] = from.keys[i];
            to.values[place] = from.values[i];
        }
    }
}

Fault tpc_cpu_sort(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                   int bits) {
    Pass pass = {.count = count, .parts = part_count(state, count), .places = scratch};
    *scratch_bytes = pass.parts * sizeof *pass.places + count * (sizeof *keys + sizeof *values);
    if (!scratch) return NULL;
    uint64_t *spare_keys = (void *)(pass.places + pass.parts);
    Pairs sorted = {keys, values}, spare = {spare_keys, (void *)(spare_keys + count)};
    for (int passes = (bits + DIGIT_BITS - 1) / DIGIT_BITS; passes > 0; passes--) {
        const int width = (bits - pass.shift) / passes;
        pass.mask = (1U << width) - 1;
        if (place_digits(pass, sorted.keys)) {
            move_pairs(pass, sorted, spare);
            const Pairs emptied = sorted;
            sorted = spare;
            spare = emptied;
        }
        pass.shift += width;
    }
    if (sorted.keys == keys) return NULL;
    tpc_cpu_backend()->copy(state, QUEUE_MAIN, COPY_WITHIN, keys, sorted.keys, count * sizeof *keys);
    return tpc_cpu_backend()->copy(state, QUEUE_MAIN, COPY_WITHIN, values, sorted.values, count * sizeof *values);
}
