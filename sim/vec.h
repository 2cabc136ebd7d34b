/* Vectors in space. */
#ifndef SIM_VEC_H
#define SIM_VEC_H

#include <math.h>

typedef struct {
    double x, y, z;
} Vec;

/* a + s b */
static inline Vec vec_along(Vec a, double s, Vec b) { return (Vec){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z}; }
static inline Vec vec_scaled(Vec a, double s) { return (Vec){a.x * s, a.y * s, a.z * s}; }
static inline Vec vec_cross(Vec a, Vec b) {
    return (Vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline double vec_dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double vec_norm(Vec a) { return sqrt(vec_dot(a, a)); }
static inline double vec_perp(Vec a) { return sqrt(a.x * a.x + a.y * a.y); }
static inline Vec vec_unit(Vec a) { return vec_scaled(a, 1 / vec_norm(a)); }

#endif
