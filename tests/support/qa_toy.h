/* An event with truth and a result, both made by hand, so that every QA figure has a known value.
 *
 * Each particle is a primary of 1 GeV/c that flies straight along the middle of sector 0 and leaves a cluster in each
 * of the first TOY_ROWS rows. */
#ifndef TESTS_SUPPORT_QA_TOY_H
#define TESTS_SUPPORT_QA_TOY_H

#include "qa/qa.h"

enum { TOY_ROWS = 100 };

typedef struct {
    TpcDetector detector;
    Event event;
    TpcResult result;
    uint32_t particles;
} Toy;

/* With `twin`, one more particle shares every cluster of particle 0. */
Toy *toy_create(uint32_t particles, bool twin);
void toy_destroy(Toy *toy);
uint32_t toy_cluster(const Toy *toy, uint32_t particle, int row);
/* Appends a track with the particle's true parameters and its clusters from `first_row` up to `end_row`. The set is
 * the result's tracks, sector tracks, seeds or collected tracks. */
uint32_t toy_track(Toy *toy, TpcTracks *set, uint32_t particle, int first_row, int end_row);

/* Writes what `run --qa --dump-stages` would, but for run.json. */
void toy_write(const Toy *toy, const char *folder);

/* A run.json with two kernels: "fit" takes 60% of `ms` and "seed" 40%. Each run is 0.1% slower than the last. */
void write_record(const char *folder, const char *device, int clusters, int runs, double ms);
/* Likewise, with a time for each. */
void write_times(const char *folder, const char *device, int clusters, int runs, double seed_ms, double fit_ms);
/* Rounds `first` to `last` of a benchmark on a machine whose speed varies by a factor of 3 from round to round, as
 * folder/<round>. */
void write_noisy_rounds(const char *folder, int first, int last, double fit_factor);

#endif
