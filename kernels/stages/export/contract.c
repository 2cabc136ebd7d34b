/* Each flight is listed as one track, and the legs' hits have their places in flight order. */
#include "stages/export/export.h"

Breach breach_of_export(Audit *audit, TrackSet legs, Paths flights, Listing listing) {
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, flights.next, legs.count);
    FETCH(audit, listing.first_leg, listing.count);
    FETCH(audit, listing.track_offset, listing.count + 1);
    FETCH(audit, listing.track_of, legs.count);
    FETCH(audit, listing.leg_offset, legs.count);
    MUST(listing.track_offset[0] == 0 && listing.track_offset[listing.count] == listing.hit_count,
         "the tracks' hits fill the list");
    int32_t unlisted = 0;
    for (int32_t leg = 0; leg < legs.count; leg++) {
        MUST((legs.at[leg].hits == 0) == (listing.track_of[leg] == TPC_NONE),
             "a leg has a track unless it was removed");
        unlisted += legs.at[leg].hits > 0;
    }
    for (int32_t track = 0; track < listing.count; track++) {
        MUST(is_index(listing.first_leg[track], legs.count), "a track starts with a leg");
        int32_t place = listing.track_offset[track];
        for (int32_t leg = listing.first_leg[track]; leg != NONE; leg = flights.next[leg], unlisted--) {
            MUST(listing.track_of[leg] == (uint32_t)track, "the legs of a flight have its track");
            MUST(place <= listing.leg_offset[leg] && listing.leg_offset[leg] < listing.track_offset[track + 1],
                 "a track lists the hits of its legs in flight order");
            place = listing.leg_offset[leg] + 1;
        }
    }
    MUST(unlisted == 0, "every leg that is left is listed");
    return NO_BREACH;
}
