/* The steps of compare_physics for runs with the same clusters, in particles.c and objects.c. */
#ifndef QA_COMPARE_PAIRING_H
#define QA_COMPARE_PAIRING_H

#include "qa/compare/change.h"
#include "qa/compare/run_folder.h"

/* Follows the efficiencies through particles.N.npz, and lists the particles. */
bool pair_particles(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, TpcError *error);
/* Follows all other figures through objects.N.npz, lists the tracks and compares their arrays. */
bool pair_objects(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, TpcError *error);

#endif
