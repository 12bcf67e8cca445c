#include "io/image.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "io/output.h"

bool vl_png_decode(vl_image *image, const char *name, const void *data, size_t size,
                   vl_error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (size < 8 || png_sig_cmp(data, 0, 8) != 0)
        return vl_fail(error, "%s is not a PNG image, which is the only kind that Volley reads",
                       name);
    if (!png_image_begin_read_from_memory(&png, data, size))
        return vl_fail(error, "%s is damaged: %s", name, png.message);
    if (png.width > VL_MAX_IMAGE_SIDE || png.height > VL_MAX_IMAGE_SIDE) {
        png_image_free(&png);
        return vl_fail(error, "%s is %u by %u pixels; expected at most %d each way", name,
                       png.width, png.height, VL_MAX_IMAGE_SIDE);
    }
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB; // Otherwise deep images are taken to be linear.
    uint8_t *pixels = malloc((size_t)png.width * png.height * 4);
    if (!pixels) vl_out_of_memory();
    if (!png_image_finish_read(&png, NULL, pixels, 0, NULL)) {
        free(pixels);
        return vl_fail(error, "%s is damaged: %s", name, png.message);
    }
    *image = (vl_image){(int)png.width, (int)png.height, pixels};
    return true;
}

bool vl_png_write(const vl_image *image, const char *path, vl_error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION, .format = PNG_FORMAT_RGB};
    png.width = (png_uint_32)image->width;
    png.height = (png_uint_32)image->height;
    const size_t count = (size_t)png.width * png.height;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    uint8_t *colors = malloc(3 * count + size);
    if (!colors) vl_out_of_memory();
    uint8_t *encoded = colors + 3 * count;
    for (size_t i = 0; i < count; i++)
        memcpy(colors + 3 * i, image->pixels + 4 * i, 3);
    const bool written = png_image_write_to_memory(&png, encoded, &size, 0, colors, 0, NULL)
                             ? vl_write_file(path, encoded, size, error)
                             : vl_fail(error, "cannot write %s: %s", path, png.message);
    free(colors);
    return written;
}
