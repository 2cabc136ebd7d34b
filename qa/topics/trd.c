/* TRD matching. A tracklet is right if it is from the particle that gave the track most of its hits. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>

/* A particle can be matched if it left so many tracklets, and is if one of its tracks has so many of them. */
enum { LEFT_TO_COUNT = 4, RIGHT_TO_MATCH = 3 };
static const double STIFF_PT = 1;

typedef struct {
    QaCounts *per_track, *chi2, *tracks, *matched, *matchable, *found, *attached, *wrong;
    QaFigure *matched_share, *efficiency, *wrong_share, *wrong_stiff_share;
} Trd;

typedef struct {
    uint32_t left, most_right;
} Tally;

static QaCounts *book_against_pt(QaSums *sums, const char *name, const char *title, const char *entries) {
    return qa_book(sums, name, title, QA_AXIS[QA_VS_PT], (HistogramAxis){.title = entries});
}

static void book_share(QaSums *sums, const char *name, const char *title, QaCounts *part, QaCounts *whole) {
    qa_book_derived(sums, name, title, "share (%)", QA_SHARE, part, (QaCounts *[]){whole, NULL});
}

static QaFigure *book_figure(QaSums *sums, const char *name, const char *title, QaFigureKind kind, QaAim aim) {
    return qa_book_figure(sums, QA_BLOCK_STAGES, (QaFigureInfo){name, title, kind, aim, NULL});
}

static void book(void *state, QaSums *sums) {
    Trd *t = state;
    const HistogramAxis tracks = {.title = "tracks"};
    t->per_track = qa_book(sums, "trdTracklets", "TRD tracklets per matched track",
                           (HistogramAxis){"tracklets", TPC_TRD_LAYERS + 1, -0.5, TPC_TRD_LAYERS + 0.5, false}, tracks);
    t->chi2 = qa_book(sums, "trdChi2", "TRD match quality", (HistogramAxis){"#chi^{2} / ndf", 50, 0, 5, false}, tracks);
    t->tracks = book_against_pt(sums, "trdTracksVsPt", "Tracks in events with TRD data", "tracks");
    t->matched = book_against_pt(sums, "trdMatchedVsPt", "Tracks with TRD tracklets", "tracks");
    t->matchable = book_against_pt(sums, "trdMatchableVsPt", "Primaries that left four TRD tracklets", "particles");
    t->found = book_against_pt(sums, "trdFoundVsPt", "Those with three of them on a track", "particles");
    t->attached = book_against_pt(sums, "trdAttachedVsPt", "TRD tracklets on tracks", "tracklets");
    t->wrong = book_against_pt(sums, "trdWrongVsPt", "Wrong TRD tracklets on tracks", "tracklets");
    book_share(sums, "trdMatchedShareVsPt", "Tracks with TRD tracklets", t->matched, t->tracks);
    book_share(sums, "trdEfficiencyVsPt", "TRD matching efficiency", t->found, t->matchable);
    book_share(sums, "trdWrongShareVsPt", "Wrong TRD tracklets", t->wrong, t->attached);
    t->matched_share =
        book_figure(sums, "trd_matched", "Tracks with TRD tracklets", QA_PERCENT, QA_WITHOUT_TRUTH(QA_STEADY));
    t->efficiency = book_figure(sums, "trd_efficiency", "TRD matching efficiency, primaries above 1 GeV/c",
                                QA_EFFICIENCY, QA_ALWAYS(QA_HIGHER));
    t->wrong_stiff_share = book_figure(sums, "trd_wrong_stiff", "Wrong TRD tracklets, primaries above 1 GeV/c",
                                       QA_PERCENT, QA_ALWAYS(QA_LOWER));
    t->wrong_share = book_figure(sums, "trd_wrong", "Wrong TRD tracklets, all tracks", QA_PERCENT, QA_ALWAYS(QA_LOWER));
}

static int tracklets_of(const TpcTracks *tracks, uint64_t track) {
    int count = 0;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++)
        count += tracks->trd_tracklet[TPC_TRD_LAYERS * track + (uint64_t)layer] != TPC_NONE;
    return count;
}

static double track_pt(const TpcTracks *tracks, uint64_t track) {
    return 1 / fabs((double)tracks->param[5 * track + 4]);
}

static void fill_track(Trd *t, const TpcTracks *tracks, uint64_t track) {
    const int count = tracklets_of(tracks, track);
    qa_fill(t->tracks, track_pt(tracks, track));
    qa_count(t->matched_share, qa_track_object(track), count > 0, 1);
    if (count == 0) return;
    qa_fill(t->matched, track_pt(tracks, track));
    qa_fill(t->per_track, count);
    qa_fill(t->chi2, tracks->trd_chi2[track] / (3.0 * count)); /* y, z and the deflection */
}

static bool is_stiff_primary(const QaParticle *particle) { return particle->primary && particle->pt > STIFF_PT; }

static void judge_track(Trd *t, const QaEvent *event, uint64_t track, Tally *tallies) {
    const TpcTracks *tracks = &event->result->tracks;
    const QaParticle *particles = event->strict.census->particles;
    const uint32_t particle = event->strict.match.tracks[track].particle;
    const int count = tracklets_of(tracks, track);
    if (count == 0) return;
    uint32_t right = 0;
    for (int layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        const uint32_t tracklet = tracks->trd_tracklet[TPC_TRD_LAYERS * track + (uint64_t)layer];
        const uint32_t label = tracklet == TPC_NONE ? TPC_NONE : event->event->truth.tracklet_labels[tracklet];
        right += label != TPC_NONE && particles[label].counts_as == particle;
    }
    const int64_t wrong = count - (int64_t)right;
    qa_fill_weight(t->attached, track_pt(tracks, track), (int64_t)count * QA_WHOLE_WEIGHT);
    qa_fill_weight(t->wrong, track_pt(tracks, track), wrong * QA_WHOLE_WEIGHT);
    qa_count(t->wrong_share, qa_track_object(track), wrong, count);
    if (particle == TPC_NONE) return;
    if (is_stiff_primary(&particles[particle])) qa_count(t->wrong_stiff_share, qa_track_object(track), wrong, count);
    if (right > tallies[particle].most_right) tallies[particle].most_right = right;
}

static bool judge(Trd *t, const QaEvent *event) {
    const Truth *truth = &event->event->truth;
    Tally *tallies = calloc(truth->particle_count + 1ULL, sizeof *tallies);
    if (!tallies) return false;
    for (uint32_t i = 0; i < event->event->tpc.trd.tracklet_count; i++)
        if (truth->tracklet_labels[i] != TPC_NONE) tallies[truth->tracklet_labels[i]].left++;
    for (uint64_t track = 0; track < event->result->tracks.count; track++) judge_track(t, event, track, tallies);
    for (uint32_t i = 0; i < truth->particle_count; i++) {
        const QaParticle *particle = &event->strict.census->particles[i];
        if (!particle->primary || tallies[i].left < LEFT_TO_COUNT) continue;
        const bool found = tallies[i].most_right >= RIGHT_TO_MATCH;
        qa_fill(t->matchable, particle->pt);
        if (found) qa_fill(t->found, particle->pt);
        if (is_stiff_primary(particle)) qa_mark(t->efficiency, i, found);
    }
    free(tallies);
    return true;
}

static bool fill(void *state, const QaEvent *event) {
    const TpcTracks *tracks = &event->result->tracks;
    if (!tracks->trd_tracklet) return true;
    for (uint64_t track = 0; track < tracks->count; track++) fill_track(state, tracks, track);
    return !event->has_truth || !event->event->truth.tracklet_labels || judge(state, event);
}

const QaTopic qa_trd_topic = {sizeof(Trd), false, book, fill};
