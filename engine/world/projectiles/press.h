// A projectile that goes on pushing a body, or that bodies squeeze.
#pragma once

#include "world/projectiles/supports.h"

/// Ends a planned segment at the shot's next press, if that comes first.
void vl_plan_press(vl_shot *shot, const vl_supports *all, double dt);
/// How deep a sweep lets the shot into a dynamic body that it is touching, m.
double vl_allowed_sink(const vl_shot *shot, const vl_shape *shape);

/// Wakes the body that it last pressed on, which may have fallen asleep under it or on it.
void vl_end_pressing(vl_world *world, vl_extras *extras);

// For a projectile that is halted at the event.

/// Whether the hit is on a surface that it is pressing on already.
bool vl_is_pressing_on(const vl_world *world, const vl_shot_event *event);
/// Finds what a hit squeezes it against, if a dynamic body is on either side.
void vl_find_backings(const vl_world *world, const vl_shot_event *event, vl_pressing *pressing);
/// For a VL_SHOT_PRESS, or a hit that goes on with a touch. False if no dynamic body has a part in
/// it, and so nothing was done.
bool vl_press(vl_world *world, const vl_shot_event *event);
