/* The clusters of O2's toy generator, which have x, y and z where native ones have a pad and a time. */
#ifndef IO_O2_CARTESIAN_H
#define IO_O2_CARTESIAN_H

#include "io/event.h"
#include "io/input.h"

/* Converted to native clusters, in the file's order. One that no pad and time can express has NO_PLANE. */
typedef struct {
    TpcCluster *clusters;
    uint16_t *planes;
    uint32_t count;
    uint64_t label_offset;
} Cartesian;

/* Appends the `count` clusters of one sector. */
bool cartesian_read(Input *input, const TpcDetector *detector, int sector, uint32_t count, Cartesian *cartesian,
                    TpcError *error);
bool cartesian_read_labels(Input *input, uint32_t count, Cartesian *cartesian, Truth *truth, TpcError *error);
/* Checks the labels against the particles, which come later in the file, and gives the event its clusters. */
bool cartesian_finish(const Input *input, const Cartesian *cartesian, Event *event, TpcError *error);
void cartesian_free(Cartesian *cartesian);

#endif
