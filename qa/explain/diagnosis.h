/* Everything that the history holds about one track or one particle, and what went wrong with it. */
#ifndef QA_EXPLAIN_DIAGNOSIS_H
#define QA_EXPLAIN_DIAGNOSIS_H

#include "qa/explain/causes.h"

/* A track alone, or a particle with all its tracks, of which `track` comes first (TPC_NONE: its best). */
typedef struct {
    uint32_t track, particle;
} Subject;

#define NO_SUBJECT ((Subject){TPC_NONE, TPC_NONE})

typedef struct {
    Subject subject;
    uint32_t track, particle; /* the subject's first track and its particle, or TPC_NONE */
    Numbers tracks;
    Numbers sector_tracks; /* of these tracks, and those of a particle that ended up elsewhere */
    Numbers pairs;  /* every candidate pair of these sector tracks; wrong decisions first, then by verdict and chi2 */
    String finding; /* the diagnosis in a sentence or two; empty without truth */
    TpcCause cause; /* of a split, a loss or a wrong merge; its pair, if it has one, is the first of `pairs` */
    TpcObstacles obstacles; /* of a split: all rules that failed, of which `cause` decides */
    String remark;          /* why it is a suspect, or how it changed; else empty */
    Numbers earlier_tracks; /* what an earlier run made of it */
    Numbers vanished; /* if it is an earlier track of which nothing is left, its hits; they are not the diagnosis's to
                         free */
} Diagnosis;

Diagnosis no_diagnosis(void);
/* Fails if there is no such track or particle. After a failure there is nothing to free. */
bool diagnosis_compile(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, TpcError *error);
/* Likewise, for a list of the particles with these FAULT_ bits: one that has other faults too tells of those asked. */
bool diagnosis_of_fault(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, unsigned faults,
                        TpcError *error);
/* Adds tracks, with their sector tracks and pairs, and puts a pair first unless it is TPC_NONE. A failure frees all. */
bool diagnosis_widen(Diagnosis *diagnosis, const HistoryIndex *index, Numbers tracks, uint32_t pair, TpcError *error);
void diagnosis_free(Diagnosis *diagnosis);
static inline bool diagnosis_empty(const Diagnosis *diagnosis) {
    return diagnosis->track == TPC_NONE && diagnosis->particle == TPC_NONE && !diagnosis->vanished.count;
}
/* Those that belong to the subject whether a track has them or not. */
static inline Numbers diagnosis_clusters(const HistoryIndex *index, const Diagnosis *diagnosis) {
    return diagnosis->vanished.count ? diagnosis->vanished : particle_clusters(index, diagnosis->particle);
}

bool subject_check_truth(const HistoryIndex *index, TpcError *error);
bool subject_check(const HistoryIndex *index, Subject subject, TpcError *error);
/* The position of a number in a list, or -1. */
int numbers_find(Numbers numbers, uint32_t number);
/* To a list that began empty, unless it is in it already. False if memory is short. */
bool numbers_add(Numbers *numbers, uint32_t number);

/* True if the pair should have gone the other way: it left a particle on two tracks, or joined two particles. */
bool pair_misjudged(const HistoryIndex *index, const TpcMergePair *pair);

#endif
