/* A time has changed if its median moved by more than the threshold and a rank test puts that beyond chance.
 *
 * No proof of a slowdown is not yet proof of none. A time counts as the same only if the same test rules out a slowdown
 * of some thresholds, and nothing points to a smaller one. Otherwise it is inconclusive. */
#include "qa/compare/compare.h"

#include <math.h>
#include <stdlib.h>

#include "io/input.h"

/* A kernel below this share of the total in both runs is too short to time, and too short to matter. */
static const double LEAST_SHARE = 0.01;

/* The slowdown that must be ruled out, in thresholds, and the level at which it is. Single kernels are noisier. */
static const double TOTAL_MARGIN = 3, KERNEL_MARGIN = 6, RULING_OUT_LEVEL = 0.05;
/* A slowdown beyond the threshold is suspect if it misses its level by less than this factor. */
static const double SUSPECT_FACTOR = 5;
/* The estimate of the samples that settle a time aims to be enough in this share of the cases. */
static const double SETTLING_POWER = 0.8;
enum { MOST_SAMPLES_ADVISED = 100000 };

const char *speed_refusal(const json_t *base, const json_t *now) {
    if (!records_share_data(base, now)) return "the two runs are on different data";
    if (!records_share_device(base, now)) return "the two runs are on different devices or numbers of threads";
    if (json_object_get(base, "given") || json_object_get(now, "given")) return "given tracks have no times";
    if (!records_share(base, now, "refit")) return "only one of the runs is a refit";
    if (!records_share(base, now, "timed_with_history"))
        return "only one of the runs was timed while it recorded its stages (give both --runs)";
    if (!records_share(base, now, "pipeline")) return "only one of the runs overlapped its events (give both --runs)";
    return NULL;
}

/* The chance of the most extreme ranking: that every new sample is above every base one. */
static double least_chance(size_t base, size_t now) {
    double chance = 1;
    for (size_t i = 1; i <= now; i++) chance *= (double)i / (double)(base + i);
    return chance;
}

int samples_lacking(const Timings *base, const Timings *now, double level) {
    if (least_chance(base->samples, now->samples) <= level) return 0;
    size_t needed = 1;
    while (least_chance(needed, needed) > level) needed++;
    return (int)needed;
}

TimeChange time_change(const Timings *base, const Timing *before, const Timings *now, const Timing *after) {
    TimeChange change = {.base = before, .now = after, .change = NAN, .chance = NAN};
    if (!before || !after || !(before->median > 0)) return change;
    change.change = 100 * (after->median / before->median - 1);
    change.chance = change.change >= 0 ? qa_rank_test(before->ms, base->samples, after->ms, now->samples)
                                       : qa_rank_test(after->ms, now->samples, before->ms, base->samples);
    return change;
}

/* A quarter, and the ranges of both sides' own samples. */
bool is_beyond_luck(const Timings *base, const Timings *now, const TimeChange *time) {
    const double luck = 1.25 * time->base->ms[base->samples - 1] / time->base->ms[0] * time->now->ms[now->samples - 1] /
                        time->now->ms[0];
    return fabs(log1p(time->change / 100)) > log(luck);
}

typedef struct {
    const Timings *base, *now;
    double threshold, margin; /* in percent */
    double level;
    double *scratch; /* for the samples of both runs */
} Test;

static bool rules_out_margin(const Test *test, const TimeChange *time) {
    for (size_t i = 0; i < test->base->samples; i++) test->scratch[i] = time->base->ms[i] * (1 + test->margin / 100);
    return qa_rank_test(time->now->ms, test->now->samples, test->scratch, test->base->samples) <= RULING_OUT_LEVEL;
}

static Verdict judge(const Test *test, const TimeChange *time) {
    if (isnan(time->change)) return VERDICT_NONE;
    if (fabs(time->change) > test->threshold && time->chance <= test->level) {
        const bool may_be_luck = (test->base->lone_and_disturbed || test->now->lone_and_disturbed) &&
                                 !is_beyond_luck(test->base, test->now, time);
        if (!may_be_luck) return time->change > 0 ? VERDICT_WORSE : VERDICT_BETTER;
    }
    const bool suspect = time->change > test->threshold && time->chance <= SUSPECT_FACTOR * test->level;
    return !suspect && rules_out_margin(test, time) ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

/* The standard deviation of the times' logarithms, from their median distance to their run's median. */
static double relative_noise(const Test *test, const TimeChange *time) {
    const double sigmas_per_median_distance = 1.48;
    size_t count = 0;
    for (size_t i = 0; i < test->base->samples; i++)
        test->scratch[count++] = fabs(log(time->base->ms[i] / time->base->median));
    for (size_t i = 0; i < test->now->samples; i++)
        test->scratch[count++] = fabs(log(time->now->ms[i] / time->now->median));
    return sigmas_per_median_distance * qa_median(test->scratch, count);
}

/* The samples on each side with which a test at this level sees a gap of so many standard deviations. */
static double samples_to_see(double gap, double level) {
    return gap > 0 ? 2 * pow((qa_normal_limit(level) + qa_normal_limit(1 - SETTLING_POWER)) / gap, 2) : INFINITY;
}

/* If the change stays as it is: the samples that would prove it, or rule out the margin, whichever are fewer. Since
 * those at hand did not, it is at least half as many again. */
static int samples_to_settle(const Test *test, const TimeChange *time) {
    const double noise = relative_noise(test, time), change = log1p(time->change / 100);
    const double to_prove = time->change > test->threshold ? samples_to_see(change / noise, test->level) : INFINITY;
    const double to_rule_out = samples_to_see((log1p(test->margin / 100) - change) / noise, RULING_OUT_LEVEL);
    const double at_hand = fmin((double)test->base->samples, (double)test->now->samples);
    const double fewest = fmax(1.5 * at_hand, samples_lacking(test->base, test->now, test->level));
    return (int)ceil(fmin(fmax(fmin(to_prove, to_rule_out), fewest), MOST_SAMPLES_ADVISED));
}

/* The comparison is settled when all its times are, or when one that looks slower is proved to be. */
typedef struct {
    int for_all, for_a_proof; /* samples on each side; 0 if there is no such time */
} Advice;

static void judge_time(const SpeedChange *speed, const Test *test, TimeChange *time, Advice *advice) {
    time->verdict = judge(test, time);
    if (time != &speed->total && speed->total.verdict == VERDICT_BETTER) {
        if (time->verdict == VERDICT_WORSE) time->verdict = VERDICT_MOVED;
        if (time->verdict == VERDICT_INCONCLUSIVE) time->verdict = VERDICT_NONE; /* it could not fail either way */
    }
    if (time->verdict != VERDICT_INCONCLUSIVE) return;
    const int needed = samples_to_settle(test, time);
    const bool looks_slower = time->change > test->margin && time->chance <= RULING_OUT_LEVEL;
    if (needed > advice->for_all) advice->for_all = needed;
    if (looks_slower && (!advice->for_a_proof || needed < advice->for_a_proof)) advice->for_a_proof = needed;
}

bool kernel_is_short(const TimeChange *kernel, const TimeChange *total) {
    return (!kernel->base || kernel->base->median < LEAST_SHARE * total->base->median) &&
           (!kernel->now || kernel->now->median < LEAST_SHARE * total->now->median);
}

static bool matters(const TimeChange *kernel, const TimeChange *total) {
    return !isnan(kernel->change) && !kernel_is_short(kernel, total);
}

/* A benchmark that adds rounds until it is settled gives chance a new try each time. So the levels shrink beyond the
 * samples of a first try, fast enough for all further tries together to add little. */
static double share_of_level(const Timings *base, const Timings *now) {
    const double samples_of_a_first_try = 10;
    return fmin(pow(samples_of_a_first_try / fmin((double)base->samples, (double)now->samples), 2), 1);
}

bool compare_speed(SpeedChange *speed, const Timings *base, const Timings *now, double threshold, TpcError *error) {
    *speed = (SpeedChange){.total = time_change(base, &base->total, now, &now->total)};
    speed->kernels = allocate_array((size_t)base->count + now->count, sizeof *speed->kernels, "the kernels", error);
    if (!speed->kernels) return false;
    for (int i = 0; i < now->count; i++)
        speed->kernels[speed->count++] = time_change(base, timings_find(base, &now->kernels[i]), now, &now->kernels[i]);
    for (int i = 0; i < base->count; i++)
        if (!timings_find(now, &base->kernels[i]))
            speed->kernels[speed->count++] = time_change(base, &base->kernels[i], now, NULL);

    int judged = 0;
    for (int i = 0; i < speed->count; i++) judged += matters(&speed->kernels[i], &speed->total);
    const double level = COMPARE_KERNELS_LEVEL / (judged ? judged : 1);
    speed->samples_for_total = samples_lacking(base, now, COMPARE_TOTAL_LEVEL);
    speed->samples_for_kernels = samples_lacking(base, now, level);
    if (speed->samples_for_total) return true;
    double *scratch = allocate_array(base->samples + now->samples, sizeof *scratch, "the times", error);
    if (!scratch) return false;
    const double unit = fmax(threshold, 1); /* no number of samples rules out a slowdown of 0 */
    const Test total = {base,   now, threshold, TOTAL_MARGIN * unit, COMPARE_TOTAL_LEVEL * share_of_level(base, now),
                        scratch};
    const Test single = {base, now, threshold, KERNEL_MARGIN * unit, level * share_of_level(base, now), scratch};
    Advice advice = {0};
    judge_time(speed, &total, &speed->total, &advice);
    for (TimeChange *kernel = speed->kernels; kernel < speed->kernels + speed->count; kernel++)
        if (matters(kernel, &speed->total)) judge_time(speed, &single, kernel, &advice);
    speed->samples_to_settle = advice.for_a_proof ? advice.for_a_proof : advice.for_all;
    free(scratch);
    return true;
}
