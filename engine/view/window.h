// Running in a window.
#pragma once

#include "base/error.h"

typedef struct vl_timeline vl_timeline;

typedef struct vl_window_options {
    const char *title;      ///< The scenario's name.
    int width, height;      ///< In points; 0 leaves them to the window.
    const char *screenshot; ///< A PNG file for the last frame, or NULL.
    const char *video;      ///< An MP4 or GIF file, or NULL.
} vl_window_options;

/// Drives the timeline until it is over or the user closes the window. Nothing else in Volley
/// touches the display or OpenGL. False if there can be no window, or an output was not written.
bool vl_window_run(vl_timeline *timeline, const vl_window_options *options, vl_error *error);
