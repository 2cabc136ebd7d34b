/* How gas, GEM stack and amplifier respond, as tables. A distribution is a table of its quantiles, so that one index of
 * random bits draws from it. The constants are those of ALICE's own simulation, for Ne-CO2-N2. */
#ifndef SIM_FULL_RESPONSE_H
#define SIM_FULL_RESPONSE_H

#include "sim/full/full.h"

enum { QUANTILE_BITS = 13, QUANTILES = 1 << QUANTILE_BITS };
enum { PHASES = 64, PULSE_BINS = 4 }; /* the steps of a time bin, and the length of a pulse */
enum { MAX_ELECTRONS = 300 };         /* more than the largest loss frees */
enum { RARITY_BITS = 48, COARSE_RARITY_BITS = 12 };

#define GEM_EFFICIENCY 0.528 /* the share of electrons that start an avalanche */

typedef struct {
    float normal[QUANTILES];
    float free_path[QUANTILES];  /* exponential, with a mean of 1 */
    float avalanche[QUANTILES];  /* the height of one electron's pulse, in ADC counts */
    float loud_noise[QUANTILES]; /* noise that passes the threshold, in ADC counts */
    double loud_chance;          /* that a sample's noise does */
    /* An ionising collision frees more than n electrons if its random number, the rarity, is below entry n. */
    int64_t rarity_limit[MAX_ELECTRONS];
    uint8_t least_electrons[1 << COARSE_RARITY_BITS]; /* by the rarity's leading bits */
    float pulse[PHASES][PULSE_BINS]; /* of height 1, from the first sample after the electron's arrival */
} Response;

void response_build(Response *response, const FullOptions *options);

static inline int electrons_freed(const Response *response, int64_t rarity) {
    int count = response->least_electrons[rarity >> (RARITY_BITS - COARSE_RARITY_BITS)];
    while (rarity < response->rarity_limit[count]) count++;
    return count;
}

#endif
