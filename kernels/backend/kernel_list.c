/* The handles by which stages launch their kernels. */
#include "backend/kernel_list.h"

#include "backend/device.h"

#define DEFINE_HANDLE(name, kind, Arguments) const Kernel name##_kernel = {KERNEL_##name, #name, KIND_##kind};
TPC_KERNELS(DEFINE_HANDLE)
