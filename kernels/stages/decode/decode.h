/* The stage decode: raw pages or digits become samples, a few sectors at a time, as they arrive on the device. */
#ifndef TPC_DECODE_H
#define TPC_DECODE_H

#include "context/stage.h"
#include "stages/decode/kernels.h"

/* These look at counts and pointers alone. */
bool check_pages(const TpcPages *pages, TpcError *error);
bool check_digits(const TpcDigits *digits, TpcError *error);

typedef struct {
    const TpcEvent *event;
    int32_t last_time_bin; /* that the event reaches, by the end of each stream */

    const DecodeTables *tables; /* the host's copy */
    ReadOut read_out;
    const ChannelGains *channel_gains;      /* for pages, if there are gains */
    uint64_t sector_start[TPC_SECTORS + 1]; /* bytes of input before each sector */
    int parts, sent, decoded;
    const void *arrays[TPC_SECTORS]; /* on the device: a sector's digits, or the pages of the part that it starts */
    Arrival arrivals[TPC_SECTORS];   /* by part */
    uint64_t faults[DECODE_FAULTS], first_fault[DECODE_FAULTS];
    bool has_samples;
} Decoder;

/* For an event of pages or digits, which must last as long as the run. */
Decoder begin_decoding(Run *run, const TpcEvent *event);
/* False after the last part, or a failure. The caller releases the samples and their batches. */
bool decode_next_part(Run *run, Decoder *decoder, SampleSet *samples);
/* Adds the notes on damaged pages. */
void end_decoding(Run *run, const Decoder *decoder, TpcResult *result);

#endif
