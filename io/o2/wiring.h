/* The link mapping, which says which pad each channel of the read-out is. */
#ifndef IO_O2_WIRING_H
#define IO_O2_WIRING_H

#include "tpctrack_o2.h"

typedef TpcPadAddress PadAddress;

/* The payload of tpczslinkmapping.dump. */
typedef struct {
    PadAddress inputs[CARDS * CARD_INPUTS];
} LinkMapping;

int link_endpoint(int region, int link);
PadAddress link_mapping_pad(const LinkMapping *mapping, int region, int link, int channel);

/* A mapping of our own, which is not the detector's. As there, a link serves a strip of pads across its region's rows,
 * so that pages come out about as full. */
void link_mapping_invent(LinkMapping *mapping);

#endif
