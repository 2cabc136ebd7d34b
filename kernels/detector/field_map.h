/* The solenoid's field as polynomials in the global x, y, z (cm), one fit for each volume. Host only. */
#ifndef TPC_FIELD_MAP_H
#define TPC_FIELD_MAP_H

#include "tpctrack.h"

/* FIELD_ITS is the space inside the TPC's inner wall, FIELD_TRD the way to and through the TRD. */
typedef enum { FIELD_TPC, FIELD_TRD, FIELD_ITS, FIELD_VOLUMES } FieldVolume;

/* The terms are 1, x, y, z, xx, xy, xz, yy, yz, zz and, non-zero for the TRD alone,
 * xxx, xxy, xxz, xyy, xyz, xzz, yyy, yyz, yzz, zzz. */
enum { FIELD_TERMS = 20 };

/* Curvature in 1/cm per kG and per q/pT. */
#define CURVATURE_PER_KG 0.000299792458f

/* The coefficients of Bx, By and Bz in kG. All are zero if there is no field. */
void field_coefficients(const TpcDetector *detector, FieldVolume volume, float coefficients[3][FIELD_TERMS]);

#endif
