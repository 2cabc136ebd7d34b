/* Writes histograms as a ROOT file, without ROOT. */
#ifndef IO_ROOT_ROOT_H
#define IO_ROOT_ROOT_H

#include "io/histogram.h"
#include "tpctrack.h"

#include <stdio.h>

/* Writes a TH1D or TH2D for each histogram, or a TProfile, the TH1D that hadd averages, for a derived one. The file
 * holds no date, so equal histograms give equal bytes. Errors of the stream itself are left for the caller to find when
 * closing it. */
bool root_write(FILE *file, const char *file_name, const Histogram *histograms, size_t count, TpcError *error);

#endif
