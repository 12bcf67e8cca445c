// Cuts a model's polygons into triangles.
#pragma once

#include "io/obj.h"

/// Adds `count` - 2 triangles to the model, wound as the polygon is. It may be concave, and need
/// not be quite flat. `corners` is used up.
void vl_cut_polygon(vl_obj *obj, vl_obj_corner *corners, uint32_t count);
