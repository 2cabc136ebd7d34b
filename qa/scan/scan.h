/* A scan: the figures and times of one data set at every point of a grid of settings. */
#ifndef QA_SCAN_SCAN_H
#define QA_SCAN_SCAN_H

#include "qa/qa.h"
#include "qa/results.h"

/* Each point keeps its own QA sums, of a few megabytes. */
enum { MOST_AXES = 6, MOST_POINTS = 256, MOST_SCAN_RUNS = 100, VALUE_BYTES = 32 };

#define SCAN_FAULTS "scan.faults"
#define SCAN_TIME "time.total"

typedef struct {
    const TpcSettingInfo *setting;
    int count, stride; /* point p has value p / stride % count */
    char texts[MOST_POINTS][VALUE_BYTES];
    double values[MOST_POINTS];
} ScanAxis;

typedef struct {
    Qa *qa;
    double ms[MOST_SCAN_RUNS]; /* of each run, summed over the events */
    json_t *figures;           /* after scan_finish */
} ScanPoint;

typedef struct {
    ScanAxis axes[MOST_AXES];
    ScanPoint points[MOST_POINTS];
    int axis_count, point_count, runs;
    json_t *keys;     /* after scan_finish: "block.name" of every figure that has a value somewhere */
    const char *goal; /* likewise: the figure that chooses the best point */
} Scan;

/* ---- scan.c ---- */

/* `varied` are texts NAME=A,B,C. `goal` may be NULL. NULL on failure. */
Scan *scan_create(const char *const *varied, int count, int runs, const char *goal, TpcError *error);
void scan_destroy(Scan *scan);
bool scan_apply(const Scan *scan, int point, TpcSettings *settings, TpcError *error);
/* Once every event is in every point. */
bool scan_finish(Scan *scan, TpcError *error);

static inline int scan_place(const ScanAxis *axis, int point) { return point / axis->stride % axis->count; }
QaValue scan_value(const Scan *scan, int point, const char *key);
/* The first of the points at which a figure is best; -1 if it has no better direction, or no value. */
int scan_best(const Scan *scan, const char *key);
/* Whether a point differs from the best by no more than the figure's error. */
bool scan_is_near_best(const Scan *scan, int point, const char *key);

/* ---- show.c ---- */

void scan_print(const Scan *scan, FILE *file);
/* Writes scan.csv, scan.html and best.cfg. `settings` are those of the scan, and become those of the best point. */
bool scan_write(const Scan *scan, TpcSettings *settings, const char *folder, TpcError *error);

#endif
