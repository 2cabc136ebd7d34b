/* The parts of a plot: text, scales and axes. Lengths are pixels. An SVG carries its own style, so that it can be
 * taken out of its page. */
#ifndef QA_PAGE_SVG_H
#define QA_PAGE_SVG_H

#include <stdbool.h>
#include <stdio.h>

/* Maps the values from low to high onto the pixels from start to end. */
typedef struct {
    double low, high, start, end;
    bool logarithmic;
} Scale;

typedef struct {
    Scale x, y;
} Panel;

/* A value beyond the scale lands on its edge. */
double scale_at(const Scale *scale, double value);

/* Colours that colour-blind people can tell apart; they repeat. */
const char *svg_colour(int index);

void svg_begin(FILE *file, const char *name, const char *title, double width, double height);
void svg_end(FILE *file);
/* `anchor` is start, middle or end. A label may have ROOT's markup; text is taken as it is. */
void svg_text(FILE *file, double x, double y, const char *anchor, const char *text);
void svg_label(FILE *file, double x, double y, const char *anchor, const char *markup);
void svg_box(FILE *file, double x, double y, double width, double height, const char *colour);

/* Grid lines, ticks and, unless the title is NULL, numbers. */
void svg_x_axis(FILE *file, const Panel *panel, const char *title);
void svg_counting_axis(FILE *file, const Panel *panel, const char *title); /* along x, with whole numbers only */
void svg_y_axis(FILE *file, const Panel *panel, const char *title);
void svg_frame(FILE *file, const Panel *panel);
/* A tick's number: 0.5, 20, or a power of ten with an exponent. */
void svg_number(FILE *file, double x, double y, const char *anchor, double value);

#endif
