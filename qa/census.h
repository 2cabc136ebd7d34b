/* The clusters of every particle, and whether it can be found. Particles have the numbers of the event's truth. */
#ifndef QA_CENSUS_H
#define QA_CENSUS_H

#include "io/event.h"

typedef enum {
    QA_RULES_FIELD,  /* a cluster with n labels counts 1/n; only charged e, mu, pi, K and p are eligible */
    QA_RULES_STRICT, /* it counts whole; a track needs 8 hits; in generated data a decay muon counts as its parent */
    QA_RULE_SETS
} QaRules;

enum {
    QA_ENTERING_CLUSTERS = 10,
    QA_FINDABLE_CLUSTERS = 70,
    QA_INNER_ROWS = 20,
    QA_WHOLE_WEIGHT = 2520 /* 1/n of it is a whole number for up to ten labels */
};
#define QA_MAX_ETA 0.9

/* A set of pad rows. How much of a particle was found is counted in rows, since it may leave two clusters in one. */
typedef struct {
    uint64_t bits[(TPC_ROWS + 63) / 64];
} QaRows;

static inline void qa_add_row(QaRows *rows, unsigned row) { rows->bits[row / 64] |= 1ULL << row % 64; }

uint32_t qa_count_rows(const QaRows *rows);
uint32_t qa_count_inner_rows(const QaRows *rows); /* among the first QA_INNER_ROWS */

typedef struct {
    uint32_t clusters;
    QaRows rows;        /* those in which it has a cluster */
    uint64_t weight;    /* QA_WHOLE_WEIGHT / n for each cluster with n labels */
    uint32_t counts_as; /* itself, or the parent of a decay muon */
    float pt, eta;      /* where it enters the TPC; 0 if that is not known */
    bool primary;
    bool eligible; /* it enters the TPC, with enough clusters to enter the figures */
    bool enough;   /* eligible, with enough clusters to be found */
    bool findable; /* enough, and within QA_MAX_ETA */
} QaParticle;

typedef struct {
    const Event *event;
    QaRules rules;
    int threads;
    bool muons_folded;     /* the rule for decay muons applies */
    QaParticle *particles; /* event->truth.particle_count of them */
} QaCensus;

/* Fails on an event without truth. With labels alone, every particle is taken as a central primary.
 * `threads` 0 means all cores. The census points to `event`. After a failure there is nothing to free. */
bool qa_census(QaCensus *census, const Event *event, QaRules rules, int threads, TpcError *error);
/* One for each set of rules, from one pass over the clusters. */
bool qa_census_by_all_rules(QaCensus censuses[QA_RULE_SETS], const Event *event, int threads, TpcError *error);
void qa_census_free(QaCensus *census);

/* The particle of entry `label` of the truth's labels, which belongs to `cluster`. TPC_NONE for noise, and for a
 * particle that an earlier label of the cluster has named already. */
static inline uint32_t qa_label_particle(const QaCensus *census, uint32_t cluster, uint32_t label) {
    const Truth *truth = &census->event->truth;
    if (truth->labels[label] == TPC_NONE) return TPC_NONE;
    const uint32_t particle = census->particles[truth->labels[label]].counts_as;
    for (uint32_t earlier = truth->label_start[cluster]; earlier < label; earlier++)
        if (truth->labels[earlier] != TPC_NONE && census->particles[truth->labels[earlier]].counts_as == particle)
            return TPC_NONE;
    return particle;
}

/* Whether the cluster is one of its particle's own, which a track should find. A wide label, beyond the first, still
 * makes a hit right, but by the strict rules it does not count towards the particle's clusters and rows. */
static inline bool qa_label_is_own(const QaCensus *census, uint32_t cluster, uint32_t label) {
    const Truth *truth = &census->event->truth;
    return !truth->wide_labels || census->rules != QA_RULES_STRICT || label == truth->label_start[cluster];
}

/* The entry of the truth's labels by which `cluster` belongs to `particle`, or TPC_NONE if it does not. */
uint32_t qa_find_label(const QaCensus *census, uint32_t cluster, uint32_t particle);

#endif
