/* The left-hand panel: layers with their legends, and filters. */
#include <math.h>
#include <string.h>

#include "display/ui/widgets.h"

static const float INDENT = 24;

static void collision_key(Column *column) {
    for (uint32_t i = 0; i < INK_CYCLE; i++)
        canvas_mark(column->canvas, column->x + 4 + 10 * (float)i, column->y + 8, 7, MARK_DOT,
                    column->theme->ink[cycle_ink(i)]);
    canvas_text(column->canvas, column->x + 10 * INK_CYCLE + 4, column->y + 8, muted_pen(column), "in turn");
    column->y += LINE;
}

/* On as many lines as they need. */
static void colour_tabs(Column *column, const char *command, const char *words, int chosen) {
    String list = string_format("%s", words);
    const float left = column->x - 6;
    float x = left;
    for (char *rest = list.text, *word; (word = strsep(&rest, "|")); chosen--) {
        if (x + tabs_width(column, word) > column->x + column->width + 6) {
            x = left;
            column->y += 21;
        }
        x += tabs(column, x, column->y + 10, command, word, chosen);
    }
    column->y += 23;
}

static void track_key(Column *column) {
    const int colouring = column->viewer->view.filter.colouring;
    colour_tabs(column, "track-colour", TRACK_COLOUR_NAMES, colouring);
    if (colouring == COLOUR_BY_PT) ramp_key(column, &PT_RAMP);
    if (colouring == COLOUR_BY_CHARGE) symbol_key(column, CHARGE_SYMBOLS, 2, NULL);
    if (colouring == COLOUR_BY_COLLISION) collision_key(column);
    if (colouring == COLOUR_BY_TRUTH) symbol_key(column, FAULT_SYMBOLS, FAULT_SYMBOL_COUNT, NULL);
}

static void cluster_key(Column *column) {
    const Paint paint = (Paint)column->viewer->view.cluster_colour;
    colour_tabs(column, "cluster-colour", CLUSTER_COLOUR_NAMES, (int)paint);
    if (paint == PAINT_INK) symbol_key(column, CLASS_SYMBOLS, TPC_CLASS_COUNT, NULL);
    if (paint == PAINT_FLAGS) symbol_key(column, FLAG_SYMBOLS, FLAG_SYMBOL_COUNT, NULL);
    if (paint == PAINT_SHADE) ramp_key(column, &CHARGE_RAMP);
    if (paint == PAINT_COLLISION) collision_key(column);
    if (paint == PAINT_REMOVAL) symbol_key(column, REMOVAL_SYMBOLS, TPC_FATE_COUNT, NULL);
    if (paint == PAINT_OWNER) track_key(column);
}

static void layer_entry(Column *column, int number) {
    const Layer *layer = &LAYERS[number];
    const Theme *theme = column->theme;
    const Drawing *drawing = &column->viewer->scene.layers[number];
    const bool on = column->viewer->view.layers >> number & 1;
    const float height = 22, middle = column->y + height / 2, right = column->x + column->width;
    button(column, (Box){column->x - 6, column->y, column->width + 12, height},
           string_format("layers ~%s", layer->name).text);
    key_cap(column, column->x, middle, (char[]){layer->key, 0});
    const float width = canvas_text(column->canvas, column->x + INDENT, middle,
                                    (Pen){FONT_BODY, on ? theme->text : theme->muted, ALIGN_LEFT}, "%s", layer->title);
    if (!mesh_size(&drawing->lines) && !mesh_size(&drawing->points))
        canvas_text(column->canvas, column->x + INDENT + width + 6, middle, muted_pen(column), "none");
    else if (on && layer->symbol_count == 1)
        canvas_box(column->canvas, (Box){column->x + INDENT + width + 8, middle - 1, 14, 2}, 0,
                   theme->ink[layer->symbols->ink]);
    canvas_box(column->canvas, (Box){right - 22, middle - 6, 22, 12}, 6,
               on ? theme->accent : colour_faded(theme->muted, 0.3F));
    canvas_mark(column->canvas, right - (on ? 6.0F : 16.0F), middle, 8, MARK_DOT, on ? theme->panel : theme->muted);
    column->y += height;
    if (!on) return;
    Column inner = column_at(column->viewer, column->x + INDENT, column->y, column->width - INDENT);
    if (number == LAYER_CLUSTERS)
        cluster_key(&inner);
    else if (layer->paint == PAINT_OWNER)
        track_key(&inner);
    else
        symbol_key(&inner, layer->symbols, layer->symbol_count, NULL);
    column->y = inner.y;
}

static String pt_phrase(const Filter *filter) {
    if (isfinite(filter->max_pt)) return string_format("%g to %g GeV/c", filter->min_pt, filter->max_pt);
    return filter->min_pt > 0 ? string_format("from %g GeV/c", filter->min_pt) : string_format("any");
}

static String filter_phrase(const Filter *filter) {
    if (filter->track != TPC_NONE) return string_format("track %u", filter->track);
    if (filter->particle != TPC_NONE) return string_format("particle %u", filter->particle);
    return filter->fault ? string_format("only %s", FAULT_SYMBOLS[filter->fault].name) : string_format("all");
}

static void paint_filters(Column *column) {
    const View *view = &column->viewer->view;
    const String sector = string_format("%d%s", view->sector, view->neighbours ? " and neighbours" : "");
    heading(column, "Filters");
    fact(column, "Show", filter_phrase(&view->filter).text, "only next");
    fact(column, "pT", pt_phrase(&view->filter).text, "prompt pt 0.5:");
    fact(column, "Sector", view->sector == ALL_SECTORS ? "all" : sector.text,
         view->sector == ALL_SECTORS ? "sector next" : "sector all");
    fact(column, "Thinning",
         view->thinning == AUTO_THINNING ? "while moving" : string_format("1 in %d", 1 << (view->thinning - 1)).text,
         "thin next");
}

static void paint_faults(Column *column) {
    const HistoryIndex *index = &column->viewer->index;
    heading(column, "Particles to look at");
    fact(column, "Split", count_phrase(count_faulty(index, FAULT_SPLIT)).text, "select split; panel merges");
    fact(column, "Wrongly merged", count_phrase(count_faulty(index, FAULT_MISMERGED)).text,
         "select mismerged; panel merges");
    fact(column, "Lost", count_phrase(count_faulty(index, FAULT_LOST)).text, "select lost; panel track");
}

void paint_legend(Viewer *viewer) {
    Column column = column_open(viewer, &viewer->legend);
    column.y -= 12;
    heading(&column, "Layers");
    for (int i = 0; i < LAYER_COUNT; i++) layer_entry(&column, i);
    paint_filters(&column);
    if (viewer->index.has_truth) paint_faults(&column);
    paint_lists(&column);
    column_close(&column, &viewer->legend);
}
