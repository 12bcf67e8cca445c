#include "io/canvas.h"

// Far more than the limits on strokes, widgets and assets can fill.
static const size_t canvas_bytes = (size_t)1 << 30;

vl_canvas *vl_canvas_create(void)
{
    vl_arena *arena = vl_arena_create(canvas_bytes);
    if (!arena) vl_out_of_memory();
    vl_canvas *canvas = vl_arena_new(arena, sizeof *canvas);
    canvas->arena = canvas->assets.arena = canvas->drawing.arena = arena;
    canvas->camera = vl_default_camera();
    canvas->fraction = 1;
    return canvas;
}

void vl_canvas_destroy(vl_canvas *canvas)
{
    if (canvas) vl_arena_destroy(canvas->arena);
}
