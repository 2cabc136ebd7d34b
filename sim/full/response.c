#include "sim/full/response.h"

/* An ionising collision's loss falls as E^-LOSS_POWER. Geant4 has made delta rays of the larger ones. */
static const double MIN_LOSS_EV = 20.77, MAX_LOSS_EV = 1e4, LOSS_POWER = 2.2;
static const double PAIR_ENERGY_EV = 37.3; /* the cost of each further electron */

static const double GEM_GAIN = 2000; /* the mean over all electrons, also those that start no avalanche */
static const double POLYA_SHAPE = 1.205;

/* The SAMPA amplifier: 20 mV/fC, and 1024 counts in 2200 mV. */
static const double ADC_PER_ELECTRON = 1.602e-4 * 20 * 1024 / 2200, PEAKING_BINS = 0.160 / SIM_BIN_US;

/* Where quantiles are sought, in units of each distribution's scale. */
static const double NORMAL_RANGE = 8, POLYA_RANGE = 24, LOUD_RANGE = 6;
enum { BISECTIONS = 20 };

static double normal_above(double x) { return erfc(x / M_SQRT2) / 2; }

/* By the series of the incomplete gamma function. */
static double polya_above(double x) {
    double term = pow(x, POLYA_SHAPE) * exp(-x) / tgamma(POLYA_SHAPE + 1), below = 0;
    for (int k = 1; term > 1e-14 || k < x; k++) {
        below += term;
        term *= x / (POLYA_SHAPE + k);
    }
    return 1 - below;
}

/* The value that is exceeded with this chance. */
static double quantile(double (*above)(double), double chance, double low, double high) {
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        *(above(middle) > chance ? &low : &high) = middle;
    }
    return low;
}

/* The integral of the spectrum above E is E^(1 - LOSS_POWER), less what lies beyond the largest loss. */
static void tabulate_losses(Response *response) {
    const double beyond = pow(MAX_LOSS_EV / MIN_LOSS_EV, 1 - LOSS_POWER);
    for (int count = 0; count < MAX_ELECTRONS; count++) {
        const double chance = (pow(1 + count * PAIR_ENERGY_EV / MIN_LOSS_EV, 1 - LOSS_POWER) - beyond) / (1 - beyond);
        response->rarity_limit[count] = (int64_t)ceil(ldexp(chance, RARITY_BITS));
    }
    for (int64_t leading = 0; leading < 1 << COARSE_RARITY_BITS; leading++) {
        const int64_t end = (leading + 1) << (RARITY_BITS - COARSE_RARITY_BITS);
        uint8_t count = 0;
        while (end <= response->rarity_limit[count]) count++;
        response->least_electrons[leading] = count;
    }
}

void response_build(Response *response, const FullOptions *options) {
    const double polya_scale = options->gain * GEM_GAIN / GEM_EFFICIENCY / POLYA_SHAPE * ADC_PER_ELECTRON;
    const double threshold = options->threshold, loud = normal_above(threshold);
    response->loud_chance = (float)options->noise > 0 ? loud : 0;
    for (int i = 0; i < QUANTILES; i++) {
        const double chance = (i + 0.5) / QUANTILES;
        response->normal[i] = (float)quantile(normal_above, chance, -NORMAL_RANGE, NORMAL_RANGE);
        response->free_path[i] = (float)-log(chance);
        response->avalanche[i] = (float)(polya_scale * quantile(polya_above, chance, 0, POLYA_RANGE));
        response->loud_noise[i] =
            (float)(options->noise * quantile(normal_above, loud * chance, threshold, threshold + LOUD_RANGE));
    }

    /* A semi-Gaussian of the fourth order: (x e^(1 - x))^4, with x in peaking times. */
    for (int phase = 0; phase < PHASES; phase++)
        for (int bin = 0; bin < PULSE_BINS; bin++) {
            const double x = (bin + 1 - (phase + 0.5) / PHASES) / PEAKING_BINS;
            response->pulse[phase][bin] = (float)pow(x * exp(1 - x), 4);
        }
    tabulate_losses(response);
}
