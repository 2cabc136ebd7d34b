/* Scan and sort on the CPU. Both cut the array into at most one part per thread, count within each part, turn the
 * counts into starting points, and go over the parts again. */
#include "backend/cpu.h"
#include "math/prelude.h"

#include <string.h>

enum { ITEMS_PER_PART = 1 << 12, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
/* One thread adds up all parts' counts, so short parts get short digits. */
enum { SHORT_PART = 1 << 15, SHORT_DIGIT_BITS = 8 };

static int part_count(const Cpu *cpu, int32_t items) {
    return max_int(min_int(items / ITEMS_PER_PART, cpu->threads), 1);
}

static int32_t saturate(int64_t sum) { return sum < INT32_MAX ? (int32_t)sum : INT32_MAX; }

typedef struct {
    int32_t *values, count;
    int parts;
    int64_t *starts;
} Scan;

static void sum_part(const void *job, int32_t part) {
    const Scan scan = *(const Scan *)job;
    const size_t end = cpu_share(scan.count, part + 1, scan.parts);
    int64_t sum = 0;
    for (size_t i = cpu_share(scan.count, part, scan.parts); i < end; i++) sum += scan.values[i];
    scan.starts[part + 1] = sum;
}

static void scan_part(const void *job, int32_t part) {
    const Scan scan = *(const Scan *)job;
    const size_t end = cpu_share(scan.count, part + 1, scan.parts);
    int64_t sum = scan.starts[part];
    for (size_t i = cpu_share(scan.count, part, scan.parts); i < end; i++) {
        const int32_t size = scan.values[i];
        scan.values[i] = saturate(sum);
        sum += size;
    }
}

Fault tpc_cpu_scan(void *state, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count) {
    const Cpu *cpu = state;
    const Scan scan = {values, count, part_count(cpu, count), scratch};
    *scratch_bytes = ((size_t)scan.parts + 1) * sizeof *scan.starts;
    if (!scratch) return NULL;
    pool_run(cpu->pool, sum_part, &scan, scan.parts);
    scan.starts[0] = 0;
    for (int part = 0; part < scan.parts; part++) scan.starts[part + 1] += scan.starts[part];
    pool_run(cpu->pool, scan_part, &scan, scan.parts);
    values[count] = saturate(scan.starts[scan.parts]);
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
    Pairs from, to;
} Pass;

static void count_digits(const void *job, int32_t part) {
    const Pass pass = *(const Pass *)job;
    int32_t *counts = memset(pass.places[part], 0, (pass.mask + 1) * sizeof *counts);
    const size_t end = cpu_share(pass.count, part + 1, pass.parts);
    for (size_t i = cpu_share(pass.count, part, pass.parts); i < end; i++)
        counts[(pass.from.keys[i] >> pass.shift) & pass.mask]++;
}

/* False if all keys have the same digit, so that the pass would change nothing. */
static bool place_digits(Pass pass) {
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

static void move_pairs(const void *job, int32_t part) {
    const Pass pass = *(const Pass *)job;
    int32_t *places = pass.places[part];
    const size_t end = cpu_share(pass.count, part + 1, pass.parts);
    for (size_t i = cpu_share(pass.count, part, pass.parts); i < end; i++) {
        const int32_t place = places[(pass.from.keys[i] >> pass.shift) & pass.mask]++;
        pass.to.keys[place] = pass.from.keys[i];
        pass.to.values[place] = pass.from.values[i];
    }
}

Fault tpc_cpu_sort(void *state, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values, int32_t count,
                   int bits) {
    Pool *pool = ((const Cpu *)state)->pool;
    Pass pass = {.count = count, .parts = part_count(state, count), .places = scratch};
    *scratch_bytes = pass.parts * sizeof *pass.places + count * (sizeof *keys + sizeof *values);
    if (!scratch) return NULL;
    uint64_t *other_keys = (void *)(pass.places + pass.parts);
    pass.from = (Pairs){keys, values};
    pass.to = (Pairs){other_keys, (void *)(other_keys + count)};
    const int digit_bits = pass.parts > 2 && count / pass.parts < SHORT_PART ? SHORT_DIGIT_BITS : DIGIT_BITS;
    for (int passes = (bits + digit_bits - 1) / digit_bits; passes > 0; passes--) {
        const int width = (bits - pass.shift) / passes;
        pass.mask = (1U << width) - 1;
        pool_run(pool, count_digits, &pass, pass.parts);
        if (place_digits(pass)) {
            pool_run(pool, move_pairs, &pass, pass.parts);
            const Pairs emptied = pass.from;
            pass.from = pass.to;
            pass.to = emptied;
        }
        pass.shift += width;
    }
    const Pairs sorted = pass.from;
    if (sorted.keys == keys) return NULL;
    tpc_cpu_backend()->copy(state, QUEUE_MAIN, COPY_WITHIN, keys, sorted.keys, count * sizeof *keys);
    return tpc_cpu_backend()->copy(state, QUEUE_MAIN, COPY_WITHIN, values, sorted.values, count * sizeof *values);
}
