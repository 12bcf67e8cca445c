// A contact while the narrow phase is at work on it.
#pragma once

#include "world/bodies/approach.h"
#include "world/bodies/narrow_phase.h"

/// For its manifolds to be recycled, in min extents of the smaller body.
static const double VL_MAX_DRIFT = 0.02;

/// Two bodies, and how they have moved since their contact was measured.
typedef struct vl_contact_pair {
    vl_contact *contact;
    const vl_start_state *a, *b;
    vl_start_state still[2];
    uint32_t solver_indices[2];
    bool serial; ///< No other thread is at work, so other contacts may be read.
    bool is_new; ///< Or one body has jumped or changed.
    double min_extent;
    double travel; ///< How far one surface can move against the other in this step.
    vl_approach approach;
    vl_vec3 shift, turns[2];
    double drift; ///< The most that those can have moved one surface against the other.
} vl_contact_pair;

/// How much each point of the manifold opens when the second body moves by `shift` against the
/// first, and the two turn by these small angles. Given velocities instead, it is a rate.
static inline vl_f32x4 vl_manifold_opening(const vl_contact_manifold *manifold, vl_vec3 shift,
                                           vl_vec3 first, vl_vec3 second)
{
    const vl_vec3 normal = vl_vec3_of(manifold->normal);
    const vl_vec3 slope = vl_cross(normal, vl_sub(second, first));
    const double level =
        vl_dot(normal, vl_sub(shift, vl_cross(second, vl_vec3_of(manifold->offset))));
    return (float)level + manifold->anchors[0] * (float)slope.x +
           manifold->anchors[1] * (float)slope.y + manifold->anchors[2] * (float)slope.z;
}

void vl_leave_to_ccd(const vl_world *world, const vl_contact_pair *p);
/// Sorts the manifolds into those for the solver and those for CCD. Returns a set of
/// vl_contact_work.
unsigned vl_contact_classify(const vl_world *world, vl_contact_pair *p,
                             vl_contact_constraint *constraint);
