/* The verdict on two runs: does the new one lack events, is it slower, or is its physics worse? */
#ifndef QA_COMPARE_COMPARE_H
#define QA_COMPARE_COMPARE_H

#include "qa/compare/physics.h"
#include "qa/compare/subjects.h"
#include "qa/page/gallery.h"

/* ---- speed ---- */

typedef struct {
    const Timing *base, *now; /* one of them is NULL if the kernel came or went */
    double change;            /* of the median, in percent */
    double chance;            /* that chance makes a shift like this, in its direction */
    Verdict verdict;
} TimeChange;

typedef struct {
    const char *refusal; /* why times cannot be compared; NULL if they can */
    TimeChange total, *kernels;
    int count;
    int samples_for_total, samples_for_kernels; /* needed on each side; 0 if there are enough */
    int samples_to_settle;                      /* likewise, an estimate; 0 unless a time is inconclusive */
} SpeedChange;

/* Why the times of two records cannot be compared; NULL if they can. */
const char *speed_refusal(const json_t *base, const json_t *now);
/* The samples that the rank test needs on each side to reach this level; 0 if there are enough. */
int samples_lacking(const Timings *base, const Timings *now, double level);
/* One time, without a verdict. */
TimeChange time_change(const Timings *base, const Timing *before, const Timings *now, const Timing *after);
/* Whether the change is more than one process may have of luck on a shared machine, in all of its runs. */
bool is_beyond_luck(const Timings *base, const Timings *now, const TimeChange *time);
/* `threshold` is in percent. Free `speed->kernels`. */
bool compare_speed(SpeedChange *speed, const Timings *base, const Timings *now, double threshold, TpcError *error);
/* Whether it takes too little of the total, in both runs, to be judged. */
bool kernel_is_short(const TimeChange *kernel, const TimeChange *total);

/* ---- all together ---- */

typedef struct {
    double threshold, sigmas; /* see compare_speed and compare_physics */
    Accepted accepted;
} CompareRules;

typedef struct {
    RunFolder base, now;
    CompareRules rules;
    Clock clock;         /* by which the speed is judged */
    json_t *differences; /* of record_differences */
    json_t *absent;      /* {"index", "cause"} of each event that NEW failed on or lacks */
    SpeedChange speed;
    PhysicsChange physics;
    bool speed_judged, physics_judged;
    bool unexplained; /* the tracks differ on the same data, and neither a figure nor an array moved enough to count */
    int regressions;  /* without those that are accepted */
    json_t *checks;   /* everything that was or could not be judged, as `compare --json` lists it */
} Comparison;

/* Free it even after a failure. */
bool compare_folders(Comparison *comparison, const char *base, const char *now, CompareRules rules, TpcError *error);
void comparison_free(Comparison *comparison);

/* ---- checks.c ---- */

/* The value of `checks`, from the rest; NULL if memory is short. */
json_t *comparison_checks(const Comparison *comparison);
/* The part of that which is physics. */
json_t *physics_checks(const PhysicsChange *physics, Accepted accepted);
bool check_is(const json_t *check, const char *verdict);
int count_checks(const json_t *checks, const char *verdict);

/* For programs. `unmet` says what had to be judged and could not be, or is NULL. */
bool comparison_write_json(const Comparison *comparison, const char *unmet, const char *path, TpcError *error);
bool comparison_write_junit(const Comparison *comparison, const char *unmet, const char *path, TpcError *error);

/* ---- findings.c: the answer ---- */

/* The checks with this verdict: a few by name, and many by subject. */
String name_checks(const json_t *checks, const char *verdict);
/* In a sentence or two. */
String comparison_verdict(const Comparison *comparison);
void print_verdict(const Comparison *comparison, Document *document);
/* What failed, was accepted or is inconclusive. A page also gets their plots, or else the main ones. */
void print_findings(const Comparison *comparison, Document *document, const PlottedRun *now, const PlottedRun *base);

/* ---- show.c: all of it ---- */

/* As text or Markdown. Lists at most `most` particles and tracks of each fate. */
void comparison_print(const Comparison *comparison, Document *document, int most);
/* Writes compare.html and, where the runs have the same objects, compare.csv and compare-tracks.csv. */
bool comparison_write(const Comparison *comparison, const char *folder, TpcError *error);

#endif
