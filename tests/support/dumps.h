/* Writes O2 dumps byte by byte, from the description of the format and with none of the readers' code. */
#ifndef TESTS_SUPPORT_DUMPS_H
#define TESTS_SUPPORT_DUMPS_H

#include <stdio.h>

#include "tpctrack.h"

#define PUT(file, type, ...) fwrite((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}), 1, file)
#define LABEL(source, event, track) ((uint64_t)(source) << 50 | (uint64_t)(event) << 31 | (uint64_t)(track))

void write_settings(const char *path, float bz, int frame_bins, int time_cut);

/* An event file with its head. */
FILE *begin_event(const char *path);
/* Cluster i lies in plane 1000 i, at pad i + 0.5 and time 100 (count - i). There are at most 6. */
void put_clusters(FILE *file, uint32_t count);
/* `starts` has an entry for each of the first `clusters` clusters. */
void put_labels(FILE *file, const uint32_t *starts, uint32_t clusters, const uint64_t *labels, uint32_t count);
/* A count and the records. Particle i has px = i. */
void put_particles(FILE *file, uint32_t count);

/* Four clusters with labels of two sources, and the mc.N.dump in which they name the particles 1 | 3, 6 | 7 | -.
 * Particle 7 is of the QED background, and not in the file. */
void write_labelled_event(const char *path);
void write_mc_file(const char *path);
/* Three Cartesian clusters: in sector 0, row 9; in sector 0, row 2; in sector 20, row 100. Then one outside its row. */
void write_toy_event(const char *path);

/* A collision library at 2 kG with one negative pion, which starts at (100, 10, -50) after 1 ns and goes straight: 30
 * cm in x and -40 in z with minimum ionisation, and then twice as far with twice as much, in 6 ns. */
void write_library(const char *path);

#endif
