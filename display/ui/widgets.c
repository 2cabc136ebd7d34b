/* Cards, buttons, lines of text and legends. */
#include "display/ui/widgets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

Column column_at(Viewer *viewer, float x, float y, float width) {
    return (Column){viewer, &viewer->canvas, &THEMES[viewer->view.theme], x, y, width};
}

Pen plain_pen(const Column *column) { return (Pen){FONT_BODY, column->theme->text, ALIGN_LEFT}; }
Pen muted_pen(const Column *column) { return (Pen){FONT_SMALL, column->theme->muted, ALIGN_LEFT}; }
Pen aligned(Pen pen, Align align) { return (Pen){pen.font, pen.colour, align}; }

void card(const Column *column, Box box) {
    canvas_box(column->canvas, (Box){box.x - 1, box.y - 1, box.width + 2, box.height + 2}, CORNER + 1,
               column->theme->edge);
    canvas_box(column->canvas, box, CORNER, column->theme->panel);
}

Column column_open(Viewer *viewer, Pane *pane) {
    const Box box = pane->box;
    pane->scroll = fmaxf(0, fminf(pane->scroll, pane->content - box.height));
    const Column column = column_at(viewer, box.x + PADDING, box.y + PADDING - pane->scroll, box.width - 2 * PADDING);
    card(&column, box);
    canvas_clip(column.canvas, box.y + 4, box.y + box.height - 4);
    return column;
}

void column_close(Column *column, Pane *pane) {
    const Box box = pane->box;
    canvas_clip(column->canvas, -INFINITY, INFINITY);
    pane->content = column->y + pane->scroll + PADDING - box.y;
    if (pane->content <= box.height + 1) return;
    const float track = box.height - 2 * CORNER;
    const Box bar = {box.x + box.width - 6, box.y + CORNER + track * pane->scroll / pane->content, 3,
                     track * box.height / pane->content};
    canvas_box(column->canvas, bar, 1.5F, colour_faded(column->theme->muted, 0.6F));
}

void button(const Column *column, Box box, const char *command) {
    Viewer *viewer = column->viewer;
    const float top = fmaxf(box.y, column->canvas->clip_top),
                bottom = fminf(box.y + box.height, column->canvas->clip_bottom);
    if (viewer->button_count == MAX_BUTTONS || bottom <= top) return;
    Button *added = &viewer->buttons[viewer->button_count++];
    added->box = (Box){box.x, top, box.width, bottom - top};
    snprintf(added->command, sizeof added->command, "%s", command);
    if (viewer->pointer.drag == DRAG_NONE && box_contains(added->box, viewer->pointer.x, viewer->pointer.y))
        canvas_box(column->canvas, added->box, 5, colour_faded(column->theme->text, 0.07F));
}

float key_cap(const Column *column, float x, float y, const char *key) {
    const float width = fmaxf(16, canvas_text_width(column->canvas, FONT_SMALL, key) + 9);
    canvas_box(column->canvas, (Box){x, y - 8, width, 16}, 4, colour_faded(column->theme->muted, 0.18F));
    canvas_text(column->canvas, x + width / 2, y, (Pen){FONT_SMALL, column->theme->text, ALIGN_CENTRE}, "%s", key);
    return width;
}

float tabs(const Column *column, float x, float y, const char *command, const char *words, int chosen) {
    const float start = x;
    for (int i = 0; *words; i++) {
        const size_t length = strcspn(words, "|");
        const String word = string_format("%.*s", (int)length, words);
        const Box box = {x, y - 10, canvas_text_width(column->canvas, FONT_SMALL, word.text) + 12, 20};
        if (i == chosen) canvas_box(column->canvas, box, 5, colour_faded(column->theme->accent, 0.2F));
        button(column, box, string_format("%s %s", command, word.text).text);
        const Pen pen = {FONT_SMALL, i == chosen ? column->theme->text : column->theme->muted, ALIGN_CENTRE};
        canvas_text(column->canvas, x + box.width / 2, y, pen, "%s", word.text);
        x += box.width + 1;
        words += length + (words[length] != 0);
    }
    return x - start;
}

float tabs_width(const Column *column, const char *words) {
    float width = 0;
    for (size_t length = 0; *words; words += length + (words[length] != 0)) {
        length = strcspn(words, "|");
        width += canvas_text_width(column->canvas, FONT_SMALL, string_format("%.*s", (int)length, words).text) + 13;
    }
    return width;
}

void heading(Column *column, const char *text) {
    const float middle = column->y + 10 + LINE / 2;
    const float width =
        canvas_text(column->canvas, column->x, middle, (Pen){FONT_BOLD, column->theme->text, ALIGN_LEFT}, "%s", text);
    canvas_box(column->canvas, (Box){column->x + width + 8, middle, column->width - width - 8, 1}, 0,
               column->theme->edge);
    column->y += LINE + 13;
}

void paragraph(Column *column, Pen pen, const char *text) {
    const float line = pen.font == FONT_SMALL ? LINE - 4 : LINE - 2;
    while (*text) {
        const int length = canvas_text_fit(column->canvas, pen.font, text, column->width);
        canvas_text(column->canvas, column->x, column->y + line / 2, pen, "%.*s", length, text);
        column->y += line;
        text += length + (text[length] == ' ');
    }
}

void fact(Column *column, const char *name, const char *value, const char *command) {
    const float middle = column->y + LINE / 2;
    if (command) button(column, (Box){column->x - 6, column->y, column->width + 12, LINE}, command);
    canvas_text(column->canvas, column->x, middle, (Pen){FONT_BODY, column->theme->muted, ALIGN_LEFT}, "%s", name);
    canvas_text(column->canvas, column->x + column->width, middle, aligned(plain_pen(column), ALIGN_RIGHT), "%s",
                value);
    column->y += LINE;
}

void symbol_key(Column *column, const Symbol *symbols, int count, const int *counts) {
    const float line = 16;
    float x = 0;
    for (int i = 0; i < count; i++) {
        if (!symbols[i].name || (counts && !counts[i])) continue;
        const String name =
            counts ? string_format("%d %s", counts[i], symbols[i].name) : string_format("%s", symbols[i].name);
        const float width = 12 + canvas_text_width(column->canvas, FONT_SMALL, name.text);
        if (x > 0 && x + width > column->width) x = 0, column->y += line;
        canvas_mark(column->canvas, column->x + x + 4, column->y + line / 2, symbols[i].mark == MARK_DOT ? 7 : 9,
                    symbols[i].mark, column->theme->ink[symbols[i].ink]);
        canvas_text(column->canvas, column->x + x + 12, column->y + line / 2, muted_pen(column), "%s", name.text);
        x += width + 10;
    }
    if (x > 0) column->y += line + 3;
}

void ramp_key(Column *column, const Ramp *ramp) {
    enum { STEPS = 48 };
    const float step = column->width / STEPS;
    for (int i = 0; i < STEPS; i++)
        canvas_box(column->canvas, (Box){column->x + (float)i * step, column->y + 3, step, 6}, 0,
                   ramp_colour(column->theme, (float)i / (STEPS - 1)));
    const Pen pen = muted_pen(column);
    canvas_text(column->canvas, column->x, column->y + 18, pen, "%g", ramp->low);
    canvas_text(column->canvas, column->x + column->width / 2, column->y + 18, aligned(pen, ALIGN_CENTRE), "%g",
                sqrtf(ramp->low * ramp->high));
    canvas_text(column->canvas, column->x + column->width, column->y + 18, aligned(pen, ALIGN_RIGHT), "%g %s",
                ramp->high, ramp->unit);
    column->y += 29;
}
