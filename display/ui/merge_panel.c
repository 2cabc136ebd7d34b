/* The merge view's panel: every candidate pair with its verdict, and the residuals of the stressed one. */
#include <math.h>

#include "display/ui/widgets.h"

static const float INDENT = 18, FULL_PULL = 8, LARGE_PULL = 3;

/* A bar to the left or right of zero, with a band of three standard deviations. */
static void paint_pull(Column *column, const TpcMergePair *pair, int parameter) {
    const Theme *theme = column->theme;
    const float middle = column->y + 8, half = 52, zero = column->x + column->width - 44 - half;
    const float pull = pair_pull(pair, parameter), length = half * fmaxf(-1, fminf(1, pull / FULL_PULL));
    const float band = half * LARGE_PULL / FULL_PULL;
    const Pen right = {FONT_SMALL, theme->text, ALIGN_RIGHT};
    canvas_text(column->canvas, column->x, middle, muted_pen(column), "Δ %s", PARAMETERS[parameter].name);
    canvas_text(column->canvas, zero - half - 8, middle, right, "%+.3g %s", pair->residual[parameter],
                PARAMETERS[parameter].unit);
    canvas_box(column->canvas, (Box){zero - half, middle - 5, 2 * half, 10}, 2, theme->background);
    canvas_box(column->canvas, (Box){zero - band, middle - 5, 2 * band, 10}, 0, colour_faded(theme->accent, 0.2F));
    canvas_box(column->canvas, (Box){fminf(zero, zero + length), middle - 3, fabsf(length), 6}, 0,
               fabsf(pull) > LARGE_PULL ? theme->ink[INK_RED] : theme->muted);
    canvas_text(column->canvas, column->x + column->width, middle, right, "%+.1f σ", pull);
    column->y += 16;
}

static void paint_pair(Column *column, int position) {
    const Viewer *viewer = column->viewer;
    const TpcMergePair *pair = viewer_pair(viewer, position);
    const Symbol *symbol = pair_symbol(&viewer->index, pair);
    const String truth = pair_truth_phrase(&viewer->index, pair);
    const float top = column->y, middle = top + 4 + LINE / 2;
    const bool misjudged = pair_misjudged(&viewer->index, pair);
    canvas_mark(column->canvas, column->x + 5, middle, 10, symbol->mark, column->theme->ink[symbol->ink]);
    const float width =
        canvas_text(column->canvas, column->x + INDENT, middle, (Pen){FONT_BOLD, column->theme->text, ALIGN_LEFT},
                    "%u – %u", pair_sector_track(&viewer->index, pair, 0), pair_sector_track(&viewer->index, pair, 1));
    canvas_text(column->canvas, column->x + INDENT + width + 8, middle, plain_pen(column), "%s", symbol->name);
    canvas_text(column->canvas, column->x + column->width, middle,
                (Pen){FONT_SMALL, misjudged ? column->theme->ink[INK_RED] : column->theme->muted, ALIGN_RIGHT}, "%s%s",
                misjudged ? "! " : "", truth.text);
    Column inner = column_at(column->viewer, column->x + INDENT, top + 4 + LINE, column->width - INDENT);
    paragraph(&inner, muted_pen(column), meeting_phrase(pair).text);
    paragraph(&inner, (Pen){FONT_SMALL, column->theme->text, ALIGN_LEFT}, verdict_phrase(pair).text);
    const TpcCause cause = tpc_why_refused(&viewer->index.result->history, viewer->diagnosis.pairs.items[position]);
    paragraph(&inner, muted_pen(column), culprit_phrase(&viewer->index, &cause).text);
    const bool stressed = position == viewer->pair;
    inner.y += stressed ? 4 : 0;
    for (int i = 0; stressed && pair->verdict != TPC_MERGE_UNREACHABLE && i < TRACK_PARAMETERS; i++)
        if (pair->sigma[i] > 0) paint_pull(&inner, pair, i);
    column->y = inner.y + 6;
    const Box box = {column->x - 6, top, column->width + 12, column->y - top};
    if (stressed) canvas_box(column->canvas, box, 5, colour_faded(column->theme->accent, 0.09F));
    button(column, box, string_format("pair %d", position + 1).text);
}

/* Takes effect when the pane is next opened. */
static void scroll_into_view(Pane *pane, float top, float bottom) {
    pane->scroll += fmaxf(0, bottom + PADDING - pane->box.y - pane->box.height) + fminf(0, top - PADDING - pane->box.y);
}

void paint_merges(Column *column) {
    Viewer *viewer = column->viewer;
    const int count = (int)viewer->diagnosis.pairs.count;
    paint_sector_tracks(column, true);
    heading(column, string_format("Candidate pairs: %d", count).text);
    for (int i = 0; i < count; i++) {
        const float top = column->y;
        paint_pair(column, i);
        if (i == viewer->pair && viewer->follow_pair) scroll_into_view(&viewer->details, top, column->y);
    }
    viewer->follow_pair = false;
}
