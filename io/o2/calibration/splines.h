/* What all layouts of tpctransform.dump share: knot grids, spline parameters and the table of pad rows. */
#ifndef IO_O2_CALIBRATION_SPLINES_H
#define IO_O2_CALIBRATION_SPLINES_H

#include "io/o2/calibration/blob.h"

enum { MAX_SPLINE_GRIDS = 512, WIDE_GRID_RECORD = 168, NARROW_GRID_RECORD = 64, SPLINE_BLOCKS = 3 };

/* One file's map in the tracker's terms. Start from all zero, and free it whether or not the reading succeeded. */
typedef struct {
    int32_t grid_count;
    TpcSplineGrid grids[MAX_SPLINE_GRIDS];
    TpcSpline splines[TPC_DIRECTIONS][TPC_PLANES];
    uint64_t knot_count; /* of all planes so far */
} SplineSet;

void splines_free(SplineSet *set);
/* With all weights 1. */
TpcDistortionMap splines_as_map(const SplineSet *set);

bool splines_add_grid(SplineSet *set, Blob *blob, uint64_t record, uint64_t record_size, uint64_t data);
float splines_last_knot(const SplineSet *set, int grid, int axis);

/* Where one plane's three splines lie: the forward one, the inverse for x, and the inverse for y and z. */
typedef struct {
    int grid;
    uint64_t parameters[SPLINE_BLOCKS];
    float signs[3]; /* turn the file's components into x, y and z */
    TpcSplineFrame frames[TPC_DIRECTIONS];
    uint64_t frames_at; /* for messages */
} PlaneSplines;

bool splines_add_plane(SplineSet *set, Blob *blob, int plane, const PlaneSplines *source);

/* A frame that limits nothing. Its axes are still to be set. */
TpcSplineFrame open_frame(void);
/* Coordinates are limited to the range between the two ends, which may come in any order. */
void set_frame_axis(TpcSplineFrame *frame, int axis, double end, double other_end, double origin, double scale);

/* The row count, and per row x, the last pad's number and the pad width. */
void read_pad_rows(Blob *blob, uint64_t count_at, uint64_t table, uint64_t record_size, TpcDetector *detector);
/* T0, followed by the drift velocity. */
void read_drift(Blob *blob, uint64_t offset, TpcDetector *detector);
float read_drift_length(Blob *blob, uint64_t offset);

static inline uint64_t aligned(uint64_t offset, uint64_t unit) { return (offset + unit - 1) / unit * unit; }

#endif
