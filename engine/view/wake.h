// What the last moments have left behind: trails, and the flashes and marks of impacts.
//
// A trail is cut from the very arcs that were swept, so it passes through each hit's point and
// never through a wall. Everything fades in simulated time, and so holds still in a pause.
#pragma once

#include "view/painter.h"

typedef struct vl_wake vl_wake;

vl_wake *vl_wake_create(vl_arena *arena);
/// During a step.
void vl_wake_hit(vl_wake *wake, const vl_world *world, const vl_hit *hit);
/// After it.
void vl_wake_step(vl_wake *wake, const vl_world *world);
void vl_wake_clear(vl_wake *wake);

void vl_paint_wake(vl_painter *painter, const vl_wake *wake, const vl_world *world,
                   double fraction);
