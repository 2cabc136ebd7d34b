/* See cut_words.h. */
#include "history/cut_words.h"

#include "stages/merge/cuts.h"

typedef struct {
    const char *what, *setting, *quantity; /* as in TpcCause */
} CutWords;

static const CutWords MERGE_WORDS[MERGE_CUTS] = {
    [CUT_NESTED] = {"one lies within the rows of the other", NULL, "the rows that one adds"},
    [CUT_OVERLAP] = {"they overlap too much", "merge_overlap", "the rows in common"},
    [CUT_WALL] = {"an end is too near the wall", "merge_open_rows", "the rows beyond it"},
    [CUT_GAP] = {"the gap is too long", "merge_gap", "the gap in rows"},
    [CUT_GAP_PER_HIT] = {"the gap is too long for so short a sector track", "merge_gap_per_hit", "the gap in rows"},
    [CUT_UNFITTED] = {"an end has no fit", NULL, NULL},
    [CUT_WITHIN_SECTORS] = {"such merges are switched off", "merge_within_sectors", NULL},
    [CUT_ACROSS_SECTORS] = {"such merges are switched off", "merge_across_sectors", NULL},
    [CUT_ACROSS_ELECTRODE] = {"such merges are switched off", "merge_across_electrode", NULL},
    [CUT_OFF_CIRCLE] = {"the partner begins far from the circle of the first", NULL, NULL},
    [CUT_MISMATCH] = {"their ends lie on no common helix", "merge_mismatch", "the rough χ²"},
};

static const CutWords LOOPER_WORDS[LOOPER_CUTS] = {
    [CUT_TURN_UNSOUND] = {"a leg cannot be propagated to the turn", NULL, NULL},
    [CUT_TURN_FAR_OUT] = {"the turn lies too far out", "looper_outer_radius", "its radius in cm"},
    [CUT_TURN_FAR_IN] = {"a stiff leg passes too near the beam line", "looper_inner_radius", "its distance in cm"},
    [CUT_TURN_FAR_ON] = {"a leg ends too long before the turn", "looper_gap", "the arc in cm"},
    [CUT_TURN_LOSS] = {"a leg would lose too much momentum on its way to the turn", "looper_wall_x0", "the share lost"},
    [CUT_TURNS_UNLIKE] = {"their turns are too unlike to be compared in full", "looper_chi2", "the rough χ²"},
    [CUT_TURN_HEADINGS] = {"their headings differ by more than is searched", NULL, "the angle in degrees"},
    [CUT_TURN_HEIGHTS] = {"their turns are further apart in z than is searched", NULL, "the step in z in cm"},
    [CUT_TURN_BEYOND_ELECTRODE] = {"the turn beyond the electrode is not searched", NULL, NULL},
    [CUT_TURN_OUTLINES] = {"their dips and momenta are too unlike to be compared in full", "looper_chi2",
                           "the χ² of these two"},
};

static TpcCause in_words(const char *stage, const CutWords *table, Cut cut) {
    const CutWords *words = &table[cut.failed];
    const TpcCause cause = cause_in(stage, words->what);
    return words->quantity ? cause_cut(cause, words->setting, words->quantity, cut.value, cut.limit)
                           : cause_cut(cause, words->setting, NULL, 0, 0);
}

TpcCause cause_of_merge_cut(Cut cut) { return in_words("merge", MERGE_WORDS, cut); }

TpcCause cause_of_looper_cut(Cut cut) { return in_words("loopers", LOOPER_WORDS, cut); }
