/* What the widths of single parameters miss: biases at both ends of each core particle's best track, and the chi2 of
 * its whole covariance. */
#include "qa/topics/topic.h"

#include <math.h>

enum { INNER, OUTER, ENDS };
/* The five parameters, then pT: an error of scale moves q/pT of the two charges opposite ways. */
enum { QPT = 4, PT = QA_PARAMETERS, BIASES };

static const double MEDIAN_CHI2 = 4.351; /* of five degrees of freedom */

/* The truth is known only where a particle enters the TPC, and is continued to the outer end as a helix. A particle of
 * 1 GeV/c leaves that by about this much, through scattering, energy loss and the field's shape. */
static const double OFF_THE_HELIX[QA_PARAMETERS] = {0.15, 0.1, 0.002, 0.0012, 0.003};

typedef struct {
    QaFigure *bias[ENDS][BIASES], *chi2;
} Bias;

static void book(void *state, QaSums *sums) {
    static const char *const NAMES[BIASES] = {"y", "z", "snp", "tgl", "qpt", "pt"};
    static const char *const TITLES[BIASES] = {"y", "z", "sin φ", "tan λ", "q/pT", "pT"};
    Bias *bias = state;
    for (int end = 0; end < ENDS; end++)
        for (int i = 0; i < BIASES; i++) {
            const String name = string_format("%sbias_%s", end == OUTER ? "outer_" : "", NAMES[i]);
            const String title = string_format("Mean pull of %s%s", TITLES[i], end == OUTER ? " at the outer end" : "");
            const QaAim aim = end == OUTER ? QA_ON_SAME_DATA(QA_STEADY) : QA_ALWAYS(QA_NEAR_ZERO);
            bias->bias[end][i] =
                qa_book_figure(sums, QA_BLOCK_STRICT, (QaFigureInfo){name.text, title.text, QA_BIAS, aim, NULL});
        }
    bias->chi2 = qa_book_figure(sums, QA_BLOCK_STRICT,
                                (QaFigureInfo){"pull_all", "χ² of the whole covariance, over its due median", QA_MEDIAN,
                                               QA_ALWAYS(QA_NEAR_ONE), NULL});
}

/* By Cholesky's factors. NaN, which counts as huge, if the covariance is not positive definite. */
static double whole_chi2(const float cov[15], const double residual[QA_PARAMETERS]) {
    double factor[QA_PARAMETERS][QA_PARAMETERS], whitened[QA_PARAMETERS], chi2 = 0;
    for (int i = 0; i < QA_PARAMETERS; i++) {
        whitened[i] = residual[i];
        for (int k = 0; k <= i; k++) {
            double rest = cov[i * (i + 1) / 2 + k];
            for (int m = 0; m < k; m++) rest -= factor[i][m] * factor[k][m];
            factor[i][k] = k < i ? rest / factor[k][k] : sqrt(rest);
            if (k < i) whitened[i] -= factor[i][k] * whitened[k];
        }
        whitened[i] /= factor[i][i];
        chi2 += whitened[i] * whitened[i];
    }
    return chi2;
}

static void fill_end(QaFigure *const bias[BIASES], uint32_t particle, const QaResiduals *inner, const double *pull) {
    for (int i = 0; i < QA_PARAMETERS; i++)
        if (inner->known[i]) qa_count_pull(bias[i], particle, pull[i]);
    qa_count_pull(bias[PT], particle, inner->truth[QPT] > 0 ? -pull[QPT] : pull[QPT]);
}

static void fill_outer_end(Bias *bias, const QaEvent *event, size_t track, uint32_t particle,
                           const QaResiduals *inner) {
    const TpcTracks *tracks = &event->result->tracks;
    TpcTrackState helix = {.x = tracks->x[track], .alpha = tracks->alpha[track]};
    for (int i = 0; i < QA_PARAMETERS; i++) helix.param[i] = inner->truth[i];
    if (!tpc_propagate_to_x(event->detector, &helix, tracks->outer_x[track], tracks->outer_alpha[track])) return;
    double pull[QA_PARAMETERS];
    for (int i = 0; i < QA_PARAMETERS; i++) {
        const double off = OFF_THE_HELIX[i] * helix.param[QPT] * (i == QPT ? helix.param[QPT] : 1);
        const double variance = tracks->outer_cov[15 * track + i * (i + 3) / 2] + off * off;
        pull[i] = (tracks->outer_param[QA_PARAMETERS * track + i] - helix.param[i]) / sqrt(variance);
    }
    fill_end(bias->bias[OUTER], particle, inner, pull);
}

static bool fill(void *state, const QaEvent *event) {
    Bias *bias = state;
    const TpcTracks *tracks = &event->result->tracks;
    for (uint32_t i = 0; event->event->truth.particles && i < event->event->truth.particle_count; i++) {
        const uint32_t track = event->strict.match.particles[i].best_track;
        qa_look_ahead(event, &event->strict, i);
        if (track == TPC_NONE || !qa_is_core(event->strict.census, i)) continue;
        const float *cov = &tracks->cov[15 * (size_t)track];
        if (cov[0] == 0) continue; /* a track that was given without errors */
        const QaResiduals inner = qa_residuals(event, track, i);
        fill_end(bias->bias[INNER], i, &inner, inner.pull);
        if (inner.known[QA_Z]) qa_measure(bias->chi2, i, whole_chi2(cov, inner.residual) / MEDIAN_CHI2);
        if (tracks->outer_x[track] > 0) fill_outer_end(bias, event, track, i, &inner);
    }
    return true;
}

const QaTopic qa_bias_topic = {sizeof(Bias), true, book, fill};
