/* Loosens one setting after another until two ends would be joined, or no setting is left to try. */
#ifndef TPC_HISTORY_OBSTACLES_H
#define TPC_HISTORY_OBSTACLES_H

#include "history/hearing.h"

/* Of legs if the ends are alike, and else of sector tracks, with the outer end first. It sets no place. */
TpcObstacles obstacles_between(const TpcHistory *history, EndPair ends);

#endif
