/* The layout, and what is neither panel: the top bar, the timeline, the message and the prompt. */
#include <math.h>

#include "display/ui/flat.h"
#include "display/ui/labels.h"

static const float BAR_HEIGHT = 44, LEGEND_WIDTH = 244, DETAILS_WIDTH = 356, TIMELINE_HEIGHT = 66, LEAST_STAGE = 300;

static void place_pane(Pane *pane, float x, float width, float room) {
    pane->box = (Box){x, BAR_HEIGHT + MARGIN, width, fminf(room, pane->content)};
}

static void lay_out(Viewer *viewer, float width, float height) {
    const float room = height - BAR_HEIGHT - 2 * MARGIN;
    Box stage = {0, 0, width, height};
    viewer->legend.box = viewer->details.box = viewer->timeline = (Box){0};
    if (viewer->view.panels) {
        stage.y = BAR_HEIGHT, stage.height -= BAR_HEIGHT;
        if ((!diagnosis_empty(&viewer->diagnosis) || viewer->view.panel != PANEL_TRACK) &&
            width > DETAILS_WIDTH + LEAST_STAGE / 2) {
            stage.width -= DETAILS_WIDTH + MARGIN;
            place_pane(&viewer->details, stage.width, DETAILS_WIDTH, room);
        }
        if (stage.width > LEGEND_WIDTH + LEAST_STAGE &&
            (viewer->view.projection != VIEW_FLAT || viewer->cluster != TPC_NONE)) {
            stage.x = LEGEND_WIDTH + MARGIN, stage.width -= stage.x;
            place_pane(&viewer->legend, MARGIN, LEGEND_WIDTH, room);
        }
        if (viewer->index.detector->continuous && stage.height > LEAST_STAGE) {
            stage.height -= TIMELINE_HEIGHT + MARGIN;
            viewer->timeline =
                (Box){stage.x + MARGIN, stage.y + stage.height, stage.width - 2 * MARGIN, TIMELINE_HEIGHT};
        }
    }
    stage.height = fmaxf(1, stage.height);
    viewer->frame = (Frame){width, height, stage};
}

static void paint_bar(Viewer *viewer) {
    const Column column = column_at(viewer, 0, 0, viewer->frame.width);
    const DataSet *data = viewer->input.data;
    const float middle = BAR_HEIGHT / 2, controls = tabs_width(&column, PROJECTION_NAMES) + 86;
    const uint64_t tracks = viewer->index.tracks->count, shown = viewer->scene.shown_tracks;
    canvas_box(column.canvas, (Box){0, 0, column.width, BAR_HEIGHT}, 0, column.theme->panel);
    canvas_box(column.canvas, (Box){0, BAR_HEIGHT, column.width, 1}, 0, column.theme->edge);
    float x = MARGIN + PADDING;
    x += 18 + canvas_text(column.canvas, x, middle, (Pen){FONT_TITLE, column.theme->text, ALIGN_LEFT}, "tpctrack");
    const String summary = string_format(
        "%.40s  ·  event %d  ·  %s clusters  ·  %s%s%s tracks%s", path_name(data->path.text), viewer->event.index,
        count_phrase(event_clusters(&viewer->event)).text, shown < tracks ? count_phrase(shown).text : "",
        shown < tracks ? " of " : "", count_phrase(tracks).text, viewer_settings_phrase(viewer).text);
    canvas_text(column.canvas, x, middle, (Pen){FONT_BODY, column.theme->muted, ALIGN_LEFT}, "%.*s",
                canvas_text_fit(column.canvas, FONT_BODY, summary.text, column.width - controls - x - MARGIN),
                summary.text);
    x = column.width - controls;
    x += 16 + tabs(&column, x, middle, "view", PROJECTION_NAMES, viewer->view.projection);
    button(&column, (Box){x - 4, middle - 12, 56, 24}, "keys on");
    canvas_text(column.canvas, x + 5 + key_cap(&column, x, middle, "h"), middle, muted_pen(&column), "help");
}

static Box timeline_plot(const Viewer *viewer) {
    const Box box = viewer->timeline;
    return (Box){box.x + PADDING, box.y + 26, box.width - 2 * PADDING, box.height - 38};
}

static float timeline_x(const Viewer *viewer, double time) {
    const Timeline *timeline = &viewer->scene.timeline;
    const Box plot = timeline_plot(viewer);
    return plot.x + plot.width * (float)fmax(0, fmin(1, (time - timeline->first) / (timeline->last - timeline->first)));
}

double viewer_time_at(const Viewer *viewer, float x) {
    const Timeline *timeline = &viewer->scene.timeline;
    const Box plot = timeline_plot(viewer);
    return timeline->first + (x - plot.x) / plot.width * (timeline->last - timeline->first) - timeline->drift / 2;
}

static void paint_occupancy(const Column *column, Box plot, float from, float to) {
    const uint32_t *bins = column->viewer->scene.timeline.clusters;
    const float width = plot.width / TIMELINE_BINS;
    uint32_t most = 1;
    for (int i = 0; i < TIMELINE_BINS; i++) most = bins[i] > most ? bins[i] : most;
    for (int i = 0; i < TIMELINE_BINS; i++) {
        const float x = plot.x + (float)i * width, height = plot.height * (float)bins[i] / (float)most;
        canvas_box(column->canvas, (Box){x, plot.y + plot.height - height, width, height}, 0,
                   x >= from && x <= to ? column->theme->accent : column->theme->ink[INK_FAINT]);
    }
}

static void paint_timeline(Viewer *viewer) {
    const Timeline *timeline = &viewer->scene.timeline;
    const Box plot = timeline_plot(viewer);
    const Column column = column_at(viewer, plot.x, viewer->timeline.y + 14, plot.width);
    const double time = viewer->view.time;
    const float from = timeline_x(viewer, time), to = timeline_x(viewer, time + timeline->drift);
    const uint32_t shown = viewer->view.filter.collision;
    card(&column, viewer->timeline);
    canvas_box(column.canvas, (Box){from, plot.y - 2, to - from, plot.height + 2}, 2,
               colour_faded(column.theme->accent, 0.14F));
    paint_occupancy(&column, plot, from, to);
    float marked = -INFINITY;
    for (uint32_t i = 0; i < timeline->collision_count; i++) {
        const float x = timeline_x(viewer, timeline->collisions[i].time);
        if (i != shown && fabsf(x - marked) < 2) continue;
        canvas_mark(column.canvas, marked = x, plot.y + plot.height + 6, i == shown ? 9 : 5, MARK_TRIANGLE,
                    i == shown ? column.theme->text : column.theme->muted);
    }
    const String state = shown == TPC_NONE ? string_format("Time bins %.0f to %.0f", time, time + timeline->drift)
                                           : string_format("Collision %u at %.0f, tracks at their own z", shown, time);
    canvas_text(column.canvas, column.x, column.y, plain_pen(&column), "%s", state.text);
    if (plot.width > 440)
        canvas_text(column.canvas, column.x + column.width, column.y, aligned(muted_pen(&column), ALIGN_RIGHT),
                    "%u collision%s in %.0f bins", timeline->collision_count, timeline->collision_count == 1 ? "" : "s",
                    timeline->last - timeline->first);
}

static void paint_ruler(const Column *column) {
    const Viewer *viewer = column->viewer;
    const Box stage = viewer->frame.stage;
    const float points_per_cm = camera_pixels_per_cm(&viewer->view.camera, &viewer->frame), most = 120 / points_per_cm;
    const float decade = powf(10, floorf(log10f(most)));
    const float cm = decade * (most >= 5 * decade   ? 5.0F
                               : most >= 2 * decade ? 2.0F
                                                    : 1.0F),
                width = cm * points_per_cm;
    const float x = stage.x + MARGIN + 4, y = stage.y + stage.height - 14;
    canvas_box(column->canvas, (Box){x, y, width, 1}, 0, column->theme->muted);
    for (int end = 0; end < 2; end++)
        canvas_box(column->canvas, (Box){x + (float)end * width, y - 3, 1, 7}, 0, column->theme->muted);
    canvas_text(column->canvas, x + width / 2, y - 10, aligned(muted_pen(column), ALIGN_CENTRE), "%g cm", cm);
}

static void paint_message(Viewer *viewer) {
    const Box stage = viewer->frame.stage;
    const String text = viewer->prompting ? string_format("/ %s_", viewer->prompt) : viewer->message;
    if (!*text.text) return;
    const float natural = canvas_text_width(&viewer->canvas, FONT_BODY, text.text) + 2;
    const float width = fmaxf(viewer->prompting ? 280 : 40, fminf(natural, stage.width - 4 * PADDING));
    Column column = column_at(viewer, stage.x + (stage.width - width) / 2, stage.y + MARGIN + 8, width), trial = column;
    const int quads = viewer->canvas.quad_count;
    paragraph(&trial, plain_pen(&column), text.text);
    viewer->canvas.quad_count = quads;
    card(&column, (Box){column.x - PADDING, column.y - 8, width + 2 * PADDING, trial.y - column.y + 16});
    if (viewer->message_is_error && !viewer->prompting)
        canvas_box(column.canvas, (Box){column.x - 9, column.y, 3, trial.y - column.y}, 1.5F,
                   column.theme->ink[INK_RED]);
    paragraph(&column, plain_pen(&column), text.text);
}

static void paint_all(Viewer *viewer, float width, float height) {
    canvas_clear(&viewer->canvas);
    viewer->button_count = 0;
    lay_out(viewer, width, height);
    if (viewer->view.projection == VIEW_FLAT) {
        paint_flat(viewer);
    } else if (viewer->view.panels) {
        const Column column = column_at(viewer, 0, 0, width);
        if (viewer->view.layers >> LAYER_SECTORS & 1) label_sectors(&column);
        label_focus(&column);
        paint_ruler(&column);
    }
    if (viewer->view.panels) paint_bar(viewer);
    if (viewer->timeline.width > 0) paint_timeline(viewer);
    if (viewer->legend.box.width > 0) (viewer->cluster == TPC_NONE ? paint_legend : paint_cluster)(viewer);
    if (viewer->details.box.width > 0) paint_details(viewer);
    paint_message(viewer);
    if (viewer->view.help) paint_help(viewer);
}

bool viewer_paint(Viewer *viewer, int width, int height, float screen_scale, TpcError *error) {
    const float scale = viewer->chosen_scale > 0 ? viewer->chosen_scale : screen_scale;
    if (scale != viewer->canvas.scale && !canvas_set_scale(&viewer->canvas, scale, error)) return false;
    /* Panes learn their height by being painted, then where to scroll to; the third round has both right. */
    const bool follow_pair = viewer->follow_pair;
    for (int round = 0; round < 3; round++) {
        viewer->follow_pair = follow_pair && round == 1;
        paint_all(viewer, (float)width / scale, (float)height / scale);
    }
    return true;
}

String viewer_title(const Viewer *viewer) {
    const String subject = subject_phrase(viewer->diagnosis.subject);
    const bool selected = !diagnosis_empty(&viewer->diagnosis);
    return string_format("tpctrack - %.60s - event %d - %s tracks%s%s", path_name(viewer->input.data->path.text),
                         viewer->event.index, count_phrase(viewer->index.tracks->count).text, selected ? " - " : "",
                         selected ? subject.text : "");
}
