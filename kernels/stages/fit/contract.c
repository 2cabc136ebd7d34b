/* Every leg that is left has three sound states and a chi2. */
#include "stages/fit/fit.h"

#include "track/sets/contract.h"

#include <math.h>

Breach breach_of_fit(Audit *audit, TrackSet legs, const TrackFit *fits) {
    FETCH(audit, legs.at, legs.count);
    FETCH(audit, fits, legs.count);
    for (int32_t i = 0; i < legs.count; i++) {
        if (legs.at[i].hits == 0) continue;
        const TrackFit *fit = &fits[i];
        MUST_KEEP(audit, breach_of_state(&fit->inner));
        MUST_KEEP(audit, breach_of_state(&fit->outer));
        MUST_KEEP(audit, breach_of_state(&fit->reference));
        MUST(isfinite(fit->chi2) && fit->chi2 >= 0 && fit->ndf >= 0, "a fit has a chi2 and degrees of freedom");
    }
    return NO_BREACH;
}
