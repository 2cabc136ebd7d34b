/* See block.h. */
#include "formats/compressed/block.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* As for a detector. */
static const float STRONGEST_FIELD = 100;

/* Fails, and blames a field of the head or an element of an array. */
#define FAIL_AT(place, ...) (*offset = (place), tpc_fail(error, TPC_BAD_INPUT, __VA_ARGS__))
#define FIELD(name) offsetof(BlockHead, name)
#define ELEMENT(name, index) (head->offsets[ARRAY_##name] + (index) * sizeof *arrays->name)

ArrayShape block_array_shape(const BlockHead *head, int array) {
#define SHAPE(name, type, count) {#name, sizeof(type), sizeof(type) * head->count},
    const ArrayShape shapes[] = {BLOCK_ARRAYS(SHAPE)};
    return shapes[array];
}

BlockHead block_head(const void *block) {
    BlockHead head;
    memcpy(&head, block, sizeof head);
    return head;
}

BlockArrays block_arrays(const void *block) {
    const BlockHead head = block_head(block);
#define FIND_TO_READ(name, type, count)                                                                                \
    head.count ? (const type *)((const char *)block + head.offsets[ARRAY_##name]) : NULL,
    return (BlockArrays){BLOCK_ARRAYS(FIND_TO_READ)};
}

BlockWriter block_writer(const BlockHead *head, void *block) {
#define FIND_TO_WRITE(name, type, count) (type *)((char *)block + head->offsets[ARRAY_##name]),
    return (BlockWriter){BLOCK_ARRAYS(FIND_TO_WRITE)};
}

static BlockPart part_of(int array) {
    const struct {
        BlockPart attached, strands, steps, loose, planes;
    } by_count = {PART_ATTACHED, PART_STRANDS, PART_STRANDS, PART_LOOSE, PART_LOOSE};
#define PART_OF(name, type, count) by_count.count,
    return (const BlockPart[]){BLOCK_ARRAYS(PART_OF)}[array];
}

static uint64_t padded(uint64_t bytes) { return (bytes + PART_ALIGNMENT - 1) / PART_ALIGNMENT * PART_ALIGNMENT; }

PartBytes block_part_bytes(const BlockHead *head, BlockPart part) {
    uint64_t sizes[BLOCK_PARTS] = {0}, first = padded(sizeof *head);
    for (int array = 0; array < BLOCK_ARRAY_COUNT; array++)
        sizes[part_of(array)] += block_array_shape(head, array).bytes;
    for (BlockPart earlier = 0; earlier < part; earlier++) first += padded(sizes[earlier]);
    return (PartBytes){first, padded(sizes[part])};
}

/* In each part the widest elements come first, so that all are aligned. */
void block_lay_out(BlockHead *head) {
    for (BlockPart part = 0; part < BLOCK_PARTS; part++) {
        const PartBytes bytes = block_part_bytes(head, part);
        uint64_t at = bytes.first;
        for (uint64_t width = sizeof(uint32_t); width > 0; width /= 2)
            for (int array = 0; array < BLOCK_ARRAY_COUNT; array++) {
                const ArrayShape shape = block_array_shape(head, array);
                if (part_of(array) != part || shape.element_bytes != width) continue;
                head->offsets[array] = at;
                at += shape.bytes;
            }
        head->bytes = bytes.first + bytes.size;
    }
}

BlockWriter block_part_writer(const BlockHead *head, BlockPart part, void *bytes) {
    const uint64_t first = block_part_bytes(head, part).first;
#define FIND_IN_PART(name, type, count)                                                                                \
    part_of(ARRAY_##name) == part ? (type *)((char *)bytes + (head->offsets[ARRAY_##name] - first)) : NULL,
    return (BlockWriter){BLOCK_ARRAYS(FIND_IN_PART)};
}

static bool check_counts(const BlockHead *head, uint64_t *offset, TpcError *error) {
    const uint64_t clusters = (uint64_t)head->attached + head->loose;
    if (clusters > TPC_MAX_CLUSTERS)
        return FAIL_AT(FIELD(attached), "there are %" PRIu64 " compressed clusters; the limit is %d", clusters,
                       TPC_MAX_CLUSTERS);
    if ((uint64_t)head->strands + head->steps != head->attached)
        return FAIL_AT(FIELD(steps),
                       "%" PRIu32 " strands with %" PRIu32 " further clusters do not make the %" PRIu32
                       " attached clusters that are announced",
                       head->strands, head->steps, head->attached);
    if (head->planes > TPC_PLANES)
        return FAIL_AT(FIELD(planes), "the compressed clusters lie in %" PRIu32 " rows, but the TPC has %d",
                       head->planes, TPC_PLANES);
    if (head->mode > ALL_MODES)
        return FAIL_AT(FIELD(mode), "unknown mode of compression %d; O2 has 0 to %d", head->mode, ALL_MODES);
    if (head->strands && !(head->mode & MODE_STRANDS))
        return FAIL_AT(FIELD(mode), "there are %" PRIu32 " strands, but mode %d of compression has none", head->strands,
                       head->mode);
    if (head->strands && head->bz != BLOCK_UNKNOWN && !(fabsf(head->bz) <= STRONGEST_FIELD))
        return FAIL_AT(FIELD(bz), "the clusters were compressed in a field of %g kG; it must be from %g to %g",
                       head->bz, -STRONGEST_FIELD, STRONGEST_FIELD);
    return true;
}

static bool check_offsets(const BlockHead *head, uint64_t bytes, uint64_t *offset, TpcError *error) {
    /* An empty time frame may come as a block of zeros. */
    if (head->bytes != bytes && (head->bytes || head->attached || head->loose))
        return FAIL_AT(FIELD(bytes), "the compressed clusters announce %" PRIu64 " bytes, but have %" PRIu64,
                       head->bytes, bytes);
    for (int array = 0; array < BLOCK_ARRAY_COUNT; array++) {
        const ArrayShape shape = block_array_shape(head, array);
        const uint64_t start = head->offsets[array];
        if (!shape.bytes) continue;
        if (start < sizeof *head || start > bytes || shape.bytes > bytes - start || start % shape.element_bytes)
            return FAIL_AT(FIELD(offsets) + array * sizeof start,
                           "array %d (%s) of the compressed clusters, %" PRIu64 " bytes in elements of %" PRIu64
                           ", cannot start at byte %" PRIu64 " of %" PRIu64,
                           array, shape.name, shape.bytes, shape.element_bytes, start, bytes);
    }
    return true;
}

static bool check_strands(const BlockHead *head, const BlockArrays *arrays, uint64_t *offset, TpcError *error) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < head->strands; i++) {
        if (!arrays->strand_length[i])
            return FAIL_AT(ELEMENT(strand_length, i), "strand %" PRIu32 " has no clusters", i);
        if (arrays->first_row[i] >= TPC_ROWS)
            return FAIL_AT(ELEMENT(first_row, i), "strand %" PRIu32 " starts in row %d; the last is %d", i,
                           arrays->first_row[i], TPC_ROWS - 1);
        if (arrays->first_sector[i] >= TPC_SECTORS)
            return FAIL_AT(ELEMENT(first_sector, i), "strand %" PRIu32 " starts in sector %d; the last is %d", i,
                           arrays->first_sector[i], TPC_SECTORS - 1);
        sum += arrays->strand_length[i];
    }
    return sum == head->attached ||
           FAIL_AT(FIELD(attached), "%" PRIu32 " attached clusters are announced, but the strands have %" PRIu64,
                   head->attached, sum);
}

static bool check_planes(const BlockHead *head, const BlockArrays *arrays, uint64_t *offset, TpcError *error) {
    uint64_t sum = 0;
    for (uint32_t plane = 0; plane < head->planes; plane++) sum += arrays->loose_in_plane[plane];
    return sum == head->loose ||
           FAIL_AT(FIELD(loose), "%" PRIu32 " loose clusters are announced, but the rows have %" PRIu64, head->loose,
                   sum);
}

static bool check_all(const void *block, uint64_t bytes, uint64_t *offset, TpcError *error) {
    if (!block) return FAIL_AT(0, "the compressed clusters are missing");
    if (bytes < sizeof(BlockHead))
        return FAIL_AT(0, "the compressed clusters have %" PRIu64 " bytes, but their head alone takes %zu", bytes,
                       sizeof(BlockHead));
    if ((uintptr_t)block % sizeof(uint32_t))
        return FAIL_AT(0, "the compressed clusters must lie at an address that is a multiple of %zu", sizeof(uint32_t));
    const BlockHead head = block_head(block);
    if (!check_counts(&head, offset, error) || !check_offsets(&head, bytes, offset, error)) return false;
    const BlockArrays arrays = block_arrays(block);
    return check_strands(&head, &arrays, offset, error) && check_planes(&head, &arrays, offset, error);
}

bool block_check(const TpcCompressed *block, TpcError *error) {
    uint64_t offset = 0;
    TpcError cause;
    return check_all(block->bytes, block->size, &offset, &cause) ||
           tpc_fail(error, TPC_BAD_INPUT, "offset %" PRIu64 ": %s", block->file_offset + offset, cause.message);
}
