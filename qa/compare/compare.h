/* The verdict on two runs: is the new one slower, or is its physics worse?
 *
 * Chance alone may raise an alarm with 1.5% from the total time, 1% from all kernels together and 2% from all figures
 * together, so less than one time in twenty in all. */
#ifndef QA_COMPARE_COMPARE_H
#define QA_COMPARE_COMPARE_H

#include "qa/compare/run_folder.h"
#include "qa/page/document.h"
#include "qa/results.h"

#define COMPARE_TOTAL_LEVEL 0.015
#define COMPARE_KERNELS_LEVEL 0.01
#define COMPARE_FIGURES_LEVEL 0.02

typedef enum {
    VERDICT_NONE, /* not judged */
    VERDICT_SAME,
    VERDICT_UNSURE, /* beyond the threshold, but chance could have done that */
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_MOVED /* a kernel is slower while the total is faster */
} Verdict;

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
} SpeedChange;

/* `threshold` is in percent. Free `speed->kernels`. */
bool compare_speed(SpeedChange *speed, const Timings *base, const Timings *now, double threshold, TpcError *error);
/* Whether it takes too little of the total, in both runs, to be judged. */
bool kernel_is_short(const TimeChange *kernel, const TimeChange *total);

/* ---- physics ---- */

typedef struct {
    const char *block, *name;
    QaValue base, now;
    int64_t lost, gained; /* particles, if `paired` */
    bool paired;
    bool redefined; /* the two runs define it differently, so it is not judged */
    double error;   /* of now - base */
    Verdict verdict;
} FigureChange;

typedef struct {
    int event;
    uint32_t particle, clusters;
    float pt, eta;
    bool lost; /* or else gained */
} ParticleChange;

typedef struct {
    FigureChange *figures;
    int count, judged;
    double sigmas;             /* the limit in force */
    bool paired;               /* both runs have the same particles */
    ParticleChange *particles; /* findable, and found by one run only: the lost ones first, then by falling pT */
    size_t particle_count, lost;
} PhysicsChange;

/* `sigmas` 0 chooses the limit that keeps COMPARE_FIGURES_LEVEL. Free it even after a failure. */
bool compare_physics(PhysicsChange *physics, const RunFolder *base, const RunFolder *now, double sigmas,
                     TpcError *error);
void physics_change_free(PhysicsChange *physics);

/* ---- both ---- */

typedef struct {
    RunFolder base, now;
    double threshold;
    SpeedChange speed;
    PhysicsChange physics;
    bool speed_judged, physics_judged;
    int regressions;
} Comparison;

/* Free it even after a failure. */
bool compare_folders(Comparison *comparison, const char *base, const char *now, double threshold, double sigmas,
                     TpcError *error);
void comparison_free(Comparison *comparison);

/* Lists at most `particles` lost and as many gained ones. */
void comparison_print(const Comparison *comparison, Document *document, int particles);
/* Writes compare.html and, if both runs have the same particles, compare.csv with all that changed. */
bool comparison_write(const Comparison *comparison, const char *folder, TpcError *error);

#endif
