/* See choice.h. */
#include "backend/choice.h"

#include "backend/lifecycle.h"

static bool has_device(const Backend *backend, int device) {
    char name[8];
    return backend->device_name(device, name, sizeof name);
}

Device *open_chosen_device(const Backend *(*find)(TpcBackend), TpcTrackerOptions *options, TpcError *passed_over,
                           TpcError *error) {
    TpcRtcOptions *rtc = &options->rtc;
    rtc->enabled = rtc->enabled || rtc->fast_math || rtc->source || rtc->cache;
    const bool automatic = options->backend == TPC_BACKEND_AUTO;
    for (TpcBackend kind = TPC_BACKEND_CUDA; automatic && kind <= TPC_BACKEND_HIP; kind++) {
        const Backend *backend = find(kind);
        if (!backend || (backend->is_barred && backend->is_barred(passed_over)) || !has_device(backend, 0)) continue;
        options->backend = kind;
        /* A number that no card has is the caller's mistake, which the CPU would hide. */
        if (!has_device(backend, options->device)) return device_create(backend, options, error);
        Device *device = device_create(backend, options, passed_over);
        if (device) return device;
    }
    if (automatic) options->backend = TPC_BACKEND_CPU;
    if (options->backend == TPC_BACKEND_CPU) options->device = 0;
    if (!find(options->backend))
        tpc_fail(error, TPC_NO_RESOURCE, "this build has no %s backend", tpc_backend_name(options->backend));
    else if (!rtc->enabled || options->backend != TPC_BACKEND_CPU)
        return device_create(find(options->backend), options, error);
    else if (automatic)
        tpc_fail(error, TPC_NO_RESOURCE, "run-time compilation and fast math need a GPU, and %s",
                 passed_over->status ? passed_over->message : "none is found");
    else
        tpc_fail(error, TPC_BAD_INPUT, "run-time compilation and fast math are for GPUs, not the cpu backend");
    return NULL;
}
