/* The distortion map times the setting distortion_scale. Only its weights change, so lookups pay nothing. */
#ifndef TPC_SCALED_MAP_H
#define TPC_SCALED_MAP_H

#include "tpctrack.h"

/* A tracker keeps one from run to run, since a map has many MB. Free `copy` when done. */
typedef struct {
    TpcDistortion *copy;
    uint64_t original_hash;
} ScaledMap;

/* Points `*map` to a scaled copy, unless there is no map or the scale is 1. False if memory is short. */
bool scale_map(ScaledMap *kept, float scale, const TpcDistortion **map, TpcError *error);

#endif
