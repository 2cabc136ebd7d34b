/* See held_out.h. */
#include "model/fit/held_out.h"

#include <stdlib.h>

enum { HELD_OUT_ONE_IN = 3 };
/* The mean gain per track has to be so many of its standard errors. */
static const double LEAST_SIGNIFICANCE = 1;

#define MOVE_TO_FRONT(Type, tracks, count)                                                                             \
    for (size_t i = 1; i < (size_t)(count) / HELD_OUT_ONE_IN; i++) {                                                   \
        const Type moved = (tracks)[i * HELD_OUT_ONE_IN];                                                              \
        (tracks)[i * HELD_OUT_ONE_IN] = (tracks)[i];                                                                   \
        (tracks)[i] = moved;                                                                                           \
    }

void hold_out_tracks(TrackSamples *samples) {
    MOVE_TO_FRONT(TrackSample, samples->at, samples->count)
    MOVE_TO_FRONT(TrackCharges, samples->charges, samples->charges_count)
}

static bool is_better(const double *old, const double *tried, int count, double least_sum) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        sum += old[i] - tried[i];
        squares += (old[i] - tried[i]) * (old[i] - tried[i]);
    }
    return sum > fmax(LEAST_SIGNIFICANCE * sqrt(squares), least_sum);
}

bool try_group(ModelFit *fit, const SettingGroup *group, bool *changed) {
    ModelFit held_out = *fit, trial = *fit;
    held_out.samples.count /= HELD_OUT_ONE_IN;
    held_out.samples.charges_count /= HELD_OUT_ONE_IN;
    trial.samples.at += held_out.samples.count;
    trial.samples.count -= held_out.samples.count;
    trial.samples.charges += held_out.samples.charges_count;
    trial.samples.charges_count -= held_out.samples.charges_count;

    const int most = max_int(held_out.samples.count, held_out.samples.charges_count);
    double *old = calloc(2 * (size_t)most + 1, sizeof *old);
    const bool done = old && group->fit(&trial) && group->judge(&held_out, &fit->context, old) &&
                      group->judge(&held_out, &trial.context, old + most);
    if (done && is_better(old, old + most, most, group->least_gain * held_out.samples.count)) {
        fit->context = trial.context;
        *changed = true;
    }
    free(old);
    return done;
}
