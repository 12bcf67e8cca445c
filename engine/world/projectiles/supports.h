// The surfaces that a bouncing projectile lies against.
//
// Most of them carry it, and feel nothing of that: see slide.c. Those that give way to it are left
// to impulses: see press.c.
#pragma once

#include "world/ccd/projectile_impact.h"
#include "world/projectiles/shot.h"

enum { VL_MAX_SUPPORTS = VL_MAX_BACKINGS };

/// s. The supports of a shot that moves on them are found again this often.
#define VL_LONGEST_SLIDE (1.0 / 240)
/// A body does not feel a projectile of under this share of its mass.
#define VL_FELT_MASS 0.04
/// m/s. Hops under gravity, and the bodies that they shake, are slower than this.
#define VL_JITTER_SPEED 0.15

typedef struct vl_support {
    vl_vec3 normal;                 ///< Towards the shot.
    vl_vec3 velocity, acceleration; ///< Of the surface, on this segment of its body's path.
    vl_vec3 spin, belt;             ///< `velocity` includes the belt's.
    double until;                   ///< When that segment ends.
    double gap;
    vl_material material;
    uint32_t body;
    bool is_loose; ///< The body is dynamic and awake.
    bool is_firm;  ///< As in vl_shot_overlap.
    bool squeezes; ///< It is loose, and another is opposite.
    bool gives;    ///< It would feel the shot, and so does not carry it.
    /// The surface's acceleration with that of the body's spin, which no segment has. Only if
    /// loose.
    vl_vec3 drive;
    /// If it gives: how fast it and the shot would accelerate into each other, m/s^2.
    double load;
    double closing; ///< m/s, beyond what the shot's weight explains. Only if the body feels that.
} vl_support;

typedef struct vl_supports {
    vl_support items[VL_MAX_SUPPORTS];
    int count;
    bool needs_press;
    bool any_parts; ///< A touch is found to end, on a path that may yet change. A press will tell.
} vl_supports;

/// Finds those of all that the projectile is touching, and ends the touches that are over.
void vl_find_supports(const vl_world *world, uint32_t slot, const vl_progress *now,
                      vl_supports *found);
/// Of those that squeeze a shot against a surface with that normal, the most nearly opposite one.
/// NULL if none does.
const vl_support *vl_opposite_support(const vl_supports *all, vl_vec3 normal);

/// Bends a planned segment along the supports.
void vl_plan_slide(vl_shot *shot, const vl_supports *all);
