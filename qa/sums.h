/* Everything that QA adds up over events: histograms and figures, booked by the topics of qa/topics/.
 *
 * All of it is whole numbers, so the sums do not depend on the order of events, on threads, or on how the events were
 * divided among processes. Ratios and widths are recipes, worked out only at the end. */
#ifndef QA_SUMS_H
#define QA_SUMS_H

#include "io/histogram.h"
#include "io/string_value.h"
#include "qa/match.h"
#include "qa/statistics.h"

/* ---- histograms ---- */

typedef enum {
    QA_COUNTED,
    QA_SHARE, /* source / (the sum of the wholes), in percent */
    QA_MEAN,  /* these three describe the y distribution of the source in each bin of x */
    QA_RMS,
    QA_WIDTH /* half of the central 68.3% interval */
} QaRecipe;

enum { QA_WHOLES = 3 };

typedef struct QaCounts QaCounts;
struct QaCounts {
    Histogram shape; /* without cells */
    int64_t *cells;  /* QA_WHOLE_WEIGHT for each entry; NULL unless it is counted */
    QaRecipe recipe;
    const QaCounts *source, *wholes[QA_WHOLES];
    QaCounts *next;
};

static inline void qa_fill_weight(QaCounts *counts, double x, int64_t weight) {
    counts->cells[histogram_bin(&counts->shape.x, x)] += weight;
}

static inline void qa_fill(QaCounts *counts, double x) { qa_fill_weight(counts, x, QA_WHOLE_WEIGHT); }

/* For loops that fill many histograms with the same axes, and find each bin once. */
static inline void qa_fill_bins(QaCounts *counts, int x_bin, int y_bin) {
    counts->cells[y_bin * (counts->shape.x.bins + 2) + x_bin] += QA_WHOLE_WEIGHT;
}

int64_t *qa_cell_2d(QaCounts *counts, double x, double y);

static inline void qa_fill_2d(QaCounts *counts, double x, double y) { *qa_cell_2d(counts, x, y) += QA_WHOLE_WEIGHT; }

/* ---- figures ---- */

typedef enum { QA_BLOCK_FIELD, QA_BLOCK_STRICT, QA_BLOCK_STAGES, QA_BLOCK_TRACKS, QA_BLOCKS } QaBlock;

typedef enum {
    QA_PERCENT,        /* of qa_count */
    QA_EFFICIENCY,     /* a percentage of particles, from qa_mark, which compare can follow particle by particle */
    QA_AVERAGE,        /* of qa_count, as it is */
    QA_TOTAL,          /* of qa_total_add */
    QA_QUANTILE,       /* 68.3% of the magnitudes of qa_measure are smaller */
    QA_MEDIAN,         /* half of them are */
    QA_RELATIVE_WIDTH, /* half of their central 68.3% interval over their median, in percent */
    QA_BAND_WIDTH,     /* the same for a normal distribution, but from the quartiles, which other bands move less */
    QA_BIAS,           /* the mean of the pulls of qa_count_pull */
    QA_REPEATS,        /* how often a thing of qa_count_identity comes, on average */
    QA_FIGURE_KINDS
} QaFigureKind;

/* A steady figure should not move either way. */
typedef enum { QA_NEITHER, QA_HIGHER, QA_LOWER, QA_NEAR_ONE, QA_NEAR_ZERO, QA_STEADY, QA_DIRECTIONS } QaBetter;

/* Where a figure is judged. Many depend on the collisions more than their errors say, and mean nothing across data
 * sets. Some only hint at a fault, and give way to the figures with truth where those exist. */
typedef enum { QA_ANY_DATA, QA_SAME_DATA, QA_SAME_DATA_WITHOUT_TRUTH, QA_SCOPES } QaScope;

/* Every figure has a better direction, or a reason why it has none. */
typedef struct {
    QaBetter better;
    QaScope scope;
    const char *reason;
} QaAim;

#define QA_ALWAYS(better) ((QaAim){better, QA_ANY_DATA, NULL})
#define QA_ON_SAME_DATA(better) ((QaAim){better, QA_SAME_DATA, NULL})
#define QA_WITHOUT_TRUTH(better) ((QaAim){better, QA_SAME_DATA_WITHOUT_TRUTH, NULL})
#define QA_NOT_JUDGED(reason) ((QaAim){QA_NEITHER, QA_ANY_DATA, reason})
#define QA_OF_THE_INPUT QA_NOT_JUDGED("it describes the input")

typedef enum { QA_NOT_IN_SAMPLE, QA_MISSED, QA_PASSED } QaMark;

typedef struct {
    const char *name, *title;
    QaFigureKind kind;
    QaAim aim;
    const char *unit; /* NULL: none, or percent */
} QaFigureInfo;

/* An object is a particle's number, or this plus a final track's, or TPC_NONE for what belongs to neither. */
#define QA_FIRST_TRACK_OBJECT 0x80000000U
static inline uint32_t qa_track_object(uint64_t track) { return QA_FIRST_TRACK_OBJECT + (uint32_t)track; }

/* What an object adds to a ratio or a total. For a quantile or a width, these are a value and its weight. */
typedef struct {
    float part, whole;
} QaAmount;

typedef struct {
    uint32_t *objects; /* one may come several times */
    QaAmount *amounts;
    size_t count, capacity;
    bool incomplete; /* memory was short */
} QaEntries;

typedef struct QaFigure QaFigure;
struct QaFigure {
    QaBlock block;
    String name, title;
    QaFigureKind kind;
    QaAim aim;
    const char *unit;
    QaRatio ratio;
    QaSpread *spread;  /* of a quantile or a width */
    uint8_t *marks;    /* of an efficiency: a QaMark for each particle of the latest event */
    QaEntries entries; /* of any other figure that is judged: what the objects of the latest event added */
    QaFigure *next;
};

static inline bool qa_keeps_entries(const QaFigure *figure) {
    return figure->aim.better != QA_NEITHER && figure->kind != QA_EFFICIENCY;
}

/* These two add to a figure, and note which object did. */
void qa_count(QaFigure *figure, uint32_t object, int64_t part, int64_t whole);
void qa_measure(QaFigure *figure, uint32_t object, double value);
/* Only notes it, for a figure whose sums are made in other units than its objects. */
void qa_attribute(QaFigure *figure, uint32_t object, double part, double whole);

/* A pull counts as QA_PULL_LIMIT at most. Sums are whole and never negative, so it is kept in steps above -limit. */
enum { QA_PULL_LIMIT = 4, QA_PULL_STEPS = 1000 };
void qa_count_pull(QaFigure *figure, uint32_t object, double pull);

static inline void qa_count_identity(QaFigure *figure, uint64_t hash) { figure->spread->bins[hash % QA_SPREAD_BINS]++; }

static inline void qa_total_add(QaFigure *figure, int64_t count) { figure->ratio.units++, figure->ratio.part += count; }

static inline void qa_mark(QaFigure *figure, uint32_t particle, bool passed) {
    qa_ratio_add(&figure->ratio, passed, 1);
    figure->marks[particle] = passed ? QA_PASSED : QA_MISSED;
}

/* ---- booking ---- */

/* Raise it when a figure's definition is corrected, and list the figure in qa/compare/physics.c. Sums of an earlier
 * revision may lack what has been booked since. Files without the number are of revision 1. */
enum { QA_REVISION = 3 };

typedef struct {
    int64_t revision;               /* of the files that were added; 0 if there were none */
    QaCounts *counts, *last_counts; /* in the order of booking */
    QaFigure *figures, *last_figure;
    bool failed; /* memory was short, and a booking returned NULL */
} QaSums;

static inline int64_t qa_revision(const QaSums *sums) { return sums->revision ? sums->revision : QA_REVISION; }

/* For one dimension, `y` has only a title. Axis titles and units must outlast the sums. */
QaCounts *qa_book(QaSums *sums, const char *name, const char *title, HistogramAxis x, HistogramAxis y);
/* A histogram that is worked out from `source`. `wholes` ends with NULL if it has fewer than QA_WHOLES. */
void qa_book_derived(QaSums *sums, const char *name, const char *title, const char *y_title, QaRecipe recipe,
                     const QaCounts *source, QaCounts *const *wholes);
QaFigure *qa_book_figure(QaSums *sums, QaBlock block, QaFigureInfo info);
void qa_sums_free(QaSums *sums);

/* ---- storing ---- */

const char *qa_block_name(QaBlock block);
/* "strict.eff_core": a figure's name among the arrays of a file. */
String qa_figure_key(const QaFigure *figure);
const QaFigure *qa_find_figure(const QaSums *sums, const char *key); /* NULL if there is none */

bool qa_sums_write(const QaSums *sums, const char *path, TpcError *error);
/* Adds a stored file. What it lacks, being of another version, is an error if `complete` and else stays as it is. */
bool qa_sums_add_file(QaSums *sums, const char *path, bool complete, TpcError *error);

/* Only the numbers that are not 0, by their place: small and quick for a single event, but only for the same build. */
bool qa_sums_write_sparse(const QaSums *sums, const char *path, TpcError *error);
bool qa_sums_add_sparse(QaSums *sums, const char *path, TpcError *error);

#endif
