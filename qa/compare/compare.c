#include "qa/compare/compare.h"

#include <stdlib.h>

static const char *speed_refusal(const json_t *base, const json_t *now) {
    if (!records_share_data(base, now)) return "the two runs are on different data";
    if (!records_share_device(base, now)) return "the two runs are on different devices or numbers of threads";
    if (!records_share(base, now, "refit")) return "only one of the runs is a refit";
    if (!records_share(base, now, "timed_with_history"))
        return "only one of the runs was timed while it recorded its stages (give both --runs)";
    if (!records_share(base, now, "pipeline")) return "only one of the runs overlapped its events (give both --runs)";
    return NULL;
}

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
    comparison->regressions = speed->total.verdict == VERDICT_WORSE;
    for (int i = 0; i < speed->count; i++) comparison->regressions += speed->kernels[i].verdict == VERDICT_WORSE;
    for (int i = 0; i < physics->count; i++) comparison->regressions += physics->figures[i].verdict == VERDICT_WORSE;
    return true;
}

void comparison_free(Comparison *comparison) {
    free(comparison->speed.kernels);
    physics_change_free(&comparison->physics);
    run_folder_free(&comparison->base);
    run_folder_free(&comparison->now);
}
