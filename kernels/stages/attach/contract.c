/* Every hit has a class, and a leg unless it is unattached. Those that a leg accepts are on a track. */
#include "stages/attach/attach.h"

Breach breach_of_attach(Audit *audit, int32_t hits, TrackSet legs, Owners owners) {
    FETCH(audit, owners.of_hit, hits);
    FETCH(audit, owners.won, legs.count);
    for (int32_t hit = 0; hit < hits; hit++) {
        const int32_t kind = owner_class(owners.of_hit[hit]), leg = owner_leg(owners.of_hit[hit]);
        MUST(is_index(kind, TPC_CLASS_COUNT), "a hit has a class");
        MUST(is_index(leg, legs.count) == (kind != TPC_CLASS_UNATTACHED), "a hit has a leg unless it is unattached");
        if (kind == TPC_CLASS_ON_TRACK) owners.won[leg]--;
    }
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, legs.row_hits, legs.rows_used);
    for (const Track *leg = legs.at; leg < legs.at + legs.count; leg++) {
        MUST(owners.won[leg - legs.at] == 0, "a leg has won as many hits as it owns");
        for (int32_t row = leg->first_row; row <= leg->last_row && leg->hits > 0; row++) {
            const RowHit row_hit = legs.row_hits[leg->row_hits + row];
            if (row_hit.hit == NONE || !IS_ACCEPTED(row_hit.info)) continue;
            MUST(owner_class(owners.of_hit[row_hit.hit]) == TPC_CLASS_ON_TRACK, "an accepted hit is on a track");
        }
    }
    return NO_BREACH;
}
