/* A scan: the figures and times of one data set at every point of a grid of settings. */
#ifndef QA_SCAN_SCAN_H
#define QA_SCAN_SCAN_H

#include "qa/compare/compare.h"
#include "qa/qa.h"
#include "qa/results.h"

enum { MOST_AXES = 6, MOST_POINTS = 256, MOST_SCAN_RUNS = 100, VALUE_BYTES = 32 };

#define SCAN_FAULTS "scan.faults"
#define SCAN_FAULT_KEYS                                                                                                \
    { "strict.eff_findable", "strict.clone_all", "strict.fake" }
enum { SCAN_FAULT_KINDS = 3 };
#define SCAN_TIME "time.total"

typedef struct {
    const TpcSettingInfo *setting;
    int count, stride; /* point p has value p / stride % count */
    char texts[MOST_POINTS][VALUE_BYTES];
    double values[MOST_POINTS];
    char in_force[VALUE_BYTES]; /* the value without the scan */
} ScanAxis;

typedef struct {
    double ms[MOST_SCAN_RUNS]; /* of each run, summed over the events */
    String folder;             /* for its QA sums, and the objects by which it is compared */
    json_t *record;
    /* The rest is there after scan_finish. */
    json_t *figures;
    QaRatio faults[SCAN_FAULT_KINDS];
    json_t *checks;    /* of compare, against the settings in force */
    double goal_error; /* of the goal's change from those */
} ScanPoint;

typedef struct {
    ScanAxis axes[MOST_AXES];
    ScanPoint points[MOST_POINTS + 1];
    int axis_count, point_count, runs;
    int in_force; /* the point with the settings in force; it is point_count if the grid lacks them */
    Accepted accepted;
    const char *goal; /* the figure that chooses the best point */
    json_t *keys;     /* after scan_finish: "block.name" of every figure that has a value somewhere */
    int best;         /* likewise; -1 if none can be told */
} Scan;

/* ---- scan.c ---- */

/* `varied` are texts NAME=A,B,C. NULL on failure. */
Scan *scan_create(const char *const *varied, int count, int runs, const char *goal, Accepted accepted, TpcError *error);
void scan_destroy(Scan *scan);
/* Notes the settings in force, and gives each point a copy of `record`, which has no events, and a folder in `work`. */
bool scan_begin(Scan *scan, const TpcSettings *settings, const json_t *record, const char *work, TpcError *error);
/* The points of the grid, and that of the settings in force. */
static inline int scan_tracked_points(const Scan *scan) {
    return scan->point_count + (scan->in_force == scan->point_count);
}
bool scan_apply(const Scan *scan, int point, TpcSettings *settings, TpcError *error);
/* Adds a tracked event to a point's QA sums. */
bool scan_add_event(const Scan *scan, int point, const TpcDetector *detector, const Event *event,
                    const TpcResult *result, int threads, TpcError *error);
/* Once every event is in every point. */
bool scan_finish(Scan *scan, TpcError *error);

static inline int scan_place(const ScanAxis *axis, int point) { return point / axis->stride % axis->count; }
QaValue scan_value(const Scan *scan, int point, const char *key);
/* A setting's value at a point. */
static inline const char *scan_text(const Scan *scan, const ScanAxis *axis, int point) {
    return point == scan->point_count ? axis->in_force : axis->texts[scan_place(axis, point)];
}

/* ---- best.c ---- */

/* Sets the points' `checks` and `goal_error`, and `best`. */
bool scan_choose(Scan *scan, TpcError *error);
/* Whether compare would fail it against the settings in force. */
bool scan_is_harmful(const Scan *scan, int point);
/* Whether it does no harm, and differs from the best by no more than the goal's error. */
bool scan_is_near_best(const Scan *scan, int point);
/* Whether the best point has the axis's lowest or highest value, and the setting could go further. */
bool scan_best_is_at_edge(const Scan *scan, const ScanAxis *axis);

/* ---- show.c ---- */

void scan_print(const Scan *scan, FILE *file);
/* Writes scan.csv, scan.html and best.cfg. `settings` are those of the scan, and become those of the best point, or
 * else those in force. */
bool scan_write(const Scan *scan, TpcSettings *settings, const char *folder, TpcError *error);

#endif
