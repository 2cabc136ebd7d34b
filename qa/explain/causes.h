/* The causes of losses, which the tracker names, in words and counted. */
#ifndef QA_EXPLAIN_CAUSES_H
#define QA_EXPLAIN_CAUSES_H

#include "qa/explain/phrases.h"

/* One that only the truth can tell. */
TpcCause cause_from_truth(const char *stage, const char *what);
/* Of a sector track that was removed. */
TpcCause sector_track_removal(const HistoryIndex *index, uint32_t sector_track);
/* The final track that has most hits of a removed one, or TPC_NONE. */
uint32_t removal_rival(const HistoryIndex *index, const TpcCause *cause);

/* "the gap is too long (the gap in rows: 50, limit 45)" */
String cause_phrase(const TpcCause *cause);
/* "Stage merge, setting merge_gap.", and a sentence on the rival if there is one. */
String culprit_phrase(const HistoryIndex *index, const TpcCause *cause);
/* Both together. */
String cause_sentences(const HistoryIndex *index, const TpcCause *cause);

/* The obstacle that decides: the first that no setting removes, or else the first. There must be one. */
TpcCause decisive_obstacle(const TpcObstacles *obstacles);
/* "looper_gap=230 looper_cost=41"; empty unless these settings remove all obstacles. */
String remedy_phrase(const TpcObstacles *obstacles);
/* "Tracks 4 and 9 were not joined at their outer turn: ...", with every rule and the remedy. */
String obstacle_sentences(const HistoryIndex *index, const TpcObstacles *obstacles);

enum { MOST_CAUSES = 64 };

typedef struct {
    TpcCause cause;     /* the first of its kind */
    char settings[128]; /* all that stand in the way, joined by '+'; empty if no setting would help */
    int count;
} CauseCount;

/* Starts as {0}. The commonest comes first. */
typedef struct {
    CauseCount kinds[MOST_CAUSES];
    int kind_count, total;
} CauseTally;

void cause_tally_add(CauseTally *tally, const TpcCause *cause, const TpcObstacles *obstacles);

#endif
