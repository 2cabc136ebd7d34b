/* The kernels for x86 processors with AVX2 and FMA. Only this file is compiled with those instructions. */
#define CPU_KERNELS tpc_avx2_kernels
#include "backend/cpu_kernels.h"
