/* Stands in for display.c in a build without the GL packages. */
#include "display/display.h"

bool display_check(const DisplayOptions *options, TpcError *error) {
    return !display_wanted(options) ||
           tpc_fail(error, TPC_NO_RESOURCE,
                    "this build has no display: install the packages in docs/install.md and configure with "
                    "-DTPC_DISPLAY=ON. `tpctrack explain` works without them");
}

bool display_run(const DisplayInput *input, const DisplayOptions *options, TpcError *error) {
    (void)input;
    return display_check(options, error);
}
