/* The detector as the compressed format sees it. These are fixed conventions, which no calibration changes. */
#ifndef TPC_COMPRESSION_MODEL_H
#define TPC_COMPRESSION_MODEL_H

#include "context/context.h"

/* A strand's q/pT is (code - QPT_CODE_ZERO) * QPT_PER_CODE, in c/GeV. */
enum { QPT_CODES = 256, QPT_CODE_ZERO = 127 };
#define QPT_PER_CODE (20.0f / QPT_CODE_ZERO)

/* Pads * 64 and ticks wrap at these masks. */
enum { PAD_CODE_MASK = 0xffff, TIME_CODE_MASK = 0xffffff, CLUSTER_FLAGS_SHIFT = 24 };

typedef struct {
    /* By row. */
    float x[TPC_ROWS], pad_width[TPC_ROWS], half_pads[TPC_ROWS];
    int32_t pad_end[TPC_ROWS]; /* 64 * pads: from here on, an attached cluster is out of range */
    int32_t tick_end;          /* likewise in time */

    /* By sector. */
    float cos_alpha[TPC_SECTORS], sin_alpha[TPC_SECTORS];

    /* By q/pT code: what a cm of gas does to a pion. */
    float energy_loss[QPT_CODES];   /* relative change of q/pT */
    float loss_variance[QPT_CODES]; /* of q/pT */
    float scattering[QPT_CODES];    /* variance of the angle */
    float longest_step[QPT_CODES];  /* cm; a longer one counts as none */

    float bend; /* curvature per q/pT, 1/cm per c/GeV */
} StrandModel;

/* `bz` in kG; `frame_bins` is 0 in triggered data. */
void strand_model_init(StrandModel *model, float bz, int32_t frame_bins);

/* Where an attached cluster lies. */
typedef struct __attribute__((aligned(8))) {
    int32_t tick;
    uint16_t pad, plane;
} StrandPoint;

#endif
