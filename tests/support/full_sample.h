/* A small full simulation in memory. raw_event.h makes pages and data sets of it. */
#ifndef TESTS_SUPPORT_FULL_SAMPLE_H
#define TESTS_SUPPORT_FULL_SAMPLE_H

#include "sim/full/full.h"
#include "tests/support/raw_event.h"

/* Event 0, with digits in the sectors from `first_sector` up to `end_sector`. Free it with raw_event_free.
 * full_preset(FULL_DEMO) takes some 0.3 CPU-seconds, and 20 ms more for each sector of about 4000 clusters. */
RawEvent full_sample(FullOptions options, int first_sector, int end_sector);

#endif
