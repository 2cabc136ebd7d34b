/* Writes a PNG with libpng. */
#include "io/image.h"

#include <png.h>

#include "io/output.h"

bool image_write_png(const Image *image, const char *path, TpcError *error) {
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = PNG_FORMAT_RGB};
    Output output;
    if (!output_open(&output, path, error)) return false;
    if (png_image_write_to_stdio(&png, output.file, 0, image->pixels, -3 * image->width, NULL) || ferror(output.file))
        return output_commit(&output, error);
    output_discard(&output);
    return tpc_fail(error, TPC_NO_RESOURCE, "cannot write %s: %s", path, png.message);
}
