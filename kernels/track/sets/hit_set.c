/* See hit_set.h. */
#include "track/sets/hit_set.h"

Planes planes_in(PlaneStarts starts, SectorRange sectors) {
    Planes planes = {.start = starts.on_device, .first = sectors.first * TPC_ROWS, .end = sectors.end * TPC_ROWS};
    const uint32_t *start = starts.on_host;
    if (!start) return planes; /* the run has failed */
    planes.first_item = (int32_t)start[planes.first];
    planes.items = (int32_t)start[planes.end] - planes.first_item;
    for (int plane = planes.first; plane < planes.end; plane++)
        planes.widest = max_int(planes.widest, (int32_t)(start[plane + 1] - start[plane]));
    return planes;
}

void pad_tags(Run *run, uint8_t *tags, int32_t hits) {
    if (tags) device_fill(run->device, tags + hits, TAG_TAKEN, TAG_PADDING);
}
