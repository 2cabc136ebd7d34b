#include "qa/page/svg.h"

#include <math.h>
#include <string.h>

#include "qa/page/document.h"

enum { MOST_TICKS = 200, LONG_TICK = 7, SHORT_TICK = 3, PIXELS_PER_X_NUMBER = 55, PIXELS_PER_Y_NUMBER = 32 };

double scale_at(const Scale *scale, double value) {
    const double share = scale->logarithmic ? log(value / scale->low) / log(scale->high / scale->low)
                                            : (value - scale->low) / (scale->high - scale->low);
    return scale->start + (scale->end - scale->start) * fmin(fmax(share, 0), 1);
}

const char *svg_colour(int index) {
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"};
    return colours[(unsigned)index % (sizeof colours / sizeof *colours)];
}

/* Writes Greek letters as themselves, and _{...} and ^{...} as lowered and raised text. */
static void put_markup(FILE *file, const char *text) {
    static const char *const greek[][2] = {{"#eta", "η"}, {"#varphi", "φ"}, {"#lambda", "λ"}, {"#chi", "χ"}};
    enum { LETTERS = sizeof greek / sizeof *greek };
    while (*text) {
        int letter = 0;
        while (letter < LETTERS && strncmp(text, greek[letter][0], strlen(greek[letter][0])) != 0) letter++;
        const char *close = strchr("_^", *text) && text[1] == '{' ? strchr(text, '}') : NULL;
        if (letter < LETTERS) {
            fputs(greek[letter][1], file);
            text += strlen(greek[letter][0]);
        } else if (close) {
            const int shift = *text == '_' ? 3 : -5;
            fprintf(file, "<tspan dy=\"%d\" font-size=\"75%%\">", shift);
            for (text += 2; text < close; text++) html_escape(file, (char[]){*text, 0});
            fprintf(file, "</tspan><tspan dy=\"%d\">&#8203;</tspan>", -shift);
            text++;
        } else {
            html_escape(file, (char[]){*text++, 0});
        }
    }
}

void svg_begin(FILE *file, const char *name, const char *title, double width, double height) {
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %g %g\" role=\"img\" "
            "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"13\" data-name=\"",
            width, height);
    html_escape(file, name);
    fputs("\">", file);
    svg_box(file, 0, 0, width, height, "#fff");
    fprintf(file, "<text x=\"%g\" y=\"18\" text-anchor=\"middle\" font-size=\"15\" font-weight=\"bold\">", width / 2);
    put_markup(file, title);
    fputs("</text>\n", file);
}

void svg_end(FILE *file) { fputs("</svg>\n", file); }

static void open_text(FILE *file, double x, double y, const char *anchor) {
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
}

void svg_text(FILE *file, double x, double y, const char *anchor, const char *text) {
    open_text(file, x, y, anchor);
    html_escape(file, text);
    fputs("</text>", file);
}

void svg_label(FILE *file, double x, double y, const char *anchor, const char *markup) {
    open_text(file, x, y, anchor);
    put_markup(file, markup);
    fputs("</text>", file);
}

void svg_box(FILE *file, double x, double y, double width, double height, const char *colour) {
    fprintf(file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>", x, y, width, height,
            colour);
}

void svg_number(FILE *file, double x, double y, const char *anchor, double value) {
    const double power = round(log10(fabs(value)));
    char text[32];
    if (value > 0 && fabs(power) >= 4 && fabs(value / pow(10, power) - 1) < 1e-6)
        snprintf(text, sizeof text, "10^{%.0f}", power);
    else
        snprintf(text, sizeof text, "%s%.6g", value < 0 ? "−" : "", fabs(value));
    svg_label(file, x, y, anchor, text);
}

typedef struct {
    int count;
    double values[MOST_TICKS];
    bool numbered[MOST_TICKS];
} Ticks;

static void add_tick(Ticks *ticks, const Scale *scale, double value, bool numbered) {
    const double slack = 1e-9 * fmax(fabs(value), scale->logarithmic ? 0 : scale->high - scale->low);
    if (ticks->count == MOST_TICKS || value < scale->low - slack || value > scale->high + slack) return;
    ticks->values[ticks->count] = value, ticks->numbered[ticks->count++] = numbered;
}

/* Numbers at steps of 1, 2 or 5 times a power of ten, at least `spacing` pixels apart. */
static Ticks find_ticks(const Scale *scale, double spacing) {
    Ticks ticks = {0};
    const double room = fabs(scale->end - scale->start) / spacing;
    if (scale->logarithmic) {
        const bool roomy = 3 * log10(scale->high / scale->low) <= 1.3 * room;
        for (int power = (int)floor(log10(scale->low)); power <= (int)log10(scale->high); power++)
            for (int digit = 1; digit <= 9; digit++)
                add_tick(&ticks, scale, digit * pow(10, power), digit == 1 || (roomy && (digit == 2 || digit == 5)));
        return ticks;
    }
    const double least = (scale->high - scale->low) / room, decade = pow(10, floor(log10(least)));
    const int digit = least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10;
    const double parts = digit == 2 ? 4 : 5, step = digit * decade / parts, first = floor(scale->low / step);
    for (int i = 0; i < MOST_TICKS; i++) add_tick(&ticks, scale, (first + i) * step, fmod(first + i, parts) == 0);
    return ticks;
}

static void draw_x_axis(FILE *file, const Panel *panel, const char *title, Ticks ticks) {
    const double bottom = panel->y.start;
    fputs("<path stroke=\"#e6e8eb\" d=\"", file);
    for (int i = 0; i < ticks.count; i++)
        if (ticks.numbered[i]) fprintf(file, "M%.1f %gV%g", scale_at(&panel->x, ticks.values[i]), bottom, panel->y.end);
    fputs("\"/><path stroke=\"#000\" d=\"", file);
    for (int i = 0; i < ticks.count; i++)
        fprintf(file, "M%.1f %gv-%d", scale_at(&panel->x, ticks.values[i]), bottom,
                ticks.numbered[i] ? LONG_TICK : SHORT_TICK);
    fputs("\"/>", file);
    if (!title) return;
    for (int i = 0; i < ticks.count; i++)
        if (ticks.numbered[i])
            svg_number(file, scale_at(&panel->x, ticks.values[i]), bottom + 16, "middle", ticks.values[i]);
    svg_label(file, panel->x.end, bottom + 35, "end", title);
}

void svg_x_axis(FILE *file, const Panel *panel, const char *title) {
    draw_x_axis(file, panel, title, find_ticks(&panel->x, PIXELS_PER_X_NUMBER));
}

void svg_counting_axis(FILE *file, const Panel *panel, const char *title) {
    const Ticks all = find_ticks(&panel->x, PIXELS_PER_X_NUMBER);
    Ticks whole = {0};
    for (int i = 0; i < all.count; i++)
        if (fabs(all.values[i] - round(all.values[i])) < 1e-6)
            add_tick(&whole, &panel->x, all.values[i], all.numbered[i]);
    draw_x_axis(file, panel, title, whole);
}

void svg_y_axis(FILE *file, const Panel *panel, const char *title) {
    const Ticks ticks = find_ticks(&panel->y, fmin(PIXELS_PER_Y_NUMBER, (panel->y.start - panel->y.end) / 5));
    const double left = panel->x.start;
    fputs("<path stroke=\"#e6e8eb\" d=\"", file);
    for (int i = 0; i < ticks.count; i++)
        if (ticks.numbered[i]) fprintf(file, "M%g %.1fH%g", left, scale_at(&panel->y, ticks.values[i]), panel->x.end);
    fputs("\"/><path stroke=\"#000\" d=\"", file);
    for (int i = 0; i < ticks.count; i++)
        fprintf(file, "M%g %.1fh%d", left, scale_at(&panel->y, ticks.values[i]),
                ticks.numbered[i] ? LONG_TICK : SHORT_TICK);
    fputs("\"/>", file);
    for (int i = 0; i < ticks.count; i++)
        if (ticks.numbered[i])
            svg_number(file, left - 5, scale_at(&panel->y, ticks.values[i]) + 4, "end", ticks.values[i]);
    fputs("<g transform=\"rotate(-90)\">", file);
    svg_label(file, -panel->y.end, left - 50, "end", title);
    fputs("</g>", file);
}

void svg_frame(FILE *file, const Panel *panel) {
    fprintf(file, "<path fill=\"none\" stroke=\"#000\" d=\"M%g %gH%gV%gH%gz\"/>\n", panel->x.start, panel->y.start,
            panel->x.end, panel->y.end, panel->x.start);
}
