/* run --samples */
#include "io/npz/table.h"
#include "standalone/outputs/run_output.h"

static uint64_t count_samples(const TpcDigits *digits) {
    uint64_t count = 0;
    for (int sector = 0; sector < TPC_SECTORS; sector++) count += digits->count[sector];
    return count;
}

static void add_samples(Table *table, const TpcDigits *digits) {
    const uint64_t rows = count_samples(digits);
    COLUMN(table, uint8_t, sector, rows, 1);
    COLUMN(table, uint8_t, row, rows, 1);
    COLUMN(table, uint8_t, pad, rows, 1);
    COLUMN(table, int32_t, time, rows, 1);
    COLUMN(table, float, charge, rows, 1);
    uint64_t at = 0;
    for (uint8_t number = 0; !table->failed && number < TPC_SECTORS; number++)
        for (uint32_t i = 0; i < digits->count[number]; i++, at++) {
            const TpcDigit *digit = &digits->at[number][i];
            sector[at] = number;
            row[at] = digit->row;
            pad[at] = digit->pad;
            time[at] = digit->time;
            charge[at] = digit->charge;
        }
}

static void add_labels(Table *table, const TpcDigits *digits, const DigitLabels *labels) {
    const uint64_t rows = count_samples(digits);
    COLUMN(table, int32_t, sample_label, rows, 1);
    COLUMN(table, int64_t, label_offset, rows + 1, 1);
    uint64_t count = 0, at = 0;
    for (int sector = 0; sector < TPC_SECTORS; sector++)
        if (labels->start[sector]) count += labels->start[sector][digits->count[sector]] - labels->start[sector][0];
    COLUMN(table, int32_t, label, count, 1);
    for (int sector = 0; !table->failed && sector < TPC_SECTORS; sector++)
        for (uint32_t i = 0; i < digits->count[sector]; i++, at++) {
            const uint32_t *start = labels->start[sector];
            int64_t end = label_offset[at];
            for (uint32_t k = start ? start[i] : 0; start && k < start[i + 1]; k++)
                label[end++] = (int32_t)labels->labels[k];
            sample_label[at] = end > label_offset[at] ? label[label_offset[at]] : -1;
            label_offset[at + 1] = end;
        }
}

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const Event *event = tracked->event;
    if (tracked->result->cluster_count && !count_samples(&event->tpc.digits))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "event %d has no digits for --samples; a simulation has them with 'generate --as digits'",
                        event->index);
    Table table = table_begin(error);
    add_samples(&table, &event->tpc.digits);
    if (event->digit_labels.labels) add_labels(&table, &event->tpc.digits, &event->digit_labels);
    return table_write(&table, string_format("%s/samples.%d.npz", tracked->folder, event->index).text);
}

const RunOutput samples_output = {.read = READ_TRUTH, .add_event = add_event};
