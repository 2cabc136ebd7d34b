/* The TRD stage's host side. */
#include "stages/trd/trd.h"

#include "detector/field_map.h"
#include "detector/material.h"
#include "stages/trd/kernels.h"
#include "track/order/order.h"

TRD_KERNELS(USE_KERNEL)

_Static_assert((int)TRD_FIELD_TERMS == (int)FIELD_TERMS, "the kernels evaluate the whole polynomial");

static const TrdConstants *import_constants(Device *device, const TpcDetector *detector) {
    TrdConstants *constants = device_take_host(device, 1, sizeof *constants);
    if (!constants) return NULL;
    constants->model = tpc_trd_model(detector);
    field_coefficients(detector, FIELD_TRD, constants->field);
    for (int axis = 0; axis < 3; axis++)
        for (int term = 0; term < FIELD_TERMS; term++) constants->field[axis][term] *= CURVATURE_PER_KG;
    return device_import(device, "TRD constants", constants, 1, sizeof *constants);
}

static Trd import_trd(Device *device, const TpcDetector *detector, const TpcTrdData *host) {
    const uint32_t tracklets = host->tracklet_count, triggers = host->trigger_count;
    Trd trd = {.data = *host, .has_material = detector->material != NULL};
    trd.data.tracklets = device_import(device, "TRD tracklets", host->tracklets, tracklets, sizeof(uint64_t));
    trd.data.points = device_import(device, "TRD space points", host->points, tracklets, sizeof(float[4]));
    trd.data.trigger_time = device_import(device, "TRD trigger times", host->trigger_time, triggers, sizeof(float));
    trd.data.trigger_first =
        device_import(device, "TRD trigger starts", host->trigger_first, triggers, sizeof(int32_t));
    trd.data.trigger_used = device_import(device, "TRD trigger mask", host->trigger_used, triggers, 1);
    trd.constants = import_constants(device, detector);
    if (detector->material)
        trd.material = device_import(device, "material", detector->material, material_bytes(detector->material), 1);
    return trd;
}

const TrdMatch *match_trd(Run *run, const TpcTrdData *data, const TrackSet *legs, const TrackFit *fits, Paths paths) {
    STAGE(run, "trd");
    const int32_t triggers = (int32_t)data->trigger_count;
    const Trd trd = import_trd(run->device, run->detector, data);
    const SortPairs by_time = take_sort_pairs(run, triggers);
    LAUNCH(run, key_trd_triggers, triggers, .data = trd.data, .out = by_time);
    device_sort(run->device, by_time.keys, by_time.order, triggers, TRD_KEY_BITS);

    TrdMatch *matches;
    TAKE(run, matches, legs->count);
    const MatchTrd args = {trd, by_time.keys, by_time.order, legs->at, paths, fits, matches};
    LAUNCH_WITH(run, choose_trd_triggers, legs->count, args);
    LAUNCH_WITH(run, fit_trd_tracklets, legs->count, args);
    return matches;
}
