/* The particles and tracks that differ between an earlier run of an event and this one. */
#ifndef QA_EXPLAIN_CHANGES_H
#define QA_EXPLAIN_CHANGES_H

#include "qa/explain/diagnosis.h"
#include "qa/explain/outcome.h"

/* A particle gets the first that applies. Each way to be worse has its opposite, so many kinds further on. */
typedef enum {
    CHANGE_LOST,
    CHANGE_MISMERGED,
    CHANGE_MORE_FAKES,
    CHANGE_FEWER_CLUSTERS,
    CHANGE_MORE_SPLIT,
    WORSE_KINDS,
    PARTICLE_CHANGE_KINDS = 2 * WORSE_KINDS,
    /* Of tracks whose particle is not among those. */
    CHANGE_JOINED = PARTICLE_CHANGE_KINDS,
    CHANGE_PARTED,
    CHANGE_OTHER_HITS,
    CHANGE_NEW,
    CHANGE_GONE,
    CHANGE_KINDS
} ChangeKind;

typedef struct {
    ChangeKind kind;
    uint32_t number; /* of the particle or the track; for one that is gone, in the earlier run */
    float pt;
} Change;

/* Starts as {0}, which compares with nothing. */
typedef struct {
    RunOutcome earlier, now;
    Change *items; /* by kind, then by falling pT */
    uint32_t count;
} Changes;

static inline bool changes_known(const Changes *changes) { return changes->items != NULL; }

/* Takes over `earlier`, and forgets the last comparison. A failure frees all. */
bool changes_find(Changes *changes, RunOutcome earlier, const HistoryIndex *index, TpcError *error);
/* The same with outcome_read. */
bool changes_since_run(Changes *changes, const char *path, const HistoryIndex *index, TpcError *error);
void changes_free(Changes *changes);

typedef enum { WORSE, BETTER, NEITHER, TRENDS } Trend;
static inline Trend change_trend(ChangeKind kind) {
    return kind < PARTICLE_CHANGE_KINDS ? (Trend)(kind / WORSE_KINDS) : NEITHER;
}
uint32_t count_changes(const Changes *changes, Trend trend);
/* "Worse: it is lost" */
const char *change_kind_name(ChangeKind kind);

/* NO_SUBJECT for a track that is gone. */
Subject change_subject(const Change *change);
bool change_diagnose(Diagnosis *diagnosis, const HistoryIndex *index, const Changes *changes, const Change *change,
                     TpcError *error);
/* diagnosis_compile; and if the subject changed, how. */
bool diagnosis_with_change(Diagnosis *diagnosis, const HistoryIndex *index, const Changes *changes, Subject subject,
                           TpcError *error);

#endif
