/* The right-hand panel: its head, the diagnosis, and the settings. */
#include "display/ui/widgets.h"

static void paint_settings(Column *column) {
    paragraph(column, muted_pen(column), "Click one and enter a value: the event is tracked again.");
    for (int i = 0; i < tpc_setting_count(); i++) {
        const TpcSettingInfo *info = tpc_setting_info(i);
        const TpcSettings *settings = column->viewer->input.settings;
        const double number = tpc_settings_get(settings, i);
        const bool changed = (float)number != (float)info->initial;
        char value[64];
        tpc_settings_format(settings, i, value, sizeof value);
        const float top = column->y += 7, middle = top + LINE / 2;
        canvas_text(column->canvas, column->x, middle, plain_pen(column), "%s", info->name);
        canvas_text(column->canvas, column->x + column->width, middle,
                    (Pen){FONT_BOLD, changed ? column->theme->accent : column->theme->text, ALIGN_RIGHT}, "%s", value);
        column->y += LINE;
        paragraph(column, muted_pen(column), info->help);
        const String command = info->type == TPC_SETTING_SWITCH ? string_format("set %s=%d", info->name, number == 0)
                                                                : string_format("prompt set %s=", info->name);
        button(column, (Box){column->x - 6, top - 2, column->width + 12, column->y - top + 5}, command.text);
    }
}

/* The diagnosis, with a bar whose colour says whether all is well. */
static void paint_finding(Column *column) {
    const Viewer *viewer = column->viewer;
    const uint32_t particle = viewer->diagnosis.particle;
    const bool sound =
        viewer->index.match.particles[particle].good_tracks == 1 && !viewer->index.particle_faults[particle];
    const Box link = {column->x - 6, column->y, column->width + 12, LINE};
    if (viewer->diagnosis.subject.particle == TPC_NONE) {
        button(column, link, string_format("select particle:%u", particle).text);
        paragraph(column, (Pen){FONT_BODY, column->theme->accent, ALIGN_LEFT},
                  string_format("Particle %u →", particle).text);
    }
    paragraph(column, (Pen){FONT_BODY, column->theme->muted, ALIGN_LEFT},
              particle_phrase(&viewer->index, particle).text);
    Column inner = column_at(column->viewer, column->x + 11, column->y + 8, column->width - 11);
    paragraph(&inner, plain_pen(column), viewer->diagnosis.finding.text);
    canvas_box(column->canvas, (Box){column->x, column->y + 9, 3, inner.y - column->y - 9}, 1.5F,
               column->theme->ink[sound                                                       ? INK_GREEN
                                  : viewer->index.particle_faults[particle] & FAULT_MISMERGED ? INK_RED
                                                                                              : INK_ORANGE]);
    column->y = inner.y + 2;
}

String subject_phrase(Subject subject) {
    if (subject.particle != TPC_NONE) return string_format("Particle %u", subject.particle);
    return subject.track != TPC_NONE ? string_format("Track %u", subject.track) : string_format("No selection");
}

static void paint_head(Column *column) {
    const Viewer *viewer = column->viewer;
    const float middle = column->y + 10;
    const String title = viewer->view.panel == PANEL_SETTINGS ? string_format("Settings")
                         : viewer->diagnosis.vanished.count   ? string_format("Gone")
                                                              : subject_phrase(viewer->diagnosis.subject);
    canvas_text(column->canvas, column->x, middle, (Pen){FONT_TITLE, column->theme->text, ALIGN_LEFT}, "%s",
                title.text);
    tabs(column, column->x + column->width - tabs_width(column, PANEL_NAMES) + 6, middle, "panel", PANEL_NAMES,
         viewer->view.panel);
    column->y += 28;
}

void paint_details(Viewer *viewer) {
    Column column = column_open(viewer, &viewer->details);
    paint_head(&column);
    if (viewer->view.panel == PANEL_SETTINGS) {
        paint_settings(&column);
    } else if (diagnosis_empty(&viewer->diagnosis)) {
        paragraph(&column, plain_pen(&column),
                  viewer->index.has_truth ? "Click a track, or press n for a particle that was split or wrongly merged."
                                          : "Click a track, or press n for a suspect.");
    } else {
        paint_remark(&column);
        if (viewer->diagnosis.particle != TPC_NONE) paint_finding(&column);
        (viewer->view.panel == PANEL_MERGES ? paint_merges : paint_track)(&column);
    }
    column_close(&column, &viewer->details);
}
