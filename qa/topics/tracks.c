/* Track statistics and dE/dx, which need no truth. */
#include "qa/topics/topic.h"

#include <math.h>
#include <stdlib.h>

/* A leg counts as a long track, so that joining a looper's legs does not lower their number. */
/* clang-format off */
#define FIGURES(X) \
    X(events, "Events", QA_TOTAL, QA_NOT_JUDGED("failed and missing events are judged by name"), NULL) \
    X(events_with_truth, "Events with truth", QA_TOTAL, QA_OF_THE_INPUT, NULL) \
    X(clusters, "Clusters", QA_TOTAL, QA_ON_SAME_DATA(QA_STEADY), NULL) \
    X(tracks, "Tracks", QA_TOTAL, QA_WITHOUT_TRUTH(QA_STEADY), NULL) \
    X(long_tracks, "Tracks and looper legs with 100 hits", QA_TOTAL, QA_ON_SAME_DATA(QA_HIGHER), NULL) \
    X(hits_per_track, "Hits per track", QA_AVERAGE, QA_ON_SAME_DATA(QA_HIGHER), NULL) \
    X(chi2_per_ndf, "Median χ² per degree of freedom", QA_MEDIAN, QA_ON_SAME_DATA(QA_LOWER), NULL) \
    X(loopers, "Tracks with several legs", QA_PERCENT, QA_WITHOUT_TRUTH(QA_STEADY), NULL) \
    X(crossing_electrode, "Tracks across the central electrode", QA_PERCENT, QA_WITHOUT_TRUTH(QA_STEADY), NULL) \
    X(retried, "Tracks whose last fit was repeated", QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER), NULL) \
    X(without_dedx, "Long tracks without dE/dx", QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER), NULL) \
    X(dedx_mip, "dE/dx at the minimum of ionisation", QA_MEDIAN, QA_ON_SAME_DATA(QA_STEADY), "ADC/cm") \
    X(dedx_band, "Width of the dE/dx band there", QA_BAND_WIDTH, QA_ON_SAME_DATA(QA_LOWER), NULL) \
    X(dedx_peak_band, "Width of the dE/dx band, from the peak charge", QA_BAND_WIDTH, QA_ON_SAME_DATA(QA_LOWER), NULL)
/* clang-format on */

typedef struct {
    QaCounts *hits, *pt, *eta, *phi, *chi2, *dedx_total, *dedx_peak;
#define DECLARE(name, ...) QaFigure *name;
    FIGURES(DECLARE)
} Tracks;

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
#define BOOK(name, title, kind, aim, unit)                                                                             \
    t->name = qa_book_figure(sums, QA_BLOCK_TRACKS, (QaFigureInfo){#name, title, kind, aim, unit});
    FIGURES(BOOK)
}

static void fill_dedx(Tracks *t, const TpcTracks *tracks, uint64_t i, double momentum) {
    const uint32_t object = qa_track_object(i);
    const bool measured = tracks->dedx_total[i] > 0;
    qa_count(t->without_dedx, object, !measured, 1);
    if (!measured || !qa_is_minimum_ionising(momentum)) return;
    qa_measure(t->dedx_mip, object, tracks->dedx_total[i]);
    qa_measure(t->dedx_band, object, tracks->dedx_total[i]);
    qa_measure(t->dedx_peak_band, object, tracks->dedx_peak[i]);
}

typedef struct {
    uint32_t hits, long_legs;
} Length;

typedef struct {
    const TpcTracks *tracks;
    Length *lengths;
} Measuring;

static bool measure_lengths(void *context, QaSpan span) {
    const Measuring *measuring = context;
    const TpcTracks *tracks = measuring->tracks;
    for (uint64_t i = span.first; i < span.end; i++) {
        Length length = {0};
        uint32_t leg_hits = 0;
        for (uint64_t hit = tracks->hit_offset[i]; hit < tracks->hit_offset[i + 1]; hit++) {
            if (tracks->hit_state[hit] & TPC_HIT_NEW_LEG) leg_hits = 0;
            if (!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK)) continue;
            length.hits++;
            length.long_legs += ++leg_hits == QA_LONG_TRACK;
        }
        measuring->lengths[i] = length;
    }
    return true;
}

static void fill_track(Tracks *t, const TpcTracks *tracks, uint64_t i, Length length) {
    const double snp = tracks->param[5 * i + 2], tgl = tracks->param[5 * i + 3], qpt = tracks->param[5 * i + 4];
    const double pt = 1 / fabs(qpt), p = pt * hypot(1, tgl), phi = tracks->alpha[i] + asin(snp);
    const bool inward = tracks->flags[i] & TPC_TRACK_INWARD;
    qa_fill(t->hits, length.hits + 0.5);
    qa_fill(t->pt, pt);
    qa_fill(t->eta, asinh(inward ? -tgl : tgl));
    qa_fill(t->phi, fmod(phi + (inward ? 3 : 2) * M_PI, 2 * M_PI));
    if (tracks->ndf[i] > 0) qa_fill(t->chi2, (double)tracks->chi2[i] / tracks->ndf[i]);
    if (tracks->dedx_total[i] > 0) qa_fill_2d(t->dedx_total, p, tracks->dedx_total[i]);
    if (tracks->dedx_peak[i] > 0) qa_fill_2d(t->dedx_peak, p, tracks->dedx_peak[i]);
    const uint32_t object = qa_track_object(i);
    qa_count(t->hits_per_track, object, length.hits, 1);
    if (tracks->ndf[i] > 0) qa_measure(t->chi2_per_ndf, object, (double)tracks->chi2[i] / tracks->ndf[i]);
    qa_count(t->loopers, object, (tracks->flags[i] & TPC_TRACK_LOOPER) != 0, 1);
    qa_count(t->crossing_electrode, object, (tracks->flags[i] & TPC_TRACK_CROSSES_ELECTRODE) != 0, 1);
    qa_count(t->retried, object, (tracks->flags[i] & TPC_TRACK_RETRIED) != 0, 1);
    qa_attribute(t->tracks, object, 1, 0);
    if (length.long_legs == 0) return;
    qa_attribute(t->long_tracks, object, length.long_legs, 0);
    fill_dedx(t, tracks, i, p);
}

static bool fill(void *state, const QaEvent *event) {
    Tracks *t = state;
    const TpcTracks *tracks = &event->result->tracks;
    Measuring measuring = {tracks, calloc(tracks->count + 1, sizeof(Length))};
    if (!measuring.lengths) return false;
    qa_in_spans(event->threads, tracks->count, measure_lengths, &measuring);
    qa_total_add(t->events, 1);
    qa_total_add(t->events_with_truth, event->has_truth);
    qa_total_add(t->clusters, event_clusters(event->event));
    qa_total_add(t->tracks, (int64_t)tracks->count);
    int64_t long_tracks = 0;
    for (uint64_t i = 0; i < tracks->count; i++) {
        fill_track(t, tracks, i, measuring.lengths[i]);
        long_tracks += measuring.lengths[i].long_legs;
    }
    qa_total_add(t->long_tracks, long_tracks);
    free(measuring.lengths);
    return true;
}

const QaTopic qa_tracks_topic = {sizeof(Tracks), false, book, fill};
