/* See recycled.h. */
#include "api/recycled.h"

#include "backend/lifecycle.h"

#include <stdlib.h>
#include <string.h>

/* The array itself, or a copy if it is the device's. Clears `ok` if memory is short. */
static void *secure(RunInput *input, const Device *device, const void *array, uint64_t bytes, bool *ok) {
    if (!device_holds(device, array)) return (void *)array;
    void *copy = malloc(bytes + 1);
    input->copies[input->copy_count++] = copy;
    *ok = *ok && copy;
    return copy ? memcpy(copy, array, bytes) : NULL;
}

bool is_recycled(const Device *device, const TpcEvent *event) {
    return device_holds(device, event) || device_holds(device, event->clusters) ||
           device_holds(device, event->compressed.bytes);
}

bool run_input_secure(RunInput *input, const Device *device, const TpcEvent *event, const TpcTracks *tracks,
                      TpcError *error) {
    *input = (RunInput){.event = *event, .tracks = tracks ? *tracks : (TpcTracks){0}};
    bool ok = true;
    if (event->input == TPC_INPUT_CLUSTERS)
        input->event.clusters =
            secure(input, device, event->clusters, event->plane_start[TPC_PLANES] * sizeof(TpcCluster), &ok);
    if (event->input == TPC_INPUT_COMPRESSED)
        input->event.compressed.bytes = secure(input, device, event->compressed.bytes, event->compressed.size, &ok);
    TpcTracks *own = &input->tracks;
    TPC_EACH_TRACK_ARRAY (array)
        tpc_array_point(own, array,
                        secure(input, device, tpc_array_values(own, array), tpc_array_bytes(own, array), &ok));
    return ok || tpc_fail(error, TPC_NO_RESOURCE, "out of memory for a copy of the tracker's last result");
}

void run_input_free(RunInput *input) {
    for (int i = 0; i < input->copy_count; i++) free(input->copies[i]);
}
