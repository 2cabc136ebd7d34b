/* How far the sector stage got with a particle of which it made no sector track. */
#ifndef QA_EXPLAIN_UNFOLLOWED_H
#define QA_EXPLAIN_UNFOLLOWED_H

#include "qa/explain/causes.h"

/* The longest sector track that is mostly the particle's, even if it is too short to be matched; or TPC_NONE. */
uint32_t own_sector_track(const HistoryIndex *index, uint32_t particle);
/* Sentences that go on from "Lost: ". */
String unfollowed_story(const HistoryIndex *index, uint32_t particle, TpcCause *cause);

#endif
