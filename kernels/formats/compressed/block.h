/* O2's block of compressed clusters: a head and 23 arrays of integers. docs/compression.md describes it.
 *
 * Attached clusters are listed along strands, one for each track, as residuals against the prediction of
 * formats/compressed/filter.h. Each but the first of its strand is a step. Loose clusters are listed plane by plane. */
#ifndef TPC_COMPRESSION_BLOCK_H
#define TPC_COMPRESSION_BLOCK_H

#include "tpctrack_o2.h"

/* Bits of the mode. */
enum { MODE_SHORTENED = 1, MODE_DIFFERENCES = 2, MODE_STRANDS = 4, ALL_MODES = 7 };

/* X(name, type, the count that gives its length), in the order of the head's offsets. */
#define BLOCK_ARRAYS(X)                                                                                                \
    X(attached_q_total, uint16_t, attached)                                                                            \
    X(attached_q_max, uint16_t, attached)                                                                              \
    X(attached_flags, uint8_t, attached)                                                                               \
    X(row_code, uint8_t, steps)                                                                                        \
    X(sector_code, uint8_t, steps)                                                                                     \
    X(pad_residual, uint16_t, steps)                                                                                   \
    X(time_residual, uint32_t, steps)                                                                                  \
    X(attached_sigma_pad, uint8_t, attached)                                                                           \
    X(attached_sigma_time, uint8_t, attached)                                                                          \
    X(qpt_code, uint8_t, strands)                                                                                      \
    X(first_row, uint8_t, strands)                                                                                     \
    X(first_sector, uint8_t, strands)                                                                                  \
    X(first_tick, uint32_t, strands)                                                                                   \
    X(first_pad, uint16_t, strands)                                                                                    \
    X(loose_q_total, uint16_t, loose)                                                                                  \
    X(loose_q_max, uint16_t, loose)                                                                                    \
    X(loose_flags, uint8_t, loose)                                                                                     \
    X(pad_code, uint16_t, loose)                                                                                       \
    X(time_code, uint32_t, loose)                                                                                      \
    X(loose_sigma_pad, uint8_t, loose)                                                                                 \
    X(loose_sigma_time, uint8_t, loose)                                                                                \
    X(strand_length, uint16_t, strands)                                                                                \
    X(loose_in_plane, uint32_t, planes)

#define BLOCK_ARRAY_NUMBER(name, type, count) ARRAY_##name,
enum { BLOCK_ARRAYS(BLOCK_ARRAY_NUMBER) };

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

typedef struct {
    const char *name;
    uint64_t element_bytes, bytes;
} ArrayShape;

ArrayShape block_array_shape(const BlockHead *head, int array);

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
