/* The canvas and its font atlas. The font files are part of the executable, as compute nodes seldom have any. */
#include "display/ui/canvas.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "display/library.h"
#include "io/embed.h"

#define FREETYPE_FUNCTIONS(X)                                                                                          \
    X(FT_Init_FreeType) X(FT_Done_FreeType) X(FT_New_Memory_Face) X(FT_Set_Pixel_Sizes) X(FT_Load_Char)

typedef struct {
    FREETYPE_FUNCTIONS(DECLARE_FUNCTION)
    FT_Library library;
} FreeType;

EMBED(regular_font, TPC_REGULAR_FONT);
EMBED(bold_font, TPC_BOLD_FONT);

static const struct {
    float size;
    bool bold;
} FONTS[FONT_COUNT] = {{12, false}, {11, false}, {12, true}, {16, true}};

/* Beyond ASCII. They take the places of its control characters. */
static const uint16_t SPECIALS[] = {u'χ', u'²', u'σ', u'φ', u'λ', u'η', u'α', u'Δ', u'±', u'×', u'·',
                                    u'–', u'←', u'→', u'↑', u'↓', u'≤', u'°', u'µ', u'π', u'…'};
enum { SPECIAL_COUNT = sizeof SPECIALS / sizeof *SPECIALS };

/* Reads one character and returns its glyph; a question mark for what the atlas lacks. */
static int next_glyph(const char **text) {
    unsigned code = (unsigned char)*(*text)++;
    if (code < 0x80) return code >= ' ' ? (int)code : '?';
    code &= code < 0xe0 ? 0x1f : 0x0f;
    while ((**text & 0xc0) == 0x80) code = code << 6 | (unsigned)(*(*text)++ & 0x3f);
    for (int i = 0; i < SPECIAL_COUNT; i++)
        if (SPECIALS[i] == code) return i;
    return '?';
}

/* Glyphs are packed into the atlas in shelves, with a gap so that they can be drawn between two pixels. */
enum { GAP = 2 };

typedef struct {
    int x, y, height;
} Shelf;

static bool pack_glyph(Canvas *canvas, Shelf *shelf, FT_GlyphSlot slot, Glyph *glyph) {
    const int width = (int)slot->bitmap.width, height = (int)slot->bitmap.rows;
    if (shelf->x + width + GAP > canvas->atlas_size) *shelf = (Shelf){GAP, shelf->y + shelf->height, 0};
    if (shelf->y + height > canvas->atlas_size) return false;
    *glyph = (Glyph){
        shelf->x, shelf->y, width, height, slot->bitmap_left, slot->bitmap_top, (float)slot->linearHoriAdvance / 65536};
    for (int y = 0; y < height && width > 0; y++)
        memcpy(canvas->atlas + (size_t)(shelf->y + y) * (size_t)canvas->atlas_size + shelf->x,
               slot->bitmap.buffer + (ptrdiff_t)y * slot->bitmap.pitch, (size_t)width);
    shelf->x += width + GAP;
    if (height > shelf->height) shelf->height = height;
    return true;
}

static bool rasterise_font(Canvas *canvas, const FreeType *ft, Font font, Shelf *shelf) {
    const FT_Byte *file = (const FT_Byte *)(FONTS[font].bold ? bold_font : regular_font);
    const uintptr_t end = (uintptr_t)(FONTS[font].bold ? bold_font_end : regular_font_end);
    FT_Face face = NULL;
    if (ft->FT_New_Memory_Face(ft->library, file, (FT_Long)(end - (uintptr_t)file), 0, &face)) return false;
    bool ok = !ft->FT_Set_Pixel_Sizes(face, 0, (FT_UInt)(FONTS[font].size * canvas->scale));
    for (int i = 0; ok && i < GLYPH_COUNT; i++)
        ok = !ft->FT_Load_Char(face, i < SPECIAL_COUNT ? SPECIALS[i] : (FT_ULong)i,
                               FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT) &&
             pack_glyph(canvas, shelf, face->glyph, &canvas->glyphs[font][i]);
    return ok;
}

bool canvas_set_scale(Canvas *canvas, float scale, TpcError *error) {
    FreeType ft = {0};
    if (!library_load("libfreetype.so.6", (const char *const[]){FREETYPE_FUNCTIONS(FUNCTION_NAME) NULL}, &ft, error))
        return false;
    canvas_free(canvas);
    canvas->scale = scale;
    canvas->atlas_size = 320 * (int)ceilf(scale);
    canvas->atlas = calloc((size_t)canvas->atlas_size, (size_t)canvas->atlas_size);
    bool ok = canvas->atlas && !ft.FT_Init_FreeType(&ft.library);
    Shelf shelf = {.x = GAP};
    for (Font font = 0; ok && font < FONT_COUNT; font++) ok = rasterise_font(canvas, &ft, font, &shelf);
    if (ft.library) ft.FT_Done_FreeType(ft.library); /* and its faces */
    return ok || tpc_fail(error, TPC_NO_RESOURCE, "cannot prepare the font at scale %g", scale);
}

void canvas_free(Canvas *canvas) {
    free(canvas->atlas);
    canvas->atlas = NULL;
}

void canvas_clear(Canvas *canvas) {
    canvas->quad_count = 0;
    canvas_clip(canvas, -INFINITY, INFINITY);
}

void canvas_clip(Canvas *canvas, float top, float bottom) {
    canvas->clip_top = top;
    canvas->clip_bottom = bottom;
}

/* Boxes and glyphs are cut at the clip; a mark that touches it is left out. */
static void add_quad(Canvas *canvas, Quad quad) {
    const float above = fmaxf(0, roundf(canvas->clip_top * canvas->scale) - quad.box.y);
    const float below = fmaxf(0, quad.box.y + quad.box.height - roundf(canvas->clip_bottom * canvas->scale));
    if (above + below >= quad.box.height || (above + below > 0 && quad.shape < SHAPE_BOX)) return;
    quad.box.y += above;
    quad.box.height -= above + below;
    if (quad.shape == SHAPE_GLYPH) quad.detail[1] += above;
    if (canvas->quad_count < MAX_QUADS) canvas->quads[canvas->quad_count++] = quad;
}

void canvas_box(Canvas *canvas, Box box, float radius, Colour colour) {
    const float scale = canvas->scale, x = roundf(box.x * scale), y = roundf(box.y * scale);
    const Box pixels = {x, y, fmaxf(1, roundf((box.x + box.width) * scale) - x),
                        fmaxf(1, roundf((box.y + box.height) * scale) - y)};
    add_quad(canvas, (Quad){pixels, {radius * scale, 0}, colour, SHAPE_BOX});
}

void canvas_mark(Canvas *canvas, float x, float y, float size, Mark mark, Colour colour) {
    const float side = size * canvas->scale + 1;
    const Box pixels = {x * canvas->scale - side / 2, y * canvas->scale - side / 2, side, side};
    add_quad(canvas, (Quad){pixels, {0, 0}, colour, mark});
}

float canvas_text_width(const Canvas *canvas, Font font, const char *text) {
    float pixels = 0;
    while (*text) pixels += canvas->glyphs[font][next_glyph(&text)].advance;
    return pixels / canvas->scale;
}

int canvas_text_fit(const Canvas *canvas, Font font, const char *text, float width) {
    const char *at = text, *last_space = NULL;
    for (float pixels = 0; *at;) {
        const char *before = at;
        if (*at == ' ') last_space = at;
        pixels += canvas->glyphs[font][next_glyph(&at)].advance;
        if (pixels > width * canvas->scale && before > text) return (int)((last_space ? last_space : before) - text);
    }
    return (int)(at - text);
}

float canvas_text(Canvas *canvas, float x, float y, Pen pen, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const float width = canvas_text_width(canvas, pen.font, text);
    float left = roundf((x - width * (float)pen.align / 2) * canvas->scale);
    const int baseline = (int)lroundf((y + 0.34F * FONTS[pen.font].size) * canvas->scale);
    for (const char *at = text; *at;) {
        const Glyph *glyph = &canvas->glyphs[pen.font][next_glyph(&at)];
        const float whole = floorf(left), corner[2] = {(float)glyph->x - (left - whole), (float)glyph->y};
        const Box box = {whole + (float)glyph->left, (float)(baseline - glyph->top), (float)glyph->width + 1,
                         (float)glyph->height};
        if (glyph->width) add_quad(canvas, (Quad){box, {corner[0], corner[1]}, pen.colour, SHAPE_GLYPH});
        left += glyph->advance;
    }
    return width;
}
