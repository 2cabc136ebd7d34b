/* Counts every particle's clusters, then lets each track's hits vote for a particle. */
#include "qa/match.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { STRICT_MIN_HITS = 8, MIN_PURITY_PERCENT = 90 };

static void add_row(QaRows *rows, int row) { rows->bits[row / 64] |= 1ULL << row % 64; }

static bool has_row(const QaRows *rows, int row) { return rows->bits[row / 64] >> row % 64 & 1; }

uint32_t qa_count_rows(const QaRows *rows) {
    uint32_t count = 0;
    for (size_t i = 0; i < sizeof rows->bits / sizeof *rows->bits; i++) count += __builtin_popcountll(rows->bits[i]);
    return count;
}

uint32_t qa_count_inner_rows(const QaRows *rows) {
    return __builtin_popcountll(rows->bits[0] & ((1ULL << QA_INNER_ROWS) - 1));
}

int qa_plane_of(const TpcEvent *event, uint32_t cluster, int near) {
    const uint32_t *start = event->plane_start;
    for (int plane = near > 0 ? near - 1 : 0; plane <= near + 1 && plane < TPC_PLANES; plane++)
        if (start[plane] <= cluster && cluster < start[plane + 1]) return plane;
    int plane = 0;
    for (int span = 4096; span; span /= 2)
        if (plane + span < TPC_PLANES && start[plane + span] <= cluster) plane += span;
    return plane;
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

static void count_clusters(QaCensus *census) {
    const uint32_t *label_start = census->event->truth.label_start, *plane_start = census->event->tpc.plane_start;
    /* A thread takes a whole sector, since most particles stay in one. */
#pragma omp parallel for num_threads(census->threads) schedule(dynamic, TPC_ROWS)
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t cluster = plane_start[plane]; cluster < plane_start[plane + 1]; cluster++)
            for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
                const uint32_t index = qa_label_particle(census, cluster, label);
                if (index == TPC_NONE || !qa_label_is_own(census, cluster, label)) continue;
                QaParticle *particle = &census->particles[index];
                const int row = plane % TPC_ROWS;
#pragma omp atomic
                particle->clusters++;
#pragma omp atomic
                particle->rows.bits[row / 64] |= 1ULL << row % 64;
#pragma omp atomic
                particle->weight += QA_WHOLE_WEIGHT / (label_start[cluster + 1] - label_start[cluster]);
            }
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

bool qa_census(QaCensus *census, const Event *event, QaRules rules, int threads, TpcError *error) {
    const Truth *truth = &event->truth;
    *census = (QaCensus){.event = event, .rules = rules, .threads = threads > 0 ? threads : omp_get_max_threads()};
    if (!truth->label_start) return tpc_fail(error, TPC_BAD_INPUT, "event %d has no truth", event->index);
    census->particles = calloc((size_t)truth->particle_count + 1, sizeof *census->particles);
    if (!census->particles) return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to match tracks with truth");
    census->muons_folded = rules == QA_RULES_STRICT && muons_follow_parents(truth);
    for (uint32_t i = 0; i < truth->particle_count; i++)
        census->particles[i].counts_as = i - (census->muons_folded && truth->particles[i].pid == MC_MUON);
    count_clusters(census);
    for (uint32_t i = 0; i < truth->particle_count; i++) classify_particle(census, i);
    return true;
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

/* `votes` has an entry per particle; they are all zero before and after. Ties go to the lowest particle number. */
static QaTrackMatch match_track(const QaCensus *census, const TpcTracks *tracks, uint64_t track, uint32_t *votes) {
    const uint32_t *label_start = census->event->truth.label_start;
    const uint64_t first = tracks->hit_offset[track], end = tracks->hit_offset[track + 1];
    QaTrackMatch match = {.particle = TPC_NONE};
    QaRows right_rows = {0};
    int plane = 0;
    for (int counting = 1; counting >= 0; counting--)
        for (uint64_t hit = first; hit < end; hit++) {
            if (counting) qa_look_ahead(&census->event->truth, tracks, hit);
            if (!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK)) continue;
            const uint32_t cluster = tracks->hit_cluster[hit];
            match.hits += (uint32_t)counting;
            for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
                const uint32_t particle = qa_label_particle(census, cluster, label);
                if (particle == TPC_NONE) continue;
                const uint32_t count = votes[particle] = counting ? votes[particle] + 1 : 0;
                if (count > match.right_hits || (count == match.right_hits && particle < match.particle))
                    match.particle = particle, match.right_hits = count;
                if (counting || particle != match.particle || census->rules != QA_RULES_STRICT) continue;
                plane = qa_plane_of(&census->event->tpc, cluster, plane);
                if (has_row(&census->particles[particle].rows, plane % TPC_ROWS))
                    add_row(&right_rows, plane % TPC_ROWS);
            }
        }
    if (match.hits < (census->rules == QA_RULES_STRICT ? STRICT_MIN_HITS : 1))
        return (QaTrackMatch){.particle = TPC_NONE, .hits = match.hits, .kind = QA_TRACK_SHORT};
    match.right_rows = qa_count_rows(&right_rows);
    match.right_inner_rows = qa_count_inner_rows(&right_rows);
    match.purity = (float)match.right_hits / (float)match.hits;
    const bool pure = 100 * (uint64_t)match.right_hits >= MIN_PURITY_PERCENT * (uint64_t)match.hits;
    match.kind = pure ? QA_TRACK_CLONE : QA_TRACK_FAKE; /* until choose_best_tracks */
    return match;
}

static bool is_better(const QaCensus *census, const QaTrackMatch *track, const QaTrackMatch *best) {
    if (census->rules == QA_RULES_STRICT) return track->right_rows > best->right_rows;
    return track->right_hits > best->right_hits;
}

static void choose_best_tracks(QaMatch *match, const QaCensus *census, uint64_t track_count) {
    const uint32_t particle_count = census->event->truth.particle_count;
    for (uint32_t i = 0; i < particle_count; i++) match->particles[i].best_track = TPC_NONE;
    for (uint32_t i = 0; i < track_count; i++) {
        const QaTrackMatch *track = &match->tracks[i];
        if (track->particle == TPC_NONE) continue;
        QaParticleMatch *particle = &match->particles[track->particle];
        particle->right_hits += track->right_hits;
        if (track->kind == QA_TRACK_FAKE)
            particle->fake_tracks++;
        else if (particle->good_tracks++ == 0 || is_better(census, track, &match->tracks[particle->best_track]))
            particle->best_track = i;
    }
    for (uint32_t i = 0; i < particle_count; i++) {
        QaParticleMatch *particle = &match->particles[i];
        if (particle->good_tracks) match->tracks[particle->best_track].kind = QA_TRACK_GOOD;
        particle->lost = census->particles[i].findable && !particle->good_tracks;
    }
}

bool qa_match(QaMatch *match, const QaCensus *census, const TpcTracks *tracks, TpcError *error) {
    const size_t particles = (size_t)census->event->truth.particle_count + 1;
    match->tracks = calloc(tracks->count + 1, sizeof *match->tracks);
    match->particles = calloc(particles, sizeof *match->particles);
    uint32_t *votes = calloc(particles * (size_t)census->threads, sizeof *votes);
    if (!match->tracks || !match->particles || !votes) {
        free(votes);
        qa_match_free(match);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to match tracks with truth");
    }
#pragma omp parallel for num_threads(census->threads) schedule(dynamic, 256)
    for (uint64_t i = 0; i < tracks->count; i++)
        match->tracks[i] = match_track(census, tracks, i, votes + particles * (size_t)omp_get_thread_num());
    free(votes);
    choose_best_tracks(match, census, tracks->count);
    return true;
}

void qa_match_free(QaMatch *match) {
    free(match->tracks);
    free(match->particles);
    *match = (QaMatch){0};
}
