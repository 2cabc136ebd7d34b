/* Judges the figures of two runs. */
#ifndef QA_COMPARE_PHYSICS_H
#define QA_COMPARE_PHYSICS_H

#include "qa/compare/change.h"
#include "qa/compare/run_folder.h"

/* `sigmas` 0 chooses the limit that keeps COMPARE_FIGURES_LEVEL. Free it even after a failure. */
bool compare_physics(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, double sigmas,
                     TpcError *error);
void physics_change_free(PhysicsChange *physics);

#endif
