/* The layout is O2's of July 2025: a head, and a buffer with tables for the rows, the grid and the knots. What stays 0
 * is unused, or an address that O2 works out when it loads the file. */
#include "io/o2/transform_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/output.h"

static const float DRIFT_LENGTH_CM = 250, EXTRAPOLATION_MARGIN = 0.1f;
static const double SECTOR_RADIANS = M_PI / 9;

/* Offsets and sizes in bytes. */
enum { HEAD_ROW_COUNT = 76, HEAD_LENGTHS = 80, HEAD_SECTORS = 108, HEAD_ROWS = 404, HEAD_GRID_COUNT = 4268 };
enum { HEAD_MAX_DRIFTS = 4272, HEAD_STRIDES = 4472, HEAD_MARGIN = 4496, HEAD_APPLY = 4504, HEAD_DRIFT = 4508 };
enum { HEAD_MAP = 32, HEAD_GEOMETRY_COMPLETE = 72, HEAD_LUMINOSITY = 4532, HEAD_BYTES = 4568, HEAD_ROW_BYTES = 24 };
enum { ROW_OFFSETS = 8, ROW_BYTES = 32, AREA_BYTES = 56, GRID_BYTES = 168, BLOCK_ALIGNMENT = 16 };
enum { GRID_COMPONENTS = 24, GRID_U = 32, GRID_V = 96, AXIS_KNOTS = 28, AXIS_SCALE = 40 };
enum { AREAS = ROW_BYTES * TPC_ROWS, GRID = AREAS + AREA_BYTES * TPC_PLANES, AXES = GRID + GRID_BYTES };

#define PUT(at, Type, ...) memcpy(at, (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}))

static double sector_width(float row_x) { return 2 * row_x * tan(SECTOR_RADIANS / 2); }

float map_grid_width(float row_x) { return (float)sector_width(row_x); }

static size_t aligned(size_t size, size_t step) { return (size + step - 1) / step * step; }
static size_t axis_bytes(int knots) { return (size_t)knots * (2 * sizeof(float) + sizeof(int32_t)); }
static size_t v_axis_start(const CorrectionMap *map) { return aligned(axis_bytes(map->knots_u), 8); }
static size_t axes_bytes(const CorrectionMap *map) { return v_axis_start(map) + axis_bytes(map->knots_v); }

static uint64_t row_bytes(const CorrectionMap *map, MapSpline spline) {
    return sizeof(float) * KNOT_TERMS * map_components(spline) * map->knots_u * map->knots_v;
}

/* Each of O2's objects begins with the size of its data, and a mark that it is complete. */
static void put_object(char *object, uint64_t bytes) { PUT(object, int32_t, (int32_t)bytes, 1); }

static void put_head(char *head, const CorrectionMap *map, const TpcDetector *nominal, uint64_t buffer_bytes) {
    static const float NOT_SET = -1e6f, CURRENT_THRESHOLD = 30;
    put_object(head, buffer_bytes);
    put_object(head + HEAD_MAP, buffer_bytes);
    PUT(head + HEAD_GEOMETRY_COMPLETE, int32_t, 1);
    PUT(head + HEAD_LUMINOSITY, float, NOT_SET, 0, 1, NOT_SET, 0, CURRENT_THRESHOLD);
    PUT(head + HEAD_ROW_COUNT, int32_t, TPC_ROWS);
    PUT(head + HEAD_LENGTHS, float, DRIFT_LENGTH_CM, DRIFT_LENGTH_CM, 0, 1 / MAP_GRID_LENGTH_CM, 1 / MAP_GRID_LENGTH_CM,
        MAP_GRID_LENGTH_CM, MAP_GRID_LENGTH_CM);
    for (size_t sector = 0; sector < TPC_SECTORS; sector++) {
        const double alpha = ((double)(sector % (TPC_SECTORS / 2)) + 0.5) * SECTOR_RADIANS;
        PUT(head + HEAD_SECTORS + 2 * sizeof(float) * sector, float, (float)sin(alpha), (float)cos(alpha));
        PUT(head + HEAD_MAX_DRIFTS + sizeof(float) * sector, float, DRIFT_LENGTH_CM);
    }
    for (size_t row = 0; row < TPC_ROWS; row++) {
        char *record = head + HEAD_ROWS + HEAD_ROW_BYTES * row;
        const float x = nominal->rows[row].x, width = map_grid_width(x);
        PUT(record, float, x, 0, nominal->rows[row].pad_width, -width / 2, (float)(1 / sector_width(x)), width);
        PUT(record + sizeof x, int32_t, nominal->rows[row].pads - 1);
    }
    PUT(head + HEAD_GRID_COUNT, int32_t, 1);
    for (int spline = 0; spline < MAP_SPLINES; spline++)
        PUT(head + HEAD_STRIDES + sizeof(uint64_t) * spline, uint64_t, TPC_ROWS * row_bytes(map, spline));
    PUT(head + HEAD_MARGIN, float, EXTRAPOLATION_MARGIN);
    head[HEAD_APPLY] = 1;
    PUT(head + HEAD_DRIFT, float, map->t0, map->drift_velocity);
}

/* A row's part of the inverse grid, in cm. */
typedef struct {
    double width, length;
} InverseSpan;

static InverseSpan inverse_span(const CorrectionMap *map, const TpcRow *row) {
    if (map->inverse_grid == INVERSE_OVER_SECTOR)
        return (InverseSpan){map_grid_width(row->x) + map->inverse_extra_width, MAP_GRID_LENGTH_CM};
    const double pad_width = round(1e4 * row->pad_width) / 1e4; /* a whole number of micrometres */
    return (InverseSpan){(row->pads - 1) * pad_width, DRIFT_LENGTH_CM};
}

/* An area has the frame of the inverse grid. Its largest drift length is a series across the row, here a constant. */
static void put_rows(char *buffer, const CorrectionMap *map, const TpcDetector *nominal) {
    for (size_t row = 0; row < TPC_ROWS; row++) {
        for (int spline = 0; spline < MAP_SPLINES; spline++)
            PUT(buffer + ROW_BYTES * row + ROW_OFFSETS + sizeof(uint64_t) * spline, uint64_t,
                row * row_bytes(map, spline));
        const InverseSpan span = inverse_span(map, &nominal->rows[row]);
        const float width = (float)span.width;
        const float u_scale = (float)((map->knots_u - 1) / span.width),
                    v_scale = (float)((map->knots_v - 1) / span.length);
        for (size_t sector = 0; sector < TPC_SECTORS; sector++)
            PUT(buffer + AREAS + AREA_BYTES * (TPC_ROWS * sector + row), float, 0, -width / 2, 0, u_scale, v_scale,
                DRIFT_LENGTH_CM, 0, 0, 0, 0, DRIFT_LENGTH_CM, -width / 2, width / 2, DRIFT_LENGTH_CM);
    }
}

/* Each knot's place and the inverse of its distance to the next; then the interval in which each whole number lies. */
static void put_axis(char *record, char *axis, int knots) {
    put_object(record, axis_bytes(knots));
    PUT(record + AXIS_KNOTS, int32_t, knots, knots - 1);
    PUT(record + AXIS_SCALE, float, 1);
    char *intervals = axis + 2 * sizeof(float) * knots;
    for (int i = 0; i < knots; i++) {
        PUT(axis + 2 * sizeof(float) * i, float, (float)i, 1);
        PUT(intervals + sizeof(int32_t) * i, int32_t, i < knots - 1 ? i : knots - 2);
    }
}

static void put_grid(char *buffer, const CorrectionMap *map) {
    put_object(buffer + GRID, axes_bytes(map));
    PUT(buffer + GRID + GRID_COMPONENTS, int32_t, map_components(MAP_FORWARD));
    put_axis(buffer + GRID + GRID_U, buffer + AXES, map->knots_u);
    put_axis(buffer + GRID + GRID_V, buffer + AXES + v_axis_start(map), map->knots_v);
}

bool transform_file_write(const char *folder, const CorrectionMap *map, TpcError *error) {
    const size_t table_bytes = aligned(AXES + axes_bytes(map), BLOCK_ALIGNMENT);
    char *head = allocate_array(HEAD_BYTES + table_bytes, 1, "the transform", error);
    Output output;
    if (!head || !output_open(&output, path_join(folder, "tpctransform.dump").text, error)) {
        free(head);
        return false;
    }
    const TpcDetector nominal = tpc_detector_nominal();
    put_rows(head + HEAD_BYTES, map, &nominal);
    put_grid(head + HEAD_BYTES, map);

    uint64_t sizes[] = {HEAD_BYTES, table_bytes};
    for (int spline = 0; spline < MAP_SPLINES; spline++) sizes[1] += TPC_PLANES * row_bytes(map, spline);
    put_head(head, map, &nominal, sizes[1]);
    fwrite(sizes, sizeof sizes, 1, output.file);
    fwrite(head, HEAD_BYTES + table_bytes, 1, output.file);
    for (int spline = 0; spline < MAP_SPLINES; spline++)
        fwrite(map->knots[spline], row_bytes(map, spline), TPC_PLANES, output.file);
    free(head);
    return output_commit(&output, error);
}

bool nominal_transform_write(const char *folder, float t0, float drift_velocity, TpcError *error) {
    CorrectionMap map = {
        .t0 = t0, .drift_velocity = drift_velocity, .knots_u = 2, .knots_v = 2, .inverse_grid = INVERSE_OVER_PADS};
    float *zeros = allocate_array(TPC_PLANES, row_bytes(&map, MAP_FORWARD), "the transform", error);
    for (int spline = 0; spline < MAP_SPLINES; spline++) map.knots[spline] = zeros;
    const bool ok = zeros && transform_file_write(folder, &map, error);
    free(zeros);
    return ok;
}
