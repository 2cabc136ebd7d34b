/* See cluster_model.h. */
#include "model/cluster_model.h"

#include "math/functions.h"

ClusterModel cluster_model_of(const TpcSettings *settings) {
    const float k2 = settings->tail_scale * settings->tail_scale, f = settings->tail_share;
    /* Our own logarithm, so that no maths library has a say in the hash. */
    const Real logarithm = rough_log(REAL(k2 * (1 - f) / f));
#define WEIGHT(term, setting, power) ((power) == 2 ? settings->setting * settings->setting : settings->setting),
    return (ClusterModel){{ERROR_TERMS(WEIGHT)}, 1 / k2, 2 * LANE(logarithm, 0), {true, true}};
}
