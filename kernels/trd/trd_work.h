/* What the TRD's kernels can reach, beside the finished tracks. */
#ifndef TPC_TRD_WORK_H
#define TPC_TRD_WORK_H

#include "math/prelude.h"

enum { TRD_FIELD_TERMS = 20, TRD_KEY_BITS = 30, TRD_KEY_OF_TICK_0 = 1 << 28, TRD_KEY_UNUSED = (1 << TRD_KEY_BITS) - 1 };

/* What the host works out once. It lies in device memory, to keep the kernels' argument small. */
typedef struct {
    TpcTrdModel model;
    float field[3][TRD_FIELD_TERMS]; /* curvature per q/pT */
} TrdConstants;

typedef struct {
    TpcTrdData data;
    const TrdConstants *constants;
    const TpcMaterial *material;
    uint64_t *trigger_key;  /* rising: the tick of each used trigger, plus TRD_KEY_OF_TICK_0 */
    int32_t *trigger_order; /* the trigger of each key */
} TrdWork;

#endif
