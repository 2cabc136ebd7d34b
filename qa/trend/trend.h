/* The history of many runs: every stage's time and every figure, and the runs at which they changed. */
#ifndef QA_TREND_TREND_H
#define QA_TREND_TREND_H

#include "qa/compare/compare.h"

typedef struct {
    double value, error; /* NaN where the run lacks them */
    Verdict verdict;     /* against the last run before it that has times, or figures */
} TrendPoint;

#define TREND_TIMES "time"

/* Its strings belong to the runs. */
typedef struct {
    const char *block, *name; /* TREND_TIMES and a stage or "total"; or those of qa.json */
    const char *title, *unit;
    TrendPoint *points; /* one for each run */
} TrendSeries;

typedef struct {
    RunFolder folder;
    size_t place; /* among the folders as they were given */
    /* What changed with this run, as lists of words. `other` has what is neither, such as settings or the device. */
    json_t *worse, *better, *other;
} TrendRun;

typedef struct {
    TrendRun *runs;
    size_t count;
    Clock clock;         /* the CPU's, if every run has it */
    TrendSeries *series; /* the times first */
    size_t series_count;
} Trend;

typedef struct {
    double threshold, sigmas; /* as in compare */
    bool keep_order;          /* otherwise the runs are sorted by the dates of their commits */
} TrendRules;

/* The paths must outlast the trend. Free it even after a failure. */
bool trend_read(Trend *trend, const char *const *paths, size_t count, TrendRules rules, TpcError *error);
void trend_free(Trend *trend);

/* Prints the runs at which something changed. */
void trend_print_changes(const Trend *trend, Document *document);
/* Writes trend.html and trend.csv. */
bool trend_write(const Trend *trend, const char *folder, TpcError *error);

#endif
