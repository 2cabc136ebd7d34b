/* A topic books some histograms and figures, and fills them from each event. To add one, write a file here and list
 * it in QA_TOPICS; storing, merging, histograms.root, qa.json and compare then cover it. Plots are in
 * qa/page/gallery.c.
 *
 * Topics are filled side by side on several threads, so each may touch only what it has booked. */
#ifndef QA_TOPICS_TOPIC_H
#define QA_TOPICS_TOPIC_H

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
#define QA_TOPICS(X) X(efficiency) X(strict) X(resolution) X(clusters) X(rebuild) X(merges) X(tracks) X(trd)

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

/* ---- residuals ---- */

/* The five track parameters, then the collision time. */
enum { QA_PARAMETERS = 5, QA_TIME = 5 };

typedef struct {
    double truth[QA_PARAMETERS + 1], residual[QA_PARAMETERS + 1], pull[QA_PARAMETERS + 1];
} QaResiduals;

/* Fitted minus true, with the truth moved along its helix to the track's x and its z taken for the track's time0.
 * The event must have particles. */
QaResiduals qa_residuals(const QaEvent *event, uint32_t track, uint32_t particle);

/* The plane of a cluster. */
int qa_plane_of(const TpcEvent *event, uint32_t cluster);

#endif
