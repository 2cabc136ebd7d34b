/* A caller may hand a tracker parts of its own last result: tracks of any stage, clusters, a compressed block. The run
 * takes that memory back before it reads its input, so those parts are copied first. */
#ifndef TPC_RECYCLED_H
#define TPC_RECYCLED_H

#include "backend/device.h"

enum { MOST_RECYCLED_ARRAYS = TPC_TRACK_ARRAY_COUNT + 1 };

typedef struct {
    TpcEvent event;
    TpcTracks tracks;
    void *copies[MOST_RECYCLED_ARRAYS];
    int copy_count;
} RunInput;

/* Whether any part of the event lies in the last result. */
bool is_recycled(const Device *device, const TpcEvent *event);
/* `tracks` may be NULL. Call run_input_free after a failure too. */
bool run_input_secure(RunInput *input, const Device *device, const TpcEvent *event, const TpcTracks *tracks,
                      TpcError *error);
void run_input_free(RunInput *input);

#endif
