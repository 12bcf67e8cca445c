#include "view/wardrobe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/image.h"

enum { PIXEL_ART_SIDE = 64 }; // Images up to this size keep their hard pixels when magnified.

typedef struct garment {
    bool tried;
    vl_dependency source, materials;
    vl_texture texture;
    vl_figure *figure;
} garment;

struct vl_wardrobe {
    vl_arena *arena;
    const vl_assets *assets;
    vl_solids *solids;
    vl_run *run;
    vl_texture placeholder;
    garment garments[VL_MAX_ASSETS];
};

// Filtering with premultiplied alpha keeps the colour of clear pixels out of a sprite's outline.
static void upload(vl_texture *texture, vl_image *image)
{
    const size_t size = (size_t)image->width * (size_t)image->height * 4;
    texture->has_holes = false;
    for (uint8_t *pixel = image->pixels; pixel < image->pixels + size; pixel += 4) {
        texture->has_holes |= pixel[3] < 128;
        for (int channel = 0; channel < 3; channel++)
            pixel[channel] = (uint8_t)((pixel[channel] * pixel[3] + 127) / 255);
    }
    if (!texture->name) glGenTextures(1, &texture->name);
    texture->aspect = (float)image->width / (float)image->height;
    const bool blocky = image->width <= PIXEL_ART_SIDE && image->height <= PIXEL_ART_SIDE;
    glBindTexture(GL_TEXTURE_2D, texture->name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image->width, image->height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, image->pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, blocky ? GL_NEAREST : GL_LINEAR);
}

static vl_texture chequers(void)
{
    enum { SIDE = 4 };
    vl_rgba pixels[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        pixels[i] = (i + i / SIDE) % 2 ? (vl_rgba){40, 0, 40, 255} : (vl_rgba){255, 0, 255, 255};
    vl_texture texture = {0};
    upload(&texture, &(vl_image){SIDE, SIDE, (uint8_t *)pixels});
    return texture;
}

vl_wardrobe *vl_wardrobe_create(vl_arena *arena, const vl_assets *assets, vl_solids *solids,
                                vl_run *run)
{
    vl_wardrobe *wardrobe = vl_arena_new(arena, sizeof *wardrobe);
    wardrobe->arena = arena;
    wardrobe->assets = assets;
    wardrobe->solids = solids;
    wardrobe->run = run;
    wardrobe->placeholder = chequers();
    return wardrobe;
}

static bool load_image(garment *g, const vl_asset *asset, vl_file file, vl_error *error)
{
    vl_image image;
    if (!vl_png_decode(&image, asset->path, file.data, file.size, error)) return false;
    upload(&g->texture, &image);
    free(image.pixels);
    return true;
}

// NULL if there are none: exporters often name a file that was never passed on.
static const char *read_materials(vl_wardrobe *wardrobe, garment *g, const vl_asset *asset,
                                  const vl_obj *model)
{
    char path[VL_MAX_PATH];
    vl_file file;
    vl_error ignored;
    if (!vl_materials_path(asset->path, model, path)) return NULL;
    vl_dependency_read(&g->materials, wardrobe->arena, vl_run_reader(wardrobe->run), asset->mount,
                       path, &file, &ignored);
    return file.data;
}

static bool load_model(vl_wardrobe *wardrobe, garment *g, const vl_asset *asset, vl_file file,
                       vl_error *error)
{
    vl_obj model;
    if (!vl_obj_parse(&model, asset->path, file.data, file.size, error)) return false;
    vl_sketch sketch = {.arena = wardrobe->arena};
    vl_sketch_model(&sketch, &model, read_materials(wardrobe, g, asset, &model));
    g->figure = vl_solids_upload(wardrobe->solids, g->figure, &sketch);
    vl_sketch_free(&sketch);
    vl_obj_free(&model);
    return true;
}

static bool load(vl_wardrobe *wardrobe, uint32_t index)
{
    garment *g = &wardrobe->garments[index];
    const vl_asset *asset = &wardrobe->assets->list.items[index];
    vl_file file;
    vl_error error;
    g->tried = true;
    if (vl_dependency_read(&g->source, wardrobe->arena, vl_run_reader(wardrobe->run), asset->mount,
                           asset->path, &file, &error) == VL_READ_OK &&
        (asset->type == VL_ASSET_IMAGE ? load_image(g, asset, file, &error)
                                       : load_model(wardrobe, g, asset, file, &error)))
        return true;
    vl_run_notify(wardrobe->run, VL_NOTICE_ERROR, "%s; %s", error.message,
                  g->texture.name || g->figure ? "keeping the old one" : "drawing a placeholder");
    return false;
}

void vl_wardrobe_refresh(vl_wardrobe *wardrobe)
{
    for (uint32_t i = 0; i < wardrobe->assets->list.count; i++) {
        garment *g = &wardrobe->garments[i];
        const bool changed = vl_dependency_changed(&g->source);
        if ((vl_dependency_changed(&g->materials) || changed) && load(wardrobe, i))
            vl_run_notify(wardrobe->run, VL_NOTICE_INFO, "reloaded %s",
                          wardrobe->assets->list.items[i].path);
    }
}

static const garment *garment_of(vl_wardrobe *wardrobe, uint32_t number)
{
    if (!wardrobe->garments[number - 1].tried) load(wardrobe, number - 1);
    return &wardrobe->garments[number - 1];
}

vl_texture vl_wardrobe_texture(vl_wardrobe *wardrobe, uint32_t number)
{
    const vl_texture texture = number ? garment_of(wardrobe, number)->texture : (vl_texture){0};
    return texture.name ? texture : wardrobe->placeholder;
}

vl_figure *vl_wardrobe_model(vl_wardrobe *wardrobe, uint32_t number)
{
    return garment_of(wardrobe, number)->figure;
}
