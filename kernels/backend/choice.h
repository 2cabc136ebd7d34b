/* Which backend a tracker gets. */
#ifndef TPC_CHOICE_H
#define TPC_CHOICE_H

#include "backend/backend.h"

/* Opens the backend that `options` names. For TPC_BACKEND_AUTO that is the first kind of GPU that works, or else the
 * CPU, and `options` then names it; `passed_over` says why a GPU that is there was not taken. `find` gives the
 * backends, as tpc_find_backend does. NULL on failure. */
Device *open_chosen_device(const Backend *(*find)(TpcBackend), TpcTrackerOptions *options, TpcError *passed_over,
                           TpcError *error);

#endif
