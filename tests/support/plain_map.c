#include "tests/support/plain_map.h"

#include "tests/support/helpers.h"

void shift_plain_row(PlainMap *map, int row, int axis, float shift) {
    for (int knot = 0; knot < PLAIN_MAP_KNOTS; knot++) map->knots[row][knot][axis] = shift;
}

TpcDistortion *plain_distortion(const PlainMap *map, float weight) {
    static TpcSpline splines[TPC_PLANES];
    const TpcSplineFrame frame = {.low = {-50, -250},
                                  .high = {50, 250},
                                  .origin = {-50, -250},
                                  .scale = {0.01F, 0.002F},
                                  .min = {-99, -99, -99},
                                  .max = {99, 99, 99}};
    for (int plane = 0; plane < TPC_PLANES; plane++)
        splines[plane] = (TpcSpline){.frame = frame, .values = map->knots[plane % TPC_ROWS][0]};
    const float positions[] = {0, 1};
    const TpcDistortionMap whole = {.grids = &(TpcSplineGrid){{2, 2}, {positions, positions}},
                                    .grid_count = 1,
                                    .splines = {splines},
                                    .weight = {{weight, weight, weight}}};
    TpcDistortion *distortion;
    TpcError error;
    ASSERT_OK(tpc_distortion_create(&whole, 1, &distortion, &error));
    return distortion;
}
