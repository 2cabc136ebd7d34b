/* The numbers of the cluster model, in the form in which kernels use them. docs/model.md has the equations. */
#ifndef TPC_MODEL_CLUSTER_MODEL_H
#define TPC_MODEL_CLUSTER_MODEL_H

#include "context/settings_table.h"

/* A cluster's position covariance is a sum of terms, each with a weight that is a setting, or its square if the setting
 * is a standard deviation: X(term, setting, power). The fit to data relies on the sum being linear in the weights. */
#define ERROR_TERMS(X)                                                                                                 \
    X(FLOOR, error_floor, 2)                                                                                           \
    X(CAGE, error_cage, 2)                                                                                             \
    X(DIFFUSION, error_charge, 1)                                                                                      \
    X(PAD, error_pad, 1)                                                                                               \
    X(TIME, error_time, 1)                                                                                             \
    X(ANGLE, error_angle, 1)                                                                                           \
    X(CLUMPS, error_clumps, 1)                                                                                         \
    X(HEAVY, error_heavy, 1)                                                                                           \
    X(PARTIAL, error_partial, 1)                                                                                       \
    X(SINGLE, error_single, 2)                                                                                         \
    X(EDGE, error_edge, 2)                                                                                             \
    X(SPLIT, error_split, 2)                                                                                           \
    X(SPLIT_WIDTH, error_split_width, 1)                                                                               \
    X(MERGED, error_merged, 1)                                                                                         \
    X(MERGED_HEAVY, error_merged_heavy, 1)                                                                             \
    X(SHARED, error_shared, 1)                                                                                         \
    X(OCCUPANCY, error_occupancy, 1)

#define TERM_INDEX(term, setting, power) TERM_##term,
enum { ERROR_TERMS(TERM_INDEX) TERM_COUNT };
#undef TERM_INDEX

/* Widths or charges that are the same in all clusters of an event were not measured. */
typedef struct {
    int32_t widths, charges;
} Measured;

typedef struct {
    float weight[TERM_COUNT];
    float inverse_k2, tail_offset; /* of the tail: see tailed_chi2 */
    Measured measured;
} ClusterModel;

/* Host only. It takes widths and charges for measured. */
ClusterModel cluster_model_of(const struct TpcSettings *settings);

#endif
