/* The correction is sampled at each knot, and at four points diagonally around it that give the derivatives. */
#include "sim/full/map.h"

#include "io/input.h"
#include "io/o2/transform_writer.h"

static const double NOMINAL_T0_US = 0.195;

enum { KNOTS_U = 10, KNOTS_V = 12, KNOTS = KNOTS_U * KNOTS_V };
enum { CENTRE, UP_RIGHT, UP_LEFT, DOWN_RIGHT, DOWN_LEFT, PROBES }; /* up is along v, and right along u */
static const float PROBE_STEP = 0.1f;                              /* of the distance between knots */
enum { ROW_PROBES = KNOTS * PROBES };
_Static_assert((int)ROW_PROBES <= (int)MAX_POINTS, "a row's probes are shifted at once");

static const float TOLERANCE_CM = 1e-4f;
enum { MAX_ITERATIONS = 50 };

/* Which coordinates a grid is laid out in. Either way, the measured x is the row's. */
typedef enum { AT_MEASURED, AT_TRUE } GridKind;

static void place_probes(const FullSim *sim, int row, GridKind kind, Points *probes) {
    static const float U_SIDE[PROBES] = {0, 1, -1, 1, -1}, V_SIDE[PROBES] = {0, 1, 1, -1, -1};
    const float x = (float)sim->rows[row].x;
    const float width = map_grid_width(x) + (kind == AT_TRUE ? (float)sim->options.space_charge : 0);
    for (int i = 0; i < ROW_PROBES; i++) {
        const int probe = i % PROBES, knot_u = i / PROBES % KNOTS_U, knot_v = i / PROBES / KNOTS_U;
        const float drift = MAP_GRID_LENGTH_CM * ((float)knot_v + PROBE_STEP * V_SIDE[probe]) / (KNOTS_V - 1);
        probes->x[i] = x;
        probes->y[i] = width * (((float)knot_u + PROBE_STEP * U_SIDE[probe]) / (KNOTS_U - 1) - 0.5f);
        probes->z[i] = (float)SIM_HALF_LENGTH - drift;
    }
}

/* A shift depends on where the electron starts: the probe less the shift. So each is iterated until it rests. */
static void find_shifts(const FullSim *sim, int sector, const Points *probes, GridKind kind, Points *shifts) {
    const float scale = (float)sim->options.map_scale;
    int moving[ROW_PROBES], count = ROW_PROBES;
    for (int i = 0; i < ROW_PROBES; i++) moving[i] = i;
    *shifts = (Points){0};
    for (int iteration = 0; iteration < MAX_ITERATIONS && count > 0; iteration++) {
        Points starts, found;
        for (int k = 0; k < count; k++) {
            const int i = moving[k];
            starts.x[k] = probes->x[i] - shifts->x[i];
            starts.y[k] = probes->y[i] - (kind == AT_MEASURED ? shifts->y[i] : 0);
            starts.z[k] = probes->z[i] - (kind == AT_MEASURED ? shifts->z[i] : 0);
        }
        distortion_mean_shifts(&sim->distortion, sector, &starts, count, &found);
        int still_moving = 0;
        for (int k = 0; k < count; k++) {
            const int i = moving[k];
            const float x = scale * found.x[k], y = scale * found.y[k];
            moving[still_moving] = i;
            still_moving += fabsf(x - shifts->x[i]) + fabsf(y - shifts->y[i]) > TOLERANCE_CM;
            shifts->x[i] = x;
            shifts->y[i] = y;
            shifts->z[i] = scale * found.z[k];
        }
        count = still_moving;
    }
}

/* One component of a row's spline, whose knots have `components` of them, is `sign` times the shifts. */
static void fill_component(float *knots, size_t components, const float *shifts, float sign) {
    for (int knot = 0; knot < KNOTS; knot++, knots += KNOT_TERMS * components, shifts += PROBES) {
        const float up_right = sign * shifts[UP_RIGHT], up_left = sign * shifts[UP_LEFT];
        const float down_right = sign * shifts[DOWN_RIGHT], down_left = sign * shifts[DOWN_LEFT];
        knots[KNOT_VALUE * components] = sign * shifts[CENTRE];
        knots[KNOT_BY_V * components] = (up_right + up_left - down_right - down_left) / (4 * PROBE_STEP);
        knots[KNOT_BY_U * components] = (up_right - up_left + down_right - down_left) / (4 * PROBE_STEP);
        knots[KNOT_BY_UV * components] = (up_right - up_left - down_right + down_left) / (4 * PROBE_STEP * PROBE_STEP);
    }
}

static size_t row_floats(MapSpline spline) { return (size_t)KNOTS * KNOT_TERMS * map_components(spline); }

/* A correction undoes a shift, and the drift length runs against z. */
static void fill_row(const FullSim *sim, int plane, float *const knots[MAP_SPLINES]) {
    float *forward = knots[MAP_FORWARD] + plane * row_floats(MAP_FORWARD);
    float *inverse_x = knots[MAP_INVERSE_X] + plane * row_floats(MAP_INVERSE_X);
    float *inverse_uv = knots[MAP_INVERSE_UV] + plane * row_floats(MAP_INVERSE_UV);
    Points probes, shifts;
    place_probes(sim, plane % TPC_ROWS, AT_MEASURED, &probes);
    find_shifts(sim, plane / TPC_ROWS, &probes, AT_MEASURED, &shifts);
    fill_component(forward, 3, shifts.x, -1);
    fill_component(forward + 1, 3, shifts.y, -1);
    fill_component(forward + 2, 3, shifts.z, 1);
    place_probes(sim, plane % TPC_ROWS, AT_TRUE, &probes);
    find_shifts(sim, plane / TPC_ROWS, &probes, AT_TRUE, &shifts);
    fill_component(inverse_x, 1, shifts.x, -1);
    fill_component(inverse_uv, 2, shifts.y, -1);
    fill_component(inverse_uv + 1, 2, shifts.z, 1);
}

bool full_map_write(const FullSim *sim, const char *folder, TpcError *error) {
    CorrectionMap map = {.t0 = (float)(NOMINAL_T0_US / SIM_BIN_US),
                         .drift_velocity = (float)SIM_DRIFT_VELOCITY,
                         .knots_u = KNOTS_U,
                         .knots_v = KNOTS_V,
                         .inverse_extra_width = (float)sim->options.space_charge};
    float *knots[MAP_SPLINES] = {0};
    bool ok = true;
    for (int spline = 0; ok && spline < MAP_SPLINES; spline++) {
        knots[spline] = allocate_array(TPC_PLANES * row_floats(spline), sizeof(float), "the map", error);
        map.knots[spline] = knots[spline];
        ok = knots[spline];
    }
    if (ok) {
#pragma omp parallel for schedule(dynamic, 8)
        for (int plane = 0; plane < TPC_PLANES; plane++) fill_row(sim, plane, knots);
    }
    ok = ok && transform_file_write(folder, &map, error);
    for (int spline = 0; spline < MAP_SPLINES; spline++) free(knots[spline]);
    return ok;
}
