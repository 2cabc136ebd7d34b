/* The help overlay, from the tables of keys and layers. */
#include <math.h>
#include <string.h>

#include "display/ui/widgets.h"

static const float COLUMN_WIDTH = 320, KEY_WIDTH = 92, GUTTER = 28, ROW = 21, HEIGHT = 497;

static void help_line(Column *column, const char *label, const char *help) {
    const float middle = column->y + ROW / 2;
    const bool is_mouse = strstr(label, "drag") != NULL;
    for (float x = column->x; *label;) {
        const size_t length = is_mouse ? strlen(label) : strcspn(label, " ");
        x += 3 + key_cap(column, x, middle, string_format("%.*s", (int)length, label).text);
        label += length + (label[length] != 0);
    }
    canvas_text(column->canvas, column->x + KEY_WIDTH, middle, plain_pen(column), "%s", help);
    column->y += ROW;
}

static void help_with_prompt(Column *column) {
    heading(column, "At the prompt");
    paragraph(column, muted_pen(column), "Every view option of tpctrack run, without its dashes:");
    static const char *const EXAMPLES[] = {"track 120", "particle 45", "only particle:45",  "pt 0.5:2",
                                           "sector 7",  "event 3",     "set merge_chi2=50", "scale 1.5"};
    Column halves[2] = {*column, *column};
    halves[1].x += column->width / 2;
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++)
        paragraph(&halves[i % 2], plain_pen(column), EXAMPLES[i]);
    column->y = halves[0].y;
}

void paint_help(Viewer *viewer) {
    const Frame *frame = &viewer->frame;
    const float width = 2 * COLUMN_WIDTH + 3 * GUTTER;
    const Box box = {fmaxf(2, (frame->width - width) / 2), fmaxf(2, (frame->height - HEIGHT) / 2), width, HEIGHT};
    Column column = column_at(viewer, box.x + GUTTER, box.y + 10, COLUMN_WIDTH);
    canvas_box(column.canvas, (Box){0, 0, frame->width, frame->height}, 0,
               colour_faded(column.theme->background, 0.7F));
    card(&column, box);
    viewer->buttons[0] = (Button){{0, 0, frame->width, frame->height}, "keys off"};
    viewer->button_count = 1;
    int headings = 0;
    for (const Binding *binding = BINDINGS; !bindings_end(binding); binding++) {
        if (binding->label) help_line(&column, binding->label, binding->help);
        if (binding->label || !binding->help) continue;
        if (++headings == 3) column = column_at(viewer, column.x + COLUMN_WIDTH + GUTTER, box.y + 10, COLUMN_WIDTH);
        heading(&column, binding->help);
    }
    help_line(&column, "1 … 9 0", "the layers, as the legend says");
    help_line(&column, "t y D", "those of truth, TRD and distortion");
    help_with_prompt(&column);
}
