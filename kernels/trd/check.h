#ifndef TPC_TRD_CHECK_H
#define TPC_TRD_CHECK_H

#include "tpctrack.h"

/* Whether the kernels can trust the data's indices and order. */
bool trd_check(const TpcTrdData *data, TpcError *error);

#endif
