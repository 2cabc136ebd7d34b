/* An event's clusters, hits, candidate pairs and truth as NumPy archives. docs/tables.md lists their columns. */
#ifndef QA_EXPLAIN_TABLES_H
#define QA_EXPLAIN_TABLES_H

#include "qa/explain/history_index.h"

enum { TABLES_WANT = TPC_WANT_CLUSTERS | TPC_WANT_CLUSTER_OWNERS | TPC_WANT_STAGES | TPC_WANT_RESIDUALS };

bool tables_write(const HistoryIndex *index, const char *folder, TpcError *error);

#endif
