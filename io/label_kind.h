/* Tells O2's wide labels of clusters from those of the peak alone, which no file does. */
#ifndef IO_LABEL_KIND_H
#define IO_LABEL_KIND_H

#include "io/event.h"

/* Sets truth.wide_labels of an event with labelled clusters. `expect_wide` decides if it has too few close ones. */
bool event_judge_labels(Event *event, bool expect_wide, TpcError *error);

#endif
