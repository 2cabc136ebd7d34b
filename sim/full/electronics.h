/* From a pad row's avalanches to its digits. */
#ifndef SIM_FULL_ELECTRONICS_H
#define SIM_FULL_ELECTRONICS_H

#include "io/o2/digit.h"
#include "sim/full/drift.h"

enum { MAX_DIGIT_LABELS = 3 };

/* Indices in the frame's particles, the largest contributor first. TPC_NONE follows the last. */
typedef struct {
    uint32_t particles[MAX_DIGIT_LABELS];
} DigitParticles;

/* In order of time and pad. */
typedef struct {
    LIST(Digit) digits;
    LIST(DigitParticles) particles; /* with truth, one for each digit */
} RowDigits;

/* The memory in which one row after another is read out. */
typedef struct Electronics Electronics;

/* NULL if memory is short. */
Electronics *electronics_create(const Frame *frame);
void electronics_destroy(Electronics *electronics);

PadTest electronics_pad_is_dead;

/* What each pad of a chamber loses, in ADC counts, for each time bin and PULSE_BINS more. */
typedef struct {
    float *loss[SECTOR_CHAMBERS];
} CommonMode;

/* Replaces one chamber's losses. */
void electronics_sum_common_mode(const FullSim *sim, int chamber, const PortionAvalanches portions[PORTIONS],
                                 CommonMode *common_mode);

/* Reads a row of every portion, and replaces the content of `digits`. False if memory is short. */
bool electronics_read_row(Electronics *electronics, int sector, int row_number,
                          const PortionAvalanches portions[PORTIONS], const CommonMode *common_mode, RowDigits *digits);

#endif
