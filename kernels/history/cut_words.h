/* The cuts of the merger and of the loopers, in words. */
#ifndef TPC_HISTORY_CUT_WORDS_H
#define TPC_HISTORY_CUT_WORDS_H

#include "history/decisions.h"

/* Both take a cut that failed. */
TpcCause cause_of_merge_cut(Cut cut);
TpcCause cause_of_looper_cut(Cut cut);

#endif
