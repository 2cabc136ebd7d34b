/* The correction map of the simulated distortion. */
#ifndef SIM_FULL_MAP_H
#define SIM_FULL_MAP_H

#include "sim/full/frame.h"

/* Writes tpctransform.dump, which undoes the share `map_scale` of the mean shift. */
bool full_map_write(const FullSim *sim, const char *folder, TpcError *error);

#endif
