/* The file of a collision library, which tpctrack_transport writes and `generate` reads.
 *
 * It is gzipped, and holds the magic and six columns. Each is a u32 size and that many bytes of integers, in zigzag
 * code and seven bits a byte; like numbers compress better side by side. The general column is
 *
 *     field, then for each collision: particles, dN/deta
 *       for each particle: charge, 2 species + primary, birth radius, px, py, pz, legs
 *         for each leg: coarseness c, arcs, x, y, z, start time, duration
 *
 * A leg is one stay in the gas, on a grid of LIBRARY_GRID_CM * 2^c. It consists of arcs, pieces of a helix about z.
 * The other columns have one number for each arc: its length in x and y, and four departures from the continuation
 * of the arc before. With the angular unit u = grid / (length + 2 grid), and ratio = length / earlier length,
 *
 *     direction = earlier direction + earlier turn + u KINK          rise = earlier rise * ratio + grid RISE
 *     turn      = earlier turn * ratio + 2 u TURN                    density = earlier density + DENSITY
 *
 * Before a leg's first arc, the length is 1 and all else is 0. An arc ionises 2^(density / 16) times as much as a
 * minimum-ionising particle. */
#ifndef SIM_FULL_LIBRARY_FORMAT_H
#define SIM_FULL_LIBRARY_FORMAT_H

#include <math.h>

#define LIBRARY_MAGIC "TPCLIB1\n"

typedef enum {
    COLUMN_GENERAL,
    COLUMN_LENGTH,
    COLUMN_TURN,
    COLUMN_KINK,
    COLUMN_RISE,
    COLUMN_DENSITY,
    LIBRARY_COLUMNS
} LibraryColumn;

/* The units of the general column. */
#define LIBRARY_FIELD_KG 1e-5
#define LIBRARY_RADIUS_CM 0.1
#define LIBRARY_MOMENTUM_GEV 1e-6
#define LIBRARY_TIME_US 1e-3
#define LIBRARY_GRID_CM 0.002

enum { MAX_LENGTH_RATIO = 8, DENSITY_STEPS_PER_OCTAVE = 16 };

/* The chord of an arc over its length. */
static inline double chord_share(double half_turn) { return fabs(half_turn) < 1e-6 ? 1 : sin(half_turn) / half_turn; }

#endif
