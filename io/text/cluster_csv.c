#include "io/text/cluster_csv.h"

#include <stdlib.h>

#include "io/cluster_columns.h"
#include "io/o2/event_file.h"
#include "io/o2/truth_file.h"

static const CsvLayout LAYOUT = {.columns = CLUSTER_COLUMNS,
                                 .count = COLUMN_COUNT,
                                 .required = REQUIRED,
                                 .small_column = PAD,
                                 .required_names = "sector, row, pad and time",
                                 .what_it_is_not = "neither an O2 event dump nor a CSV of clusters"};

/* In the file's order. */
typedef struct {
    TpcCluster *clusters;
    uint16_t *planes;
    uint64_t *labels; /* NULL if they are not wanted */
    uint32_t count;
} Rows;

static bool take_row(void *context, const double *values, TpcError *error) {
    Rows *rows = context;
    if (rows->count == TPC_MAX_CLUSTERS)
        return tpc_fail(error, TPC_BAD_INPUT, "the limit is %d clusters", TPC_MAX_CLUSTERS);
    if (rows->labels) rows->labels[rows->count] = values[LABEL] >= 0 ? (uint64_t)values[LABEL] : NOISE_LABEL;
    rows->planes[rows->count] = cluster_from_columns(values, &rows->clusters[rows->count]);
    rows->count++;
    return true;
}

static bool allocate_rows(uint64_t lines, bool with_labels, Rows *rows, TpcError *error) {
    rows->clusters = allocate_array(lines, sizeof *rows->clusters, "the clusters", error);
    rows->planes = allocate_array(lines, sizeof *rows->planes, "the clusters", error);
    if (with_labels) rows->labels = allocate_array(lines, sizeof *rows->labels, "the labels", error);
    return rows->clusters && rows->planes && (rows->labels || !with_labels);
}

static bool give_labels(const Rows *rows, Truth *truth, TpcError *error) {
    truth->label_start = allocate_array(rows->count + 1ULL, sizeof *truth->label_start, "the labels", error);
    for (uint32_t i = 0; truth->label_start && i <= rows->count; i++) truth->label_start[i] = i;
    return truth->label_start && truth_number_labels(truth, rows->labels, rows->count, error);
}

bool cluster_csv_read(CsvSource source, unsigned parts, Event *event, TpcError *error) {
    CsvTable table;
    Rows rows = {0};
    const bool ok = csv_table_open(&table, source, &LAYOUT, error) &&
                    allocate_rows(csv_table_most_rows(&table), parts & READ_TRUTH && table.cell_of[LABEL] != CSV_ABSENT,
                                  &rows, error) &&
                    csv_table_read(&table, take_row, &rows, error) &&
                    (!rows.labels || give_labels(&rows, &event->truth, error)) &&
                    event_arrange(event, rows.clusters, rows.planes, rows.count, error);
    event->section_count[ID_CLUSTERS] = rows.count;
    csv_table_close(&table);
    free(rows.clusters);
    free(rows.planes);
    free(rows.labels);
    return ok;
}

bool cluster_csv_inspect(CsvSource source, CsvNotes *notes, TpcError *error) {
    CsvTable table;
    const bool ok = csv_table_open(&table, source, &LAYOUT, error);
    if (ok) csv_table_notes(&table, notes);
    csv_table_close(&table);
    return ok;
}
