/* The kernels of the TRD stage. */
#ifndef TPC_TRD_KERNELS_H
#define TPC_TRD_KERNELS_H

#include "track/order/kernels.h"

enum { TRD_FIELD_TERMS = 20, TRD_KEY_BITS = 30, TRD_KEY_OF_TICK_0 = 1 << 28, TRD_KEY_UNUSED = (1 << TRD_KEY_BITS) - 1 };

/* What the host works out once. It lies in device memory, to keep the kernels' argument small. */
typedef struct {
    TpcTrdModel model;
    float field[3][TRD_FIELD_TERMS]; /* curvature per q/pT */
} TrdConstants;

typedef struct {
    TpcTrdData data;
    const TrdConstants *constants;
    int32_t has_material;
    const TpcMaterial *material;
} Trd;

/* A used trigger's key is its tick plus TRD_KEY_OF_TICK_0. */
typedef struct {
    TpcTrdData data;
    SortPairs out;
} KeyTrdTriggers;

typedef struct {
    Trd trd;
    const uint64_t *trigger_key;  /* rising */
    const int32_t *trigger_order; /* the trigger of each key */
    const Track *legs;
    Paths paths;
    const TrackFit *fits; /* per leg */
    TrdMatch *matches;    /* likewise */
} MatchTrd;

#define TRD_KERNELS(X)                                                                                                 \
    X(key_trd_triggers, LANES, KeyTrdTriggers)                                                                         \
    X(choose_trd_triggers, LANES, MatchTrd)                                                                            \
    X(fit_trd_tracklets, LANES, MatchTrd)

#endif
