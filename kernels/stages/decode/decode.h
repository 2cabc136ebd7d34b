/* The stage decode: raw pages or digits become samples, a few sectors at a time. */
#ifndef TPC_DECODE_H
#define TPC_DECODE_H

#include "context/stage.h"
#include "stages/decode/kernels.h"

/* These look at counts and pointers alone. */
bool check_pages(const TpcPages *pages, TpcError *error);
bool check_digits(const TpcDigits *digits, TpcError *error);

typedef struct {
    const TpcEvent *event;
    int32_t first_time_bin, last_time_bin; /* that the event spans, by the ends of each stream */

    const DecodeTables *tables; /* the host's copy */
    ReadOut read_out;
    const ChannelGains *channel_gains; /* for pages, if there are gains */

    uint64_t faults[DECODE_FAULTS], first_fault[DECODE_FAULTS];
    bool has_samples;
} Decoder;

/* For an event of pages or digits, which must last as long as the run. */
Decoder begin_decoding(Run *run, const TpcEvent *event);
/* The bytes of pages or digits that come before a sector's. */
uint64_t raw_bytes_before(const TpcEvent *event, int sector);
/* Where a sector's begin, in host memory. */
const void *raw_data_of(const TpcEvent *event, int sector);
/* Sectors come in rising order. `on_device` has, for each of them, where its pages or digits begin; the pages of these
 * sectors follow each other. */
SampleSet decode_sectors(Run *run, Decoder *decoder, SectorRange sectors, const void *const on_device[TPC_SECTORS]);
/* Notes the damaged pages, or refuses an event that has no others. */
void end_decoding(Run *run, const Decoder *decoder);

#endif
