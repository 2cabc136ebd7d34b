/* O2's block of compressed clusters: a head and 23 arrays of integers. docs/compression.md describes it.
 *
 * Attached clusters are listed along chains, one for each track, as residuals against the prediction of
 * formats/compressed/filter.h. Each but the first of its chain is a step. Loose clusters are listed plane by plane. */
#ifndef TPC_COMPRESSION_BLOCK_H
#define TPC_COMPRESSION_BLOCK_H

#include "tpctrack.h"

/* Bits of the mode. */
enum { MODE_SHORTENED = 1, MODE_DIFFERENCES = 2, MODE_CHAINS = 4, ALL_MODES = 7 };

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
    X(qpt_code, uint8_t, chains)                                                                                       \
    X(first_row, uint8_t, chains)                                                                                      \
    X(first_sector, uint8_t, chains)                                                                                   \
    X(first_tick, uint32_t, chains)                                                                                    \
    X(first_pad, uint16_t, chains)                                                                                     \
    X(loose_q_total, uint16_t, loose)                                                                                  \
    X(loose_q_max, uint16_t, loose)                                                                                    \
    X(loose_flags, uint8_t, loose)                                                                                     \
    X(pad_code, uint16_t, loose)                                                                                       \
    X(time_code, uint32_t, loose)                                                                                      \
    X(loose_sigma_pad, uint8_t, loose)                                                                                 \
    X(loose_sigma_time, uint8_t, loose)                                                                                \
    X(chain_length, uint16_t, chains)                                                                                  \
    X(loose_in_plane, uint32_t, planes)

#define BLOCK_ARRAY_NUMBER(name, type, count) ARRAY_##name,
enum { BLOCK_ARRAYS(BLOCK_ARRAY_NUMBER) BLOCK_ARRAY_COUNT };

/* Byte for byte. */
typedef struct {
    uint32_t chains, attached, loose, steps, planes;
    uint8_t mode, padding[3];
    float bz;           /* kG, as the encoder used it */
    int32_t frame_bins; /* likewise; 0 in triggered data */
    uint64_t offsets[BLOCK_ARRAY_COUNT];
    uint64_t bytes, unused;
} BlockHead;

/* The field and the frame's length in blocks from before November 2022. */
enum { BLOCK_UNKNOWN = -1000000 };

#define BLOCK_ARRAY_TO_READ(name, type, count) const type *name;
typedef struct {
    BLOCK_ARRAYS(BLOCK_ARRAY_TO_READ)
} BlockArrays;

#define BLOCK_ARRAY_TO_WRITE(name, type, count) type *name;
typedef struct {
    BLOCK_ARRAYS(BLOCK_ARRAY_TO_WRITE)
} BlockWriter;

/* Fails if the block contradicts itself, with the offset of the field at fault. The codes and residuals of a block that
 * passes may still be nonsense, but they lead no decoder outside it. */
bool block_check(const TpcCompressed *block, TpcError *error);

/* Of a block that passed. An array without elements is NULL. */
BlockHead block_head(const void *block);
BlockArrays block_arrays(const void *block);

typedef struct {
    const char *name;
    uint64_t element_bytes, bytes;
} ArrayShape;

ArrayShape block_array_shape(const BlockHead *head, int array);

/* Gives a head with its counts the offsets and the size of a block without gaps. */
void block_lay_out(BlockHead *head);
BlockWriter block_writer(const BlockHead *head, void *block);

#endif
