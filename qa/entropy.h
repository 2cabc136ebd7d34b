/* The entropy of compressed clusters, as O2's --compressionStat defines it: from one histogram for each array over all
 * events, without context and without the cost of a coder's tables. */
#ifndef QA_ENTROPY_H
#define QA_ENTROPY_H

#include <stdio.h>

#include "tpctrack.h"

typedef struct Entropy Entropy;

Entropy *entropy_create(TpcError *error);
void entropy_destroy(Entropy *entropy);
/* `block` has passed block_check, and was made from so many clusters. */
bool entropy_add_block(Entropy *entropy, const void *block, uint64_t clusters, TpcError *error);

/* Of all that was added. Both charges, both widths, and the codes of row and sector each count as one symbol. */
double entropy_bits(const Entropy *entropy);
void entropy_print(const Entropy *entropy, FILE *file);

/* The histograms, as a NumPy archive. */
bool entropy_write(const Entropy *entropy, const char *path, TpcError *error);
bool entropy_add_file(Entropy *entropy, const char *path, TpcError *error);

#endif
