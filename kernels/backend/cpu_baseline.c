/* The kernels for any processor. */
#define CPU_KERNELS tpc_baseline_kernels
#include "backend/cpu_kernels.h"
