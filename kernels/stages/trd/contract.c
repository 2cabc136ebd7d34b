/* A match has a trigger that is in use, tracklets of that trigger, and a sound state. */
#include "stages/trd/trd.h"

#include "track/sets/contract.h"

static Breach breach_of_match(const TpcTrdData *data, const TrdMatch *match) {
    const int32_t trigger = match->trigger;
    MUST(is_index(trigger, data->trigger_count) && data->trigger_used[trigger], "a match has a trigger that is in use");
    const int64_t end =
        trigger + 1 < (int64_t)data->trigger_count ? data->trigger_first[trigger + 1] : (int64_t)data->tracklet_count;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        const int32_t tracklet = match->tracklets[layer];
        MUST(tracklet == NONE || (tracklet >= data->trigger_first[trigger] && tracklet < end),
             "a match's tracklets are those of its trigger");
    }
    return breach_of_state(&match->outer);
}

Breach breach_of_trd(Audit *audit, const TpcTrdData *data, TrackSet legs, const TrdMatch *matches) {
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, matches, legs.count);
    for (int32_t i = 0; i < legs.count; i++)
        if (legs.at[i].hits > 0 && matches[i].trigger != NONE) MUST_KEEP(audit, breach_of_match(data, &matches[i]));
    return NO_BREACH;
}
