/* Right and wrong merges by kind. Each track is labelled with the particle that has most of its hits, and a merge is
 * right if the two labels agree. The chi2 of all candidate pairs shows where a cut would separate the two. */
#include "qa/topics/topic.h"

#include "io/given_tracks.h"

typedef struct {
    QaCounts *merges[2], *chi2[2]; /* [right] */
    QaFigure *count, *right, *wrong, *right_count;
} Kind;

typedef struct {
    Kind kinds[TPC_MERGE_KIND_COUNT];
    QaFigure *fake_sector_tracks, *fake_collected, *clone_collected;
} Merges;

static const struct {
    const char *name, *figure, *title;
} KIND[TPC_MERGE_KIND_COUNT] = {{"Within", "within_sector", "within a sector"},
                                {"Across", "across_sectors", "across sectors"},
                                {"Electrode", "across_electrode", "across the electrode"},
                                {"Legs", "looper_legs", "of looper legs"}};

static QaFigure *book_figure(QaSums *sums, const char *name, const char *title, QaFigureKind kind, QaAim aim) {
    return qa_book_figure(sums, QA_BLOCK_STAGES, (QaFigureInfo){name, title, kind, aim, NULL});
}

static void book_kind(Kind *kind, QaSums *sums, const char *name, const char *figure, const char *title, QaAim aim) {
    for (int right = 1; right >= 0; right--) {
        const char *word = right ? "Right" : "Wrong";
        kind->merges[right] = qa_book(sums, string_format("merges%s%sVsPt", name, word).text,
                                      string_format("%s merges %s", word, title).text, QA_AXIS[QA_VS_PT],
                                      (HistogramAxis){.title = "merges"});
        kind->chi2[right] = qa_book(
            sums, string_format("pairs%s%sChi2", name, word).text, string_format("%s candidates %s", word, title).text,
            (HistogramAxis){"#chi^{2}", 50, 0.01, 1000, true}, (HistogramAxis){.title = "pairs"});
    }
    qa_book_derived(sums, string_format("mergeShare%sVsPt", name).text, string_format("Right merges %s", title).text,
                    "right merges (%)", QA_SHARE, kind->merges[1],
                    (QaCounts *[]){kind->merges[0], kind->merges[1], NULL});
    kind->count =
        book_figure(sums, string_format("merges_%s", figure).text, string_format("Merges %s", title).text, QA_TOTAL,
                    QA_NOT_JUDGED("it counts right and wrong ones, and falls when sector tracks become more whole"));
    kind->right =
        book_figure(sums, string_format("right_%s", figure).text, string_format("Right merges %s", title).text,
                    QA_PERCENT, QA_NOT_JUDGED("it is 100% less the wrong ones, which are judged"));
    kind->wrong = book_figure(sums, string_format("wrong_%s", figure).text,
                              string_format("Wrong merges %s", title).text, QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER));
    kind->right_count = book_figure(sums, string_format("right_merges_%s", figure).text,
                                    string_format("Number of right merges %s", title).text, QA_TOTAL, aim);
}

/* A sector track never crosses the electrode or turns round, so only merges can join what lies beyond. */
static QaAim aim_of_right_merges(TpcMergeKind kind) {
    if (kind == TPC_MERGE_ACROSS_ELECTRODE || kind == TPC_MERGE_LOOPER_LEGS) return QA_ON_SAME_DATA(QA_HIGHER);
    return QA_NOT_JUDGED("whole sector tracks need none; clone_collected judges the merges that were missed");
}

static void book(void *state, QaSums *sums) {
    Merges *merges = state;
    merges->fake_sector_tracks =
        book_figure(sums, "fake_sector_tracks", "Fake sector tracks", QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER));
    merges->fake_collected =
        book_figure(sums, "fake_collected", "Fake tracks before the rebuild", QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER));
    merges->clone_collected =
        book_figure(sums, "clone_collected", "Surplus tracks before the rebuild, of particles that do not loop",
                    QA_PERCENT, QA_ON_SAME_DATA(QA_LOWER));
    for (int i = 0; i < TPC_MERGE_KIND_COUNT; i++)
        book_kind(&merges->kinds[i], sums, KIND[i].name, KIND[i].figure, KIND[i].title, aim_of_right_merges(i));
}

static void fill_fakes(QaFigure *figure, const QaMatch *match, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        qa_count(figure, match->tracks[i].particle, match->tracks[i].kind == QA_TRACK_FAKE,
                 match->tracks[i].kind != QA_TRACK_SHORT);
}

static void fill_clones(QaFigure *figure, const QaEvent *event) {
    for (uint32_t i = 0; i < event->event->truth.particle_count; i++) {
        const int64_t tracks = event->collected.match.particles[i].good_tracks;
        if (qa_passes_once(&event->collected.census->particles[i])) qa_count(figure, i, tracks - 1, tracks);
    }
}

static void fill_pair(Kind *kind, const QaEvent *event, const TpcMergePair *pair) {
    const QaMatched *matched = pair->kind == TPC_MERGE_LOOPER_LEGS ? &event->collected : &event->sector_tracks;
    const uint32_t first = matched->match.tracks[pair->first].particle;
    const bool right = first != TPC_NONE && first == matched->match.tracks[pair->second].particle;
    if (pair->verdict != TPC_MERGE_UNREACHABLE) qa_fill(kind->chi2[right], pair->chi2);
    if (pair->verdict != TPC_MERGE_ACCEPTED) return;
    qa_fill(kind->merges[right], first == TPC_NONE ? 0 : matched->census->particles[first].pt);
    qa_total_add(kind->count, 1);
    qa_count(kind->right, first, right, 1);
    if (right) {
        qa_total_add(kind->right_count, 1);
        qa_attribute(kind->right_count, first, 1, 0);
    }
    qa_count(kind->wrong, first, !right, 1);
}

static bool fill(void *state, const QaEvent *event) {
    Merges *merges = state;
    if (result_lacks_history(event->result)) return true;
    const TpcHistory *history = &event->result->history;
    fill_fakes(merges->fake_sector_tracks, &event->sector_tracks.match, history->sector_tracks.count);
    fill_fakes(merges->fake_collected, &event->collected.match, history->collected.count);
    fill_clones(merges->clone_collected, event);
    for (int i = 0; i < TPC_MERGE_KIND_COUNT; i++) qa_total_add(merges->kinds[i].right_count, 0); /* none is a result */
    for (uint64_t i = 0; i < history->pair_count; i++)
        fill_pair(&merges->kinds[history->pairs[i].kind], event, &history->pairs[i]);
    return true;
}

const QaTopic qa_merges_topic = {sizeof(Merges), true, book, fill};
