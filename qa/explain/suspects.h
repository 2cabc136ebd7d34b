/* Tracks that look split, cut short or wrongly merged. Finding them takes no truth. */
#ifndef QA_EXPLAIN_SUSPECTS_H
#define QA_EXPLAIN_SUSPECTS_H

#include "qa/explain/diagnosis.h"

typedef struct {
    int grade;               /* its kind and strength, from the likeliest to be real down */
    float strength;          /* the value that decides the grade */
    uint32_t track, partner; /* the partner is the track that it may belong with, or TPC_NONE */
    uint32_t pair;           /* among the history's pairs, or TPC_NONE */
    int row;                 /* in which it ends, if that is suspect */
    bool real;               /* by the truth, if there is one */
} Suspect;

/* By grade, then by falling pT. A track is named once. */
typedef struct {
    Suspect *items;
    uint32_t count;
} Suspects;

/* The caller frees `items`. After a failure there is nothing to free. */
bool suspects_find(Suspects *suspects, const HistoryIndex *index, TpcError *error);
bool suspect_diagnose(Diagnosis *diagnosis, const HistoryIndex *index, const Suspect *suspect, TpcError *error);

/* "two tracks just failed to merge (χ² 0 to 60)" */
String suspect_grade_phrase(int grade);
/* Of a hundred such suspects, so many were real on the simulation. */
int suspect_grade_percent(int grade);

#endif
