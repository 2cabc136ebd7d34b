/* How the tracks that two runs have in common differ, in every array of the track file. */
#ifndef QA_COMPARE_ARRAYS_H
#define QA_COMPARE_ARRAYS_H

#include "io/histogram.h"
#include "io/string_value.h"
#include "qa/compare/verdict.h"
#include "qa/objects.h"

/* A deviation is new minus base, in units of the value's error. None counts as more than DEVIATION_LIMIT. */
enum { DEVIATION_LIMIT = 3, DEVIATION_BINS = 61 };

/* The mean deviation; the same, counted away from zero, which an error of scale moves; and the mean square. */
typedef enum { MEASURE_SHIFT, MEASURE_SCALE, MEASURE_SCATTER, MEASURES } Measure;

/* Over the pairs of tracks. A pair's hits are averaged first, since they go wrong together. */
typedef struct {
    double pairs, sums[MEASURES], squares[MEASURES];
    HistogramCell bins[DEVIATION_BINS + 2];
} ColumnSums;

typedef struct {
    const TpcTrackArray *array;
    ColumnSums *columns;
    uint64_t pairs, changed;                 /* pairs of tracks that were compared, and those with any difference */
    bool in_base, in_new;                    /* whether the runs stored it */
    Verdict verdict;                         /* VERDICT_MOVED if a figure explains the change */
    const struct FigureChange *explained_by; /* that figure */
    int column;                              /* the one that changed most, */
    Measure measure;                         /* and how */
} ArrayChange;

/* One run's tracks of an event. */
typedef struct {
    const QaObjects *objects;
    const Npz *arrays; /* the objects' own file, or a track file if that is of format 1 */
} TrackSet;

typedef struct {
    uint32_t base, now;
    bool same_hits;
} TrackPair;

/* A list of TPC_TRACK_ARRAY_COUNT; NULL if memory is short. */
ArrayChange *arrays_create(void);
void arrays_free(ArrayChange *arrays);
bool arrays_add_event(ArrayChange *arrays, const TrackSet sets[2], const TrackPair *pairs, size_t count,
                      double drift_velocity, TpcError *error);

/* Sets `verdict`, which is never VERDICT_MOVED, `column` and `measure`. */
void array_judge(ArrayChange *change, double sigmas);
/* Whether a change of this figure accounts for one of the array. */
bool array_is_explained_by(const ArrayChange *change, const char *figure);
/* Whether any difference in this figure does, however small. Tracks in a peak that two collisions share swap between
 * them at the least change. Where truth shows that some did, the figures of time say whether it matters. */
bool array_is_left_to(const ArrayChange *change, const char *figure);

/* "arrays.param" */
String array_key(const ArrayChange *change);
/* "q/pT" or "cov[4]"; the array's name if it has one column. */
String array_column_name(const ArrayChange *change);
/* Of the column that changed most, in units; the scatter as a root mean square. */
double array_measure(const ArrayChange *change, Measure measure);
/* What that column did, as a phrase. */
String array_phrase(const ArrayChange *change);
/* Its deviations. The cells belong to `change`. */
Histogram array_histogram(const ArrayChange *change);

#endif
