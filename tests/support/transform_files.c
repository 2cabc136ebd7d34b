#include "tests/support/transform_files.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/helpers.h"
#include "tpctrack.h"

static const int U_KNOTS[] = {0, 1, MADE_UP_U_MAX}, V_KNOTS[] = {0, MADE_UP_V_MAX};
static const size_t COMPONENTS[] = {3, 1, 2}, FIRST_COMPONENT[] = {0, 3, 4};
static const size_t KNOTS = 6, U_BYTES = 44, GRID_BYTES = 88, ROWS = TPC_ROWS, PLANES = TPC_PLANES;

Bytes zero_bytes(size_t size) { return (Bytes){calloc(size, 1), size}; }
void poke_f32(Bytes file, size_t offset, double value) { memcpy(file.bytes + offset, &(float){(float)value}, 4); }
void poke_i32(Bytes file, size_t offset, int32_t value) { memcpy(file.bytes + offset, &value, 4); }
void poke_u64(Bytes file, size_t offset, uint64_t value) { memcpy(file.bytes + offset, &value, 8); }

void save_bytes(const char *path, Bytes file) {
    write_file(path, file.bytes, file.size);
    free(file.bytes);
}

/* The spline is size * (a + b u^2)(1 + c v), or a derivative of that. */
static double term(double size, int component, double u, double v, bool by_u, bool by_v) {
    const double a = 0.3 - 0.15 * component, b = 0.01 * (component + 1), c = 0.1 - 0.03 * component;
    return size * (by_u ? 2 * b * u : a + b * u * u) * (by_v ? c : 1 + c * v);
}

double made_up_spline(double size, int component, double grid_u, double grid_v) {
    return term(size, component, grid_u, grid_v, false, false);
}

static size_t spline_bytes(size_t block) { return KNOTS * 16 * COMPONENTS[block]; }

/* The same spline for every plane. */
static void put_block(Bytes file, size_t at, size_t block, double size) {
    size_t next = at;
    for (size_t knot = 0; knot < KNOTS; knot++)
        for (int derivative = 0; derivative < 4; derivative++)
            for (size_t k = 0; k < COMPONENTS[block]; k++, next += 4)
                poke_f32(file, next,
                         term(size, (int)(FIRST_COMPONENT[block] + k), U_KNOTS[knot % 3], V_KNOTS[knot >= 3],
                              derivative & 2, derivative & 1));
    for (size_t plane = 1; plane < PLANES; plane++)
        memcpy(file.bytes + at + plane * spline_bytes(block), file.bytes + at, spline_bytes(block));
}

static void put_grid(Bytes file, size_t record, bool wide, size_t data) {
    if (wide) poke_i32(file, record, (int32_t)GRID_BYTES);
    poke_i32(file, record + (wide ? 32 : 8), (int32_t)U_BYTES);
    poke_i32(file, record + (wide ? 60 : 16), 3);
    poke_i32(file, record + (wide ? 64 : 20), MADE_UP_U_MAX);
    poke_i32(file, record + (wide ? 124 : 40), 2);
    poke_i32(file, record + (wide ? 128 : 44), MADE_UP_V_MAX);
    for (size_t i = 0; i < 3; i++) poke_f32(file, data + 8 * i, U_KNOTS[i]);
    for (size_t i = 0; i < 2; i++) poke_f32(file, data + 48 + 8 * i, V_KNOTS[i]);
}

static void put_floats(Bytes file, size_t at, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) poke_f32(file, at + 4 * i, values[i]);
}

static void put_rows(Bytes file, size_t table, size_t record_size) {
    const TpcDetector nominal = tpc_detector_nominal();
    for (size_t i = 0; i < ROWS; i++) {
        const size_t at = table + i * record_size;
        const double width = 2 * nominal.rows[i].x * tan(M_PI / 18);
        poke_f32(file, at, nominal.rows[i].x);
        poke_i32(file, at + 4, nominal.rows[i].pads - 1);
        put_floats(file, at + 8, (double[]){nominal.rows[i].pad_width, -width / 2, 1 / width, width},
                   record_size / 4 - 2);
    }
}

Bytes transform_2024(uint64_t layout, double size) {
    const size_t head = 16, buffer = head + layout, areas = buffer + 32 * ROWS, grid = areas + 56 * PLANES;
    size_t block = grid + 168 + GRID_BYTES;
    const Bytes file = zero_bytes(block + PLANES * KNOTS * 96);
    poke_u64(file, 0, layout);
    poke_u64(file, 8, file.size - buffer);
    poke_i32(file, head + 76, TPC_ROWS);
    put_floats(file, head + 80, (double[]){250, 250, 0, 1 / 253.0, 1 / 253.0}, 5);
    put_rows(file, head + 404, 24);
    poke_i32(file, head + 4268, 1);
    poke_f32(file, head + 4496, 0.1);
    file.bytes[head + 4504] = 1;
    put_floats(file, head + 4508, (double[]){MADE_UP_T0, MADE_UP_VELOCITY}, 2);
    for (size_t plane = 0; plane < PLANES; plane++) {
        put_floats(file, areas + 56 * plane, (double[]){2, -50, 0, MADE_UP_U_MAX / 100.0, MADE_UP_V_MAX / 250.0}, 5);
        put_floats(file, areas + 56 * plane + 44, (double[]){-50, 50, 250}, 3);
    }
    put_grid(file, grid, true, grid + 168);
    for (size_t k = 0; k < 3; k++) {
        poke_u64(file, head + 4472 + 8 * k, ROWS * spline_bytes(k));
        for (size_t row = 0; row < ROWS; row++) poke_u64(file, buffer + 32 * row + 8 + 8 * k, row * spline_bytes(k));
        put_block(file, block, k, size);
        block += PLANES * spline_bytes(k);
    }
    return file;
}

static void put_records_2026(Bytes file, size_t records, size_t record_size) {
    for (size_t plane = 0; plane < PLANES; plane++) {
        const size_t at = records + plane * record_size;
        const double side = plane < PLANES / 2 ? 1 : -1;
        const double frame[] = {-50, MADE_UP_U_MAX / 100.0, 0, side * MADE_UP_V_MAX / 250, side * 200, side / 100};
        for (size_t k = 0; k < 3; k++) poke_u64(file, at + 8 + 8 * k, plane % ROWS * spline_bytes(k));
        put_floats(file, at + 32, frame, 6);
        put_floats(file, at + 56, frame, 6);
        if (record_size > 80) put_floats(file, at + 80, (double[]){-0.4, -1e30, -1e30, 0.4, 1e30, 1e30}, 6);
    }
}

Bytes transform_2026(uint64_t layout, int grid_record, double size) {
    const size_t body = 16, grid = layout + 16, data = grid + (size_t)grid_record;
    size_t block = data + GRID_BYTES;
    const Bytes file = zero_bytes(body + block + PLANES * KNOTS * 96);
    poke_u64(file, 0, layout);
    poke_u64(file, 8, file.size - body);
    file.bytes[body] = 1;
    poke_i32(file, body + 4, 1);
    poke_u64(file, body + 8, file.size - body);
    poke_u64(file, body + 16, layout);
    poke_u64(file, body + 24, layout + 8);
    poke_u64(file, body + layout, grid);
    poke_u64(file, body + layout + 8, data);
    put_floats(file, body + 904, (double[]){MADE_UP_T0, MADE_UP_VELOCITY}, 2);
    if (layout == 572896) {
        poke_i32(file, body + 924, TPC_ROWS);
        poke_f32(file, body + 928, 249.5);
        put_rows(file, body + 1228, 16);
    }
    put_records_2026(file, body + (layout == 572896 ? 3808 : 928), layout == 438688 ? 80 : 104);
    put_grid(file, body + grid, grid_record == 168, body + data);
    for (size_t k = 0; k < 3; k++) {
        for (size_t sector = 0; sector < TPC_SECTORS; sector++)
            poke_u64(file, body + 32 + 8 * (3 * sector + k), block + sector * ROWS * spline_bytes(k));
        put_block(file, body + block, k, size);
        block += PLANES * spline_bytes(k);
    }
    return file;
}

Bytes material_file(void) {
    const uint64_t address = 0x7f0012340000;
    const Bytes file = zero_bytes(CELLS + 32);
    poke_u64(file, 0, 40032);
    poke_u64(file, 8, file.size - TABLE);
    poke_i32(file, TABLE + 20, 1);
    poke_u64(file, TABLE + 32, address);
    poke_i32(file, LAYER + 24, 2 | 2 << 16);
    poke_i32(file, LAYER + 28, 2);
    poke_f32(file, LAYER + 32, 50);
    poke_f32(file, LAYER + 36, 100);
    poke_f32(file, LAYER + 40, 400);
    poke_u64(file, LAYER + 64, address + SLICES - LAYER);
    poke_u64(file, LAYER + 88, address + CELLS - LAYER);
    poke_i32(file, SLICES, 1 << 16);
    for (int cell = 0; cell < 4; cell++) {
        poke_f32(file, CELLS + 8 * (size_t)cell, cell + 1);
        poke_f32(file, CELLS + 8 * (size_t)cell + 4, (cell + 1) / 10.0);
    }
    return file;
}
