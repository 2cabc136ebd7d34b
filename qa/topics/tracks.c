/* Track statistics and dE/dx, which need no truth. */
#include "qa/topics/topic.h"

#include <math.h>

typedef struct {
    QaCounts *hits, *pt, *eta, *phi, *chi2, *dedx_total, *dedx_peak;
    QaFigure *events, *truth_events, *clusters, *tracks, *mean_hits, *loopers, *crossing, *retried;
} Tracks;

static QaFigure *book_figure(QaSums *sums, const char *name, const char *title, QaFigureKind kind) {
    return qa_book_figure(sums, QA_BLOCK_TRACKS, (QaFigureInfo){name, title, kind, QA_NEITHER, NULL});
}

static void book(void *state, QaSums *sums) {
    Tracks *t = state;
    const HistogramAxis tracks = {.title = "tracks"}, momentum = {"p (GeV/c)", 150, 0.03, 20, true};
    t->hits = qa_book(sums, "nclusters", "Hits per track", (HistogramAxis){"hits", 200, 0, 200, false}, tracks);
    t->pt = qa_book(sums, "trackPt", "Transverse momentum", QA_AXIS[QA_VS_PT], tracks);
    t->eta = qa_book(sums, "trackEta", "Pseudorapidity", QA_AXIS[QA_VS_ETA], tracks);
    t->phi = qa_book(sums, "trackPhi", "Azimuth", QA_AXIS[QA_VS_PHI], tracks);
    t->chi2 = qa_book(sums, "trackChi2", "Fit quality", (HistogramAxis){"#chi^{2} / ndf", 80, 0, 4, false}, tracks);
    t->dedx_total = qa_book(sums, "dedxTotalVsP", "dE/dx from the total charge", momentum,
                            (HistogramAxis){"dE/dx (ADC/cm)", 150, 20, 4000, true});
    t->dedx_peak = qa_book(sums, "dedxPeakVsP", "dE/dx from the peak charge", momentum,
                           (HistogramAxis){"dE/dx (ADC/cm)", 150, 4, 2000, true});
    t->events = book_figure(sums, "events", "Events", QA_TOTAL);
    t->truth_events = book_figure(sums, "events_with_truth", "Events with truth", QA_TOTAL);
    t->clusters = book_figure(sums, "clusters", "Clusters", QA_TOTAL);
    t->tracks = book_figure(sums, "tracks", "Tracks", QA_TOTAL);
    t->mean_hits = book_figure(sums, "hits_per_track", "Hits per track", QA_AVERAGE);
    t->loopers = book_figure(sums, "loopers", "Tracks with several legs", QA_PERCENT);
    t->crossing = book_figure(sums, "crossing_electrode", "Tracks across the central electrode", QA_PERCENT);
    t->retried = book_figure(sums, "retried", "Tracks whose last fit was repeated", QA_PERCENT);
}

static void fill_track(Tracks *t, const TpcTracks *tracks, uint64_t i) {
    int64_t hits = 0;
    for (uint64_t hit = tracks->hit_offset[i]; hit < tracks->hit_offset[i + 1]; hit++)
        hits += tracks->hit_state[hit] & TPC_HIT_ON_TRACK;
    const double snp = tracks->param[5 * i + 2], tgl = tracks->param[5 * i + 3], qpt = tracks->param[5 * i + 4];
    const double pt = 1 / fabs(qpt), p = pt * hypot(1, tgl), phi = tracks->alpha[i] + asin(snp);
    const bool inward = tracks->flags[i] & TPC_TRACK_INWARD;
    qa_fill(t->hits, (double)hits + 0.5);
    qa_fill(t->pt, pt);
    qa_fill(t->eta, asinh(inward ? -tgl : tgl));
    qa_fill(t->phi, fmod(phi + (inward ? 3 : 2) * M_PI, 2 * M_PI));
    if (tracks->ndf[i] > 0) qa_fill(t->chi2, (double)tracks->chi2[i] / tracks->ndf[i]);
    if (tracks->dedx_total[i] > 0) qa_fill_2d(t->dedx_total, p, tracks->dedx_total[i], 1);
    if (tracks->dedx_peak[i] > 0) qa_fill_2d(t->dedx_peak, p, tracks->dedx_peak[i], 1);
    qa_ratio_add(&t->mean_hits->ratio, hits, 1);
    qa_ratio_add(&t->loopers->ratio, (tracks->flags[i] & TPC_TRACK_LOOPER) != 0, 1);
    qa_ratio_add(&t->crossing->ratio, (tracks->flags[i] & TPC_TRACK_CROSSES_ELECTRODE) != 0, 1);
    qa_ratio_add(&t->retried->ratio, (tracks->flags[i] & TPC_TRACK_RETRIED) != 0, 1);
}

static bool fill(void *state, const QaEvent *event) {
    Tracks *t = state;
    const TpcTracks *tracks = &event->result->tracks;
    qa_total_add(t->events, 1);
    qa_total_add(t->truth_events, event->has_truth);
    qa_total_add(t->clusters, event_clusters(event->event));
    qa_total_add(t->tracks, (int64_t)tracks->count);
    for (uint64_t i = 0; i < tracks->count; i++) fill_track(t, tracks, i);
    return true;
}

const QaTopic qa_tracks_topic = {sizeof(Tracks), false, book, fill};
