/* Everything that the history holds about one track or one particle, and what went wrong with it. */
#ifndef QA_EXPLAIN_DIAGNOSIS_H
#define QA_EXPLAIN_DIAGNOSIS_H

#include "qa/explain/phrases.h"

/* A track alone, or a particle with all its tracks, of which `track` comes first (TPC_NONE: its best). */
typedef struct {
    uint32_t track, particle;
} Subject;

#define NO_SUBJECT ((Subject){TPC_NONE, TPC_NONE})

typedef struct {
    Subject subject;
    uint32_t track, particle; /* the subject's first track and its particle, or TPC_NONE */
    Numbers tracks;
    Numbers pieces; /* of these tracks, and those of a particle that ended up elsewhere */
    Numbers pairs;  /* every candidate pair of these pieces; wrong decisions first, then by verdict and chi2 */
    Phrase finding; /* the diagnosis in a sentence or two; empty without truth */
} Dossier;

/* Fails if there is no such track or particle. After a failure there is nothing to free. */
bool dossier_compile(Dossier *dossier, const Inquiry *inquiry, Subject subject, TpcError *error);
void dossier_free(Dossier *dossier);
static inline bool dossier_empty(const Dossier *dossier) {
    return dossier->track == TPC_NONE && dossier->particle == TPC_NONE;
}

bool subject_check(const Inquiry *inquiry, Subject subject, TpcError *error);
/* The position of a number in a list, or -1. */
int numbers_find(Numbers numbers, uint32_t number);

/* True if the pair should have gone the other way: it left a particle on two tracks, or joined two particles. */
bool pair_misjudged(const Inquiry *inquiry, const TpcMergePair *pair);
/* "same particle", "particles 4 and 9"; empty if it is not known. */
Phrase pair_truth_phrase(const Inquiry *inquiry, const TpcMergePair *pair);

#endif
