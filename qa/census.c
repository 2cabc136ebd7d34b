#include "qa/census.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "io/input.h"
#include "qa/spans.h"

uint32_t qa_count_rows(const QaRows *rows) {
    uint32_t count = 0;
    for (size_t i = 0; i < sizeof rows->bits / sizeof *rows->bits; i++) count += __builtin_popcountll(rows->bits[i]);
    return count;
}

uint32_t qa_count_inner_rows(const QaRows *rows) {
    return __builtin_popcountll(rows->bits[0] & ((1ULL << QA_INNER_ROWS) - 1));
}

/* Truth names no parents. But in generated data every muon is from a decay in flight and directly follows its parent,
 * which no full simulation's list of particles does throughout. */
static bool muons_follow_parents(const Truth *truth) {
    if (!truth->particles) return false;
    for (uint32_t i = 0; i < truth->particle_count; i++) {
        const McParticle *muon = &truth->particles[i];
        if (muon->pid != MC_MUON) continue;
        if (i == 0 || muon->primary) return false;
        const McParticle *parent = muon - 1;
        if (parent->pid != MC_PION && parent->pid != MC_KAON) return false;
        if (parent->charge != muon->charge || parent->time0 != muon->time0) return false;
    }
    return true;
}

/* The censuses of one event that are taken together. */
typedef struct {
    QaCensus *censuses;
    int count;
    QaTiles tiles;
} Counting;

static bool name_parents(void *context, QaSpan particles) {
    const Counting *counting = context;
    const McParticle *mc = counting->censuses->event->truth.particles;
    for (const QaCensus *census = counting->censuses; census < counting->censuses + counting->count; census++)
        for (uint64_t i = particles.first; i < particles.end; i++)
            census->particles[i].counts_as = (uint32_t)i - (census->muons_folded && mc[i].pid == MC_MUON);
    return true;
}

typedef struct {
    uint32_t particle, clusters;
    uint64_t weight;
    QaRows rows;
} Slot;

/* Counts that have yet to be added to some of the censuses. */
typedef struct {
    const QaCensus *censuses;
    int count;
    Slot *slots;
    uint32_t mask;
} Pending;

static void empty_slot(const Pending *pending, Slot *slot) {
    if (slot->clusters == 0) return;
    for (const QaCensus *census = pending->censuses; census < pending->censuses + pending->count; census++) {
        QaParticle *particle = &census->particles[census->particles[slot->particle].counts_as];
#pragma omp atomic
        particle->clusters += slot->clusters;
#pragma omp atomic
        particle->weight += slot->weight;
        for (size_t i = 0; i < sizeof slot->rows.bits / sizeof *slot->rows.bits; i++) {
            if (!slot->rows.bits[i]) continue;
#pragma omp atomic
            particle->rows.bits[i] |= slot->rows.bits[i];
        }
    }
    *slot = (Slot){0};
}

static inline void add_cluster(const Pending *pending, uint32_t particle, int row, uint32_t weight) {
    if (particle == TPC_NONE) return;
    Slot *slot = &pending->slots[particle & pending->mask];
    if (slot->particle != particle) empty_slot(pending, slot);
    slot->particle = particle;
    slot->clusters++;
    slot->weight += weight;
    qa_add_row(&slot->rows, (unsigned)row);
}

static void add_shared_cluster(const Pending *pending, uint32_t cluster, int row) {
    const QaCensus *census = pending->censuses;
    const uint32_t first = census->event->truth.label_start[cluster],
                   end = census->event->truth.label_start[cluster + 1];
    for (uint32_t label = first; label < end && qa_label_is_own(census, cluster, label); label++)
        add_cluster(pending, qa_label_particle(census, cluster, label), row, QA_WHOLE_WEIGHT / (end - first));
}

/* All rules count a cluster with one label alike, so it goes to `common`. Any other goes to each census's `own`. */
static void count_row(Pending common, const Pending *own, QaSpan clusters, int row) {
    const uint32_t *start = common.censuses->event->truth.label_start, *labels = common.censuses->event->truth.labels;
    for (uint64_t cluster = clusters.first; cluster < clusters.end; cluster++) {
        if (start[cluster + 1] - start[cluster] == 1)
            add_cluster(&common, labels[start[cluster]], row, QA_WHOLE_WEIGHT);
        else
            for (int i = 0; i < common.count; i++) add_shared_cluster(&own[i], (uint32_t)cluster, row);
    }
}

static bool count_tiles(void *context, QaSpan tiles) {
    const Counting *counting = context;
    const int count = counting->count;
    const size_t slot_count = qa_slot_count(counting->censuses->event->truth.particle_count);
    Slot *slots = calloc(slot_count * (size_t)(count + 1), sizeof *slots);
    if (!slots) return false;
    Pending pending[1 + QA_RULE_SETS] = {{counting->censuses, count, slots, (uint32_t)slot_count - 1}};
    for (int i = 1; i <= count; i++)
        pending[i] = (Pending){&counting->censuses[i - 1], 1, slots + (size_t)i * slot_count, pending->mask};
    for (uint64_t tile = tiles.first; tile < tiles.end; tile++)
        for (int row = 0; row < TPC_ROWS; row++)
            count_row(pending[0], pending + 1, qa_tile_clusters(&counting->tiles, tile, row), row);
    for (int i = 0; i <= count; i++)
        for (size_t slot = 0; slot < slot_count; slot++) empty_slot(&pending[i], &pending[i].slots[slot]);
    free(slots);
    return true;
}

static void classify_particle(const QaCensus *census, uint32_t index) {
    const Truth *truth = &census->event->truth;
    QaParticle *particle = &census->particles[index];
    if (truth_is_background(truth, index)) return;
    bool known = true;
    particle->primary = true;
    if (truth->particles) {
        const McParticle *mc = &truth->particles[index];
        const float pt = hypotf(mc->px, mc->py), eta = asinhf(mc->pz / pt);
        const bool enters = isfinite(pt) && isfinite(eta);
        if (enters) particle->pt = pt, particle->eta = eta;
        particle->primary = mc->primary != 0;
        const bool ordinary = mc->charge != 0 && mc->pid >= 0 && !mc->has_primary_daughter;
        known = enters && (ordinary || census->rules == QA_RULES_STRICT);
    }
    const bool decayed = index + 1 < truth->particle_count && particle[1].counts_as == index;
    const uint64_t clusters = census->rules == QA_RULES_FIELD ? particle->weight / QA_WHOLE_WEIGHT : particle->clusters;
    particle->eligible = known && !decayed && clusters >= QA_ENTERING_CLUSTERS;
    particle->enough = particle->eligible && clusters >= QA_FINDABLE_CLUSTERS;
    particle->findable = particle->enough && fabsf(particle->eta) <= QA_MAX_ETA;
}

static bool classify_particles(void *context, QaSpan particles) {
    const Counting *counting = context;
    for (int census = 0; census < counting->count; census++)
        for (uint64_t i = particles.first; i < particles.end; i++)
            classify_particle(&counting->censuses[census], (uint32_t)i);
    return true;
}

/* For `count` sets of rules from `first` on. */
static bool take_censuses(QaCensus *censuses, QaRules first, int count, const Event *event, int threads,
                          TpcError *error) {
    const Truth *truth = &event->truth;
    if (threads <= 0) threads = omp_get_max_threads();
    for (int i = 0; i < count; i++) censuses[i] = (QaCensus){.event = event, .rules = first + i, .threads = threads};
    if (!truth->label_start) return tpc_fail(error, TPC_BAD_INPUT, "event %d has no truth", event->index);
    bool ok = true;
    for (QaCensus *census = censuses; census < censuses + count; census++) {
        census->muons_folded = census->rules == QA_RULES_STRICT && muons_follow_parents(truth);
        census->particles = allocate_array(truth->particle_count + 1ULL, sizeof(QaParticle), "the particles", error);
        ok = ok && census->particles;
    }
    Counting counting = {censuses, count, qa_tiles(&event->tpc)};
    if (ok && qa_in_spans(threads, truth->particle_count, name_parents, &counting) &&
        qa_in_spans(threads, counting.tiles.count, count_tiles, &counting) &&
        qa_in_spans(threads, truth->particle_count, classify_particles, &counting))
        return true;
    for (int i = 0; i < count; i++) qa_census_free(&censuses[i]);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to match tracks with truth");
}

bool qa_census(QaCensus *census, const Event *event, QaRules rules, int threads, TpcError *error) {
    return take_censuses(census, rules, 1, event, threads, error);
}

bool qa_census_by_all_rules(QaCensus censuses[QA_RULE_SETS], const Event *event, int threads, TpcError *error) {
    return take_censuses(censuses, QA_RULES_FIELD, QA_RULE_SETS, event, threads, error);
}

void qa_census_free(QaCensus *census) {
    free(census->particles);
    *census = (QaCensus){0};
}

uint32_t qa_find_label(const QaCensus *census, uint32_t cluster, uint32_t particle) {
    const Truth *truth = &census->event->truth;
    for (uint32_t label = truth->label_start[cluster]; label < truth->label_start[cluster + 1]; label++)
        if (truth->labels[label] != TPC_NONE && census->particles[truth->labels[label]].counts_as == particle)
            return label;
    return TPC_NONE;
}
