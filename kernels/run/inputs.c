/* See inputs.h. */
#include "run/inputs.h"

#include "run/survey.h"

/* ---- the caller's clusters ---- */

static uint64_t bytes_of_clusters(const TpcEvent *event) { return event->plane_start[TPC_PLANES] * sizeof(TpcCluster); }

static void open_clusters(Run *run, Input *input) {
    const TpcEvent *event = input->event;
    input->plane_start =
        device_import(run->device, "plane starts", event->plane_start, TPC_PLANES + 1, sizeof *event->plane_start);
    input->clusters = device_expect(run->device, "clusters", event->clusters, bytes_of_clusters(event));
}

/* The byte at which the copy of a sector begins. It is rounded up to a page, since unaligned copies are slower. */
static uint64_t first_byte_of(const TpcEvent *event, int32_t sector) {
    const uint64_t page = 4096, all = bytes_of_clusters(event);
    const uint64_t byte = (event->plane_start[sector * TPC_ROWS] * sizeof(TpcCluster) + page - 1) / page * page;
    return byte < all ? byte : all;
}

static void send_clusters(Run *run, Input *input, SectorRange sectors) {
    const uint64_t first = first_byte_of(input->event, sectors.first), end = first_byte_of(input->event, sectors.end);
    device_send(run->device, input->clusters, input->event->clusters, first, end - first);
}

static void begin_own_clusters(Run *run, Input *input, ClusterSet *clusters) {
    const TpcEvent *event = input->event;
    const int32_t count = (int32_t)event->plane_start[TPC_PLANES];
    *clusters = (ClusterSet){.at = input->clusters,
                             .starts = {input->plane_start, event->plane_start},
                             .capacity = count,
                             .expected = count};
    sample_cluster_times(event, &clusters->first_time, &clusters->last_time);
    run->context.model.measured = measured_in_clusters(event);
}

static void keep_own_clusters(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters) {
    (void)run, (void)input, (void)sectors, (void)clusters;
}

/* ---- pages and digits: each part has buffers of its own, which go back once it is decoded ---- */

/* In collisions. */
enum { PAGE_BYTES_PER_CLUSTER = 21, DIGITS_PER_CLUSTER = 9 };

static uint64_t bytes_of_raw_data(const TpcEvent *event) { return raw_bytes_before(event, TPC_SECTORS); }

static void open_raw_data(Run *run, Input *input) {
    input->decoder = begin_decoding(run, input->event);
    /* O2 does not look how far digits reach when it reads them directly. */
    const bool is_endless = input->event->input == TPC_INPUT_DIGITS && !run->context.settings.round_digits;
    input->finder =
        begin_clusters(run, is_endless ? LAST_TIME_BIN : input->decoder.last_time_bin, input->finder.detail);
}

/* Pages follow each other in the caller's memory, but each sector's digits may lie anywhere. */
static int32_t sectors_per_buffer(const Input *input, SectorRange sectors) {
    return input->event->input == TPC_INPUT_PAGES ? sectors.end - sectors.first : 1;
}

static void send_raw_data(Run *run, Input *input, SectorRange sectors) {
    const TpcEvent *event = input->event;
    const int32_t step = sectors_per_buffer(input, sectors);
    for (int32_t sector = sectors.first; sector < sectors.end; sector += step) {
        const void *host = raw_data_of(event, sector);
        const uint64_t bytes = raw_bytes_before(event, sector + step) - raw_bytes_before(event, sector);
        input->sector_data[sector] = device_expect(run->device, "raw data", host, bytes);
        device_send(run->device, input->sector_data[sector], host, 0, bytes);
    }
}

static void begin_raw_data(Run *run, Input *input, ClusterSet *clusters) {
    const Decoder *decoder = &input->decoder;
    const uint64_t each =
        input->event->input == TPC_INPUT_PAGES ? PAGE_BYTES_PER_CLUSTER : DIGITS_PER_CLUSTER * sizeof(TpcDigit);
    const uint64_t expected = bytes_of_raw_data(input->event) / each;
    const int32_t last_bin = min_int(min_int(decoder->last_time_bin, decoder->read_out.time_cut), LAST_TIME_BIN);
    *clusters = (ClusterSet){.expected = expected < TPC_MAX_CLUSTERS ? (int32_t)expected : TPC_MAX_CLUSTERS,
                             .first_time = max_int(decoder->first_time_bin, 0) * TICKS_PER_BIN,
                             .last_time = last_bin * TICKS_PER_BIN};
    run->context.model.measured = (Measured){.widths = true, .charges = true};
}

static void cluster_raw_data(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters) {
    const SampleSet samples = decode_sectors(run, &input->decoder, sectors, input->sector_data);
    for (int32_t sector = sectors.first; sector < sectors.end; sector += sectors_per_buffer(input, sectors))
        device_drop(run->device, input->sector_data[sector]);
    if (sectors.end == TPC_SECTORS) end_decoding(run, &input->decoder);
    add_clusters(run, &samples, &input->finder, clusters);
    RELEASE(run, samples.at, samples.batches);
}

/* ---- compressed clusters ----
 *
 * The block takes longer to arrive than to decode, so it travels in the order in which it is needed. The strands are
 * followed while the attached clusters' charges are on their way. Only the loose clusters lie by sector. */

/* The block's arrays by the step that needs them. The lists end with NONE. */
static const int STRAND_ARRAYS[] = {ARRAY_strand_length,
                                    ARRAY_qpt_code,
                                    ARRAY_first_row,
                                    ARRAY_first_sector,
                                    ARRAY_first_tick,
                                    ARRAY_first_pad,
                                    ARRAY_row_code,
                                    ARRAY_sector_code,
                                    ARRAY_pad_residual,
                                    ARRAY_time_residual,
                                    NONE};
static const int ATTACHED_ARRAYS[] = {ARRAY_attached_q_total,   ARRAY_attached_q_max,      ARRAY_attached_flags,
                                      ARRAY_attached_sigma_pad, ARRAY_attached_sigma_time, NONE};
static const int LOOSE_ARRAYS[] = {ARRAY_time_code,   ARRAY_pad_code,        ARRAY_loose_q_total,    ARRAY_loose_q_max,
                                   ARRAY_loose_flags, ARRAY_loose_sigma_pad, ARRAY_loose_sigma_time, NONE};

static uint64_t bytes_of_block(const TpcEvent *event) { return event->compressed.size; }

/* Sends the elements from `first` up to `end`, as far as each array has them. */
static void send_elements(Run *run, const Input *input, const int *arrays, uint64_t first, uint64_t end) {
    const BlockHead *head = &input->decompressor->head;
    for (; *arrays != NONE; arrays++) {
        const ArrayShape shape = block_array_shape(head, *arrays);
        const uint64_t all = shape.bytes / shape.element_bytes, count = (end < all ? end : all) - first;
        if (!count) continue;
        const char *host = (const char *)input->event->compressed.bytes + head->offsets[*arrays];
        device_send(run->device, input->block_arrays[*arrays], host, first * shape.element_bytes,
                    count * shape.element_bytes);
    }
}

static void drop_arrays(Run *run, const Input *input, const int *arrays) {
    for (; *arrays != NONE; arrays++) device_drop(run->device, input->block_arrays[*arrays]);
}

static void open_block(Run *run, Input *input) {
    const void *block = input->event->compressed.bytes;
    const BlockHead head = block_head(block);
    BlockArrays arrays = block_arrays(block);
#define EXPECT(name, type, count)                                                                                      \
    input->block_arrays[ARRAY_##name] = arrays.name =                                                                  \
        device_expect(run->device, #name, arrays.name, head.count * sizeof(type));
    BLOCK_ARRAYS(EXPECT)
    input->decompressor = begin_decompressing(run, block, arrays);
    if (!input->decompressor) return;
    send_elements(run, input, STRAND_ARRAYS, 0, UINT64_MAX);
    device_await(run->device, device_sent(run->device));
    follow_strands(run, input->decompressor);
    drop_arrays(run, input, STRAND_ARRAYS);
    send_elements(run, input, ATTACHED_ARRAYS, 0, UINT64_MAX);
    input->attached_arrival = device_sent(run->device);
}

static void send_loose_clusters(Run *run, Input *input, SectorRange sectors) {
    const int32_t *start = input->decompressor->loose_start;
    send_elements(run, input, LOOSE_ARRAYS, (uint64_t)start[sectors.first * TPC_ROWS],
                  (uint64_t)start[sectors.end * TPC_ROWS]);
}

static void begin_block(Run *run, Input *input, ClusterSet *clusters) {
    if (has_time_cut(input->decompressor)) device_await(run->device, device_sent(run->device));
    *clusters = count_clusters(run, input->decompressor);
    run->context.model.measured = measured_in_block(input->event->compressed.bytes);
    device_await(run->device, input->attached_arrival);
    place_attached_clusters(run, input->decompressor);
    drop_arrays(run, input, ATTACHED_ARRAYS);
}

static void complete_clusters(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters) {
    (void)clusters;
    place_loose_clusters(run, input->decompressor, sectors);
    if (sectors.end == TPC_SECTORS) drop_arrays(run, input, LOOSE_ARRAYS);
}

/* ---- any of them ---- */

static const struct {
    uint64_t (*bytes)(const TpcEvent *event);
    void (*open)(Run *run, Input *input);
    void (*send)(Run *run, Input *input, SectorRange sectors);
    void (*begin)(Run *run, Input *input, ClusterSet *clusters);
    void (*make)(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters);
} KINDS[] = {
    [TPC_INPUT_CLUSTERS] = {bytes_of_clusters, open_clusters, send_clusters, begin_own_clusters, keep_own_clusters},
    [TPC_INPUT_PAGES] = {bytes_of_raw_data, open_raw_data, send_raw_data, begin_raw_data, cluster_raw_data},
    [TPC_INPUT_DIGITS] = {bytes_of_raw_data, open_raw_data, send_raw_data, begin_raw_data, cluster_raw_data},
    [TPC_INPUT_COMPRESSED] = {bytes_of_block, open_block, send_loose_clusters, begin_block, complete_clusters}};

uint64_t input_bytes(const TpcEvent *event) { return KINDS[event->input].bytes(event); }

void open_input(Run *run, Input *input, const TpcEvent *event, ClusterDetail detail) {
    *input = (Input){.event = event, .finder.detail = detail};
    KINDS[event->input].open(run, input);
}

bool is_needed_whole(const Input *input) { return input->event->input == TPC_INPUT_COMPRESSED; }

void send_input(Run *run, Input *input, SectorRange sectors) {
    if (!device_failed(run->device)) KINDS[input->event->input].send(run, input, sectors);
}

void begin_input(Run *run, Input *input, ClusterSet *clusters) {
    if (!device_failed(run->device)) KINDS[input->event->input].begin(run, input, clusters);
}

void make_clusters(Run *run, Input *input, SectorRange sectors, ClusterSet *clusters) {
    KINDS[input->event->input].make(run, input, sectors, clusters);
}

void release_clusters(Run *run, const Input *input, const ClusterSet *clusters) {
    if (input->event->input == TPC_INPUT_CLUSTERS)
        device_drop(run->device, clusters->at);
    else
        RELEASE(run, clusters->at);
}
