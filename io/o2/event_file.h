/* event.N.dump: a magic, a geometry, and sections in a fixed order. A section is an id and one or 36 groups of a
 * count and that many elements. It has no length, so even skipping one takes its layout. */
#ifndef IO_O2_EVENT_FILE_H
#define IO_O2_EVENT_FILE_H

#include "io/o2/truth_file.h"
#include "tpctrack_o2.h"

enum { GEOMETRY_RUN2 = 1, GEOMETRY_RUN3 = 2 };

enum {
    ID_CARTESIAN_CLUSTERS = 0,
    ID_CARTESIAN_LABELS = 3,
    ID_MC = 4,
    ID_TRD_TRACKLETS = 8,
    ID_RUN2_CLUSTERS = 9,
    ID_CLUSTERS = 10,
    ID_COMPRESSED_CLUSTERS = 12,
    ID_DIGITS = 13,
    ID_RAW_PAGES = 14,
    ID_LABELS = 15,
    ID_DIGIT_LABELS = 16,
    ID_TRD_POINTS = 17,
    ID_TRD_TRIGGERS = 18,
    ID_FRAME_SETTINGS = 19,
};

/* What the first section of this id counts: "TRD tracklets"; NULL if there is no such id. */
const char *event_section_name(int id);

/* Refuses an event whose TPC data are only in the form of Run 2; one without any is merely empty. `name` starts the
 * message. */
bool event_check_trackable(const Event *event, const char *name, TpcError *error);

/* The head of the compressed clusters with which the file starts. False if it has none there, or cannot be read. */
bool event_file_peek_block(const char *path, BlockHead *head);

/* Fills `event`, which is zero but for its index and allocator, and which the caller frees even after a failure. */
bool event_file_read(const char *path, const McFile *mc, const TpcDetector *detector, unsigned parts, Event *event,
                     TpcError *error);

#endif
