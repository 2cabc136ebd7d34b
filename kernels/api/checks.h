/* Checks of what callers fill in. tpctrack_host.h declares those that the readers of files use too. */
#ifndef TPC_API_CHECKS_H
#define TPC_API_CHECKS_H

#include "tpctrack_host.h"

/* As far as such an input needs it. The decoder checks where the link mapping leads. */
bool check_detector(const TpcDetector *detector, TpcInput input, TpcError *error);
/* What can be told of the TPC's data without reading it. The decoders check the rest as they go. */
bool check_event(const TpcEvent *event, TpcError *error);
bool check_trd_for_matching(const TpcTrdData *data, TpcError *error);

#endif
