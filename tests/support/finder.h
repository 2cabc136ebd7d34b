/* For tests of the decoder and the cluster finder: samples that are hard on them, a run on every backend, and a second
 * cluster finder, written to be read. */
#ifndef TESTS_SUPPORT_FINDER_H
#define TESTS_SUPPORT_FINDER_H

#include "tests/support/raw_event.h"

/* Random digits in sectors 0, 19 and 35, in `bins` time bins from `first_bin` on. They have crowded and empty spots,
 * equal and saturated charges, samples of no charge, and clusters on every edge. */
RawEvent hard_digits(int seed, int first_bin, int bins);

/* Adds a digit. Call sort_digits_by_time after the last. */
void add_digit(RawEvent *event, int sector, int row, int pad, int time, float charge);
void sort_digits_by_time(RawEvent *event);

TpcEvent event_of_digits(const RawEvent *event);
TpcEvent event_of_pages(const Pages *pages, uint32_t first_orbit);
/* The nominal one, with the mapping of link_mapping_invent. */
TpcDetector wired_detector(void);

/* Finds the clusters and peaks on the CPU with both instruction sets, on the mock and on every GPU, and asserts that
 * all agree, also in their notes and failures. `assignments` are NAME=VALUE, separated by spaces. Returns NULL after a
 * failure. The result lasts until the next call. */
const TpcResult *find_everywhere(const TpcEvent *event, const TpcDetector *detector, const char *assignments,
                                 TpcError *error);

/* Asserts that the result has the clusters and peaks that a plain reading of O2's rules gives for these digits, in
 * order. Charges are rounded to 1 / `steps_per_count`. Returns their number. */
uint32_t assert_plain_clusters(const TpcResult *result, const RawEvent *event, const TpcDetector *detector,
                               int steps_per_count);

#endif
