/* The TRD stage's host side. */
#include "detector/field_map.h"
#include "detector/material.h"
#include "stage.h"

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

static TrdWork import_trd(Device *device, const TpcDetector *detector, const TpcTrdData *host) {
    const uint32_t tracklets = host->tracklet_count, triggers = host->trigger_count;
    TrdWork trd = {.data = *host};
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

static void release_trd(Device *device, const TrdWork *trd) {
    const void *buffers[] = {trd->data.tracklets,     trd->data.points,       trd->data.trigger_time,
                             trd->data.trigger_first, trd->data.trigger_used, trd->constants,
                             trd->material,           trd->trigger_key,       trd->trigger_order};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) device_release(device, buffers[i]);
}

void match_trd(Chain *chain, TpcTracks *tracks) {
    Work *w = &chain->work;
    if (!chain->trd || !chain->trd->points || !w->settings.trd) return;
    const int64_t count = (int64_t)tracks->count, triggers = chain->trd->trigger_count;
    device_stage(chain->device, "trd");
    w->trd = import_trd(chain->device, chain->detector, chain->trd);
    TAKE(chain, trd.trigger_key, triggers);
    TAKE(chain, trd.trigger_order, triggers);
    LAUNCH(chain, key_trd_triggers, triggers);
    device_sort(chain->device, w->trd.trigger_key, w->trd.trigger_order, triggers, TRD_KEY_BITS);
#define TAKE_ARRAY(name, type, width) TAKE(chain, out.name, (width)*count);
#define EXPORT_ARRAY(name, type, width) tracks->name = EXPORT(chain, out.name, (width)*count);
    TPC_TRD_ARRAYS(TAKE_ARRAY)
    LAUNCH(chain, choose_trd_triggers, count);
    LAUNCH(chain, fit_trd_tracklets, count);
    TPC_TRD_ARRAYS(EXPORT_ARRAY)
    release_trd(chain->device, &w->trd);
    device_stage(chain->device, "finish");
}
