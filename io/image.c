/* Writes a PNG with libpng. */
#include "io/image.h"

#include <png.h>

#include "io/output.h"

static void keep_cause(png_structp png, const char *message) {
    *(String *)png_get_error_ptr(png) = string_format("%s", message);
    png_longjmp(png, 1);
}

static bool encode(png_structp png, png_infop info, const Image *image, const char *comment, FILE *file) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, file);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    const png_text text = {.compression = PNG_ITXT_COMPRESSION_NONE, .key = "Comment", .text = (char *)comment};
    png_set_text(png, info, &text, 1);
    png_write_info(png, info);
    for (int row = image->height - 1; row >= 0; row--)
        png_write_row(png, image->pixels + 3 * (size_t)image->width * (size_t)row);
    png_write_end(png, NULL);
    return true;
}

bool image_write_png(const Image *image, const char *comment, const char *path, TpcError *error) {
    Output output;
    if (!output_open(&output, path, error)) return false;
    String cause = {"out of memory"};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &cause, keep_cause, NULL);
    png_infop info = png_create_info_struct(png);
    const bool encoded = info && encode(png, info, image, comment, output.file);
    png_destroy_write_struct(&png, &info);
    if (encoded || ferror(output.file)) return output_commit(&output, error);
    output_discard(&output);
    return tpc_fail(error, TPC_NO_RESOURCE, "cannot write %s: %s", path, cause.text);
}
