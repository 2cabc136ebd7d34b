/* The history of a track or a particle as text: what the viewer's panels show. */
#ifndef QA_EXPLAIN_EXPLAIN_H
#define QA_EXPLAIN_EXPLAIN_H

#include <stdio.h>

#include "qa/explain/diagnosis.h"

bool explain_subject(FILE *out, const HistoryIndex *index, Subject subject, TpcError *error);
/* Lists at most `limit` particles that have one of the FAULT_ bits, by falling pT, each with its diagnosis. */
bool explain_suspects(FILE *out, const HistoryIndex *index, unsigned faults, int limit, TpcError *error);

/* The same as one JSON object. */
bool explain_subject_json(FILE *out, const HistoryIndex *index, Subject subject, TpcError *error);
bool explain_suspects_json(FILE *out, const HistoryIndex *index, unsigned faults, int limit, TpcError *error);

#endif
