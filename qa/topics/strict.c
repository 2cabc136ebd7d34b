/* The strict figures, which also ask whether a found track is whole. Core particles are findable primaries above
 * 0.2 GeV/c. */
#include "qa/topics/topic.h"

#include <stdlib.h>

static const float CORE_PT = 0.2F, SECONDARY_PT = 0.1F, SOFT_PT = 0.05F; /* GeV/c */
enum { WHOLE_PERCENT = 90 };

/* clang-format off */
#define FIGURES(X) \
    X(tracks, "Tracks with at least 8 hits", QA_TOTAL, QA_NEITHER) \
    X(core_particles, "Core particles", QA_TOTAL, QA_NEITHER) \
    X(eff_core, "Efficiency, core particles", QA_EFFICIENCY, QA_HIGHER) \
    X(eff_soft, "Efficiency, primaries of 0.05 to 0.2 GeV/c", QA_EFFICIENCY, QA_HIGHER) \
    X(eff_secondary, "Efficiency, secondaries above 0.1 GeV/c", QA_EFFICIENCY, QA_HIGHER) \
    X(eff_findable, "Efficiency, all findable particles", QA_EFFICIENCY, QA_HIGHER) \
    X(eff_whole, "Core particles with 90% of their clusters on one track", QA_EFFICIENCY, QA_HIGHER) \
    X(clone_core, "Surplus tracks of core particles", QA_PERCENT, QA_LOWER) \
    X(fake, "Fake tracks", QA_PERCENT, QA_LOWER) \
    X(attached, "Core particles' clusters on their best track", QA_PERCENT, QA_HIGHER) \
    X(attached_inner, "The same in rows 0 to 19", QA_PERCENT, QA_HIGHER) \
    X(covered, "Clusters above 0.05 GeV/c on a track of their particle", QA_PERCENT, QA_HIGHER) \
    X(repeated_hits, "Right hits that another track of the particle has too", QA_PERCENT, QA_LOWER) \
    X(wrong_hits, "Hits that are not from their track's particle", QA_PERCENT, QA_LOWER)
/* clang-format on */

typedef struct {
#define DECLARE(name, ...) QaFigure *name;
    FIGURES(DECLARE)
    QaFigure *resolution[QA_PARAMETERS], *pull[QA_PARAMETERS];
} Strict;

static const struct {
    const char *name, *title, *suffix, *unit;
    double scale;
} PARAMETERS[QA_PARAMETERS] = {{"y", "y", "mm", "mm", 10},
                               {"z", "z", "mm", "mm", 10},
                               {"snp", "sin φ", "1e-3", "‰", 1000},
                               {"tgl", "tan λ", "1e-3", "‰", 1000},
                               {"qpt", "q/pT", "pct", "%", 100}};

static void book(void *state, QaSums *sums) {
    Strict *strict = state;
#define BOOK(name, title, kind, better)                                                                                \
    strict->name = qa_book_figure(sums, QA_BLOCK_STRICT, (QaFigureInfo){#name, title, kind, better, NULL});
    FIGURES(BOOK)
    for (int i = 0; i < QA_PARAMETERS; i++) {
        const String name = string_format("res_%s_%s", PARAMETERS[i].name, PARAMETERS[i].suffix);
        const String title = string_format("Resolution in %s", PARAMETERS[i].title);
        strict->resolution[i] = qa_book_figure(
            sums, QA_BLOCK_STRICT, (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_LOWER, PARAMETERS[i].unit});
    }
    for (int i = 0; i < QA_PARAMETERS; i++) {
        const String name = string_format("pull_%s", PARAMETERS[i].name),
                     title = string_format("Pull of %s", PARAMETERS[i].title);
        strict->pull[i] = qa_book_figure(sums, QA_BLOCK_STRICT,
                                         (QaFigureInfo){name.text, title.text, QA_QUANTILE, QA_NEAR_ONE, NULL});
    }
}

static void fill_residuals(Strict *strict, const QaEvent *event, uint32_t track, uint32_t particle) {
    QaResiduals fit = qa_residuals(event, track, particle);
    fit.residual[4] *= event->strict.census->particles[particle].pt;
    for (int i = 0; i < QA_PARAMETERS; i++) {
        qa_spread_add(strict->resolution[i]->spread, fit.residual[i] * PARAMETERS[i].scale);
        qa_spread_add(strict->pull[i]->spread, fit.pull[i]);
    }
}

static void fill_core(Strict *strict, const QaEvent *event, uint32_t index) {
    const QaParticle *particle = &event->strict.census->particles[index];
    const QaParticleMatch *match = &event->strict.match.particles[index];
    const bool found = match->good_tracks > 0;
    const QaTrackMatch best = found ? event->strict.match.tracks[match->best_track] : (QaTrackMatch){0};
    qa_mark(strict->eff_core, index, found);
    qa_mark(strict->eff_whole, index, 100 * (int64_t)best.right_hits >= WHOLE_PERCENT * (int64_t)particle->clusters);
    qa_ratio_add(&strict->clone_core->ratio, match->good_tracks - found, match->good_tracks);
    qa_ratio_add(&strict->attached->ratio, best.right_hits, particle->clusters);
    qa_ratio_add(&strict->attached_inner->ratio, best.right_inner_hits, particle->inner_clusters);
    if (found && event->event->truth.particles) fill_residuals(strict, event, match->best_track, index);
}

/* `claimed`: per particle, its clusters that are on any of its tracks. With labels alone, all particles are hard. */
static void fill_particles(Strict *strict, const QaEvent *event, const uint32_t *claimed) {
    int64_t core = 0;
    for (uint32_t i = 0; i < event->event->truth.particle_count; i++) {
        const QaParticle *particle = &event->strict.census->particles[i];
        const QaParticleMatch *match = &event->strict.match.particles[i];
        const float pt = event->event->truth.particles ? particle->pt : 1;
        qa_ratio_add(&strict->repeated_hits->ratio, match->right_hits - claimed[i], match->right_hits);
        if (pt > SOFT_PT) qa_ratio_add(&strict->covered->ratio, claimed[i], particle->clusters);
        if (!particle->findable) continue;
        qa_mark(strict->eff_findable, i, !match->lost);
        if (particle->primary && pt > CORE_PT)
            fill_core(strict, event, i), core++;
        else if (particle->primary && pt > SOFT_PT)
            qa_mark(strict->eff_soft, i, !match->lost);
        else if (!particle->primary && pt > SECONDARY_PT)
            qa_mark(strict->eff_secondary, i, !match->lost);
    }
    qa_total_add(strict->core_particles, core);
}

/* `taken` has a bit for each label of the truth, so that a cluster on two tracks of one particle counts once. */
static uint32_t claim_clusters(const QaEvent *event, uint64_t track, uint32_t particle, uint8_t *taken) {
    const TpcTracks *tracks = &event->result->tracks;
    uint32_t claimed = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
        qa_look_ahead(&event->event->truth, tracks, hit);
        if (!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK)) continue;
        const uint32_t label = qa_find_label(event->strict.census, tracks->hit_cluster[hit], particle);
        if (label == TPC_NONE) continue;
        claimed += !(taken[label / 8] >> label % 8 & 1);
        taken[label / 8] |= (uint8_t)(1 << label % 8);
    }
    return claimed;
}

static void fill_tracks(Strict *strict, const QaEvent *event, uint32_t *claimed, uint8_t *taken) {
    int64_t counted = 0;
    for (uint64_t i = 0; i < event->result->tracks.count; i++) {
        const QaTrackMatch *track = &event->strict.match.tracks[i];
        if (track->kind == QA_TRACK_SHORT) continue;
        counted++;
        qa_ratio_add(&strict->fake->ratio, track->kind == QA_TRACK_FAKE, 1);
        qa_ratio_add(&strict->wrong_hits->ratio, (int64_t)track->hits - track->right_hits, track->hits);
        if (track->particle != TPC_NONE) claimed[track->particle] += claim_clusters(event, i, track->particle, taken);
    }
    qa_total_add(strict->tracks, counted);
}

static bool fill(void *state, const QaEvent *event) {
    const Truth *truth = &event->event->truth;
    uint32_t *claimed = calloc((size_t)truth->particle_count + 1, sizeof *claimed);
    uint8_t *taken = calloc(truth->label_start[event_clusters(event->event)] / 8 + 1, 1);
    const bool ok = claimed && taken;
    if (ok) {
        fill_tracks(state, event, claimed, taken);
        fill_particles(state, event, claimed);
    }
    free(claimed);
    free(taken);
    return ok;
}

const QaTopic qa_strict_topic = {sizeof(Strict), true, book, fill};
