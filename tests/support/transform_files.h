/* Writes calibration files in O2's layouts, from the description of the formats and with none of the readers' code. */
#ifndef TESTS_SUPPORT_TRANSFORM_FILES_H
#define TESTS_SUPPORT_TRANSFORM_FILES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
} Bytes;

Bytes zero_bytes(size_t size);
void poke_f32(Bytes file, size_t offset, double value);
void poke_i32(Bytes file, size_t offset, int32_t value);
void poke_u64(Bytes file, size_t offset, uint64_t value);
/* Writes and frees the bytes. */
void save_bytes(const char *path, Bytes file);

/* Every made-up file has this drift, and one uneven grid with knots at 0, 1, 4 and at 0, 5. */
#define MADE_UP_T0 2.5
#define MADE_UP_VELOCITY 0.53
enum { MADE_UP_U_MAX = 4, MADE_UP_V_MAX = 5 };

/* Its splines hold this polynomial of the grid coordinates, which a bicubic spline gives exactly. Components 0 to 2
 * are the forward spline's and 3 to 5 the inverse ones'. */
double made_up_spline(double size, int component, double grid_u, double grid_v);

/* In these, the forward grid spans the row's width from v = 2 on, and the inverse one u from -50 to 50 and v from 0 to
 * 250. The buffer starts at 16 + layout. */
Bytes transform_2024(uint64_t layout, double size);
/* Both grids span y from -50 to 50 and |z| from 0 to 250, and fade between z = 200 and 300. Shifts in x are limited to
 * 0.4 where the layout has limits. */
Bytes transform_2026(uint64_t layout, int grid_record, double size);

/* matlut.dump with one layer from r = 10 to 20 and |z| < 50, in 2 x 2 cells of densities 1, 2 (y > 0) and 3, 4, and
 * X0 = 10 / density. */
enum { TABLE = 16 + 40032, LAYER = TABLE + 56, SLICES = LAYER + 96, CELLS = SLICES + 8 };
Bytes material_file(void);

#endif
