/* Counts every particle's clusters, then lets each track's hits vote for a particle. */
#include "qa/match.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { PID_MUON = 1, PID_PION = 2, PID_KAON = 3, STRICT_MIN_HITS = 8, MIN_PURITY_PERCENT = 90 };

/* Truth names no parents. But in generated data every muon is from a decay in flight and directly follows its parent,
 * which no full simulation's list of particles does throughout. */
static bool muons_follow_parents(const Truth *truth) {
    if (!truth->particles) return false;
    for (uint32_t i = 0; i < truth->particle_count; i++) {
        const McParticle *muon = &truth->particles[i];
        if (muon->pid != PID_MUON) continue;
        if (i == 0 || muon->primary) return false;
        const McParticle *parent = muon - 1;
        if (parent->pid != PID_PION && parent->pid != PID_KAON) return false;
        if (parent->charge != muon->charge || parent->time0 != muon->time0) return false;
    }
    return true;
}

static void count_clusters(QaCensus *census) {
    const uint32_t *label_start = census->event->truth.label_start, *plane_start = census->event->tpc.plane_start;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t cluster = plane_start[plane]; cluster < plane_start[plane + 1]; cluster++)
            for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
                const uint32_t index = qa_label_particle(census, cluster, label);
                if (index == TPC_NONE) continue;
                QaParticle *particle = &census->particles[index];
                particle->clusters++;
                particle->inner_clusters += plane % TPC_ROWS < QA_INNER_ROWS;
                particle->weight += QA_WHOLE_WEIGHT / (label_start[cluster + 1] - label_start[cluster]);
            }
}

static void classify_particle(const QaCensus *census, uint32_t index) {
    const Truth *truth = &census->event->truth;
    QaParticle *particle = &census->particles[index];
    bool known = true;
    particle->primary = true;
    if (truth->particles) {
        const McParticle *mc = &truth->particles[index];
        const float pt = hypotf(mc->px, mc->py), eta = asinhf(mc->pz / pt);
        const bool enters = isfinite(pt) && isfinite(eta);
        if (enters) particle->pt = pt, particle->eta = eta;
        particle->primary = mc->primary != 0;
        known = enters && mc->charge != 0 && mc->pid >= 0 && !mc->has_primary_daughter;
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
        census->particles[i].counts_as = i - (census->muons_folded && truth->particles[i].pid == PID_MUON);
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

static bool in_inner_rows(const TpcEvent *event, uint32_t cluster) {
    size_t sector = 0;
    for (size_t span = 32; span; span /= 2)
        if (sector + span < TPC_SECTORS && event->plane_start[(sector + span) * TPC_ROWS] <= cluster) sector += span;
    return cluster < event->plane_start[sector * TPC_ROWS + QA_INNER_ROWS];
}

/* `votes` has an entry per particle; they are all zero before and after. Ties go to the lowest particle number. */
static QaTrackMatch match_track(const QaCensus *census, const TpcTracks *tracks, uint64_t track, uint32_t *votes) {
    const uint32_t *label_start = census->event->truth.label_start;
    const uint64_t first = tracks->hit_offset[track], end = tracks->hit_offset[track + 1];
    QaTrackMatch match = {.particle = TPC_NONE};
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
                if (!counting && particle == match.particle && census->rules == QA_RULES_STRICT)
                    match.right_inner_hits += in_inner_rows(&census->event->tpc, cluster);
            }
        }
    if (match.hits < (census->rules == QA_RULES_STRICT ? STRICT_MIN_HITS : 1))
        return (QaTrackMatch){.particle = TPC_NONE, .hits = match.hits, .kind = QA_TRACK_SHORT};
    match.purity = (float)match.right_hits / (float)match.hits;
    const bool pure = 100 * (uint64_t)match.right_hits >= MIN_PURITY_PERCENT * (uint64_t)match.hits;
    match.kind = pure ? QA_TRACK_CLONE : QA_TRACK_FAKE; /* until choose_best_tracks */
    return match;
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
        else if (particle->good_tracks++ == 0 || track->right_hits > match->tracks[particle->best_track].right_hits)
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
