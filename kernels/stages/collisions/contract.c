/* Collisions are in order of time. All legs of a flight have one time, and that is their collision's if they have one.
 */
#include "stages/collisions/collisions.h"

#include <math.h>

Breach breach_of_collisions(Audit *audit, TrackSet legs, Paths flights, CollisionSet collisions, LegTimes times) {
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, flights.next, legs.count);
    FETCH(audit, times.collision, legs.count);
    FETCH(audit, times.error, legs.count);
    FETCH(audit, times.core_error, legs.count);
    FETCH(audit, collisions.at, collisions.count);
    for (int32_t i = 1; i < collisions.count; i++)
        MUST(collisions.at[i - 1].tick <= collisions.at[i].tick, "collisions are in order of time");
    for (int32_t i = 0; i < legs.count; i++) {
        if (legs.at[i].hits == 0) continue;
        const int32_t collision = times.collision[i], next = flights.next[i];
        MUST(isfinite(times.error[i]) && times.error[i] >= 0, "a time has an error");
        MUST(times.core_error[i] >= 0 && times.core_error[i] <= times.error[i], "its core is no wider");
        MUST(collision >= NONE && collision < collisions.count, "a leg's collision exists");
        MUST(collision == NONE || collisions.at[collision].tick == legs.at[i].time0, "a leg has its collision's time");
        MUST(next == NONE || legs.at[next].time0 == legs.at[i].time0, "the legs of a flight have one time");
    }
    return NO_BREACH;
}
