/* See entropy.h. */
#include "qa/entropy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/npz/npz.h"
#include "io/string_value.h"
#include "tpctrack_o2.h"

/* ---- histograms of 32-bit symbols, few of which occur ---- */

typedef struct {
    uint64_t symbol, count;
} Bin;

/* A hash table, at most half full, in which a count of 0 marks a free slot. */
typedef struct {
    Bin *slots;
    uint64_t capacity, used;
} SymbolCounts;

static Bin *slot_of(const SymbolCounts *counts, uint64_t symbol) {
    uint64_t at = symbol * 0x9e3779b97f4a7c15ULL >> 32;
    while (counts->slots[at &= counts->capacity - 1].count && counts->slots[at].symbol != symbol) at++;
    return &counts->slots[at];
}

static bool grow(SymbolCounts *counts) {
    SymbolCounts larger = {.capacity = counts->capacity ? 2 * counts->capacity : 1024, .used = counts->used};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (uint64_t i = 0; i < counts->capacity; i++)
        if (counts->slots[i].count) *slot_of(&larger, counts->slots[i].symbol) = counts->slots[i];
    free(counts->slots);
    *counts = larger;
    return true;
}

static bool out_of_memory(TpcError *error) {
    return tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the entropy's histograms");
}

static bool add_bin(SymbolCounts *counts, Bin bin, TpcError *error) {
    if (2 * counts->used >= counts->capacity && !grow(counts)) return out_of_memory(error);
    Bin *slot = slot_of(counts, bin.symbol);
    counts->used += !slot->count;
    *slot = (Bin){bin.symbol, slot->count + bin.count};
    return true;
}

static uint64_t entries_of(const SymbolCounts *counts) {
    uint64_t entries = 0;
    for (uint64_t i = 0; i < counts->capacity; i++) entries += counts->slots[i].count;
    return entries;
}

/* Each symbol's bits are rounded to so many steps, so that the order of the slots does not show in their sum. */
enum { STEPS_PER_BIT = 1024 };

static double bits_of(const SymbolCounts *counts) {
    const double entries = (double)entries_of(counts);
    double steps = 0;
    for (uint64_t i = 0; i < counts->capacity; i++) {
        const double count = (double)counts->slots[i].count;
        if (count > 0) steps += round(STEPS_PER_BIT * count * log2(entries / count));
    }
    return steps / STEPS_PER_BIT;
}

/* ---- the block's columns: its arrays, and then the pairs of them that count as one ---- */

static const struct {
    const char *name;
    int arrays[2];
} PAIRS[] = {{"attached_charges", {ARRAY_attached_q_total, ARRAY_attached_q_max}},
             {"attached_widths", {ARRAY_attached_sigma_pad, ARRAY_attached_sigma_time}},
             {"row_and_sector", {ARRAY_row_code, ARRAY_sector_code}},
             {"loose_charges", {ARRAY_loose_q_total, ARRAY_loose_q_max}},
             {"loose_widths", {ARRAY_loose_sigma_pad, ARRAY_loose_sigma_time}}};
enum { COLUMNS = BLOCK_ARRAY_COUNT + sizeof PAIRS / sizeof *PAIRS };

struct Entropy {
    SymbolCounts columns[COLUMNS];
    uint64_t clusters; /* before removal */
};

static const char *name_of(int column) {
    return column < BLOCK_ARRAY_COUNT ? block_array_shape(&(BlockHead){0}, column).name
                                      : PAIRS[column - BLOCK_ARRAY_COUNT].name;
}

static bool is_in_pair(int column) {
    for (int pair = 0; pair < COLUMNS - BLOCK_ARRAY_COUNT; pair++)
        if (PAIRS[pair].arrays[0] == column || PAIRS[pair].arrays[1] == column) return true;
    return false;
}

typedef struct {
    const void *values;
    uint64_t element_bytes, count;
} Array;

static Array array_of(const void *block, int array) {
    const BlockHead head = block_head(block);
    const ArrayShape shape = block_array_shape(&head, array);
    return (Array){shape.bytes ? (const char *)block + head.offsets[array] : NULL, shape.element_bytes,
                   shape.bytes / shape.element_bytes};
}

static uint64_t element(Array array, uint64_t i) {
    if (array.element_bytes == sizeof(uint8_t)) return ((const uint8_t *)array.values)[i];
    if (array.element_bytes == sizeof(uint16_t)) return ((const uint16_t *)array.values)[i];
    return ((const uint32_t *)array.values)[i];
}

/* False if memory is short. */
static bool add_column(SymbolCounts *counts, const void *block, int column) {
    const int *pair = column < BLOCK_ARRAY_COUNT ? NULL : PAIRS[column - BLOCK_ARRAY_COUNT].arrays;
    const Array low = array_of(block, pair ? pair[1] : column), high = array_of(block, pair ? pair[0] : column);
    for (uint64_t i = 0; i < low.count; i++)
        if (!add_bin(counts, (Bin){(pair ? element(high, i) << 16 : 0) | element(low, i), 1}, NULL)) return false;
    return true;
}

Entropy *entropy_create(TpcError *error) { return allocate_array(1, sizeof(Entropy), "the entropy", error); }

void entropy_destroy(Entropy *entropy) {
    for (int column = 0; entropy && column < COLUMNS; column++) free(entropy->columns[column].slots);
    free(entropy);
}

bool entropy_add_block(Entropy *entropy, const void *block, uint64_t clusters, TpcError *error) {
    entropy->clusters += clusters;
    int failures = 0;
    /* The pairs take longest, so they start first. */
#pragma omp parallel for schedule(dynamic) reduction(+ : failures) if (clusters > WORTH_THREADS)
    for (int column = COLUMNS - 1; column >= 0; column--) {
        SymbolCounts counts = entropy->columns[column]; /* neighbours would share a cache line */
        failures += !add_column(&counts, block, column);
        entropy->columns[column] = counts;
    }
    return !failures || out_of_memory(error);
}

double entropy_bits(const Entropy *entropy) {
    double bits = 0;
    for (int column = 0; column < COLUMNS; column++)
        if (!is_in_pair(column)) bits += bits_of(&entropy->columns[column]);
    return bits;
}

static double share(double bits, uint64_t count) { return count ? bits / (double)count : 0; }

void entropy_print(const Entropy *entropy, FILE *file) {
    const uint64_t kept =
        entries_of(&entropy->columns[ARRAY_attached_flags]) + entries_of(&entropy->columns[ARRAY_loose_flags]);
    fprintf(file, "\n%-24s %12s %12s %12s %12s\n", "Entropy in bits", "elements", "per element", "per kept",
            "per original");
    for (int column = 0; column < COLUMNS; column++) {
        const uint64_t entries = entries_of(&entropy->columns[column]);
        const double bits = bits_of(&entropy->columns[column]);
        fprintf(file, "%-24s %12llu %12.3f %12.3f %12.3f\n",
                string_format("%s%s", name_of(column), is_in_pair(column) ? " *" : "").text,
                (unsigned long long)entries, share(bits, entries), share(bits, kept), share(bits, entropy->clusters));
    }
    const double bits = entropy_bits(entropy);
    fprintf(file, "* counts only as part of a pair, in the last five rows\n");
    fprintf(file,
            "Combined entropy: %.2f bits for each kept cluster and %.2f for each original one, %.0f bytes in all\n",
            share(bits, kept), share(bits, entropy->clusters), ceil(bits / 8));
}

/* ---- the file: its format, the clusters, and for each column the rows (symbol, count) by rising symbol ---- */

static const uint64_t ENTROPY_FORMAT = 1;

static int by_symbol(const void *a, const void *b) {
    const uint64_t first = ((const Bin *)a)->symbol, second = ((const Bin *)b)->symbol;
    return (first > second) - (first < second);
}

static bool write_column(NpzDraft *draft, const SymbolCounts *counts, const char *name, TpcError *error) {
    Bin *bins = allocate_array(counts->used + 1, sizeof *bins, "the entropy", error);
    if (!bins) return false;
    for (uint64_t i = 0, used = 0; i < counts->capacity; i++)
        if (counts->slots[i].count) bins[used++] = counts->slots[i];
    qsort(bins, counts->used, sizeof *bins, by_symbol);
    NpzArray array = NPZ_ARRAY("", uint64_t, counts->used, 2, bins);
    snprintf(array.name, sizeof array.name, "%s", name);
    npz_add(draft, &array, 1);
    free(bins);
    return true;
}

bool entropy_write(const Entropy *entropy, const char *path, TpcError *error) {
    const NpzArray first[] = {NPZ_ARRAY("format", uint64_t, 1, 1, &ENTROPY_FORMAT),
                              NPZ_ARRAY("clusters", uint64_t, 1, 1, &entropy->clusters)};
    NpzDraft draft;
    if (!npz_begin(&draft, path, 2 + COLUMNS, error)) return false;
    npz_add(&draft, first, 2);
    for (int column = 0; column < COLUMNS; column++)
        if (!write_column(&draft, &entropy->columns[column], name_of(column), error)) {
            npz_discard(&draft);
            return false;
        }
    return npz_commit(&draft, error);
}

/* NULL unless the file has such an array, with at least so many rows. */
static const NpzArray *stored(const Npz *file, const char *name, uint64_t least_rows, uint32_t width) {
    const NpzArray *array = npz_find(file, name);
    return array && strcmp(array->type, "u8") == 0 && array->rows >= least_rows && array->width == width ? array : NULL;
}

static bool add_stored(Entropy *entropy, const Npz *file, const char *path, TpcError *error) {
    const NpzArray *format = stored(file, "format", 1, 1), *clusters = stored(file, "clusters", 1, 1);
    if (!format || !clusters || *(const uint64_t *)format->data != ENTROPY_FORMAT)
        return tpc_fail(error, TPC_BAD_INPUT, "%s does not hold the entropy's histograms in this version's format",
                        path);
    entropy->clusters += *(const uint64_t *)clusters->data;
    for (int column = 0; column < COLUMNS; column++) {
        const NpzArray *bins = stored(file, name_of(column), 0, 2);
        if (!bins) return tpc_fail(error, TPC_BAD_INPUT, "%s is damaged: it lacks %s", path, name_of(column));
        for (uint64_t i = 0; i < bins->rows; i++)
            if (!add_bin(&entropy->columns[column], ((const Bin *)bins->data)[i], error)) return false;
    }
    return true;
}

bool entropy_add_file(Entropy *entropy, const char *path, TpcError *error) {
    Npz file;
    if (!npz_read(path, &file, error)) return false;
    const bool added = add_stored(entropy, &file, path, error);
    npz_free(&file);
    return added;
}
