#include "tests/support/finder.h"

#include <stdlib.h>

#include "api/checks.h"
#include "io/text/config.h"
#include "run/chain.h"
#include "sim/random.h"
#include "tests/support/devices.h"
#include "tests/support/helpers.h"
#include "tpctrack_host.h"

/* ---- samples ---- */

void add_digit(RawEvent *event, int sector, int row, int pad, int time, float charge) {
    SectorDigits *to = &event->sectors[sector];
    if ((to->count & (to->count - 1)) == 0) to->digits = reallocarray(to->digits, 2 * to->count + 1, sizeof(Digit));
    REQUIRE(to->digits);
    to->digits[to->count++] = (Digit){.time = time, .charge = charge, .row = (uint8_t)row, .pad = (uint8_t)pad};
}

static int compare_digits(const void *first, const void *second) {
    const Digit *a = first, *b = second;
    if (a->time != b->time) return a->time - b->time;
    return a->pad != b->pad ? b->pad - a->pad : a->row - b->row;
}

void sort_digits_by_time(RawEvent *event) {
    for (SectorDigits *sector = event->sectors; sector < event->sectors + TPC_SECTORS; sector++)
        if (sector->count) qsort(sector->digits, sector->count, sizeof(Digit), compare_digits);
}

static float hard_charge(Random *random, int style) {
    if (random_flat(random) < 0.02) return 0;
    if (style == 0) return (float)(2 + random_bits(random) % 4); /* many equal neighbours, near the thresholds */
    return (float)fmin(random_log_between(random, 1, style == 1 ? 60 : 1500), 1023);
}

RawEvent hard_digits(int seed, int first_bin, int bins) {
    static const int SECTORS[] = {0, 19, 35}, ROWS[] = {0, 8, 16, 17, 63, 71, 72, 80, 112, 140, 151};
    static const double FILLS[] = {0, 0.05, 0.3, 0.6, 1};
    const TpcDetector detector = tpc_detector_nominal();
    RawEvent event = {.bz = 5, .frame_bins = first_bin + bins, .first_orbit = UINT32_MAX - 1};
    Random random = (Random)seed;
    for (int i = 0; i < COUNT_OF(SECTORS) * COUNT_OF(ROWS); i++) {
        const int sector = SECTORS[i % COUNT_OF(SECTORS)], row = ROWS[i / COUNT_OF(SECTORS)];
        double fill = 0;
        int style = 0;
        for (int time = first_bin; time < first_bin + bins; time++) {
            if (time == first_bin || random_flat(&random) < 0.08) {
                fill = FILLS[random_bits(&random) % COUNT_OF(FILLS)];
                style = (int)(random_bits(&random) % 3);
            }
            for (int pad = 0; pad < detector.rows[row].pads; pad++)
                if (random_flat(&random) < fill) add_digit(&event, sector, row, pad, time, hard_charge(&random, style));
        }
    }
    sort_digits_by_time(&event);
    return event;
}

TpcEvent event_of_digits(const RawEvent *event) {
    TpcEvent made = {.input = TPC_INPUT_DIGITS};
    for (int sector = 0; sector < TPC_SECTORS; sector++) {
        made.digits.at[sector] = event->sectors[sector].digits;
        made.digits.count[sector] = event->sectors[sector].count;
    }
    return made;
}

TpcEvent event_of_pages(const Pages *pages, uint32_t first_orbit) {
    TpcEvent made = {.input = TPC_INPUT_PAGES,
                     .pages = {.bytes = pages->pages, .has_first_orbit = true, .first_orbit = first_orbit}};
    memcpy(made.pages.stream_pages, pages->stream_pages, sizeof pages->stream_pages);
    return made;
}

TpcDetector wired_detector(void) {
    static LinkMapping mapping;
    link_mapping_invent(&mapping);
    TpcDetector detector = tpc_detector_nominal();
    detector.link_mapping = mapping.inputs;
    return detector;
}

/* ---- every backend ---- */

typedef struct {
    Device *device;
    TpcResult result;
    TpcError error;
    uint64_t hash;
} Attempt;

static struct {
    const TpcEvent *event;
    const TpcDetector *detector;
    TpcSettings *settings;
    Attempt on_cpu;
} job;

static uint64_t hash_of(const TpcResult *result) {
    const size_t count = result->cluster_count;
    uint64_t hash = tpc_hash_bytes(0, result->clusters->plane_start, sizeof result->clusters->plane_start);
    for (const TpcNote *note = result->notes; note < result->notes + result->note_count; note++)
        hash = tpc_hash_bytes(hash, (uint64_t[]){note->count, note->offset}, sizeof(uint64_t[2]));
    if (count) hash = tpc_hash_bytes(hash, result->cluster_peak, count * sizeof *result->cluster_peak);
    return count ? tpc_hash_bytes(hash, result->clusters->clusters, count * sizeof(TpcCluster)) : hash;
}

static Attempt find_on(const Backend *backend, unsigned debug) {
    Attempt attempt = {.device = open_device(backend, (TpcTrackerOptions){.debug = debug | TPC_DEBUG_GARBAGE})};
    Job finding;
    begin_job(&finding, attempt.device, &(Request){job.detector, job.settings, job.event, TPC_WANT_PEAKS, debug},
              &attempt.result);
    make_all_clusters(&finding);
    if (end_job(&finding, &attempt.error)) attempt.hash = hash_of(&attempt.result);
    return attempt;
}

static void assert_agrees(const Backend *backend) {
    const Attempt attempt = find_on(backend, backend->is_host ? TPC_DEBUG_BASELINE_CPU : TPC_DEBUG_SMALLEST_PARTS);
    ck_assert_str_eq(attempt.error.message, job.on_cpu.error.message);
    ck_assert_uint_eq(attempt.hash, job.on_cpu.hash);
    device_destroy(attempt.device);
}

const TpcResult *find_everywhere(const TpcEvent *event, const TpcDetector *detector, const char *assignments,
                                 TpcError *error) {
    if (!check_event(event, error)) return NULL;
    device_destroy(job.on_cpu.device);
    job.event = event;
    job.detector = detector;
    job.settings = tpc_settings_create();
    String words = string_format("%s", assignments);
    for (char *word = strtok(words.text, " "); word; word = strtok(NULL, " "))
        ck_assert_msg(config_assign(word, job.settings, error), "%s", error->message);
    job.on_cpu = find_on(tpc_cpu_backend(), 0);
    for_each_backend(assert_agrees);
    tpc_settings_destroy(job.settings);
    *error = job.on_cpu.error;
    return error->status ? NULL : &job.on_cpu.result;
}
