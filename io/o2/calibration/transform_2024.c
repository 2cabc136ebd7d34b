/* tpctransform.dump of 2024 and 2025, with its companion maps.
 *
 * Its splines work in u (along the pads) and v (the drift length). With side = +1 or -1, y = side u and z falls with
 * side v, so each becomes a spline in y and z by a change of its frame and of the signs of its values. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/input.h"
#include "io/o2/calibration/files.h"
#include "io/o2/calibration/splines.h"

/* File offsets of the head's fields. */
enum {
    ROW_COUNT = FLAT_HEAD + 76,
    DRIFT_LENGTHS = FLAT_HEAD + 80,
    Z_ALIGNMENT = FLAT_HEAD + 88,
    V_SCALES = FLAT_HEAD + 92,
    ROW_TABLE = FLAT_HEAD + 404,
    GRID_COUNT = FLAT_HEAD + 4268,
    STRIDES = FLAT_HEAD + 4472,
    MARGIN = FLAT_HEAD + 4496,
    APPLY_CORRECTION = FLAT_HEAD + 4504,
    DRIFT = FLAT_HEAD + 4508,
    DRIFT_GRADIENT = FLAT_HEAD + 4516,
    DRIFT_LENGTH_CORRECTION = FLAT_HEAD + 4520,
    FLIGHT_TIME = FLAT_HEAD + 4524
};
enum { ROW_TABLE_RECORD = 24, ROW_RECORD = 32, AREA_RECORD = 56 };
enum { HELPER_LAYOUT = 80, HELPER_MODE = PLAIN_PAYLOAD + 8, HELPER_SCALE = PLAIN_PAYLOAD + 32 };
enum { HELPER_SCALES_INVERSE = PLAIN_PAYLOAD + 49 };

enum { MAIN, REFERENCE, M_SHAPE, MAPS };
static const char *const COMPANIONS[MAPS] = {NULL, "tpctransformref.dump", "tpctransformmshape.dump"};

/* The main file's drift, in which every map is looked up. The tracker has one drift length for both sides; what the
 * two differ by, and the alignment, make a constant shift in z. */
typedef struct {
    double length, z_offset;
} DriftAxis;

bool is_transform_2024(uint64_t layout) { return layout == TRANSFORM_OF_2024 || layout == TRANSFORM_OF_2025; }

static void read_frames(Blob *blob, const SplineSet *set, DriftAxis drift, int plane, PlaneSplines *splines) {
    const uint64_t side_c = plane >= TPC_PLANES / 2, row = ROW_TABLE + (uint64_t)(plane % TPC_ROWS) * ROW_TABLE_RECORD;
    const double side = side_c ? -1 : 1, margin = blob_f32(blob, MARGIN), width = blob_f32(blob, row + 20);
    const double length = blob_f32(blob, DRIFT_LENGTHS + 4 * side_c), per_v = blob_f32(blob, V_SCALES + 4 * side_c);
    float area[AREA_RECORD / sizeof(float)];
    for (size_t i = 0; i < sizeof area / sizeof *area; i++) area[i] = blob_f32(blob, splines->frames_at + 4 * i);
    const double v0 = area[0], true_u0 = area[1], true_v0 = area[2], true_per_u = area[3], true_per_v = area[4];
    const double true_u_min = area[11], true_u_max = area[12], true_v_max = area[13];

    TpcSplineFrame forward = open_frame(), inverse = open_frame();
    const double pads_z = side * drift.length, true_pads_z = pads_z + drift.z_offset;
    set_frame_axis(&forward, 0, -(0.5 + margin) * width, (0.5 + margin) * width, side * blob_f32(blob, row + 12),
                   side * splines_last_knot(set, splines->grid, 0) * blob_f32(blob, row + 16));
    set_frame_axis(&forward, 1, pads_z + side * 0.1 * length, pads_z - side * 1.1 * length, pads_z - side * v0,
                   -side * splines_last_knot(set, splines->grid, 1) * per_v / (1 - per_v * v0));
    set_frame_axis(&inverse, 0, side * (true_u_min - margin * width), side * (true_u_max + margin * width),
                   side * true_u0, side * true_per_u);
    set_frame_axis(&inverse, 1, true_pads_z + side * margin * length,
                   true_pads_z - side * (true_v_max + margin * length), true_pads_z - side * true_v0,
                   -side * true_per_v);
    splines->frames[TPC_FORWARD] = forward;
    splines->frames[TPC_INVERSE] = inverse;
    splines->signs[0] = 1, splines->signs[1] = (float)side, splines->signs[2] = (float)-side;
}

/* Returns the offset in the buffer at which the grids end. */
static uint64_t read_grids(Blob *blob, uint64_t buffer, SplineSet *set) {
    const uint64_t count = (uint64_t)blob_i32_in(blob, GRID_COUNT, 1, MAX_SPLINE_GRIDS, "the number of grids");
    const uint64_t records = aligned(TPC_ROWS * ROW_RECORD + TPC_PLANES * AREA_RECORD, 8);
    uint64_t end = records + count * WIDE_GRID_RECORD;
    for (uint64_t grid = 0; grid < count && blob->ok; grid++) {
        const uint64_t record = buffer + records + grid * WIDE_GRID_RECORD, data = aligned(end, 8);
        end = data + (uint64_t)blob_i32_in(blob, record, 0, INT32_MAX, "the size of a grid");
        splines_add_grid(set, blob, record, WIDE_GRID_RECORD, buffer + data);
    }
    return end;
}

static bool read_map(Blob *blob, DriftAxis drift, SplineSet *set) {
    const uint64_t buffer = blob_flat_buffer(blob), areas = buffer + (uint64_t)TPC_ROWS * ROW_RECORD;
    blob_i32_in(blob, ROW_COUNT, TPC_ROWS, TPC_ROWS, "the number of pad rows");
    uint64_t end = read_grids(blob, buffer, set), block[SPLINE_BLOCKS], stride[SPLINE_BLOCKS];
    for (uint64_t k = 0; k < SPLINE_BLOCKS; k++) {
        block[k] = aligned(end, 16);
        stride[k] = blob_offset(blob, STRIDES + 8 * k, "the size of a sector's splines");
        end = block[k] + TPC_SECTORS * stride[k];
    }
    if (buffer + end != blob->size)
        blob_fail(blob, STRIDES, "by their sizes the splines end at %" PRIu64 ", but the file ends at %" PRIu64,
                  buffer + end, blob->size);
    for (int plane = 0; plane < TPC_PLANES && blob->ok; plane++) {
        const uint64_t row = buffer + (uint64_t)(plane % TPC_ROWS) * ROW_RECORD;
        PlaneSplines splines = {.grid = blob_i32_in(blob, row, 0, set->grid_count - 1, "a row's grid number"),
                                .frames_at = areas + (uint64_t)plane * AREA_RECORD};
        for (uint64_t k = 0; k < SPLINE_BLOCKS; k++)
            splines.parameters[k] = buffer + block[k] + (uint64_t)(plane / TPC_ROWS) * stride[k] +
                                    blob_offset(blob, row + 8 + 8 * k, "the offset of a row's spline");
        read_frames(blob, set, drift, plane, &splines);
        splines_add_plane(set, blob, plane, &splines);
    }
    return blob->ok;
}

static DriftAxis read_geometry(Blob *blob, TpcDetector *detector) {
    blob_flat_buffer(blob);
    read_pad_rows(blob, ROW_COUNT, ROW_TABLE, ROW_TABLE_RECORD, detector);
    read_drift(blob, DRIFT, detector);
    blob_f32_in(blob, DRIFT_GRADIENT, 0, 0,
                "the drift velocity's gradient, a correction of Run 2 that is not supported,");
    blob_f32_in(blob, FLIGHT_TIME, 0, 0, "the time of flight, a correction of Run 2 that is not supported,");
    detector->time_offset -=
        blob_f32_in(blob, DRIFT_LENGTH_CORRECTION, -50, 50, "the drift length's correction") / detector->drift_velocity;
    const double side_a = read_drift_length(blob, DRIFT_LENGTHS), side_c = read_drift_length(blob, DRIFT_LENGTHS + 4);
    detector->drift_length = (float)((side_a + side_c) / 2);
    return (DriftAxis){detector->drift_length,
                       blob_f32_in(blob, Z_ALIGNMENT, -10, 10, "the alignment in z") + (side_a - side_c) / 2};
}

/* The weights of the three maps, by the luminosity scaling of tpctransformhelper.dump. */
static bool read_weights(const char *path, bool has_reference, TpcDistortionMap maps[MAPS], TpcError *error) {
    Blob blob;
    if (!blob_open(&blob, path, error)) return false;
    if (blob_layout(&blob) != HELPER_LAYOUT)
        blob_fail(&blob, 0, "unknown layout %" PRIu64 " (known: %d); without this file the main map alone is used",
                  blob_layout(&blob), HELPER_LAYOUT);
    blob_has_length(&blob, PLAIN_PAYLOAD + HELPER_LAYOUT);
    const int mode = blob_i32_in(&blob, HELPER_MODE, -1, 2, "the scaling mode");
    const float scale = blob_f32_in(&blob, HELPER_SCALE, -999, 999, "the luminosity scale");
    const bool scales_inverse = blob_u8(&blob, HELPER_SCALES_INVERSE);
    float weight[MAPS] = {1, 0, 1};
    if (mode >= 1)
        weight[REFERENCE] = scale;
    else if (scale < 0)
        weight[MAIN] = weight[M_SHAPE] = 0;
    else if (mode == 0 && scale > 0 && has_reference)
        weight[MAIN] = scale, weight[REFERENCE] = 1 - scale;
    for (int map = 0; map < MAPS; map++)
        for (int axis = 0; axis < 3; axis++) {
            const bool left_out = map == M_SHAPE && axis > 0 && !has_reference;
            maps[map].weight[TPC_FORWARD][axis] = weight[map];
            maps[map].weight[TPC_INVERSE][axis] = !scales_inverse ? (float)(map == MAIN) : left_out ? 0 : weight[map];
        }
    return blob_close(&blob);
}

static bool read_companion(const char *path, DriftAxis drift, SplineSet *set, TpcError *error) {
    Blob blob;
    if (!blob_open(&blob, path, error)) return false;
    if (is_transform_2024(blob_layout(&blob)))
        read_map(&blob, drift, set);
    else
        blob_fail(&blob, 0, "its layout, %" PRIu64 ", is not that of tpctransform.dump", blob_layout(&blob));
    return blob_close(&blob);
}

/* Reads the companions that are there into `sets`, and joins them with the main map. */
static bool combine_maps(Blob *blob, const char *folder, DriftAxis drift, SplineSet sets[MAPS], TpcDetector *detector) {
    TpcDistortionMap maps[MAPS], present[MAPS];
    String path;
    const bool scaled = folder && input_find(folder, "tpctransformhelper.dump", &path);
    for (int map = 0; map < MAPS; map++) {
        String companion;
        if (map != MAIN && scaled && input_find(folder, COMPANIONS[map], &companion) &&
            !read_companion(companion.text, drift, &sets[map], blob->error))
            return false;
        maps[map] = splines_as_map(&sets[map]);
    }
    if (scaled && !read_weights(path.text, sets[REFERENCE].grid_count > 0, maps, blob->error)) return false;
    maps[MAIN].z_offset = (float)drift.z_offset;
    int count = 0;
    for (int map = 0; map < MAPS; map++) {
        if (!blob_u8(blob, APPLY_CORRECTION))
            for (int axis = 0; axis < 3; axis++) maps[map].weight[TPC_FORWARD][axis] = 0;
        if (maps[map].grid_count) present[count++] = maps[map];
    }
    return tpc_distortion_create(present, count, (TpcDistortion **)&detector->distortion, blob->error);
}

bool read_transform_2024(Blob *blob, const char *folder, TpcDetector *detector) {
    const DriftAxis drift = read_geometry(blob, detector);
    SplineSet *sets = blob_allocate(blob, MAPS, sizeof *sets, "distortion maps");
    if (!sets) return false;
    blob->ok = read_map(blob, drift, &sets[MAIN]) && combine_maps(blob, folder, drift, sets, detector);
    for (int map = 0; map < MAPS; map++) splines_free(&sets[map]);
    free(sets);
    return blob->ok;
}
