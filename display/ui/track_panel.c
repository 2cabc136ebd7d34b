/* The track panel: parameters, sector tracks, and residuals row by row. */
#include <math.h>

#include "display/ui/widgets.h"

enum { RESIDUAL_VALUES = 4 }; /* of a hit: y, z, and their standard deviations */

/* A line of a list: a colour, a number and two texts. */
static void list_line(Column *column, Ink ink, uint32_t number, const char *left, const char *right,
                      const char *command) {
    const float middle = column->y + LINE / 2;
    if (command) button(column, (Box){column->x - 6, column->y, column->width + 12, LINE}, command);
    canvas_box(column->canvas, (Box){column->x, middle - 1.5F, 10, 3}, 1.5F, column->theme->ink[ink]);
    const float width = canvas_text(column->canvas, column->x + 16, middle, plain_pen(column), "%u", number);
    canvas_text(column->canvas, column->x + 24 + fmaxf(width, 30), middle, muted_pen(column), "%s", left);
    canvas_text(column->canvas, column->x + column->width, middle, aligned(muted_pen(column), ALIGN_RIGHT), "%s",
                right);
    column->y += LINE;
}

void paint_sector_tracks(Column *column, bool inked) {
    const HistoryIndex *index = &column->viewer->index;
    const Diagnosis *diagnosis = &column->viewer->diagnosis;
    heading(column, "Sector tracks");
    if (!diagnosis->sector_tracks.count) paragraph(column, muted_pen(column), "None.");
    for (uint32_t i = 0; i < diagnosis->sector_tracks.count; i++) {
        const uint32_t sector_track = diagnosis->sector_tracks.items[i], track = final_track_of(index, sector_track);
        const uint32_t particle = sector_track_particle(index, sector_track);
        const int position = numbers_find(diagnosis->tracks, track);
        const Ink ink = inked          ? focus_sector_track_ink(i)
                        : position < 0 ? INK_GREY
                                       : focus_track_ink((uint32_t)position);
        const String note = track == TPC_NONE ? string_format("removed")
                            : particle != diagnosis->particle && particle != TPC_NONE
                                ? string_format("particle %u", particle)
                                : string_format("in track %u", track);
        list_line(column, ink, sector_track, extent_phrase(index, hits_of(index->sector_tracks, sector_track)).text,
                  note.text, NULL);
        const TpcCause removal = sector_track_removal(index, sector_track);
        if (removal.stage)
            paragraph(column, muted_pen(column),
                      string_format("Removed: %s", cause_sentences(index, &removal).text).text);
    }
}

static void paint_track_list(Column *column) {
    static const char *const KINDS[] = {"good", "clone", "fake", "short"};
    const HistoryIndex *index = &column->viewer->index;
    const Numbers tracks = column->viewer->diagnosis.tracks;
    heading(column, "Tracks");
    for (uint32_t i = 0; i < tracks.count; i++) {
        const uint32_t track = tracks.items[i];
        list_line(column, focus_track_ink(i), track, extent_phrase(index, hits_of(index->tracks, track)).text,
                  index->has_truth ? KINDS[index->match.tracks[track].kind] : "",
                  string_format("inspect track:%u", track).text);
    }
}

static void paint_parameters(Column *column, uint32_t track) {
    const HistoryIndex *index = &column->viewer->index;
    const TpcTracks *tracks = index->tracks;
    heading(column, string_format("Fit of track %u", track).text);
    if (index->has_truth) paragraph(column, muted_pen(column), match_phrase(&index->match.tracks[track]).text);
    paragraph(column, muted_pen(column), flags_phrase(tracks->flags[track]).text);
    paragraph(column, muted_pen(column), trd_phrase(index, track).text);
    Column left = column_at(column->viewer, column->x, column->y + 3, column->width * 0.40F);
    Column right = column_at(column->viewer, column->x + column->width * 0.46F, left.y, column->width * 0.54F);
    fact(&left, "pT",
         string_format("%.3f %s", track_pt(tracks, track), track_charge(tracks, track) > 0 ? "(+)" : "(-)").text, NULL);
    fact(&left, "χ²/ndf", string_format("%.0f / %d", tracks->chi2[track], tracks->ndf[track]).text, NULL);
    fact(&left, "time0", string_format("%.1f", tracks->time0[track]).text, NULL);
    fact(&left, "dE/dx", string_format("%.1f", tracks->dedx_total[track]).text, NULL);
    fact(&left, "x, α", string_format("%.1f, %.0f°", tracks->x[track], tracks->alpha[track] * 180 / M_PI).text, NULL);
    for (int i = 0; i < TRACK_PARAMETERS; i++)
        fact(&right, PARAMETERS[i].name, parameter_phrase(tracks, track, i).text, NULL);
    column->y = left.y;
}

static const float *residual_of(const HistoryIndex *index, uint64_t hit) {
    return &index->result->history.hit_residual[RESIDUAL_VALUES * hit];
}

static int row_of(const HistoryIndex *index, uint64_t hit) {
    return cluster_plane(index, index->tracks->hit_cluster[hit]) % TPC_ROWS;
}

static float row_x(Box plot, int row) { return plot.x + ((float)row + 0.5F) * plot.width / TPC_ROWS; }

/* A round number of cm that holds four mean standard deviations. */
static float plot_range(const HistoryIndex *index, uint32_t track) {
    static const float RANGES[] = {0.2F, 0.3F, 0.5F, 1, 2};
    float sum = 0, count = 0;
    for (uint64_t hit = index->tracks->hit_offset[track]; hit < index->tracks->hit_offset[track + 1]; hit++)
        for (int axis = 0; axis < 2; axis++)
            if (residual_of(index, hit)[2 + axis] > 0) sum += residual_of(index, hit)[2 + axis], count++;
    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++)
        if (4 * sum <= RANGES[i] * count) return RANGES[i];
    return 5;
}

/* A band of one standard deviation and a mark for each hit. One beyond the range is at the edge, and so, faintly, is
 * one without a residual. */
static void plot_residuals(const Column *column, Box plot, uint32_t track, int axis, float range) {
    const HistoryIndex *index = &column->viewer->index;
    const Theme *theme = column->theme;
    const float middle = plot.y + plot.height / 2, half = plot.height / 2 - 3, width = plot.width / TPC_ROWS;
    const Pen pen = aligned(muted_pen(column), ALIGN_RIGHT);
    canvas_box(column->canvas, plot, 4, theme->background);
    canvas_box(column->canvas, (Box){plot.x, middle, plot.width, 1}, 0, theme->edge);
    canvas_text(column->canvas, plot.x - 5, plot.y + 5, pen, "%g", 10 * range);
    canvas_text(column->canvas, plot.x - 5, middle, aligned(plain_pen(column), ALIGN_RIGHT), "Δ%s",
                PARAMETERS[axis].name);
    canvas_text(column->canvas, plot.x - 5, plot.y + plot.height - 5, pen, "%g", -10 * range);
    for (int marks = 0; marks < 2; marks++)
        for (uint64_t hit = index->tracks->hit_offset[track]; hit < index->tracks->hit_offset[track + 1]; hit++) {
            const float *residual = residual_of(index, hit), x = row_x(plot, row_of(index, hit));
            const float band = half * fminf(1, residual[2 + axis] / range);
            const float height = band > 0 ? fmaxf(-1, fminf(1, residual[axis] / range)) : -1;
            const Symbol *symbol = &FATE_SYMBOLS[hit_fate(index->tracks->hit_state[hit])];
            if (marks)
                canvas_mark(column->canvas, x, middle - half * height, symbol->mark == MARK_DOT ? 3 : 6, symbol->mark,
                            colour_faded(symbol->mark == MARK_DOT ? theme->text : theme->ink[symbol->ink],
                                         band > 0 ? 1 : 0.3F));
            else if (band > 0)
                canvas_box(column->canvas, (Box){x - width / 2, middle - band, width, 2 * band}, 0,
                           colour_faded(theme->accent, 0.2F));
        }
}

/* The numbers of the hit whose row is nearest to the pointer. */
static String read_out(const Column *column, Box plots, uint32_t track) {
    const HistoryIndex *index = &column->viewer->index;
    const Pointer *pointer = &column->viewer->pointer;
    const uint64_t end = index->tracks->hit_offset[track + 1];
    uint64_t best = index->tracks->hit_offset[track];
    if (best == end || !box_contains(plots, pointer->x, pointer->y))
        return string_format("Cluster minus track in mm, by pad row; the band is ±σ.");
    for (uint64_t hit = best; hit < end; hit++)
        if (fabsf(row_x(plots, row_of(index, hit)) - pointer->x) <
            fabsf(row_x(plots, row_of(index, best)) - pointer->x))
            best = hit;
    const float *residual = residual_of(index, best);
    canvas_box(column->canvas, (Box){row_x(plots, row_of(index, best)), plots.y, 1, plots.height}, 0,
               column->theme->accent);
    const String head =
        string_format("Row %d, %s", row_of(index, best), FATE_SYMBOLS[hit_fate(index->tracks->hit_state[best])].name);
    if (!(residual[2] > 0)) return head;
    return string_format("%s: Δy %+.2f ± %.2f, Δz %+.2f ± %.2f mm", head.text, 10 * residual[0], 10 * residual[2],
                         10 * residual[1], 10 * residual[3]);
}

static void paint_residuals(Column *column, uint32_t track) {
    const HistoryIndex *index = &column->viewer->index;
    const float height = 66, gap = 6, range = plot_range(index, track);
    heading(column, "Residuals");
    const Box plots = {column->x + 24, column->y, column->width - 24, 2 * height + gap};
    for (int axis = 0; axis < 2; axis++)
        plot_residuals(column, (Box){plots.x, plots.y + (float)axis * (height + gap), plots.width, height}, track, axis,
                       range);
    column->y += plots.height;
    for (int row = 0; row < TPC_ROWS; row += 25)
        canvas_text(column->canvas, row_x(plots, row), column->y + 9, aligned(muted_pen(column), ALIGN_CENTRE), "%d",
                    row);
    column->y += 20;
    paragraph(column, muted_pen(column), read_out(column, plots, track).text);
    int counts[FATE_COUNT] = {0};
    for (uint64_t hit = index->tracks->hit_offset[track]; hit < index->tracks->hit_offset[track + 1]; hit++)
        counts[hit_fate(index->tracks->hit_state[hit])]++;
    column->y += 3;
    symbol_key(column, FATE_SYMBOLS, FATE_COUNT, counts);
}

void paint_track(Column *column) {
    const Diagnosis *diagnosis = &column->viewer->diagnosis;
    if (diagnosis->track != TPC_NONE) {
        paint_parameters(column, diagnosis->track);
        paint_residuals(column, diagnosis->track);
    }
    if (diagnosis->particle != TPC_NONE)
        paragraph(column, muted_pen(column),
                  "The grey band is the particle, and grey rings are its clusters that are left over.");
    if (diagnosis->tracks.count > 1) paint_track_list(column);
    paint_sector_tracks(column, false);
}
