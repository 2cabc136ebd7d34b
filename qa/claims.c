#include "qa/claims.h"

#include <stdlib.h>
#include <string.h>

#include "qa/spans.h"

enum { PLACES_PER_HIT = 8 }; /* in a set of clusters, so that few find their place taken */

typedef struct {
    const QaMatch *match;
    const TpcTracks *tracks;
    uint32_t *first_track, *next_track; /* each particle's list of tracks, which ends with TPC_NONE */
    QaClaims *claims;
} Claiming;

/* A hash table of 2^bits places, with TPC_NONE in the free ones. */
typedef struct {
    uint32_t *places;
    int bits;
} ClusterSet;

static int bits_for(uint32_t hits) { return 64 - __builtin_clzll((uint64_t)hits * PLACES_PER_HIT | 1); }

/* False if it was there already. */
static bool insert(ClusterSet set, uint32_t cluster) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t place = cluster * golden_ratio >> (64 - set.bits);
    for (; set.places[place] != TPC_NONE; place = (place + 1) & ((1ULL << set.bits) - 1))
        if (set.places[place] == cluster) return false;
    set.places[place] = cluster;
    return true;
}

static QaClaims claim(const Claiming *claiming, uint64_t particle, ClusterSet seen) {
    const TpcTracks *tracks = claiming->tracks;
    const uint8_t *verdicts = claiming->match->hits;
    QaClaims claims = {0};
    memset(seen.places, 0xff, sizeof *seen.places << seen.bits);
    for (uint32_t track = claiming->first_track[particle]; track != TPC_NONE; track = claiming->next_track[track])
        for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
            const bool right = tracks->hit_state[hit] & TPC_HIT_ON_TRACK && verdicts[hit] & QA_HIT_RIGHT;
            if (!right || !insert(seen, tracks->hit_cluster[hit])) continue;
            claims.labelled++;
            claims.own += (verdicts[hit] & QA_HIT_OWN) != 0;
        }
    return claims;
}

static bool claim_for_particles(void *context, QaSpan particles) {
    const Claiming *claiming = context;
    const QaParticleMatch *matches = claiming->match->particles;
    uint32_t most = 0;
    for (uint64_t i = particles.first; i < particles.end; i++)
        if (matches[i].right_hits > most) most = matches[i].right_hits;
    uint32_t *places = malloc(sizeof *places << bits_for(most));
    if (!places) return false;
    for (uint64_t i = particles.first; i < particles.end; i++)
        claiming->claims[i] = claim(claiming, i, (ClusterSet){places, bits_for(matches[i].right_hits)});
    free(places);
    return true;
}

static void list_tracks(const Claiming *claiming, uint32_t particles) {
    for (uint32_t i = 0; i < particles; i++) claiming->first_track[i] = TPC_NONE;
    for (uint32_t track = 0; track < claiming->tracks->count; track++) {
        const uint32_t particle = claiming->match->tracks[track].particle;
        if (particle == TPC_NONE) continue;
        claiming->next_track[track] = claiming->first_track[particle];
        claiming->first_track[particle] = track;
    }
}

QaClaims *qa_claims(const QaCensus *census, const QaMatch *match, const TpcTracks *tracks) {
    const uint32_t particles = census->event->truth.particle_count;
    Claiming claiming = {.match = match,
                         .tracks = tracks,
                         .first_track = calloc((size_t)particles + 1, sizeof(uint32_t)),
                         .next_track = calloc(tracks->count + 1, sizeof(uint32_t)),
                         .claims = calloc((size_t)particles + 1, sizeof(QaClaims))};
    bool ok = claiming.first_track && claiming.next_track && claiming.claims;
    if (ok) list_tracks(&claiming, particles);
    ok = ok && qa_in_spans(census->threads, particles, claim_for_particles, &claiming);
    free(claiming.first_track);
    free(claiming.next_track);
    if (ok) return claiming.claims;
    free(claiming.claims);
    return NULL;
}
