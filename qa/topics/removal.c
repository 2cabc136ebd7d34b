/* What remove_clusters=useless would take and lose, whatever the setting is; and the entropy of the block, if the run
 * made one. A cluster counts once for each particle in its labels. */
#include "qa/topics/topic.h"

#include "io/given_tracks.h"

#include <math.h>
#include <stdlib.h>

#include "qa/entropy.h"

static const float USEFUL_PT = 0.1F; /* GeV/c */

typedef struct {
    QaFigure *removed, *bits_per_kept, *bits_per_original, *core_lost, *lost_one_pass, *lost_above_100mev;
} Removal;

static QaFigure *book_loss(QaSums *sums, const char *name, const char *title, QaAim aim) {
    return qa_book_figure(sums, QA_BLOCK_STAGES, (QaFigureInfo){name, title, QA_PERCENT, aim, NULL});
}

static QaFigure *book_bits(QaSums *sums, const char *name, const char *title, QaAim aim) {
    return qa_book_figure(sums, QA_BLOCK_TRACKS, (QaFigureInfo){name, title, QA_AVERAGE, aim, "bits"});
}

static void book(void *state, QaSums *sums) {
    Removal *r = state;
    r->removed = qa_book_figure(sums, QA_BLOCK_TRACKS,
                                (QaFigureInfo){"clusters_useless", "Clusters that removal takes as useless", QA_PERCENT,
                                               QA_ON_SAME_DATA(QA_HIGHER), NULL});
    r->bits_per_kept = book_bits(sums, "entropy_per_kept", "Entropy of the block for each kept cluster",
                                 QA_NOT_JUDGED("it rises if cheap clusters are removed"));
    r->bits_per_original = book_bits(sums, "entropy_per_original", "Entropy of the block for each original cluster",
                                     QA_ON_SAME_DATA(QA_LOWER));
    r->core_lost =
        book_loss(sums, "removal_core_lost", "Core particles' clusters that removal takes", QA_ON_SAME_DATA(QA_LOWER));
    r->lost_one_pass = book_loss(sums, "removal_lost_one_pass", "Removed clusters above 0.1 GeV/c, without loopers",
                                 QA_ON_SAME_DATA(QA_LOWER));
    r->lost_above_100mev =
        book_loss(sums, "removal_lost_above_100mev", "Removed clusters above 0.1 GeV/c, with loopers",
                  QA_NOT_JUDGED("the later turns of loopers are meant to go"));
}

/* ---- by plane ---- */

typedef struct {
    const QaEvent *event;
    int64_t useless[TPC_PLANES];
    uint32_t *lost; /* per particle; NULL without truth */
} Losses;

static void count_labels(Losses *losses, uint32_t cluster) {
    const QaCensus *census = losses->event->strict.census;
    const uint32_t *start = census->event->truth.label_start;
    for (uint32_t label = start[cluster]; label < start[cluster + 1]; label++) {
        const uint32_t particle = qa_label_particle(census, cluster, label);
        if (particle == TPC_NONE || !qa_label_is_own(census, cluster, label)) continue;
#pragma omp atomic
        losses->lost[particle]++;
    }
}

static bool count_planes(void *context, QaSpan planes) {
    Losses *losses = context;
    const uint32_t *start = losses->event->event->tpc.plane_start;
    for (uint64_t plane = planes.first; plane < planes.end; plane++)
        for (uint32_t cluster = start[plane]; cluster < start[plane + 1]; cluster++) {
            if (losses->event->result->cluster_fate[cluster] != TPC_FATE_USELESS) continue;
            losses->useless[plane]++;
            if (losses->lost) count_labels(losses, cluster);
        }
    return true;
}

/* With labels alone, all particles are hard. */
static void fill_particle(Removal *r, const QaCensus *census, uint32_t index, uint32_t lost) {
    const QaParticle *particle = &census->particles[index];
    if (qa_is_core(census, index)) qa_count(r->core_lost, index, lost, particle->clusters);
    if (census->event->truth.particles && particle->pt <= USEFUL_PT) return;
    qa_count(r->lost_above_100mev, index, lost, particle->clusters);
    if (qa_passes_once(particle)) qa_count(r->lost_one_pass, index, lost, particle->clusters);
}

static bool fill_removal(Removal *r, const QaEvent *event) {
    const uint32_t particles = event->has_truth ? event->event->truth.particle_count : 0;
    const uint32_t *start = event->event->tpc.plane_start;
    Losses losses = {.event = event, .lost = particles ? calloc(particles, sizeof *losses.lost) : NULL};
    const bool ok = (losses.lost || !particles) && qa_in_spans(event->threads, TPC_PLANES, count_planes, &losses);
    for (int plane = 0; ok && plane < TPC_PLANES; plane++)
        qa_ratio_add(&r->removed->ratio, losses.useless[plane], start[plane + 1] - start[plane]);
    for (uint32_t i = 0; ok && i < particles; i++) fill_particle(r, event->strict.census, i, losses.lost[i]);
    free(losses.lost);
    return ok;
}

/* ---- entropy ---- */

/* An event's bits belong to no particle or track. They go in as many equal shares, whose squares cannot overflow. */
static void add_bits(QaFigure *figure, double bits, int64_t clusters) {
    enum { SHARES = 4096 };
    for (int64_t share = 0; share < SHARES && clusters > 0; share++) {
        const int64_t first = clusters * share / SHARES, end = clusters * (share + 1) / SHARES;
        const double each = bits / (double)clusters;
        qa_ratio_add(&figure->ratio, llround(each * (double)end) - llround(each * (double)first), end - first);
    }
}

static bool fill_entropy(Removal *r, const TpcResult *result) {
    TpcError error;
    Entropy *entropy = entropy_create(&error);
    const bool ok = entropy && entropy_add_block(entropy, result->compressed.bytes, result->cluster_count, &error);
    if (ok) {
        const double bits = entropy_bits(entropy);
        add_bits(r->bits_per_kept, bits, result->cluster_count - result->removed_clusters);
        add_bits(r->bits_per_original, bits, result->cluster_count);
    }
    entropy_destroy(entropy);
    return ok;
}

static bool fill(void *state, const QaEvent *event) {
    return (!event->result->cluster_fate || result_lacks_history(event->result) || fill_removal(state, event)) &&
           (!event->result->compressed.size || fill_entropy(state, event->result));
}

const QaTopic qa_removal_topic = {sizeof(Removal), false, book, fill};
