#include "qa/compare/compare.h"

#include <stdlib.h>

#include "qa/compare/differences.h"

static bool any_moved(const PhysicsChange *physics) {
    bool moved = false;
    for (int i = 0; i < physics->count; i++) moved |= is_change(physics->figures[i].verdict);
    for (int i = 0; physics->arrays && i < TPC_TRACK_ARRAY_COUNT; i++) moved |= is_change(physics->arrays[i].verdict);
    return moved;
}

bool compare_folders(Comparison *comparison, const char *base_path, const char *new_path, CompareRules rules,
                     TpcError *error) {
    *comparison = (Comparison){.rules = rules};
    RunFolder *base = &comparison->base, *now = &comparison->now;
    SpeedChange *speed = &comparison->speed;
    if (!accepted_check(rules.accepted, error) || !run_folder_read(base, base_path, error) ||
        !run_folder_read(now, new_path, error) ||
        !compare_physics(&comparison->physics, base, now, rules.sigmas, error))
        return false;
    const Clock clock = comparison->clock = common_clock(base, now);
    speed->refusal = speed_refusal(base->record, now->record);
    if (!speed->refusal && !compare_speed(speed, &base->timings[clock], &now->timings[clock], rules.threshold, error))
        return false;
    comparison->speed_judged = speed->total.verdict != VERDICT_NONE;
    comparison->physics_judged = comparison->physics.judged > 0;
    comparison->unexplained = records_share_data(base->record, now->record) &&
                              !records_share_events(base->record, now->record, "hash") &&
                              !any_moved(&comparison->physics);
    comparison->differences = record_differences(base->record, now->record);
    comparison->absent = record_absent_events(now->record, base->record);
    comparison->checks = comparison->absent && comparison->differences ? comparison_checks(comparison) : NULL;
    comparison->regressions = count_checks(comparison->checks, "regression");
    return comparison->checks || tpc_fail(error, TPC_NO_RESOURCE, "not enough memory for the comparison");
}

void comparison_free(Comparison *comparison) {
    json_decref(comparison->differences);
    json_decref(comparison->absent);
    json_decref(comparison->checks);
    free(comparison->speed.kernels);
    physics_change_free(&comparison->physics);
    run_folder_free(&comparison->base);
    run_folder_free(&comparison->now);
}
