/* Truth matching: which particle a track follows, and what became of each particle.
 *
 *     QaCensus census;  once per event: the clusters of every particle
 *     QaMatch match;    once per track set: final tracks, sector tracks, seeds, ...
 *     qa_census(&census, event, QA_RULES_STRICT, 0, error) && qa_match(&match, &census, tracks, error)
 *
 * Only hits with TPC_HIT_ON_TRACK count. A track's particle is the one with most of its hits, and the track is good
 * if that is at least 90% of them. */
#ifndef QA_MATCH_H
#define QA_MATCH_H

#include "qa/census.h"

typedef enum {
    QA_TRACK_GOOD,  /* of a particle's good tracks, the one with most of its hits; by the strict rules, of its rows */
    QA_TRACK_CLONE, /* one of the others */
    QA_TRACK_FAKE,
    QA_TRACK_SHORT /* too few hits to count */
} QaTrackKind;

typedef struct {
    uint32_t particle; /* TPC_NONE if the track is short or all noise */
    uint32_t hits, right_hits;
    uint32_t right_rows, right_inner_rows; /* the rows that have a right hit; by the strict rules only */
    float purity;                          /* right_hits / hits */
    QaTrackKind kind;
} QaTrackMatch;

typedef struct {
    uint32_t best_track;               /* its QA_TRACK_GOOD one, or TPC_NONE */
    uint32_t good_tracks, fake_tracks; /* good: clones included, so above 1 it is split */
    uint32_t right_hits;               /* on all of these */
    bool lost;                         /* findable, yet without a good track */
} QaParticleMatch;

/* A hit's cluster has a label of its track's particle; and it is one of that particle's own, by qa_label_is_own. */
enum { QA_HIT_RIGHT = 1, QA_HIT_OWN = 2 };

typedef struct {
    QaTrackMatch *tracks;
    QaParticleMatch *particles;
    uint8_t
        *hits; /* by the strict rules only: the QA_HIT_ bits of all hits, on track or not, of tracks with a particle */
} QaMatch;

/* After a failure there is nothing to free. */
bool qa_match(QaMatch *match, const QaCensus *census, const TpcTracks *tracks, TpcError *error);
/* One for each set of rules, from one pass over the hits. */
bool qa_match_by_all_rules(QaMatch matches[QA_RULE_SETS], const QaCensus censuses[QA_RULE_SETS],
                           const TpcTracks *tracks, TpcError *error);
void qa_match_free(QaMatch *match);

#endif
