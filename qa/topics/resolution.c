/* Residuals and pulls of the best track of each findable primary. Residuals are in the field's quantities: angles and
 * relative pT. Pulls are those of the fitted parameters. */
#include "qa/topics/topic.h"

#include <math.h>

enum { QUANTITIES = QA_PARAMETERS + 1, RESIDUAL_BINS = 200, PULL_BINS = 60, PULL_RANGE = 6 };

typedef struct {
    QaCounts *residuals[QUANTITIES][QA_AXES], *pulls[QUANTITIES][QA_AXES];
    QaFigure *resolution[QUANTITIES], *pull[QUANTITIES];
} Resolution;

#define QUANTITY(name, figure, symbol, text, unit, range)                                                              \
    { name, figure, symbol, text, unit, symbol " residual (" unit ")", symbol " resolution (" unit ")", range }
static const struct {
    const char *name, *figure, *symbol, *text, *unit, *residual_title, *width_title;
    double range;
} QUANTITY[QUANTITIES] = {QUANTITY("Y", "y", "y", "y", "mm", 10),
                          QUANTITY("Z", "z", "z", "z", "mm", 10),
                          QUANTITY("Phi", "phi", "#varphi", "φ", "mrad", 25),
                          QUANTITY("Lambda", "lambda", "#lambda", "λ", "mrad", 25),
                          QUANTITY("Pt", "pt", "p_{T}", "pT", "%", 25),
                          QUANTITY("Time", "time", "collision time", "collision time", "bins", 50)};

static void book_histograms(Resolution *resolution, QaSums *sums, int i, QaAxis axis) {
    const String suffix = string_format("%s_vs_%s", QUANTITY[i].name, QA_AXIS_NAME[axis]);
    const String residual = string_format("%s residual", QUANTITY[i].symbol),
                 pull = string_format("%s pull", QUANTITY[i].symbol);
    resolution->residuals[i][axis] = qa_book(
        sums, string_format("res_%s", suffix.text).text, residual.text, QA_AXIS[axis],
        (HistogramAxis){QUANTITY[i].residual_title, RESIDUAL_BINS, -QUANTITY[i].range, QUANTITY[i].range, false});
    qa_book_profiles(sums, resolution->residuals[i][axis], "", suffix.text, residual.text, QUANTITY[i].residual_title,
                     QUANTITY[i].width_title);
    resolution->pulls[i][axis] = qa_book(sums, string_format("pull_%s", suffix.text).text, pull.text, QA_AXIS[axis],
                                         (HistogramAxis){"pull", PULL_BINS, -PULL_RANGE, PULL_RANGE, false});
    qa_book_profiles(sums, resolution->pulls[i][axis], "pull_", suffix.text, pull.text, "mean pull", "pull width");
}

static void book(void *state, QaSums *sums) {
    Resolution *resolution = state;
    for (int i = 0; i < QUANTITIES; i++) {
        for (int axis = 0; axis < QA_AXES; axis++) book_histograms(resolution, sums, i, axis);
        const String name = string_format("resolution_%s", QUANTITY[i].figure);
        const String title = string_format("Resolution in %s", QUANTITY[i].text);
        resolution->resolution[i] =
            qa_book_figure(sums, QA_BLOCK_FIELD,
                           (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_ALWAYS(QA_LOWER), QUANTITY[i].unit});
    }
    for (int i = 0; i < QUANTITIES; i++) {
        const String name = string_format("pull_%s", QUANTITY[i].figure),
                     title = string_format("Pull of %s", QUANTITY[i].text);
        const QaAim aim = i == QA_TIME ? QA_ON_SAME_DATA(QA_NEAR_ONE) : QA_ALWAYS(QA_NEAR_ONE);
        resolution->pull[i] =
            qa_book_figure(sums, QA_BLOCK_FIELD, (QaFigureInfo){name.text, title.text, QA_QUANTILE, aim, NULL});
    }
}

/* Returns whether the particle enters the figures of the collision time. */
static bool fill_particle(Resolution *resolution, const QaEvent *event, uint32_t track, uint32_t particle) {
    const QaPlace place = qa_place(event->field.census, particle);
    const QaResiduals fit = qa_residuals(event, track, particle);
    const float *param = &event->result->tracks.param[QA_PARAMETERS * (size_t)track];
    const double residuals[QUANTITIES] = {10 * fit.residual[0],
                                          10 * fit.residual[1],
                                          1000 * (asin((double)param[2]) - asin(fit.truth[2])),
                                          1000 * (atan((double)param[3]) - atan(fit.truth[3])),
                                          100 * (fabs(fit.truth[4] / param[4]) - 1),
                                          fit.residual[QA_TIME]};
    int bins[QA_AXES];
    for (int axis = 0; axis < QA_AXES; axis++) bins[axis] = histogram_bin(&QA_AXIS[axis], place.at[axis]);
    for (int i = 0; i < QUANTITIES; i++) {
        if (!fit.known[i]) continue;
        const int residual_bin = histogram_bin(&resolution->residuals[i][0]->shape.y, residuals[i]);
        const int pull_bin = histogram_bin(&resolution->pulls[i][0]->shape.y, fit.pull[i]);
        for (int axis = 0; axis < QA_AXES; axis++) {
            if (!place.shown[axis]) continue;
            qa_fill_bins(resolution->residuals[i][axis], bins[axis], residual_bin);
            if (isfinite(fit.pull[i])) qa_fill_bins(resolution->pulls[i][axis], bins[axis], pull_bin);
        }
        if (!place.accepted) continue;
        qa_measure(resolution->resolution[i], particle, residuals[i]);
        if (isfinite(fit.pull[i])) qa_measure(resolution->pull[i], particle, fit.pull[i]);
    }
    return place.accepted && fit.known[QA_TIME];
}

/* The tracks of one collision err alike in their time, since they share its z. */
static bool fill(void *state, const QaEvent *event) {
    Resolution *resolution = state;
    const Truth *truth = &event->event->truth;
    int64_t in_collision = 0;
    for (uint32_t i = 0; truth->particles && i < truth->particle_count; i++) {
        const QaParticle *particle = &event->field.census->particles[i];
        const uint32_t track = event->field.match.particles[i].best_track;
        qa_look_ahead(event, &event->field, i);
        if (i > 0 && truth->particles[i].time0 != truth->particles[i - 1].time0) in_collision = 0;
        if (!particle->enough || !particle->primary || track == TPC_NONE) continue;
        if (!fill_particle(resolution, event, track, i)) continue;
        resolution->resolution[QA_TIME]->spread->alike += in_collision;
        resolution->pull[QA_TIME]->spread->alike += in_collision++;
    }
    return true;
}

const QaTopic qa_resolution_topic = {sizeof(Resolution), true, book, fill};
