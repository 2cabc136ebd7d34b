/* O2's block of compressed clusters: a head and 23 arrays of integers. docs/compression.md describes it.
 *
 * Attached clusters are listed along strands, one for each track, as residuals against the prediction of
 * formats/compressed/filter.h. Each but the first of its strand is a step. Loose clusters are listed plane by plane. */
#ifndef TPC_COMPRESSION_BLOCK_H
#define TPC_COMPRESSION_BLOCK_H

#include "tpctrack_o2.h"

/* Bits of the mode. */
enum { MODE_SHORTENED = 1, MODE_DIFFERENCES = 2, MODE_STRANDS = 4, ALL_MODES = 7 };

#define BLOCK_ARRAY_TO_READ(name, type, count) const type *name;
typedef struct {
    BLOCK_ARRAYS(BLOCK_ARRAY_TO_READ)
} BlockArrays;

#define BLOCK_ARRAY_TO_WRITE(name, type, count) type *name;
typedef struct {
    BLOCK_ARRAYS(BLOCK_ARRAY_TO_WRITE)
} BlockWriter;

/* Of a block that passed. An array without elements is NULL. */
BlockArrays block_arrays(const void *block);

/* Our blocks have three parts after the head, so that each can be written once its own counts are known: the charges,
 * widths and flags of attached clusters; the strands with their steps; and the loose clusters. The head and each part
 * are padded with zeros, to a multiple of so many bytes. */
typedef enum { PART_ATTACHED, PART_STRANDS, PART_LOOSE, BLOCK_PARTS } BlockPart;
enum { PART_ALIGNMENT = 256 };

typedef struct {
    uint64_t first, size;
} PartBytes;

/* Gives a head with its counts the offsets and the size of such a block. */
void block_lay_out(BlockHead *head);
PartBytes block_part_bytes(const BlockHead *head, BlockPart part);
BlockWriter block_writer(const BlockHead *head, void *block);
/* For a part that lies on its own. The arrays of the others are NULL. */
BlockWriter block_part_writer(const BlockHead *head, BlockPart part, void *bytes);

#endif
