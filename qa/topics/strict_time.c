/* How well the best tracks know their collision's time, and whether `time0_error` is honest about it. */
#include "qa/topics/topic.h"

#include <math.h>

enum { CORE, SECONDARY, SAMPLES };
enum { DEVIATION, STATED_ERROR, PULL, QUANTITIES };

typedef struct {
    QaFigure *bins, *missed;
    QaCounts *counts[SAMPLES][QUANTITIES];
} StrictTime;

static void book(void *state, QaSums *sums) {
    static const struct {
        const char *name, *title;
        HistogramAxis axis;
    } QUANTITY[QUANTITIES] = {
        {"Deviation", "Deviation of the collision time", {"|time0 - truth| (bins)", 40, 0.01, 1000, true}},
        {"Error", "Stated error of the collision time", {"time0_error (bins)", 40, 0.01, 1000, true}},
        {"Pull", "Pull of the collision time", {"pull", 40, -10, 10, false}}};
    StrictTime *strict = state;
    strict->bins = qa_book_figure(
        sums, QA_BLOCK_STRICT,
        (QaFigureInfo){"time0_bins", "Resolution in collision time", QA_QUANTILE, QA_ALWAYS(QA_LOWER), "bins"});
    /* Whole collisions miss their time together, which the error of a share does not know. */
    strict->missed = qa_book_figure(sums, QA_BLOCK_STRICT,
                                    (QaFigureInfo){"time0_missed", "Collision times that are off by over three errors",
                                                   QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER), NULL});
    for (int sample = 0; sample < SAMPLES; sample++)
        for (int i = 0; i < QUANTITIES; i++)
            strict->counts[sample][i] = qa_book(
                sums, string_format("time0%s%s", QUANTITY[i].name, sample == CORE ? "Core" : "Sec").text,
                string_format("%s, %s", QUANTITY[i].title, sample == CORE ? "core particles" : "secondaries").text,
                QUANTITY[i].axis, (HistogramAxis){.title = "tracks"});
}

/* A track file need not state errors, and a trigger's time has none. */
static void fill_track(StrictTime *strict, int sample, uint32_t particle, double deviation, double error) {
    qa_fill(strict->counts[sample][DEVIATION], fabs(deviation));
    if (isnan(error)) return;
    qa_count(strict->missed, particle, qa_time_is_missed(deviation, error), 1);
    qa_fill(strict->counts[sample][STATED_ERROR], error);
    if (error > 0) qa_fill(strict->counts[sample][PULL], deviation / error);
}

/* The tracks of one collision err alike in their time. */
static bool fill(void *state, const QaEvent *event) {
    StrictTime *strict = state;
    const Truth *truth = &event->event->truth;
    const TpcTracks *tracks = &event->result->tracks;
    int64_t in_collision = 0;
    for (uint32_t i = 0; truth->particles && i < truth->particle_count; i++) {
        if (i > 0 && truth->particles[i].time0 != truth->particles[i - 1].time0) in_collision = 0;
        const uint32_t track = event->strict.match.particles[i].best_track;
        if (track == TPC_NONE) continue;
        const bool core = qa_is_core(event->strict.census, i);
        if (!(core || qa_is_entering_secondary(event->strict.census, i)) || !qa_has_true_time(event, track, i))
            continue;
        const double deviation = (double)tracks->time0[track] - truth->particles[i].time0;
        fill_track(strict, core ? CORE : SECONDARY, i, deviation, tracks->time0_error[track]);
        if (!core) continue;
        qa_measure(strict->bins, i, deviation);
        strict->bins->spread->alike += in_collision++;
    }
    return true;
}

const QaTopic qa_strict_time_topic = {sizeof(StrictTime), true, book, fill};
