#include "io/npz/cluster_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/cluster_columns.h"
#include "io/input.h"
#include "io/npz/table.h"
#include "io/npz/truth_table.h"
#include "io/o2/event_file.h"

enum { DROPPED_SECTOR = -1 };

typedef struct {
    const char *path;
    const NpzArray *columns[COLUMN_COUNT]; /* NULL for one that is absent */
    uint32_t count;
} Columns;

/* The labels are in the table of truth. */
static bool is_column(const char *name) {
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (column != LABEL && npz_member_is(name, CLUSTER_COLUMNS[column].name)) return true;
    return npz_member_is(name, "format");
}

static bool find_columns(const Npz *archive, Columns *table, TpcError *error) {
    for (int column = 0; column < COLUMN_COUNT; column++) {
        const char *name = CLUSTER_COLUMNS[column].name;
        const NpzArray *array = table->columns[column] = npz_find(archive, name);
        if (!array && column < REQUIRED)
            return tpc_fail(error, TPC_BAD_INPUT, "%s is not a table of clusters: it has no array '%s'", table->path,
                            name);
        if (array && !npz_check_shape(table->path, array, table->columns[SECTOR]->rows, 1, error)) return false;
    }
    const uint64_t rows = table->columns[SECTOR]->rows;
    table->count = (uint32_t)rows;
    return rows <= TPC_MAX_CLUSTERS || tpc_fail(error, TPC_BAD_INPUT, "%s has %" PRIu64 " clusters; the limit is %d",
                                                table->path, rows, TPC_MAX_CLUSTERS);
}

static bool read_row(const Columns *table, uint32_t row, TpcCluster *cluster, uint16_t *plane, TpcError *error) {
    *plane = NO_PLANE;
    if (npz_value(table->columns[SECTOR], row) == DROPPED_SECTOR) return true;
    double value[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++) {
        const NpzArray *array = table->columns[column];
        value[column] = array ? npz_value(array, row) : NAN;
        if (array && !number_column_holds(&CLUSTER_COLUMNS[column], value[column]))
            return tpc_fail(error, TPC_BAD_INPUT, "%s: entry %" PRIu32 " of '%s' is %.9g; it must be %s", table->path,
                            row, array->name, value[column], number_column_range(&CLUSTER_COLUMNS[column]).text);
    }
    *plane = cluster_from_columns(value, cluster);
    return true;
}

/* The first bad row is read again, for its message. */
static bool convert_rows(const Columns *table, TpcCluster *clusters, uint16_t *planes, TpcError *error) {
    uint32_t bad = table->count;
#pragma omp parallel for reduction(min : bad) if (table->count > WORTH_THREADS)
    for (uint32_t row = 0; row < table->count; row++)
        if (row < bad && !read_row(table, row, &clusters[row], &planes[row], NULL)) bad = row;
    return bad == table->count || read_row(table, bad, &clusters[bad], &planes[bad], error);
}

static bool read_rows(const Columns *table, Event *event, TpcError *error) {
    TpcCluster *clusters = allocate_array(table->count, sizeof *clusters, "the clusters", error);
    uint16_t *planes = clusters ? allocate_array(table->count, sizeof *planes, "the clusters", error) : NULL;
    const bool ok = planes && convert_rows(table, clusters, planes, error) &&
                    event_arrange(event, clusters, planes, table->count, error);
    free(clusters);
    free(planes);
    return ok;
}

static bool read_truth(const Columns *table, Event *event, TpcError *error) {
    const String path = path_join(path_parent(table->path).text, string_format("truth.%d.npz", event->index).text);
    return !path_exists(path.text) || truth_table_read(path.text, table->count, event, error);
}

bool cluster_table_read(const char *path, unsigned parts, Event *event, TpcError *error) {
    Npz archive;
    if (!table_read(path, is_column, &archive, error)) return false;
    Columns table = {.path = path};
    const bool ok = find_columns(&archive, &table, error) &&
                    (!(parts & READ_TRUTH) || read_truth(&table, event, error)) && read_rows(&table, event, error);
    event->section_count[ID_CLUSTERS] = table.count;
    npz_free(&archive);
    return ok;
}
