/* Run-time compilation: the kernels' source and the settings, as constants, become an image for one GPU. It needs the
 * vendor's compiler library, which is loaded only here, but no card. */
#ifndef TPC_RTC_H
#define TPC_RTC_H

#include "tpctrack.h"

typedef struct {
    TpcBackend backend;
    int runtime_version;      /* the major version of CUDA or HIP, whose compiler is tried first */
    const char *architecture; /* "sm_90", "gfx906" */
    const TpcSettings *settings;
    TpcRtcOptions options;
} RtcRequest;

typedef struct {
    char *bytes; /* the caller frees them */
    size_t size;
    bool from_cache;
} RtcImage;

bool rtc_build(const RtcRequest *request, RtcImage *image, TpcError *error);

#endif
