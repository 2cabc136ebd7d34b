/* The rules that the contracts of several stages share. */
#ifndef TPC_TRACK_SETS_CONTRACT_H
#define TPC_TRACK_SETS_CONTRACT_H

#include "context/contract.h"
#include "track/sets/hit_set.h"
#include "track/sets/records.h"

/* Of any set of tracks. Afterwards `set` points to host copies. */
Breach breach_of_tracks(Audit *audit, const HitSet *hits, TrackSet *set);
Breach breach_of_state(const StoredState *state);

#endif
