/* tpctransform.dump of 2026: a single map whose splines work in y and z, as the tracker's do. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/o2/calibration/files.h"
#include "io/o2/calibration/splines.h"

enum { WITH_GEOMETRY = 572896, WITH_LIMITS = 570016, WITHOUT_LIMITS = 438688 };

/* Offsets in the body. */
enum { APPLY_CORRECTION = 0, GRID_COUNT = 4, BODY_SIZE = 8, GRID_RECORDS = 16, GRID_DATA = 24, SECTOR_STARTS = 32 };
enum { DRIFT = 904, ROW_COUNT = 924, DRIFT_LENGTH = 928, ROW_TABLE = 1228, ROW_TABLE_RECORD = 16 };
enum { BODY = 16 }; /* in the file */

bool is_transform_2026(uint64_t layout) {
    return layout == WITH_GEOMETRY || layout == WITH_LIMITS || layout == WITHOUT_LIMITS;
}

bool transform_2026_lacks_splines(Blob *blob) { return blob->size == PLAIN_PAYLOAD + blob_layout(blob); }

static void read_grids(Blob *blob, SplineSet *set) {
    const int count = blob_i32_in(blob, BODY + GRID_COUNT, 1, MAX_SPLINE_GRIDS, "the number of grids");
    const uint64_t records = BODY + blob_offset(blob, BODY + GRID_RECORDS, "the offset of the grids");
    const uint64_t data = BODY + blob_offset(blob, BODY + GRID_DATA, "the offset of the grids' data");
    for (uint64_t grid = 0; grid < (uint64_t)count && blob->ok; grid++) {
        const uint64_t record = blob_offset(blob, records + 8 * grid, "the offset of a grid");
        const uint64_t knots = blob_offset(blob, data + 8 * grid, "the offset of a grid's data"), size = knots - record;
        if (size != WIDE_GRID_RECORD && size != NARROW_GRID_RECORD)
            blob_fail(blob, data + 8 * grid, "a grid's record has %" PRId64 " bytes, not %d or %d", (int64_t)size,
                      NARROW_GRID_RECORD, WIDE_GRID_RECORD);
        splines_add_grid(set, blob, BODY + record, size, BODY + knots);
    }
}

/* Not by fminf and fmaxf, which would hide a NaN. */
static float narrow_limit(float limit, float widest) {
    return fabsf(limit) > widest ? copysignf(widest, limit) : limit;
}

/* `limits` is 0 in the layout that has none. */
static TpcSplineFrame read_frame(Blob *blob, const SplineSet *set, int grid, uint64_t at, uint64_t limits) {
    TpcSplineFrame frame = open_frame();
    for (int axis = 0; axis < 2; axis++, at += 8) {
        const double origin = blob_f32(blob, at), scale = blob_f32(blob, at + 4);
        const double end = scale != 0 ? origin + splines_last_knot(set, grid, axis) / scale : origin;
        set_frame_axis(&frame, axis, origin, end, origin, scale);
    }
    frame.fade_start = blob_f32(blob, at);
    frame.fade_rate = blob_f32(blob, at + 4);
    for (uint64_t k = 0; limits && k < 3; k++) {
        const float widest = frame.max[k];
        frame.min[k] = narrow_limit(blob_f32(blob, limits + 4 * k), widest);
        frame.max[k] = narrow_limit(blob_f32(blob, limits + 12 + 4 * k), widest);
    }
    return frame;
}

static bool read_map(Blob *blob, SplineSet *set) {
    const uint64_t layout = blob_layout(blob), record_size = layout == WITHOUT_LIMITS ? 80 : 104;
    const uint64_t records = BODY + (layout == WITH_GEOMETRY ? 3808 : 928);
    read_grids(blob, set);
    for (int plane = 0; plane < TPC_PLANES && blob->ok; plane++) {
        const uint64_t record = records + (uint64_t)plane * record_size;
        const uint64_t starts = BODY + SECTOR_STARTS + (uint64_t)(plane / TPC_ROWS) * SPLINE_BLOCKS * 8;
        PlaneSplines splines = {.grid = blob_i32_in(blob, record, 0, set->grid_count - 1, "a row's grid number"),
                                .signs = {1, 1, 1},
                                .frames_at = record + 32};
        for (uint64_t k = 0; k < SPLINE_BLOCKS; k++)
            splines.parameters[k] = BODY + blob_offset(blob, starts + 8 * k, "the offset of a sector's splines") +
                                    blob_offset(blob, record + 8 + 8 * k, "the offset of a row's spline");
        const uint64_t limits = layout == WITHOUT_LIMITS ? 0 : record + 80;
        splines.frames[TPC_FORWARD] = read_frame(blob, set, splines.grid, record + 32, limits);
        splines.frames[TPC_INVERSE] = read_frame(blob, set, splines.grid, record + 56, limits);
        splines_add_plane(set, blob, plane, &splines);
    }
    return blob->ok;
}

static void check_framing(Blob *blob) {
    const uint64_t size = blob_u64(blob, 8), own_size = blob_u64(blob, BODY + BODY_SIZE);
    if (size != own_size || size < blob_layout(blob) || size > UINT64_MAX - BODY)
        blob_fail(blob, 8,
                  "the file gives its body %" PRIu64 " bytes, and the body gives itself %" PRIu64
                  "; both must be the same and at least %" PRIu64,
                  size, own_size, blob_layout(blob));
    blob_has_length(blob, BODY + size);
}

bool read_transform_2026(Blob *blob, TpcDetector *detector) {
    if (transform_2026_lacks_splines(blob)) {
        read_drift(blob, PLAIN_PAYLOAD + DRIFT, detector);
        return blob->ok;
    }
    check_framing(blob);
    read_drift(blob, BODY + DRIFT, detector);
    if (blob_layout(blob) == WITH_GEOMETRY) {
        read_pad_rows(blob, BODY + ROW_COUNT, BODY + ROW_TABLE, ROW_TABLE_RECORD, detector);
        detector->drift_length = read_drift_length(blob, BODY + DRIFT_LENGTH);
    }
    if (!blob_u8(blob, BODY + APPLY_CORRECTION)) return blob->ok;
    SplineSet *set = blob_allocate(blob, 1, sizeof *set, "a distortion map");
    if (!set) return false;
    if (read_map(blob, set)) {
        const TpcDistortionMap map = splines_as_map(set);
        blob->ok = tpc_distortion_create(&map, 1, (TpcDistortion **)&detector->distortion, blob->error);
    }
    splines_free(set);
    free(set);
    return blob->ok;
}
