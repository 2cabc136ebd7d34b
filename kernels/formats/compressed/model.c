/* See model.h. The order of every operation, and its rounding, is part of the format. */
#include "formats/compressed/model.h"

static const float PION_MASS = 0.13957f;

/* Logarithms, sines and cosines are the nearest floats. */
static float logarithm(float value) { return (float)log((double)value); }

/* GeV per cm, after Bethe and Bloch with the density effect from beta gamma = 3.5 on. The format has
 * (p / m)^2 in the place of beta^2. */
static float gas_loss(float beta2) {
    const float density = 0.001025f;
    if (beta2 >= 0.999f) return 0;
    const float beta_gamma2 = beta2 / (1 - beta2), log_beta_gamma = 0.5f * logarithm(beta_gamma2);
    const float bracket = beta_gamma2 <= 12.25f ? logarithm(5940) + log_beta_gamma + (log_beta_gamma - beta2)
                                                : logarithm(20790) + (log_beta_gamma - beta2);
    return 0.000153f / beta2 * bracket * density;
}

static void describe_gas(StrandModel *model, int code) {
    const float radiation_length = 28811.7f, mass2 = PION_MASS * PION_MASS;
    const float qpt = fminf(fmaxf(fabsf((float)(code - QPT_CODE_ZERO) * QPT_PER_CODE), 0.0001f), 20);
    const float qpt2 = fmaxf(qpt * qpt, 0.0001f), p2 = 1 / qpt2, energy = sqrtf(p2 + mass2);
    const float loss = gas_loss(p2 / mass2), spread = 0.07f * (energy / p2) * qpt;
    model->energy_loss[code] = energy / p2 * loss;
    model->loss_variance[code] = spread * spread * loss;
    model->scattering[code] = 14.1f * 14.1f / 1e6f / (1 / (1 + mass2 * qpt2) * p2) * (1 / radiation_length);
    model->longest_step[code] = 0.3f * energy / fmaxf(loss, 1e-8f);
}

/* The angle runs from -170 to 170 degrees, and is rounded only once. */
static void describe_sector(StrandModel *model, int sector) {
    const int turned = (sector + SECTORS_PER_SIDE / 2) % SECTORS_PER_SIDE - SECTORS_PER_SIDE / 2;
    const float alpha = (float)((double)0.174533f + (double)0.349066f * turned);
    model->cos_alpha[sector] = (float)cos((double)alpha);
    model->sin_alpha[sector] = (float)sin((double)alpha);
}

void strand_model_init(StrandModel *model, float bz, int32_t frame_bins) {
    const TpcDetector nominal = tpc_detector_nominal();
    for (int row = 0; row < TPC_ROWS; row++) {
        /* The float nearest to the design value, which has three decimals. */
        model->x[row] = (float)(round(1000.0 * nominal.rows[row].x) / 1000);
        model->pad_width[row] = nominal.rows[row].pad_width;
        model->half_pads[row] = 0.5f * (float)nominal.rows[row].pads;
        model->pad_end[row] = STEPS_PER_PAD * nominal.rows[row].pads;
    }
    const bool limited = frame_bins > 0 && frame_bins <= TIME_CODE_MASK / TICKS_PER_BIN;
    model->tick_end = limited ? TICKS_PER_BIN * (frame_bins + 1) - 1 : TIME_CODE_MASK + 1;
    for (int sector = 0; sector < TPC_SECTORS; sector++) describe_sector(model, sector);
    for (int code = 0; code < QPT_CODES; code++) describe_gas(model, code);
    model->bend = bz * 0.000299792458f;
}
