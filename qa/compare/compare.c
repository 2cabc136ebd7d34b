#include "qa/compare/compare.h"

#include <stdlib.h>
#include <string.h>

bool compare_folders(Comparison *comparison, const char *base, const char *now, double threshold, double sigmas,
                     TpcError *error) {
    *comparison = (Comparison){.threshold = threshold};
    SpeedChange *speed = &comparison->speed;
    PhysicsChange *physics = &comparison->physics;
    if (!run_folder_read(&comparison->base, base, error) || !run_folder_read(&comparison->now, now, error) ||
        !compare_physics(physics, &comparison->base, &comparison->now, sigmas, error))
        return false;
    speed->refusal = speed_refusal(comparison->base.record, comparison->now.record);
    if (!speed->refusal && !compare_speed(speed, &comparison->base.timings, &comparison->now.timings, threshold, error))
        return false;
    comparison->speed_judged = speed->total.verdict != VERDICT_NONE;
    comparison->physics_judged = physics->judged > 0;
    comparison->absent = record_absent_events(comparison->now.record, comparison->base.record);
    comparison->checks = comparison->absent ? comparison_checks(comparison) : NULL;
    if (!comparison->checks) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the comparison");
    for (size_t i = 0; i < json_array_size(comparison->checks); i++)
        comparison->regressions +=
            !strcmp(json_text_at(json_array_get(comparison->checks, i), "verdict"), "regression");
    return true;
}

void comparison_free(Comparison *comparison) {
    json_decref(comparison->absent);
    json_decref(comparison->checks);
    free(comparison->speed.kernels);
    physics_change_free(&comparison->physics);
    run_folder_free(&comparison->base);
    run_folder_free(&comparison->now);
}
