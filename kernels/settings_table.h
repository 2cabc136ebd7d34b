/* Every setting. The struct, the parser, the help, the config file and the run record all come from this table:
 *
 *   SWITCH(name, default, help)             INTEGER(name, default, min, max, help)
 *   CHOICE(name, default, "a|b|c", help)    REAL(name, default, min, max, help) */
#ifndef TPC_SETTINGS_TABLE_H
#define TPC_SETTINGS_TABLE_H

#include "math/prelude.h"

/* clang-format off */
#define TPC_SETTINGS(SWITCH, INTEGER, REAL, CHOICE) \
    INTEGER(min_hits, 10, 3, 152, "fewest hits of a track") \
    REAL(merge_chi2, 30, 0, 1000, "largest chi2 of two sector tracks that merge") \
    SWITCH(rebuild, 1, "choose every track's hits again with the fitted track in hand") \
    SWITCH(dedx, 1, "measure dE/dx") \
    CHOICE(follow_loopers, 2, "off|fit|pass", "claim the clusters on a looper's path: not at all, in the last fit, or in a pass of their own")
/* clang-format on */

#define TPC_WHOLE_FIELD(name, ...) int32_t name;
#define TPC_REAL_FIELD(name, ...) float name;
struct TpcSettings {
    TPC_SETTINGS(TPC_WHOLE_FIELD, TPC_WHOLE_FIELD, TPC_REAL_FIELD, TPC_WHOLE_FIELD)
};

/* Kernels read settings only through this, so that run-time compilation can make them constants. */
#ifndef SETTING
#define SETTING(w, name) ((w)->settings.name)
#endif

#endif
