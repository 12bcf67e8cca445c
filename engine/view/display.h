// The window itself, and its OpenGL context.
#pragma once

#include "io/image.h"
#include "view/frame.h"

typedef struct GLFWwindow GLFWwindow;

typedef struct vl_display {
    GLFWwindow *window;
    bool is_software; ///< OpenGL runs on the processor.
    double refresh;   ///< Seconds between the monitor's frames.
    int windowed[4];  ///< Place and size, to come back to from full screen.
} vl_display;

/// The window stays hidden until it is shown. Sizes are in points. On failure there is nothing to
/// close, and the error names --headless.
bool vl_display_open(vl_display *display, int width, int height, vl_error *error);
void vl_display_close(vl_display *display);
void vl_display_show(vl_display *display, const char *title, bool resizable);
void vl_display_toggle_full_screen(vl_display *display);
/// Never empty. It is fine unless the renderer is software.
vl_surface vl_display_surface(const vl_display *display);
/// What has been drawn and not yet swapped. The caller frees the pixels.
vl_image vl_display_read(vl_surface surface);
