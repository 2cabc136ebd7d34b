/* What the rebuild did to the hits, and how often rightly. It was right to take a cluster of the track's particle, and
 * to drop any other. */
#include "qa/topics/topic.h"

#include <stdlib.h>

enum { ORIGINS = TPC_ORIGIN_DROPPED + 1 };

typedef struct {
    QaCounts *hits, *judged, *right;
    QaFigure *share, *rightly;
} Origin;

typedef struct {
    Origin origins[ORIGINS];
    QaCounts *all;
} Rebuild;

static const char *const NAME[ORIGINS] = {"Kept", "Replaced", "Filled", "Extended", "Dropped"};
static const char *const WORD[ORIGINS] = {"kept", "replaced", "filled", "extended", "dropped"};

static void book_origin(Origin *origin, QaSums *sums, QaCounts *all, const char *name, const char *word) {
    const HistogramAxis hits = {.title = "hits"};
    const String title = string_format("%s hits", name), right = string_format("Hits %s rightly", word);
    origin->hits = qa_book(sums, string_format("hits%sVsRow", name).text, title.text, QA_ROW_AXIS, hits);
    origin->judged = qa_book(sums, string_format("hits%sJudgedVsRow", name).text,
                             string_format("%s hits of tracks with a particle", name).text, QA_ROW_AXIS, hits);
    origin->right = qa_book(sums, string_format("hits%sRightVsRow", name).text, right.text, QA_ROW_AXIS, hits);
    qa_book_derived(sums, string_format("hitShare%sVsRow", name).text, title.text, "share of hits (%)", QA_SHARE,
                    origin->hits, (QaCounts *[]){all, NULL});
    qa_book_derived(sums, string_format("rightly%sVsRow", name).text, right.text, "right decisions (%)", QA_SHARE,
                    origin->right, (QaCounts *[]){origin->judged, NULL});
    const QaAim none = QA_NOT_JUDGED("it says what the rebuild does, and not how well");
    origin->share = qa_book_figure(
        sums, QA_BLOCK_STAGES, (QaFigureInfo){string_format("hits_%s", word).text, title.text, QA_PERCENT, none, NULL});
    origin->rightly = qa_book_figure(sums, QA_BLOCK_STAGES,
                                     (QaFigureInfo){string_format("rightly_%s", word).text, right.text, QA_PERCENT,
                                                    QA_ON_SAME_DATA(QA_HIGHER), NULL});
}

static void book(void *state, QaSums *sums) {
    Rebuild *rebuild = state;
    rebuild->all =
        qa_book(sums, "hitsAllVsRow", "Hits on a track or dropped", QA_ROW_AXIS, (HistogramAxis){.title = "hits"});
    for (int i = 0; i < ORIGINS; i++) book_origin(&rebuild->origins[i], sums, rebuild->all, NAME[i], WORD[i]);
}

typedef struct {
    uint32_t hits[ORIGINS], right[ORIGINS];
} TrackTally;

typedef struct {
    Rebuild *rebuild;
    const QaEvent *event;
    TrackTally *tracks;
} Filling;

typedef enum { NOT_JUDGED, WRONGLY, RIGHTLY, VERDICTS } Verdict;
typedef int64_t RowTally[ORIGINS][VERDICTS];

static bool is_judged(const QaEvent *event, uint64_t track) {
    return event->has_truth && event->strict.match.tracks[track].particle != TPC_NONE;
}

static TrackTally count_track(const QaEvent *event, uint64_t track, RowTally rows[TPC_ROWS]) {
    const TpcTracks *tracks = &event->result->tracks;
    const uint8_t *matched = is_judged(event, track) ? event->strict.match.hits : NULL;
    const uint64_t end = tracks->hit_offset[track + 1];
    TrackTally tally = {0};
    int plane = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < end; hit++) {
        const int state = tracks->hit_state[hit], origin = (state & TPC_HIT_ORIGIN_MASK) >> TPC_HIT_ORIGIN_SHIFT;
        const bool dropped = origin == TPC_ORIGIN_DROPPED;
        if (origin >= ORIGINS || !(dropped || state & TPC_HIT_ON_TRACK)) continue;
        plane = qa_plane_of(&event->event->tpc, tracks->hit_cluster[hit], plane);
        const bool foreign = matched && !(matched[hit] & QA_HIT_RIGHT);
        const Verdict verdict = !matched ? NOT_JUDGED : foreign == dropped ? RIGHTLY : WRONGLY;
        rows[(unsigned)plane % TPC_ROWS][origin][verdict]++;
        tally.hits[origin]++;
        tally.right[origin] += verdict == RIGHTLY;
    }
    return tally;
}

static void fill_row(Rebuild *rebuild, int row, RowTally tally) {
    for (int i = 0; i < ORIGINS; i++) {
        const int64_t judged = tally[i][WRONGLY] + tally[i][RIGHTLY], hits = judged + tally[i][NOT_JUDGED];
        rebuild->all->cells[1 + row] += hits * QA_WHOLE_WEIGHT;
        rebuild->origins[i].hits->cells[1 + row] += hits * QA_WHOLE_WEIGHT;
        rebuild->origins[i].judged->cells[1 + row] += judged * QA_WHOLE_WEIGHT;
        rebuild->origins[i].right->cells[1 + row] += tally[i][RIGHTLY] * QA_WHOLE_WEIGHT;
    }
}

static bool count_tracks(void *context, QaSpan tracks) {
    const Filling *filling = context;
    RowTally rows[TPC_ROWS] = {0};
    for (uint64_t track = tracks.first; track < tracks.end; track++)
        filling->tracks[track] = count_track(filling->event, track, rows);
#pragma omp critical(qa_rebuild)
    for (int row = 0; row < TPC_ROWS; row++) fill_row(filling->rebuild, row, rows[row]);
    return true;
}

static void fill_track(Rebuild *rebuild, const QaEvent *event, uint64_t track, const TrackTally *tally) {
    int64_t all = 0;
    for (int i = 0; i < ORIGINS; i++) all += tally->hits[i];
    for (int i = 0; i < ORIGINS; i++) {
        qa_count(rebuild->origins[i].share, qa_track_object(track), tally->hits[i], all);
        if (is_judged(event, track))
            qa_count(rebuild->origins[i].rightly, qa_track_object(track), tally->right[i], tally->hits[i]);
    }
}

static bool fill(void *state, const QaEvent *event) {
    const uint64_t count = event->result->tracks.count;
    Filling filling = {state, event, calloc(count + 1, sizeof *filling.tracks)};
    const bool ok = filling.tracks && qa_in_spans(event->threads, count, count_tracks, &filling);
    for (uint64_t track = 0; ok && track < count; track++) fill_track(state, event, track, &filling.tracks[track]);
    free(filling.tracks);
    return ok;
}

const QaTopic qa_rebuild_topic = {sizeof(Rebuild), false, book, fill};
