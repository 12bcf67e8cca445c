// All that scripts say about the picture. It outlasts rewinds and restarts, and is the same with
// or without a window, except that without one nothing is added to the drawing.
#pragma once

#include "io/assets.h"
#include "io/camera.h"
#include "io/drawing.h"

typedef struct vl_canvas {
    vl_arena *arena;
    bool shown;      ///< There is a window.
    double fraction; ///< How far through the last step the present frame is, 0 to 1.
    vl_assets assets;
    vl_camera camera;
    vl_drawing drawing;
} vl_canvas;

vl_canvas *vl_canvas_create(void);
/// Takes NULL.
void vl_canvas_destroy(vl_canvas *canvas);
