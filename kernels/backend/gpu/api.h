/* One spelling for the CUDA and HIP runtimes: GPU(Malloc) is cudaMalloc or hipMalloc. The sources of this folder are
 * compiled once for each, the second time with TPC_FOR_HIP, and OURS keeps their symbols apart. */
#ifndef TPC_GPU_API_H
#define TPC_GPU_API_H

#ifdef TPC_FOR_HIP
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define OURS(name) tpc_hip_##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define OURS(name) tpc_cuda_##name
#endif

#include <stdint.h>

typedef GPU(Error_t) GpuStatus;
typedef GPU(Stream_t) GpuStream;
typedef GPU(Event_t) GpuEvent;

#ifdef __cplusplus
extern "C" {
#endif

/* In primitives.cu. The first two are Backend.scan and Backend.sort. */
GpuStatus OURS(scan)(GpuStream stream, void *scratch, size_t *scratch_bytes, int32_t *values, int32_t count);
GpuStatus OURS(sort)(GpuStream stream, void *scratch, size_t *scratch_bytes, uint64_t *keys, int32_t *values,
                     int32_t count, int bits);
/* Fails if the calling thread's device can run none of the code that was built of these. */
GpuStatus OURS(find_primitives)(void);
/* Copies a few bytes to pinned memory with a kernel, so that they do not queue behind a long download. */
GpuStatus OURS(peek)(GpuStream stream, void *to, const void *from, uint32_t bytes);

#ifdef __cplusplus
}
#endif
#endif
