/* Packs digits into dense raw pages (version 4), the format of the detector's data.
 *
 *     PageEncoder encoder;
 *     Pages pages = {0};
 *     page_encoder_init(&encoder, &mapping, first_orbit, &error);
 *     page_encoder_add_sector(&encoder, sector, &digits, &pages, &error);      for rising sectors
 *
 * A sector is shared among the threads, orbit by orbit. */
#ifndef IO_O2_PAGE_ENCODER_H
#define IO_O2_PAGE_ENCODER_H

#include "io/o2/digit.h"
#include "io/o2/pages.h"

enum { UNWIRED = UINT8_MAX };

typedef struct {
    uint8_t stream; /* within the sector; UNWIRED beyond the row's end */
    uint8_t link, channel;
} PadWire;

typedef struct {
    uint32_t first_orbit;
    PadWire wires[TPC_ROWS][MAX_ROW_PADS];
} PageEncoder;

/* Fails unless the mapping gives each pad one channel, in the pad's own region. */
bool page_encoder_init(PageEncoder *encoder, const LinkMapping *mapping, uint32_t first_orbit, TpcError *error);

/* Charges are rounded to quarters of an ADC count, and wrap at 1024 as in O2. Fails on digits that are out of order,
 * off the pad plane, twice in one cell, or of a charge that is negative or no number. */
bool page_encoder_add_sector(const PageEncoder *encoder, int sector, const SectorDigits *digits, Pages *pages,
                             TpcError *error);

#endif
