/* Digits: the ADC samples of an event that pass zero suppression, as O2's simulation lists them. */
#ifndef IO_O2_DIGIT_H
#define IO_O2_DIGIT_H

#include "tpctrack.h"

typedef TpcDigit Digit;

/* One sector's digits. Their time never falls, and a cell (row, pad, time) occurs once. */
typedef struct {
    Digit *digits;
    uint32_t count;
    uint32_t *label_start; /* digit i has the labels from label_start[i] up to label_start[i + 1]; NULL: no truth */
    uint64_t *labels;      /* in O2's coding, the largest contributor first */
} SectorDigits;

void sector_digits_free(SectorDigits *sector);

#endif
