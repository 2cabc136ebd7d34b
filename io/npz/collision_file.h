/* collisions.N.npz: an array for each member of a TpcCollision, and `format`. */
#ifndef IO_NPZ_COLLISION_FILE_H
#define IO_NPZ_COLLISION_FILE_H

#include "tpctrack.h"

bool collision_file_write(const char *path, const TpcResult *result, TpcError *error);

#endif
