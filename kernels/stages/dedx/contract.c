/* Every leg that is left has a finite dE/dx. */
#include "stages/dedx/dedx.h"

#include <math.h>

Breach breach_of_dedx(Audit *audit, TrackSet legs, const Dedx *dedx) {
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, dedx, legs.count);
    for (int32_t i = 0; i < legs.count; i++) {
        if (legs.at[i].hits == 0) continue;
        MUST(isfinite(dedx[i].total) && isfinite(dedx[i].peak) && dedx[i].total >= 0 && dedx[i].peak >= 0,
             "dE/dx is finite and not negative");
        MUST(dedx[i].samples >= 0 && dedx[i].samples <= legs.at[i].last_row - legs.at[i].first_row + 1,
             "a leg has at most one sample in each row");
    }
    return NO_BREACH;
}
