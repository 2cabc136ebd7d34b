/* The flights are paths of legs, and each leg lies on exactly one. */
#include "stages/loopers/loopers.h"

static Breach breach_of_paths(const TrackSet *legs, Paths paths) {
    for (int32_t leg = 0; leg < legs->count; leg++) {
        const int32_t next = paths.next[leg], previous = paths.previous[leg];
        MUST((next == NONE || (is_index(next, legs->count) && paths.previous[next] == leg)) &&
                 (previous == NONE || (is_index(previous, legs->count) && paths.next[previous] == leg)),
             "the links between legs are mutual");
        MUST(legs->at[leg].hits > 0 || (next == NONE && previous == NONE), "a removed leg is joined to none");
    }
    int32_t on_paths = 0;
    for (int32_t first = 0; first < legs->count; first++) {
        if (paths.previous[first] != NONE) continue;
        for (int32_t leg = first; leg != NONE; leg = paths.next[leg]) on_paths++;
    }
    MUST(on_paths == legs->count, "legs form no ring");
    return NO_BREACH;
}

Breach breach_of_loopers(Audit *audit, TrackSet legs, JoinedLegs joined) {
    Paths paths = joined.flights.paths;
    MUST_KEEP(audit, breach_of_pairs(audit, &joined.pairs, legs.count));
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, paths.next, legs.count);
    FETCH(audit, paths.previous, legs.count);
    return breach_of_paths(&legs, paths);
}
