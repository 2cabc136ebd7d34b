/* A sector takes three steps, each shared among the threads: the drift by portions of arcs, the electronics by rows,
 * and the merging of the rows by slices of time. All memory serves one sector after another. */
#include "sim/full/digitiser.h"

#include <omp.h>

#include "io/input.h"
#include "io/o2/event_writer.h"
#include "sim/full/electronics.h"

enum { SLICES = 64 };

/* Where a slice of time starts, in each row and in the sector. */
typedef struct {
    size_t in_row[TPC_ROWS], digit, label;
} SliceStart;

/* A thread's own memory. */
typedef struct {
    Avalanches scratch[TPC_ROWS];
    Electronics *electronics; /* NULL until it is needed */
} Worker;

struct Digitiser {
    const Frame *frame;
    Portion portions[PORTIONS];
    Random starts[TPC_SECTORS][PORTIONS];
    PortionAvalanches avalanches[PORTIONS];
    CommonMode common_mode;
    RowDigits rows[TPC_ROWS];
    SliceStart slices[SLICES + 1];
    LIST(Digit) digits;
    LIST(uint32_t) label_start;
    LIST(uint64_t) labels;
    SectorDigits result;
    int threads;
    Worker workers[];
};

Digitiser *digitiser_create(const Frame *frame, TpcError *error) {
    const int threads = omp_get_max_threads();
    Digitiser *digitiser =
        allocate_array(1, sizeof *digitiser + (size_t)threads * sizeof(Worker), "the digitiser", error);
    if (!digitiser) return NULL;
    digitiser->frame = frame;
    digitiser->threads = threads;
    for (int chamber = 0; chamber < SECTOR_CHAMBERS; chamber++) {
        float **loss = &digitiser->common_mode.loss[chamber];
        *loss = allocate_array((uint64_t)frame->sim->time_bins + PULSE_BINS, sizeof **loss, "the common mode", error);
        if (*loss) continue;
        digitiser_destroy(digitiser);
        return NULL;
    }
    drift_cut_portions(frame, digitiser->portions);
#pragma omp parallel for schedule(dynamic)
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        drift_find_starts(frame, sector, digitiser->portions, digitiser->starts[sector]);
    return digitiser;
}

void digitiser_destroy(Digitiser *digitiser) {
    if (!digitiser) return;
    for (int i = 0; i < PORTIONS; i++) avalanches_free(&digitiser->avalanches[i].all);
    for (int row = 0; row < TPC_ROWS; row++) {
        free(digitiser->rows[row].digits.items);
        free(digitiser->rows[row].particles.items);
    }
    for (Worker *worker = digitiser->workers; worker < digitiser->workers + digitiser->threads; worker++) {
        for (int row = 0; row < TPC_ROWS; row++) avalanches_free(&worker->scratch[row]);
        electronics_destroy(worker->electronics);
    }
    for (int chamber = 0; chamber < SECTOR_CHAMBERS; chamber++) free(digitiser->common_mode.loss[chamber]);
    free(digitiser->digits.items);
    free(digitiser->label_start.items);
    free(digitiser->labels.items);
    free(digitiser);
}

static bool drift_all(Digitiser *digitiser, int sector) {
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok) num_threads(digitiser->threads)
    for (int i = 0; i < PORTIONS; i++)
        ok = ok && drift_portion(digitiser->frame, sector, &digitiser->portions[i], digitiser->starts[sector][i],
                                 digitiser->workers[omp_get_thread_num()].scratch, &digitiser->avalanches[i]);
    return ok;
}

static void sum_common_mode(Digitiser *digitiser) {
#pragma omp parallel for schedule(dynamic)
    for (int chamber = 0; chamber < SECTOR_CHAMBERS; chamber++)
        electronics_sum_common_mode(digitiser->frame->sim, chamber, digitiser->avalanches, &digitiser->common_mode);
}

static bool read_rows(Digitiser *digitiser, int sector) {
    if (digitiser->frame->sim->options.common_mode > 0) sum_common_mode(digitiser);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok) num_threads(digitiser->threads)
    for (int row = 0; row < TPC_ROWS; row++) {
        Electronics **own = &digitiser->workers[omp_get_thread_num()].electronics;
        if (!*own) *own = electronics_create(digitiser->frame);
        RowDigits digits = digitiser->rows[row]; /* a copy, as neighbouring rows share a cache line */
        ok = ok && *own &&
             electronics_read_row(*own, sector, row, digitiser->avalanches, &digitiser->common_mode, &digits);
        digitiser->rows[row] = digits;
    }
    return ok;
}

/* ---- merging ---- */

static int slice_time(const Digitiser *digitiser, int slice) {
    return digitiser->frame->sim->time_bins * slice / SLICES;
}

static size_t digits_before(const RowDigits *row, int time) {
    size_t low = 0, high = row->digits.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (row->digits.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int label_count(const DigitParticles *digit) {
    int count = 0;
    for (int i = 0; i < MAX_DIGIT_LABELS; i++) count += digit->particles[i] != TPC_NONE;
    return count;
}

static void find_slices(Digitiser *digitiser) {
    SliceStart *slices = digitiser->slices;
#pragma omp parallel for schedule(dynamic)
    for (int slice = 0; slice < SLICES; slice++) {
        SliceStart end = {0};
        for (int r = 0; r < TPC_ROWS; r++) {
            const RowDigits *row = &digitiser->rows[r];
            end.in_row[r] = digits_before(row, slice_time(digitiser, slice + 1));
            end.digit += end.in_row[r];
            if (!row->particles.count) continue;
            for (size_t i = digits_before(row, slice_time(digitiser, slice)); i < end.in_row[r]; i++)
                end.label += (size_t)label_count(&row->particles.items[i]);
        }
        slices[slice + 1] = end;
    }
    for (int slice = 0; slice < SLICES; slice++) slices[slice + 1].label += slices[slice].label;
}

static void merge_slice(const Digitiser *digitiser, int slice) {
    const SectorDigits *out = &digitiser->result;
    SliceStart next = digitiser->slices[slice];
    for (int time = slice_time(digitiser, slice); time < slice_time(digitiser, slice + 1); time++)
        for (int r = 0; r < TPC_ROWS; r++) {
            const RowDigits *row = &digitiser->rows[r];
            size_t i = next.in_row[r];
            for (; i < row->digits.count && row->digits.items[i].time == time; i++, next.digit++) {
                out->digits[next.digit] = row->digits.items[i];
                if (!out->label_start) continue;
                const DigitParticles *digit = &row->particles.items[i];
                out->label_start[next.digit] = (uint32_t)next.label;
                for (int k = 0; k < label_count(digit); k++)
                    out->labels[next.label++] = o2_label(&digitiser->frame->truth, digit->particles[k]);
            }
            next.in_row[r] = i;
        }
}

static bool merge_rows(Digitiser *digitiser) {
    find_slices(digitiser);
    const SliceStart *end = &digitiser->slices[SLICES];
    const bool truth = digitiser->frame->sim->options.truth;
    if (end->digit >= UINT32_MAX || end->label >= UINT32_MAX || !LIST_RESERVE(&digitiser->digits, end->digit) ||
        (truth &&
         !(LIST_RESERVE(&digitiser->label_start, end->digit + 1) && LIST_RESERVE(&digitiser->labels, end->label))))
        return false;
    digitiser->result = (SectorDigits){.digits = digitiser->digits.items,
                                       .count = (uint32_t)end->digit,
                                       .label_start = digitiser->label_start.items,
                                       .labels = digitiser->labels.items};
    if (truth) digitiser->result.label_start[end->digit] = (uint32_t)end->label;
#pragma omp parallel for schedule(dynamic)
    for (int slice = 0; slice < SLICES; slice++) merge_slice(digitiser, slice);
    return true;
}

const SectorDigits *digitiser_run(Digitiser *digitiser, int sector, TpcError *error) {
    if (drift_all(digitiser, sector) && read_rows(digitiser, sector) && merge_rows(digitiser))
        return &digitiser->result;
    tpc_fail(error, TPC_NO_RESOURCE, "no memory to simulate sector %d", sector);
    return NULL;
}
