/* The parts that panels are made of. A panel is painted anew for every frame, from the top down. */
#ifndef DISPLAY_WIDGETS_H
#define DISPLAY_WIDGETS_H

#include "display/ui/viewer.h"

static const float MARGIN = 12, PADDING = 14, LINE = 19, CORNER = 9;

typedef struct {
    Viewer *viewer;
    Canvas *canvas;
    const Theme *theme;
    float x, y, width; /* y is the top of the next line */
} Column;

Column column_at(Viewer *viewer, float x, float y, float width);
/* Draws the pane's card and clips to it until column_close, which adds a scroll bar if one is needed. */
Column column_open(Viewer *viewer, Pane *pane);
void column_close(Column *column, Pane *pane);

Pen plain_pen(const Column *column);
Pen muted_pen(const Column *column);
Pen aligned(Pen pen, Align align);

void card(const Column *column, Box box);
/* Makes a box run a command when it is clicked, and lights it under the pointer. */
void button(const Column *column, Box box, const char *command);
/* Each returns its width. */
float key_cap(const Column *column, float x, float y, const char *key);
float tabs(const Column *column, float x, float y, const char *command, const char *words, int chosen);

float tabs_width(const Column *column, const char *words);

/* Each takes lines from the column. */
void heading(Column *column, const char *text);
void paragraph(Column *column, Pen pen, const char *text);
/* A name on the left and a value on the right. `command` may be NULL. */
void fact(Column *column, const char *name, const char *value, const char *command);
/* A legend in rows. With `counts`, it gives each symbol's count and leaves out those with none. */
void symbol_key(Column *column, const Symbol *symbols, int count, const int *counts);
void ramp_key(Column *column, const Ramp *ramp);

String subject_phrase(Subject subject);

/* The panels. */
void paint_legend(Viewer *viewer);
void paint_cluster(Viewer *viewer);
void paint_details(Viewer *viewer);
void paint_track(Column *column);
void paint_merges(Column *column);
void paint_sector_tracks(Column *column, bool inked);
void paint_lists(Column *column);
void paint_remark(Column *column);
void paint_help(Viewer *viewer);

#endif
