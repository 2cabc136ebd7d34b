/* The kernels on one GPU: an image of entries.cu, loaded. */
#ifndef TPC_GPU_MODULE_H
#define TPC_GPU_MODULE_H

#include "backend/backend.h"
#include "backend/gpu/api.h"

typedef struct Module Module;

/* Loads the image, or with NULL the one that is built in, on the calling thread's device. NULL on failure. */
Module *OURS(load)(const void *image, TpcError *error);
void OURS(unload)(Module *module);
Fault OURS(launch)(const Module *module, GpuStream stream, const Launch *launch);

#endif
