/* How pads are wired to the read-out, which is the same in every sector.
 *
 * A sector has ten regions of pad rows, each read by one unit. A link brings 80 channels of a region to its unit. The
 * unit has two endpoints, which share its links and each write a stream of pages. A front-end card serves one link in
 * each of two neighbouring regions, and the link mapping says which pad each of its inputs is. */
#ifndef IO_O2_WIRING_H
#define IO_O2_WIRING_H

#include "tpctrack.h"

enum { REGIONS = 10, ENDPOINTS = 2, SECTOR_STREAMS = REGIONS * ENDPOINTS, STREAMS = TPC_SECTORS * SECTOR_STREAMS };
enum { LINK_CHANNELS = 80, MAX_REGION_LINKS = 20, MAX_ROW_PADS = 138, SECTOR_PADS = 14560 };
enum { CARDS = 91, CARD_INPUTS = 256 };

typedef TpcPadAddress PadAddress;

/* The payload of tpczslinkmapping.dump. */
typedef struct {
    PadAddress inputs[CARDS * CARD_INPUTS];
} LinkMapping;

/* For `region` = REGIONS it is TPC_ROWS. */
int region_first_row(int region);
int region_links(int region);
int link_endpoint(int region, int link);
PadAddress link_mapping_pad(const LinkMapping *mapping, int region, int link, int channel);

/* A mapping of our own, which is not the detector's. As there, a link serves a strip of pads across its region's rows,
 * so that pages come out about as full. */
void link_mapping_invent(LinkMapping *mapping);

#endif
