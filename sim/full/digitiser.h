/* The digits of a frame, one sector at a time, on all threads.
 *
 *     FullSim *sim = full_sim_create(&options, &error);
 *     frame_build(&frame, sim, 0, &error);
 *     Digitiser *digitiser = digitiser_create(&frame, &error);
 *     const SectorDigits *digits = digitiser_run(digitiser, sector, &error); */
#ifndef SIM_FULL_DIGITISER_H
#define SIM_FULL_DIGITISER_H

#include "io/o2/digit.h"
#include "sim/full/frame.h"

typedef struct Digitiser Digitiser;

/* NULL on failure. */
Digitiser *digitiser_create(const Frame *frame, TpcError *error);
void digitiser_destroy(Digitiser *digitiser);

/* The digits are in order of time, row and pad, and last until the next run. NULL on failure. */
const SectorDigits *digitiser_run(Digitiser *digitiser, int sector, TpcError *error);

#endif
