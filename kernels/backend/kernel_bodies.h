/* The bodies of all kernels: every header of a folder with a kernels.h, but for the one that is named after the folder
 * and declares its host functions. */
#ifndef TPC_KERNELS_H
#define TPC_KERNELS_H

#include "generated/kernel_bodies.h"

#endif
