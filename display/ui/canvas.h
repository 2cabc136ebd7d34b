/* A list of boxes, marks and glyphs that the renderer draws over the scene. Lengths are in points; the canvas turns
 * them into whole pixels, and rasterises its built-in font anew for each scale, so text is sharp at any DPI. */
#ifndef DISPLAY_CANVAS_H
#define DISPLAY_CANVAS_H

#include "display/scene/camera.h"
#include "display/theme.h"

typedef enum { FONT_BODY, FONT_SMALL, FONT_BOLD, FONT_TITLE, FONT_COUNT } Font;
typedef enum { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT } Align;

/* A quad's shape is a Mark or one of these. */
enum { SHAPE_BOX = 8, SHAPE_GLYPH = 9 };
enum { GLYPH_COUNT = 128, MAX_QUADS = 32768 };

typedef struct {
    Box box;         /* pixels */
    float detail[2]; /* a glyph's corner in the atlas, or a box's corner radius */
    Colour colour;
    uint32_t shape;
} Quad;

typedef struct {
    int x, y, width, height; /* in the atlas */
    int left, top;
    float advance;
} Glyph;

typedef struct {
    float scale; /* pixels per point */
    Glyph glyphs[FONT_COUNT][GLYPH_COUNT];
    uint8_t *atlas; /* coverage, atlas_size squared */
    int atlas_size;
    Quad quads[MAX_QUADS];
    int quad_count;
    float clip_top, clip_bottom;
} Canvas;

typedef struct {
    Font font;
    Colour colour;
    Align align;
} Pen;

bool canvas_set_scale(Canvas *canvas, float scale, TpcError *error);
void canvas_free(Canvas *canvas);

void canvas_clear(Canvas *canvas);
/* Cuts off what is drawn from now on above and below. */
void canvas_clip(Canvas *canvas, float top, float bottom);
void canvas_box(Canvas *canvas, Box box, float radius, Colour colour);
void canvas_mark(Canvas *canvas, float x, float y, float size, Mark mark, Colour colour);
/* Draws UTF-8 text whose small letters are centred on y, and returns its width. */
float canvas_text(Canvas *canvas, float x, float y, Pen pen, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
float canvas_text_width(const Canvas *canvas, Font font, const char *text);
/* How many bytes of the text make a line of this width: whole words, if one fits. */
int canvas_text_fit(const Canvas *canvas, Font font, const char *text, float width);

#endif
