/* Digits as raw pages of any version, and as a data set. The product itself writes only version 4. */
#ifndef TESTS_SUPPORT_RAW_EVENT_H
#define TESTS_SUPPORT_RAW_EVENT_H

#include "io/event.h"
#include "io/o2/digit.h"
#include "io/o2/pages.h"

typedef struct {
    SectorDigits sectors[TPC_SECTORS];
    Truth truth; /* the particles and collisions that the digits' labels name; may be all zero */
    float bz;
    int frame_bins; /* 0: triggered */
    uint32_t first_orbit;
} RawEvent;

/* In version 1 to 4, wired as link_mapping_invent says. Version 1 rounds charges to whole counts, and the others to
 * quarters. As in O2, time bins and rows go on in the next page where one is full. Free them with pages_free. */
Pages raw_event_pages(const RawEvent *event, int version);

/* Creates a folder with event.0.dump, settings, unit gains and the link mapping. The event has the digits, with their
 * labels, if `with_digits`, and pages unless `pages` is NULL. */
void raw_event_write(const RawEvent *event, bool with_digits, const Pages *pages, const char *folder);

void raw_event_free(RawEvent *event);

#endif
