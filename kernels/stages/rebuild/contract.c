/* Each merged track is a sound leg with enough hits, or was removed for a reason. */
#include "stages/rebuild/rebuild.h"

#include "track/sets/contract.h"

Breach breach_of_rebuild(Audit *audit, const HitSet *hits, int32_t merged_tracks, Legs legs) {
    MUST(legs.tracks.count == merged_tracks, "there is a leg for each merged track");
    MUST_KEEP(audit, breach_of_tracks(audit, hits, &legs.tracks));
    FETCH(audit, legs.removals, legs.tracks.count);
    for (int32_t i = 0; i < legs.tracks.count; i++) {
        const int32_t kept = legs.tracks.at[i].hits;
        MUST((kept == 0) == (legs.removals[i].kind != REMOVAL_NONE),
             "a leg has either hits or a reason for its removal");
        MUST(kept == 0 || kept >= audit->run->context.settings.min_hits, "a leg has at least min_hits hits");
    }
    return NO_BREACH;
}
