/* The strict figures of the fit and of dE/dx, from the best tracks of core particles and of secondaries. */
#include "qa/topics/topic.h"

#include <math.h>

typedef struct {
    QaFigure *dedx_missing, *dedx_width, *resolution[QA_PARAMETERS], *pull[QA_PARAMETERS];
    QaFigure *secondary_y, *secondary_pull_y;
} StrictFit;

static const struct {
    const char *name, *title, *suffix, *unit;
    double scale;
} PARAMETERS[QA_PARAMETERS] = {{"y", "y", "mm", "mm", 10},
                               {"z", "z", "mm", "mm", 10},
                               {"snp", "sin φ", "1e-3", "‰", 1000},
                               {"tgl", "tan λ", "1e-3", "‰", 1000},
                               {"qpt", "q/pT", "pct", "%", 100}};

static void book(void *state, QaSums *sums) {
    StrictFit *strict = state;
    strict->dedx_missing = qa_book_figure(sums, QA_BLOCK_STRICT,
                                          (QaFigureInfo){"dedx_missing", "Core particles' best tracks without dE/dx",
                                                         QA_PERCENT, QA_ALWAYS(QA_LOWER), NULL});
    strict->dedx_width = qa_book_figure(sums, QA_BLOCK_STRICT,
                                        (QaFigureInfo){"dedx_width", "Width of dE/dx, minimum-ionising pions",
                                                       QA_RELATIVE_WIDTH, QA_ALWAYS(QA_LOWER), NULL});
    for (int i = 0; i < QA_PARAMETERS; i++) {
        const String name = string_format("res_%s_%s", PARAMETERS[i].name, PARAMETERS[i].suffix);
        const String title = string_format("Resolution in %s", PARAMETERS[i].title);
        strict->resolution[i] =
            qa_book_figure(sums, QA_BLOCK_STRICT,
                           (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_ALWAYS(QA_LOWER), PARAMETERS[i].unit});
    }
    for (int i = 0; i < QA_PARAMETERS; i++) {
        const String name = string_format("pull_%s", PARAMETERS[i].name),
                     title = string_format("Pull of %s", PARAMETERS[i].title);
        strict->pull[i] = qa_book_figure(
            sums, QA_BLOCK_STRICT, (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_ALWAYS(QA_NEAR_ONE), NULL});
    }
    strict->secondary_y = qa_book_figure(
        sums, QA_BLOCK_STRICT,
        (QaFigureInfo){"secondary_y_mm", "Resolution in y, secondaries", QA_QUANTILE, QA_ALWAYS(QA_LOWER), "mm"});
    strict->secondary_pull_y = qa_book_figure(
        sums, QA_BLOCK_STRICT,
        (QaFigureInfo){"secondary_pull_y", "Pull of y, secondaries", QA_QUANTILE, QA_ALWAYS(QA_NEAR_ONE), NULL});
}

static void fill_residuals(StrictFit *strict, const QaEvent *event, uint32_t track, uint32_t particle) {
    QaResiduals fit = qa_residuals(event, track, particle);
    fit.residual[4] *= event->strict.census->particles[particle].pt;
    for (int i = 0; i < QA_PARAMETERS; i++) {
        if (!fit.known[i]) continue;
        qa_measure(strict->resolution[i], particle, fit.residual[i] * PARAMETERS[i].scale);
        if (isfinite(fit.pull[i])) qa_measure(strict->pull[i], particle, fit.pull[i]);
    }
}

static bool is_minimum_ionising_pion(const McParticle *mc) {
    const double momentum = hypot(hypot((double)mc->px, (double)mc->py), (double)mc->pz);
    return mc->pid == MC_PION && qa_is_minimum_ionising(momentum);
}

static void fill_best_track(StrictFit *strict, const QaEvent *event, uint32_t track, uint32_t particle) {
    const McParticle *particles = event->event->truth.particles;
    const float dedx = event->result->tracks.dedx_total[track];
    qa_count(strict->dedx_missing, particle, dedx <= 0, 1);
    if (!particles) return;
    fill_residuals(strict, event, track, particle);
    if (event->strict.match.tracks[track].right_rows >= QA_LONG_TRACK && is_minimum_ionising_pion(&particles[particle]))
        qa_measure(strict->dedx_width, particle, dedx);
}

static void fill_secondary(StrictFit *strict, const QaEvent *event, uint32_t track, uint32_t particle) {
    const QaResiduals fit = qa_residuals(event, track, particle);
    qa_measure(strict->secondary_y, particle, fit.residual[0] * PARAMETERS[0].scale);
    if (isfinite(fit.pull[0])) qa_measure(strict->secondary_pull_y, particle, fit.pull[0]);
}

static bool fill(void *state, const QaEvent *event) {
    for (uint32_t i = 0; i < event->event->truth.particle_count; i++) {
        const uint32_t track = event->strict.match.particles[i].best_track;
        qa_look_ahead(event, &event->strict, i);
        if (track == TPC_NONE) continue;
        if (qa_is_core(event->strict.census, i)) fill_best_track(state, event, track, i);
        if (qa_is_entering_secondary(event->strict.census, i)) fill_secondary(state, event, track, i);
    }
    return true;
}

const QaTopic qa_strict_fit_topic = {sizeof(StrictFit), true, book, fill};
