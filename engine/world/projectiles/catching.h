// Projectiles that nets catch. See bodies/caught_shot.h.
#pragma once

#include "world/bodies/body.h"

static inline bool vl_is_knot(const vl_body *body)
{
    return body->motion == VL_DYNAMIC && vl_is_in_net(body);
}

/// The projectile has bounced off that body. If that is a knot which it drives
/// before it, it is caught from the next step, until it is clear of the net.
void vl_catch_in_net(vl_world *world, uint32_t slot, uint32_t body);
/// Before the bodies' step: finds the contacts of those that are caught.
void vl_catching_begin_step(vl_world *world);
/// Before their flights: gives them what the solver found, and queues their hits on knots.
void vl_catching_apply(vl_world *world);
