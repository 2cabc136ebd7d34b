/* See schedule.h. */
#include "run/schedule.h"

#include "run/contracts.h"
#include "run/result.h"

/* ---- parts ---- */

enum { SIDE_SECTORS = TPC_SECTORS / 2 };

/* A part costs some tens of calls and a few waits, which pays only if it takes about half a millisecond to arrive.
 * Beyond the usual number, parts only get more to bound the memory that decoding takes. */
enum { LEAST_PART_BYTES = 24 << 20, USUAL_PART_SECTORS = 3, MOST_PART_BYTES = 384 << 20 };

/* A divisor of a side's sectors, so that a part ends with side A; or all sectors. */
static int32_t sectors_per_part(const Job *job, uint64_t wanted_bytes) {
    static const int32_t CHOICES[] = {TPC_SECTORS, SIDE_SECTORS, 9, 6, USUAL_PART_SECTORS, 2};
    if (job->request.debug & TPC_DEBUG_SMALLEST_PARTS) return 1;
    const uint64_t bytes = input_bytes(job->request.event) / TPC_SECTORS;
    for (size_t i = 0; i < sizeof CHOICES / sizeof *CHOICES; i++)
        if (bytes * (uint64_t)CHOICES[i] < (CHOICES[i] > USUAL_PART_SECTORS ? wanted_bytes : MOST_PART_BYTES))
            return CHOICES[i];
    return 1;
}

static SectorRange sectors_of(const Parts *parts, int part) {
    return (SectorRange){parts->first_sector[part], parts->first_sector[part + 1]};
}

/* Sends the parts that begin before this sector. */
static void send_parts_before(Job *job, int32_t sector) {
    Parts *parts = &job->parts;
    for (; parts->sent < parts->count && parts->first_sector[parts->sent] < sector; parts->sent++) {
        send_input(&job->run, &job->input, sectors_of(parts, parts->sent));
        parts->arrivals[parts->sent] = device_sent(job->run.device);
    }
}

void begin_parts(Job *job) {
    Parts *parts = &job->parts;
    open_input(&job->run, &job->input, job->request.event, wants(job, TPC_WANT_PEAKS) ? WITH_PEAKS : WITHOUT_PEAKS);
    const bool is_whole = is_needed_whole(&job->input);
    const int32_t step = sectors_per_part(job, is_whole ? MOST_PART_BYTES : 2 * LEAST_PART_BYTES);
    /* Side C arrives while the device is busy, so small parts would gain it nothing. */
    const int32_t later_step = min_int(sectors_per_part(job, MOST_PART_BYTES), SIDE_SECTORS);
    for (int32_t sector = 0; sector < TPC_SECTORS; sector += sector < SIDE_SECTORS ? step : later_step)
        parts->first_sector[parts->count++] = sector;
    parts->first_sector[parts->count] = TPC_SECTORS;
    send_parts_before(job, is_whole ? TPC_SECTORS : step + 1);
    begin_input(&job->run, &job->input, &job->made.clusters);
}

/* The link must stay busy while the host waits for counts, and all through the search of side A. So, once the first
 * kernels are launched, the transfers keep a side ahead. */
bool next_part(Job *job, SectorRange *part) {
    Parts *parts = &job->parts;
    if (parts->handed_out == parts->count || device_failed(job->run.device)) return false;
    *part = sectors_of(parts, parts->handed_out);
    send_parts_before(job, part->end + (part->first > 0 ? SIDE_SECTORS : 0));
    device_await(job->run.device, parts->arrivals[parts->handed_out++]);
    return true;
}

/* Side A goes ahead in a large event, as the device would otherwise wait for side C. That costs each round the time of
 * its longest track twice. Debug rows number the seeds of a round, so with them both sides go together. */
bool sides_are_ready(Job *job, SectorRange *sides) {
    const Products *made = &job->made;
    const bool goes_ahead = made->part.end == SIDE_SECTORS && !is_needed_whole(&job->input) &&
                            !wants(job, TPC_WANT_DEBUG_ROWS) &&
                            2 * (int64_t)made->prepared.hits.count >= job->request.settings->head_start_clusters;
    if (made->part.end < TPC_SECTORS && !goes_ahead) return false;
    send_parts_before(job, TPC_SECTORS);
    *sides = (SectorRange){job->parts.searched_sectors, made->part.end};
    job->parts.searched_sectors = made->part.end;
    return true;
}

/* ---- downloads and memory ---- */

static void retire_clusters(Job *job) {
    job->result->cluster_count = (uint32_t)job->made.prepared.hits.count;
    if (wants(job, TPC_WANT_CLUSTERS)) write_clusters(job);
    write_peaks(job);
    if (!job->request.settings->compress) release_clusters(&job->run, &job->input, &job->made.clusters);
}

/* What is still in use at the end goes back when the next run begins. */
static void retire(Job *job, Step step) {
    Run *run = &job->run;
    Products *made = &job->made;
    TpcResult *result = job->result;
    switch (step) {
    case MADE_HITS:
        if (made->part.end == TPC_SECTORS) retire_clusters(job);
        break;
    case ENDED_PASS:
        release_segments(run, &made->segments);
        if (made->pass.origins.on == ON_LEFTOVER_HITS) release_leftovers(run, &made->pass);
        break;
    case MADE_MERGED_TRACKS:
        RELEASE(run, made->sector_tracks.at, made->merged.end_fits, made->merged.pairs.at, made->merged.pairs.ends,
                made->merged.collected_of);
        break;
    case MADE_FLIGHTS: RELEASE(run, made->joined.pairs.at, made->joined.pairs.ends, made->joined.beam_turns); break;
    case MADE_TRD_MATCHES: release_tracks(run, &made->merged.tracks); break;
    case MADE_BLOCK_PART: write_block_part(job); break;
    case MADE_OWNERS: RELEASE(run, made->prepared.hits.tags, made->prepared.hits.cell_start); break;
    case MADE_CLUSTER_OWNERS:
        result->cluster_track = EXPORT(run, made->cluster_owners.track, result->cluster_count);
        result->cluster_class = EXPORT(run, made->cluster_owners.kind, result->cluster_count);
        result->cluster_fate = EXPORT(run, made->cluster_owners.fate, result->cluster_count);
        break;
    case MADE_TIMES: RELEASE(run, made->outlines.clues); break;
    default: break;
    }
}

void after(Job *job, Step step) {
    if (!device_failed(job->run.device)) write_tracks(job, step);
    if (!device_failed(job->run.device)) check_contracts(job, step);
    if (device_failed(job->run.device)) return;
    record_step(&job->run, &job->recorder, step, &job->made);
    retire(job, step);
}
