/* Writes histograms or tracks as a ROOT file, without ROOT. The stream must be seekable. The file's header goes to its
 * start, and the records after that header or from the stream's position on, whichever is later. */
#ifndef IO_ROOT_ROOT_H
#define IO_ROOT_ROOT_H

#include "io/histogram.h"
#include "io/npz/npz.h"
#include "tpctrack.h"

#include <stdio.h>

/* Writes a TH1D or TH2D for each histogram, or a TProfile, the TH1D that hadd averages, for a derived one. The file
 * holds no date, so equal histograms give equal bytes. Errors of the stream itself are left for the caller to find when
 * closing it. */
bool root_write(FILE *file, const char *file_name, const Histogram *histograms, size_t count, TpcError *error);

/* An entry for each track. The arrays are of floats, or of integers of 1 or 4 bytes. The last `hit_array_count` of
 * them have a value for each hit, and a branch "nhits" gives their length. */
typedef struct {
    const char *name, *title;
    uint64_t entries;
    const uint64_t *hit_offset;
    const NpzArray *arrays;
    int array_count, hit_array_count;
} RootTree;

bool root_write_tree(FILE *file, const char *file_name, const RootTree *tree, TpcError *error);

#endif
