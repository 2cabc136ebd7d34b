/* How many of a particle's clusters are on any of its tracks. A cluster on two of them counts once. */
#ifndef QA_CLAIMS_H
#define QA_CLAIMS_H

#include "qa/match.h"

typedef struct {
    uint32_t labelled, own; /* clusters that have its label, and those of them that are its own */
} QaClaims;

/* One for each particle, from a match by the strict rules. The caller frees them. NULL if memory is short. */
QaClaims *qa_claims(const QaCensus *census, const QaMatch *match, const TpcTracks *tracks);

#endif
