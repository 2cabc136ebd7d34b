/* The strict figures, which also ask whether a found track is whole. */
#include "qa/topics/topic.h"

#include <stdlib.h>

#include "qa/claims.h"

static const float SOFT_PT = 0.05F, SEMISOFT_PT = 0.3F; /* GeV/c */
enum { WHOLE_PERCENT = 90 };
enum { LOOPER_CLUSTERS = 100, LOOPER_CLUSTERS_PER_100_ROWS = 180 }; /* it crosses its rows twice or more */

/* clang-format off */
#define FIGURES(X) \
    X(tracks, "Tracks with at least 8 hits", QA_TOTAL, QA_NOT_JUDGED("efficiencies, clones and fakes say whether more is better")) \
    X(core_particles, "Core particles", QA_TOTAL, QA_OF_THE_INPUT) \
    X(eff_core, "Efficiency, core particles", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(eff_soft, "Efficiency, primaries of 0.05 to 0.2 GeV/c", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(eff_secondary, "Efficiency, secondaries above 0.1 GeV/c", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(eff_findable, "Efficiency, all findable particles", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(eff_whole, "Core particles with 90% of their rows on one track", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(eff_whole_looper, "Loopers with 90% of their rows on one track", QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER)) \
    X(clone_core, "Surplus tracks of core particles", QA_PERCENT, QA_ALWAYS(QA_LOWER)) \
    X(clone_semisoft, "Surplus tracks of primaries of 0.2 to 0.3 GeV/c", QA_PERCENT, QA_ALWAYS(QA_LOWER)) \
    X(clone_soft, "Surplus tracks of primaries of 0.05 to 0.2 GeV/c", QA_PERCENT, QA_ALWAYS(QA_LOWER)) \
    X(clone_all, "Surplus tracks of all particles", QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER)) \
    X(fake, "Fake tracks", QA_PERCENT, QA_ALWAYS(QA_LOWER)) \
    X(attached, "Core particles' rows on their best track", QA_PERCENT, QA_ALWAYS(QA_HIGHER)) \
    X(attached_inner, "Core particles' rows 0 to 19 on their best track", QA_PERCENT, QA_ALWAYS(QA_HIGHER)) \
    X(covered, "Clusters above 0.05 GeV/c on a track of their particle", QA_PERCENT, QA_ALWAYS(QA_HIGHER)) \
    X(repeated_hits, "Right hits that another track of the particle has too", QA_PERCENT, QA_ALWAYS(QA_LOWER)) \
    X(wrong_hits, "Hits that are not from their track's particle", QA_PERCENT, QA_ALWAYS(QA_LOWER))
/* clang-format on */

typedef struct {
#define DECLARE(name, ...) QaFigure *name;
    FIGURES(DECLARE)
} Strict;

static void book(void *state, QaSums *sums) {
    Strict *strict = state;
#define BOOK(name, title, kind, aim)                                                                                   \
    strict->name = qa_book_figure(sums, QA_BLOCK_STRICT, (QaFigureInfo){#name, title, kind, aim, NULL});
    FIGURES(BOOK)
}

static void fill_clones(QaFigure *figure, uint32_t particle, const QaParticleMatch *match) {
    if (match->good_tracks) qa_count(figure, particle, match->good_tracks - 1, match->good_tracks);
}

/* All zero if the particle has no good track. */
static QaTrackMatch best_track(const QaEvent *event, uint32_t particle) {
    const QaParticleMatch *match = &event->strict.match.particles[particle];
    return match->good_tracks ? event->strict.match.tracks[match->best_track] : (QaTrackMatch){0};
}

static bool is_whole(const QaEvent *event, uint32_t particle) {
    const int64_t rows = qa_count_rows(&event->strict.census->particles[particle].rows);
    return 100 * (int64_t)best_track(event, particle).right_rows >= WHOLE_PERCENT * rows;
}

static bool is_looper(const QaParticle *particle) {
    return particle->eligible && particle->clusters >= LOOPER_CLUSTERS &&
           100 * (int64_t)particle->clusters > LOOPER_CLUSTERS_PER_100_ROWS * (int64_t)qa_count_rows(&particle->rows);
}

static void fill_core(Strict *strict, const QaEvent *event, uint32_t index) {
    const QaParticle *particle = &event->strict.census->particles[index];
    const QaParticleMatch *match = &event->strict.match.particles[index];
    const QaTrackMatch best = best_track(event, index);
    qa_mark(strict->eff_core, index, match->good_tracks > 0);
    qa_mark(strict->eff_whole, index, is_whole(event, index));
    if (qa_passes_once(particle)) fill_clones(strict->clone_core, index, match);
    if (event->event->truth.particles && particle->pt <= SEMISOFT_PT) fill_clones(strict->clone_semisoft, index, match);
    qa_count(strict->attached, index, best.right_rows, qa_count_rows(&particle->rows));
    qa_count(strict->attached_inner, index, best.right_inner_rows, qa_count_inner_rows(&particle->rows));
}

/* With labels alone, all particles are hard. */
static void fill_particles(Strict *strict, const QaEvent *event, const QaClaims *claimed) {
    int64_t core = 0;
    for (uint32_t i = 0; i < event->event->truth.particle_count; i++) {
        const QaParticle *particle = &event->strict.census->particles[i];
        const QaParticleMatch *match = &event->strict.match.particles[i];
        const float pt = event->event->truth.particles ? particle->pt : 1;
        qa_count(strict->repeated_hits, i, match->right_hits - claimed[i].labelled, match->right_hits);
        fill_clones(strict->clone_all, i, match);
        if (truth_is_background(&event->event->truth, i)) continue;
        if (pt > SOFT_PT) qa_count(strict->covered, i, claimed[i].own, particle->clusters);
        if (pt > SOFT_PT && is_looper(particle)) qa_mark(strict->eff_whole_looper, i, is_whole(event, i));
        if (!particle->findable) continue;
        qa_mark(strict->eff_findable, i, !match->lost);
        if (qa_is_core(event->strict.census, i)) {
            fill_core(strict, event, i);
            core++;
        } else if (particle->primary && pt > SOFT_PT) {
            qa_mark(strict->eff_soft, i, !match->lost);
            fill_clones(strict->clone_soft, i, match);
        } else if (qa_is_secondary(event->strict.census, i)) {
            qa_mark(strict->eff_secondary, i, !match->lost);
        }
    }
    qa_total_add(strict->core_particles, core);
}

static void fill_tracks(Strict *strict, const QaEvent *event) {
    int64_t counted = 0;
    for (uint64_t i = 0; i < event->result->tracks.count; i++) {
        const QaTrackMatch *track = &event->strict.match.tracks[i];
        if (track->kind == QA_TRACK_SHORT) continue;
        counted++;
        qa_count(strict->fake, qa_track_object(i), track->kind == QA_TRACK_FAKE, 1);
        qa_count(strict->wrong_hits, qa_track_object(i), (int64_t)track->hits - track->right_hits, track->hits);
    }
    qa_total_add(strict->tracks, counted);
}

static bool fill(void *state, const QaEvent *event) {
    QaClaims *claimed = qa_claims(event->strict.census, &event->strict.match, &event->result->tracks);
    if (!claimed) return false;
    fill_tracks(state, event);
    fill_particles(state, event, claimed);
    free(claimed);
    return true;
}

const QaTopic qa_strict_topic = {sizeof(Strict), true, book, fill};
