/* trdlabels.N.dump: the particle behind each TRD tracklet of event N. O2's dumps no longer have this truth, so the
 * file is our own: "TRDL", a u32 version, a u32 count, and per tracklet a u32 particle index or TPC_NONE for noise. */
#ifndef IO_O2_TRD_LABELS_H
#define IO_O2_TRD_LABELS_H

#include "io/event.h"
#include "io/string_value.h"

String trd_labels_name(const Event *event);
bool trd_labels_write(const char *folder, const Event *event, TpcError *error);
/* Sets truth.tracklet_labels, if the file exists and the event has both tracklets and particles. */
bool trd_labels_read(const char *folder, Event *event, TpcError *error);

#endif
