/* A topic books some histograms and figures, and fills them from each event. To add one, write a file here and list
 * it in QA_TOPICS; storing, merging, histograms.root, qa.json and compare then cover it. Plots are in
 * qa/page/gallery.c.
 *
 * Topics are filled side by side on several threads, so each may touch only what it has booked. A topic gives its loops
 * over clusters or hits to qa_in_spans, and then fills its figures on one thread, to keep their entries in order. */
#ifndef QA_TOPICS_TOPIC_H
#define QA_TOPICS_TOPIC_H

#include <math.h>

#include "qa/spans.h"
#include "qa/sums.h"

/* A track set matched with truth under one set of rules. */
typedef struct {
    const QaCensus *census;
    QaMatch match;
} QaMatched;

typedef struct {
    const TpcDetector *detector;
    const Event *event;
    const TpcResult *result; /* its cluster owners and its history may be missing */
    int threads;
    bool has_truth;          /* if not, the rest is zero */
    QaMatched field, strict; /* the final tracks */
    QaMatched sector_tracks, collected;
} QaEvent;

typedef struct {
    size_t size; /* of its state, which starts as zero */
    bool needs_truth;
    void (*book)(void *state, QaSums *sums);         /* must not use what a booking returns, which may be NULL */
    bool (*fill)(void *state, const QaEvent *event); /* false if memory is short */
} QaTopic;

/* X(name) stands for `const QaTopic qa_name_topic`, in qa/topics/name.c. */
#define QA_TOPICS(X)                                                                                                   \
    X(efficiency)                                                                                                      \
    X(strict)                                                                                                          \
    X(strict_fit)                                                                                                      \
    X(strict_time)                                                                                                     \
    X(collisions)                                                                                                      \
    X(resolution) X(clusters) X(removal) X(rebuild) X(merges) X(tracks) X(cluster_residuals) X(trd) X(bias) X(reuse)

#define QA_DECLARE_TOPIC(name) extern const QaTopic qa_##name##_topic;
QA_TOPICS(QA_DECLARE_TOPIC)
#undef QA_DECLARE_TOPIC

/* ---- the field's axes and cuts ---- */

typedef enum { QA_VS_Y, QA_VS_Z, QA_VS_PHI, QA_VS_ETA, QA_VS_PT, QA_AXES } QaAxis;

extern const HistogramAxis QA_AXIS[QA_AXES], QA_ROW_AXIS;
extern const char *const QA_AXIS_NAME[QA_AXES];

/* Where a particle lies on each axis, and whether it passes the cuts there: an axis lifts the cut on its own quantity.
 * With labels alone it lies on no axis, and passes. */
typedef struct {
    double at[QA_AXES];
    bool shown[QA_AXES];
    bool accepted; /* by all the cuts */
} QaPlace;

QaPlace qa_place(const QaCensus *census, uint32_t particle);

/* Core particles are findable primaries above 0.2 GeV/c. With labels alone, all particles are that hard. */
bool qa_is_core(const QaCensus *census, uint32_t particle);

/* A findable secondary above 0.1 GeV/c. */
bool qa_is_secondary(const QaCensus *census, uint32_t particle);
/* One that comes through the inner wall and crosses the rows once, so that its track starts where its truth is. */
bool qa_is_entering_secondary(const QaCensus *census, uint32_t particle);

/* A particle with more than 1.3 clusters per row comes back through the same rows, as a looper does. */
static inline bool qa_passes_once(const QaParticle *particle) {
    return 100 * (int64_t)particle->clusters <= 130 * (int64_t)qa_count_rows(&particle->rows);
}

/* The width of dE/dx is taken from long tracks, with so many rows or hits, at the momentum (GeV/c) at which pions
 * ionise least. */
enum { QA_LONG_TRACK = 100 };
static inline bool qa_is_minimum_ionising(double momentum) { return momentum > 0.35 && momentum < 0.6; }

/* ---- residuals ---- */

/* Books the mean, r.m.s. and width of `source` in each bin, named <prefix>mean_<suffix> and so on. */
void qa_book_profiles(QaSums *sums, const QaCounts *source, const char *prefix, const char *suffix, const char *subject,
                      const char *mean_title, const char *width_title);

#define QA_CURVATURE (-0.000299792458) /* 1/cm for 1 kG and q/pT = 1 */

/* The five track parameters, then the collision time. */
enum { QA_Z = 1, QA_PARAMETERS = 5, QA_TIME = 5 };

typedef struct {
    double truth[QA_PARAMETERS + 1], residual[QA_PARAMETERS + 1], pull[QA_PARAMETERS + 1];
    bool known[QA_PARAMETERS + 1]; /* without a true collision time, z and the time are not; nor is a trigger's time */
} QaResiduals;

/* False with a trigger, and for a collision before the time frame. The event must have particles. */
bool qa_has_true_time(const QaEvent *event, uint32_t track, uint32_t particle);

/* Off by more than three of its errors and one bin. */
static inline bool qa_time_is_missed(double deviation, double error) { return fabs(deviation) > 3 * error + 1; }

/* Fitted minus true, with the truth moved along its helix to the track's x and its z taken for the track's time0.
 * The event must have particles. */
QaResiduals qa_residuals(const QaEvent *event, uint32_t track, uint32_t particle);

/* The best tracks of neighbouring particles lie far apart. A loop that takes their residuals calls this for every
 * particle, which fetches the track of one to come. */
void qa_look_ahead(const QaEvent *event, const QaMatched *matched, uint32_t particle);

#endif
