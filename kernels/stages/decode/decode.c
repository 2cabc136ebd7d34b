/* See decode.h. */
#include "stages/decode/decode.h"

#include "stages/decode/page.h"

#include <inttypes.h>
#include <string.h>

DECODE_KERNELS(USE_KERNEL)

/* A period of digits should keep a block busy, and be short against a tile of the cluster finder. */
enum { PERIOD_DIGITS = 8192, SHORTEST_PERIOD = 16 };

bool check_pages(const TpcPages *pages, TpcError *error) {
    uint64_t count = 0;
    for (int stream = 0; stream < STREAMS; stream++) count += pages->stream_pages[stream];
    if (count > TPC_MAX_PAGES)
        return tpc_fail(error, TPC_BAD_INPUT, "the event has %" PRIu64 " raw pages; the limit is %d", count,
                        TPC_MAX_PAGES);
    if (count && !pages->bytes) return tpc_fail(error, TPC_BAD_INPUT, "the event's pages are missing");
    return (uintptr_t)pages->bytes % _Alignof(PageHeader) == 0 ||
           tpc_fail(error, TPC_BAD_INPUT, "the event's pages must start at a multiple of 4 bytes");
}

bool check_digits(const TpcDigits *digits, TpcError *error) {
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        if (digits->count[sector] > TPC_MAX_SECTOR_DIGITS)
            return tpc_fail(error, TPC_BAD_INPUT, "sector %d has %" PRIu32 " digits; the limit is %d", sector,
                            digits->count[sector], TPC_MAX_SECTOR_DIGITS);
        if (digits->count[sector] && !digits->at[sector])
            return tpc_fail(error, TPC_BAD_INPUT, "the digits of sector %d are missing", sector);
    }
    return true;
}

uint64_t raw_bytes_before(const TpcEvent *event, int sector) {
    uint64_t bytes = 0;
    if (event->input == TPC_INPUT_PAGES)
        for (int stream = 0; stream < sector * SECTOR_STREAMS; stream++)
            bytes += (uint64_t)event->pages.stream_pages[stream] * PAGE_BYTES;
    else
        for (int before = 0; before < sector; before++) bytes += event->digits.count[before] * sizeof(TpcDigit);
    return bytes;
}

const void *raw_data_of(const TpcEvent *event, int sector) {
    if (event->input == TPC_INPUT_DIGITS) return event->digits.at[sector];
    return event->pages.bytes ? (const char *)event->pages.bytes + raw_bytes_before(event, sector) : NULL;
}

static void refuse(Run *run, const TpcError *error) { device_fail(run->device, error->status, error->message); }

/* ---- tables ---- */

static void number_by_row(DecodeTables *tables, int region) {
    uint16_t *next = tables->pads[CHANNELS_BY_ROW][region].at;
    for (int row = 0; row < region_rows(region); row++)
        for (int pad = 0; pad < row_pads(&tables->plane, region_first_row(region) + row); pad++)
            *next++ = (uint16_t)(row << 8 | pad);
}

static bool number_by_link(DecodeTables *tables, int region, const TpcPadAddress *mapping, TpcError *error) {
    bool wired[MAX_REGION_ROWS][MAX_ROW_PADS] = {0};
    for (int link = 0; link < region_links(region); link++)
        for (int channel = 0; channel < LINK_CHANNELS; channel++) {
            const TpcPadAddress to = mapping[link_input(region, link, channel)];
            const int row = to.row - region_first_row(region);
            const bool in_region = row >= 0 && row < region_rows(region) && to.pad < row_pads(&tables->plane, to.row);
            if (!in_region || wired[row][to.pad])
                return tpc_fail(
                    error, TPC_BAD_INPUT,
                    "the link mapping leads channel %d of link %d in region %d to pad %d of row %d, which %s", channel,
                    link, region, to.pad, to.row, in_region ? "has a channel already" : "is not in that region");
            wired[row][to.pad] = true;
            tables->pads[CHANNELS_BY_LINK][region].at[link * LINK_CHANNELS + channel] = (uint16_t)(row << 8 | to.pad);
        }
    return true;
}

static const uint8_t *host_page(const TpcPages *pages, int32_t number) {
    return (const uint8_t *)pages->bytes + (int64_t)number * PAGE_BYTES;
}

static void widen_span(Decoder *decoder, int32_t first_bin, int32_t last_bin) {
    decoder->first_time_bin = min_int(decoder->first_time_bin, first_bin);
    decoder->last_time_bin = max_int(decoder->last_time_bin, last_bin);
}

/* By the first sound page of a stream from one of its ends; `step` is the way in from there. */
static void widen_span_by_stream(Decoder *decoder, const DecodeTables *tables, int stream, int step) {
    const int32_t begin = tables->stream_start[stream], end = tables->stream_start[stream + 1];
    for (int32_t number = step > 0 ? begin : end - 1; number >= begin && number < end; number += step) {
        const PageView page = view_page(host_page(&decoder->event->pages, number));
        if (!page.layout.version) continue;
        const int32_t bin =
            (orbit_crossings(page.bytes, tables->first_orbit) + page.first_crossing) / CROSSINGS_PER_BIN;
        widen_span(decoder, bin, step > 0 ? 0 : bin + page.span);
        return;
    }
}

/* The earliest orbit with which a stream starts; any one stream may have had no signal then, or have lost its page. The
 * majority's orbit keeps a damaged header from moving all others out of time. */
static uint32_t earliest_orbit(const TpcPages *pages, const DecodeTables *tables) {
    uint32_t orbits[STREAMS], usual = 0;
    int count = 0, lead = 0;
    for (int stream = 0; stream < STREAMS; stream++) {
        if (!pages->stream_pages[stream]) continue;
        const uint8_t *page = host_page(pages, tables->stream_start[stream]);
        if (view_page(page).fault != NO_DECODE_FAULT) continue;
        const uint32_t orbit = orbits[count++] = header_of(page)->orbit;
        if (!lead) usual = orbit;
        lead += orbit == usual ? 1 : -1;
    }
    uint32_t earlier = 0;
    for (int i = 0; i < count; i++)
        if (usual - orbits[i] < MOST_ORBITS && usual - orbits[i] > earlier) earlier = usual - orbits[i];
    return usual - earlier;
}

static void describe_pages(Run *run, Decoder *decoder, DecodeTables *tables) {
    const TpcPages *pages = &decoder->event->pages;
    TpcError error;
    for (int region = 0; region < REGIONS; region++) {
        number_by_row(tables, region);
        if (run->detector->link_mapping && !number_by_link(tables, region, run->detector->link_mapping, &error))
            refuse(run, &error);
    }
    int32_t *start = tables->stream_start;
    for (int stream = 0; stream < STREAMS; stream++) {

        start[stream + 1] = start[stream] + (int32_t)pages->stream_pages[stream];
    }
    tables->first_orbit = pages->has_first_orbit ? pages->first_orbit : earliest_orbit(pages, tables);
    for (int stream = 0; stream < STREAMS; stream++) {
        widen_span_by_stream(decoder, tables, stream, 1);
        widen_span_by_stream(decoder, tables, stream, -1);
    }
}

static int32_t last_digit_time(const TpcDigits *digits, int sector) {
    const uint32_t count = digits->count[sector];
    return count ? max_int(0, min_int(digits->at[sector][count - 1].time, LAST_TIME_BIN)) : 0;
}

static void describe_digits(Decoder *decoder) {
    const TpcDigits *digits = &decoder->event->digits;
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        if (digits->count[sector]) widen_span(decoder, digits->at[sector][0].time, last_digit_time(digits, sector));
}

static const ChannelGains *gains_by_channel(Run *run, ReadOut read_out) {
    enum { COUNT = TPC_SECTORS * CHANNEL_ORDERS * REGIONS };
    ChannelGains *channel_gains;
    TAKE(run, channel_gains, COUNT);
    LAUNCH(run, order_gains, COUNT, .read_out = read_out, .gains = channel_gains);
    return channel_gains;
}

/* O2 of 2025 applies its limit to clusters alone. */
static int32_t last_bin_read(const Run *run) {
    const bool ignored = tpc_cluster_rules(run->detector, &run->context.settings) == TPC_RULES_OF_2025;
    return run->detector->time_cut > 0 && !ignored ? run->detector->time_cut : LAST_TIME_BIN;
}

Decoder begin_decoding(Run *run, const TpcEvent *event) {
    STAGE(run, "decode");
    Decoder decoder = {.event = event, .first_time_bin = LAST_TIME_BIN};
    const TpcDetector *detector = run->detector;
    DecodeTables *tables = device_take_host(run->device, 1, sizeof *tables);
    if (!tables) return decoder;
    memset(tables, 0, sizeof *tables);
    describe_pad_plane(&tables->plane);
    if (event->input == TPC_INPUT_PAGES)
        describe_pages(run, &decoder, tables);
    else
        describe_digits(&decoder);
    decoder.tables = tables;
    decoder.read_out = (ReadOut){.tables = device_import(run->device, "decoding tables", tables, 1, sizeof *tables),
                                 .has_gains = detector->pad_gains != NULL,
                                 .has_mapping = detector->link_mapping != NULL,
                                 .time_cut = last_bin_read(run)};
    if (detector->pad_gains)
        decoder.read_out.gains = device_import(run->device, "pad gains", detector->pad_gains,
                                               (uint64_t)TPC_SECTORS * SECTOR_PADS, sizeof(float));
    if (detector->pad_gains && event->input == TPC_INPUT_PAGES)
        decoder.channel_gains = gains_by_channel(run, decoder.read_out);

    return decoder;
}

/* ---- samples ---- */

static bool fits_part(Run *run, uint64_t samples) {
    if (samples < INT32_MAX / 2) return true;
    device_fail(run->device, TPC_NO_RESOURCE, "the event is too large: a few sectors have 2^30 samples or more");
    return false;
}

static void decode_pages(Run *run, const Decoder *decoder, const void *const *on_device, DecodeTally *tally,
                         SampleSet *set) {
    const int32_t first = decoder->tables->stream_start[set->first_sector * SECTOR_STREAMS];
    const int32_t count = decoder->tables->stream_start[set->end_sector * SECTOR_STREAMS] - first;
    const PagePart part = {decoder->read_out, on_device[set->first_sector], first};
    PagePlan *plans;
    SCRATCH(run, plans, count);
    LAUNCH(run, plan_pages, (count + GPU_TEAM_SIZE - 1) / GPU_TEAM_SIZE, .part = part, .count = count, .plans = plans,
           .tally = tally);
    DecodeTally room;
    device_download(run->device, &room, tally, sizeof room);
    if (!fits_part(run, room.sample_room)) return;

    Strip *strips;
    ValueString *strings;
    SampleBatch *batches;
    Sample *samples;
    set->batches = TAKE(run, batches, count);
    set->at = TAKE(run, samples, room.sample_room + GPU_GROUP_SAMPLES);
    set->batch_count = count;
    set->mapped = decoder->read_out.has_mapping;
    set->count = (int32_t)room.sample_room;
    SCRATCH(run, strips, room.strip_room);
    SCRATCH(run, strings, room.strip_room);
    LAUNCH(run, walk_pages, count, .part = part, .plans = plans, .strips = strips, .strings = strings,
           .batches = batches, .tally = tally);
    LAUNCH(run, unpack_pages, count, .part = part, .plans = plans, .strips = strips, .strings = strings,
           .gains = decoder->channel_gains, .batches = batches, .samples = samples);
}

static SortDigits plan_digits(const Decoder *decoder, int sector) {
    const int32_t count = (int32_t)decoder->event->digits.count[sector];
    const int32_t bins = last_digit_time(&decoder->event->digits, sector) + 1;
    const int64_t wanted = SHORTEST_PERIOD + (int64_t)PERIOD_DIGITS * bins / (count + 1);
    const int32_t period_bins = wanted < BATCH_BINS ? (int32_t)wanted : BATCH_BINS;
    return (SortDigits){.read_out = decoder->read_out,

                        .sector = sector,
                        .count = count,
                        .period_bins = period_bins,
                        .periods = count ? (bins - 1) / period_bins + 1 : 0};
}

static void decode_digits(Run *run, const Decoder *decoder, const void *const *on_device, DecodeTally *tally,
                          SampleSet *set) {
    uint64_t count = 0;
    for (int sector = set->first_sector; sector < set->end_sector; sector++)
        count += decoder->event->digits.count[sector];
    if (!fits_part(run, count)) return;
    for (int sector = set->first_sector; sector < set->end_sector; sector++)
        set->batch_count += REGIONS * plan_digits(decoder, sector).periods;
    SampleBatch *batches;
    Sample *samples;
    set->batches = TAKE(run, batches, set->batch_count);
    set->at = TAKE(run, samples, count + GPU_GROUP_SAMPLES);
    for (int sector = set->first_sector; sector < set->end_sector && !device_failed(run->device); sector++) {
        SortDigits arguments = plan_digits(decoder, sector);
        arguments.digits = on_device[sector];
        arguments.first_sample = set->count;
        arguments.batches = batches;
        arguments.samples = samples;
        arguments.tally = tally;
        device_launch(run->device, &sort_digits_kernel, &run->context, &arguments, arguments.periods);
        set->count += arguments.count;
        batches += (ptrdiff_t)REGIONS * arguments.periods;
    }
}

/* ---- faults ---- */

static uint64_t offset_of_fault(const Decoder *decoder, DecodeFault fault) {
    return decoder->event->pages.file_offset + decoder->first_fault[fault] * PAGE_BYTES;
}

static void refuse_page(Run *run, const Decoder *decoder, DecodeFault fault, const char *cause) {
    if (!decoder->faults[fault]) return;
    TpcError error;
    tpc_fail(&error, TPC_BAD_INPUT, "the raw page at offset %" PRIu64 " %s", offset_of_fault(decoder, fault), cause);
    refuse(run, &error);
}

static void refuse_digit(Run *run, const Decoder *decoder) {
    if (!decoder->faults[FAULT_BAD_DIGIT]) return;
    const int sector = (int)(decoder->first_fault[FAULT_BAD_DIGIT] >> 32);
    const uint32_t index = (uint32_t)decoder->first_fault[FAULT_BAD_DIGIT];
    const TpcDigit *digit = &decoder->event->digits.at[sector][index];
    const char *cause = "is out of order: time must never fall within a sector";
    if (!(fabsf(digit->charge) < MAX_DIGIT_CHARGE)) cause = "has no possible charge";
    if (digit->time < 0 || digit->time > LAST_TIME_BIN) cause = "lies outside the time bins that a cluster can have";
    if (digit->row >= TPC_ROWS || digit->pad >= row_pads(&decoder->tables->plane, digit->row))
        cause = "lies off the pad plane";
    TpcError error;
    tpc_fail(&error, TPC_BAD_INPUT,
             "digit %" PRIu32 " of sector %d (row %d, pad %d, time bin %" PRId32 ", charge %g) %s", index, sector,
             digit->row, digit->pad, digit->time, digit->charge, cause);
    refuse(run, &error);
}

static void add_faults(Run *run, Decoder *decoder, const DecodeTally *tally) {
    for (int fault = 0; fault < DECODE_FAULTS; fault++) {
        if (!decoder->faults[fault]) decoder->first_fault[fault] = ~tally->first_fault[fault];
        decoder->faults[fault] += tally->faults[fault];
    }
    refuse_page(run, decoder, FAULT_VERSION_5,
                "is of version 5, an experiment that O2's cluster finder refuses too; versions 1 to 4 can be read");
    refuse_page(run, decoder, FAULT_NO_MAPPING,
                "names channels of links, but there is no link mapping. Copy tpczslinkmapping.dump from any data set "
                "of the same origin");
    refuse_digit(run, decoder);
}

void end_decoding(Run *run, const Decoder *decoder) {
    static const char *const NOTES[] = {
        [FAULT_PAGE_DAMAGED] = "damaged pages, read only up to the damage",
        [FAULT_PAGE_OUT_OF_TIME] = "pages left out for times before the first orbit or past 2^18 bins",
        [FAULT_NEXT_PAGE_LOST] = "pages whose last block is dropped, as the next page is missing",
        [FAULT_EARLIER_PAGE_LOST] = "pages before which others of their orbit are missing",
        [FAULT_FOREIGN_PAGE] = "pages left out, as their header names another read-out unit than their stream's"};

    for (int fault = 0; fault < FAULT_VERSION_5; fault++)
        add_note(run, (TpcNote){NOTES[fault], decoder->faults[fault], offset_of_fault(decoder, (DecodeFault)fault)});
    if (decoder->has_samples) return;
    refuse_page(run, decoder, FAULT_PAGE_DAMAGED, "is damaged or of an unknown format, and no page gives a sample");
    refuse_page(run, decoder, FAULT_FOREIGN_PAGE,
                "names another read-out unit than its stream's, and no page gives a sample");
    refuse_page(run, decoder, FAULT_PAGE_OUT_OF_TIME,
                "lies before the first orbit or past 2^18 time bins, and no page gives a sample");
}

SampleSet decode_sectors(Run *run, Decoder *decoder, SectorRange sectors, const void *const on_device[TPC_SECTORS]) {
    STAGE(run, "decode");
    SampleSet samples = {.first_sector = sectors.first, .end_sector = sectors.end};
    if (device_failed(run->device)) return samples;
    DecodeTally *tally, sums;
    SCRATCH_FILLED(run, tally, 1, 0);
    (decoder->event->input == TPC_INPUT_PAGES ? decode_pages : decode_digits)(run, decoder, on_device, tally, &samples);
    device_download(run->device, &sums, tally, sizeof sums);
    add_faults(run, decoder, &sums);
    if (!sums.end_time) samples.count = 0;
    decoder->has_samples |= samples.count > 0;
    samples.first_time = LAST_TIME_BIN - sums.earliest;
    samples.last_time = sums.end_time - 1;
    samples.share_done = (float)(raw_bytes_before(decoder->event, sectors.end) + 1) /
                         (float)(raw_bytes_before(decoder->event, TPC_SECTORS) + 1);

    return samples;
}
