/* The second-order fit of the 5 kG solenoid map: Bx, By and Bz over the nominal field, in the terms
 * 1, x, y, z, xx, xy, xz, yy, yz, zz of the position in cm. */
#ifndef SIM_SOLENOID_H
#define SIM_SOLENOID_H

enum { SOLENOID_TERMS = 10 };

static const double SOLENOID_FIT[3][SOLENOID_TERMS] = {
    {-2.583223e-05, 2.255649e-06, -4.147184e-08, -2.752518e-06, -8.720294e-09, 1.724174e-09, 3.193521e-07,
     -3.280860e-09, 5.647904e-10, 8.921925e-09},
    {6.379501e-06, -4.461941e-08, 9.012123e-07, 8.260011e-06, 7.990177e-10, -7.451082e-09, 4.817646e-10, 8.354437e-10,
     3.146771e-07, -1.184213e-09},
    {9.996639e-01, -3.545532e-06, 7.734970e-06, -2.905514e-06, 1.697389e-07, 5.008719e-10, 2.100372e-08, 1.668271e-07,
     -2.641362e-09, -3.026373e-07}};

#endif
