/* Reads the sections of an event that hold digits, their labels and raw pages. Each function gets the count that
 * starts a group, and reads the rest of it. */
#ifndef IO_O2_RAW_SECTIONS_H
#define IO_O2_RAW_SECTIONS_H

#include "io/o2/truth_file.h"

bool raw_read_digits(Input *input, int sector, uint64_t count, Event *event, TpcError *error);
/* Adds to `labels`, which truth_resolve turns into particles. */
bool raw_read_digit_labels(Input *input, int sector, uint64_t bytes, Event *event, RawLabels *labels, TpcError *error);
/* Pages take precedence over digits, which then only lead to the labels. */
bool raw_read_pages(Input *input, uint64_t bytes, Event *event, TpcError *error);
bool raw_read_frame_settings(Input *input, uint64_t count, Event *event, TpcError *error);

/* After the last section, and after truth_resolve if there are labels. */
void raw_finish(Event *event);

#endif
