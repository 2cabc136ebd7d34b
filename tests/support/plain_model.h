/* The equations of docs/model.md in double precision, with none of the tracker's code. */
#ifndef TESTS_SUPPORT_PLAIN_MODEL_H
#define TESTS_SUPPORT_PLAIN_MODEL_H

#include "model/sample.h"
#include "sim/random.h"

typedef struct {
    TpcDetector detector;
    struct TpcSettings settings;
    Measured measured;
} PlainModel;

/* Index 0 is y, and 1 is z. */
typedef struct {
    double path, typical_charge, typical_width[2]; /* the widths are squared */
    bool is_long;
} PlainCrossing;

typedef struct {
    double variance[2], covariance, bias_variance[2], charge_ratio;
} PlainErrors;

/* The nominal detector and the default settings. */
PlainModel plain_model(void);
/* A hit of any kind in a row, on a track of this ionisation. Its residuals are 0. */
HitSample random_hit(const PlainModel *model, int row, double ionisation, Random *random);

PlainCrossing plain_crossing(const PlainModel *model, const HitSample *hit);
PlainErrors plain_errors(const PlainModel *model, const HitSample *hit);
/* The sum u of the corrections of dE/dx. */
double plain_dedx_correction(const PlainModel *model, const HitSample *hit);

#endif
