/* What the rebuild did to the hits, and how often rightly. It was right to take a cluster of the track's particle, and
 * to drop any other. */
#include "qa/topics/topic.h"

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

static void fill_track(Rebuild *rebuild, const QaEvent *event, uint64_t track) {
    const TpcTracks *tracks = &event->result->tracks;
    const uint32_t particle = event->has_truth ? event->strict.match.tracks[track].particle : TPC_NONE;
    int64_t hits[ORIGINS] = {0}, right[ORIGINS] = {0}, all = 0;
    int plane = 0;
    for (uint64_t hit = tracks->hit_offset[track]; hit < tracks->hit_offset[track + 1]; hit++) {
        if (event->has_truth) qa_look_ahead(&event->event->truth, tracks, hit);
        const int state = tracks->hit_state[hit], origin = (state & TPC_HIT_ORIGIN_MASK) >> TPC_HIT_ORIGIN_SHIFT;
        const bool dropped = origin == TPC_ORIGIN_DROPPED;
        if (origin >= ORIGINS || !(dropped || state & TPC_HIT_ON_TRACK)) continue;
        plane = qa_plane_of(&event->event->tpc, tracks->hit_cluster[hit], plane);
        const int bin = 1 + plane % TPC_ROWS;
        all++, rebuild->all->cells[bin] += QA_WHOLE_WEIGHT;
        hits[origin]++, rebuild->origins[origin].hits->cells[bin] += QA_WHOLE_WEIGHT;
        if (particle == TPC_NONE) continue;
        rebuild->origins[origin].judged->cells[bin] += QA_WHOLE_WEIGHT;
        const bool foreign = qa_find_label(event->strict.census, tracks->hit_cluster[hit], particle) == TPC_NONE;
        if (foreign == dropped) right[origin]++, rebuild->origins[origin].right->cells[bin] += QA_WHOLE_WEIGHT;
    }
    for (int i = 0; i < ORIGINS; i++) {
        qa_count(rebuild->origins[i].share, qa_track_object(track), hits[i], all);
        if (particle != TPC_NONE) qa_count(rebuild->origins[i].rightly, qa_track_object(track), right[i], hits[i]);
    }
}

static bool fill(void *state, const QaEvent *event) {
    for (uint64_t track = 0; track < event->result->tracks.count; track++) fill_track(state, event, track);
    return true;
}

const QaTopic qa_rebuild_topic = {sizeof(Rebuild), false, book, fill};
