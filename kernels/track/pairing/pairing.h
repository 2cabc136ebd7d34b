/* What merging sector tracks and joining looper legs have in common. Each end of a track names its few likeliest
 * partners, the stage judges every such pair, and the best ones are accepted. An end meets one other at most. */
#ifndef TPC_TRACK_PAIRING_PAIRING_H
#define TPC_TRACK_PAIRING_PAIRING_H

#include "context/contract.h"
#include "track/pairing/kernels.h"

/* For both ends of so many tracks. Shortlists and meetings are the caller's scratch. */
Shortlists take_shortlists(Run *run, int32_t tracks);
/* The pairs, with their tracks and ends set. */
PairList list_candidate_pairs(Run *run, Shortlists shortlists, int32_t tracks);
/* Chooses among the judged pairs, and marks those that were outbid. */
Meetings choose_pairs(Run *run, PairList *pairs, int32_t tracks);

/* Afterwards `pairs` points to host copies. */
Breach breach_of_pairs(Audit *audit, PairList *pairs, int32_t tracks);

#endif
