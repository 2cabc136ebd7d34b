/* A time has changed if its median moved by more than the threshold and a rank test puts that beyond chance. */
#include "qa/compare/compare.h"

#include <math.h>

#include "io/input.h"

/* A kernel below this share of the total in both runs is too short to time, and too short to matter. */
static const double LEAST_SHARE = 0.01;

/* The chance of the most extreme ranking: that every new sample is above every base one. */
static double least_chance(size_t base, size_t now) {
    double chance = 1;
    for (size_t i = 1; i <= now; i++) chance *= (double)i / (double)(base + i);
    return chance;
}

static int samples_lacking(const Timings *base, const Timings *now, double level) {
    if (least_chance(base->samples, now->samples) <= level) return 0;
    size_t needed = 1;
    while (least_chance(needed, needed) > level) needed++;
    return (int)needed;
}

static TimeChange measure(const Timings *base, const Timing *before, const Timings *now, const Timing *after) {
    TimeChange change = {.base = before, .now = after, .change = NAN, .chance = NAN};
    if (!before || !after || !(before->median > 0)) return change;
    change.change = 100 * (after->median / before->median - 1);
    change.chance = change.change >= 0 ? qa_rank_test(before->ms, base->samples, after->ms, now->samples)
                                       : qa_rank_test(after->ms, now->samples, before->ms, base->samples);
    return change;
}

static Verdict judge(const TimeChange *change, double threshold, double level) {
    if (isnan(change->change)) return VERDICT_NONE;
    if (fabs(change->change) <= threshold) return VERDICT_SAME;
    if (change->chance > level) return VERDICT_UNSURE;
    return change->change > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

bool kernel_is_short(const TimeChange *kernel, const TimeChange *total) {
    return (!kernel->base || kernel->base->median < LEAST_SHARE * total->base->median) &&
           (!kernel->now || kernel->now->median < LEAST_SHARE * total->now->median);
}

static bool matters(const TimeChange *kernel, const TimeChange *total) {
    return !isnan(kernel->change) && !kernel_is_short(kernel, total);
}

bool compare_speed(SpeedChange *speed, const Timings *base, const Timings *now, double threshold, TpcError *error) {
    *speed = (SpeedChange){.total = measure(base, &base->wall, now, &now->wall)};
    speed->kernels = allocate_array((size_t)base->count + now->count, sizeof *speed->kernels, "the kernels", error);
    if (!speed->kernels) return false;
    for (int i = 0; i < now->count; i++)
        speed->kernels[speed->count++] = measure(base, timings_find(base, &now->kernels[i]), now, &now->kernels[i]);
    for (int i = 0; i < base->count; i++)
        if (!timings_find(now, &base->kernels[i]))
            speed->kernels[speed->count++] = measure(base, &base->kernels[i], now, NULL);

    int judged = 0;
    for (int i = 0; i < speed->count; i++) judged += matters(&speed->kernels[i], &speed->total);
    const double level = COMPARE_KERNELS_LEVEL / (judged ? judged : 1);
    speed->samples_for_total = samples_lacking(base, now, COMPARE_TOTAL_LEVEL);
    speed->samples_for_kernels = samples_lacking(base, now, level);
    if (speed->samples_for_total) return true;
    speed->total.verdict = judge(&speed->total, threshold, COMPARE_TOTAL_LEVEL);
    for (TimeChange *kernel = speed->kernels; kernel < speed->kernels + speed->count; kernel++) {
        if (matters(kernel, &speed->total)) kernel->verdict = judge(kernel, threshold, level);
        if (kernel->verdict == VERDICT_WORSE && speed->total.verdict == VERDICT_BETTER) kernel->verdict = VERDICT_MOVED;
    }
    return true;
}
