/* The history of a track or a particle as text: what the viewer's panels show. */
#ifndef QA_EXPLAIN_EXPLAIN_H
#define QA_EXPLAIN_EXPLAIN_H

#include <stdio.h>

#include "qa/explain/listing.h"

void explain_diagnosis(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis);
/* Prints at most `limit` entries, each with its diagnosis, and counts all. */
bool explain_listing(FILE *out, const Listing *listing, uint32_t limit, TpcError *error);

/* The same as one JSON object. */
bool explain_diagnosis_json(FILE *out, const HistoryIndex *index, const Diagnosis *diagnosis, TpcError *error);
bool explain_listing_json(FILE *out, const Listing *listing, uint32_t limit, TpcError *error);

#endif
