#include "world/bodies/self_overlap.h"

#include "geometry/collide/distance.h"
#include "world/bodies/joint_set.h"

enum { MOST_SEARCHED = 64 };

static bool has(const uint32_t *slots, unsigned count, uint32_t slot)
{
    for (unsigned i = 0; i < count; i++)
        if (slots[i] == slot) return true;
    return false;
}

// Through the nearest dynamic bodies. Tethers do not count, since they leave room to move apart.
// Nor does a joint between the two, which has said that they collide.
static bool share_mechanism(const vl_world *world, uint32_t a, uint32_t b)
{
    uint32_t found[MOST_SEARCHED] = {a};
    unsigned count = 1;
    for (unsigned i = 0; i < count; i++) {
        for (vl_joint_walk w = vl_joints_of(world, found[i]); vl_next_joint(world, &w);) {
            if (w.other == b && i == 0) return false;
            if (w.other == VL_NONE || (w.joint->traits & VL_JOINT_TETHERED)) continue;
            if (w.other == b) return true;
            if (count < MOST_SEARCHED && vl_body_at(world, w.other)->motion == VL_DYNAMIC &&
                !has(found, count, w.other))
                found[count++] = w.other;
        }
    }
    return false;
}

// Where it is pinned to something that is not dynamic. False if that joint is not such a pin.
static bool fixed_pivot(const vl_world *world, uint32_t slot, const vl_joint_walk *w,
                        vl_vec3 *pivot)
{
    if ((w->joint->traits & VL_JOINT_TETHERED) || w->joint->settings.type == VL_AXIS_LOCK ||
        w->joint->settings.type == VL_SLIDER ||
        (w->other != VL_NONE && vl_body_at(world, w->other)->motion == VL_DYNAMIC))
        return false;
    const vl_pose pose = vl_body_at(world, slot)->pose;
    const vl_vec3 local = w->joint->frames[w->joint->link.bodies[1] == slot].position;
    *pivot = vl_add(pose.position, vl_rotate(pose.rotation, local));
    return true;
}

// Like the hands of a clock.
static bool share_pivot(const vl_world *world, uint32_t a, uint32_t b)
{
    const double near = vl_min(vl_body_at(world, a)->min_extent, vl_body_at(world, b)->min_extent);
    vl_vec3 p, q;
    for (vl_joint_walk w = vl_joints_of(world, a); vl_next_joint(world, &w);) {
        if (!fixed_pivot(world, a, &w, &p)) continue;
        for (vl_joint_walk v = vl_joints_of(world, b); vl_next_joint(world, &v);)
            if (fixed_pivot(world, b, &v, &q) && vl_distance(p, q) < near) return true;
    }
    return false;
}

// Like a door that is hinged to the world inside its post.
static bool pivots_inside(const vl_world *world, uint32_t slot, const vl_body *host)
{
    const vl_shape point = vl_sphere(VL_PART_GAP);
    vl_pose pivot = {.rotation = VL_NO_ROTATION};
    vl_gap gap;
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        if (w.other == VL_NONE && fixed_pivot(world, slot, &w, &pivot.position) &&
            vl_shapes_gap(&point, pivot, &host->shape, host->pose, 0, &gap))
            return true;
    return false;
}

static bool cannot_part(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_body *second = vl_body_at(world, b);
    if (second->motion == VL_STATIC)
        return second->shape.type < VL_MESH && pivots_inside(world, a, second);
    return share_mechanism(world, a, b) || share_pivot(world, a, b);
}

void vl_contact_check_passing(const vl_world *world, vl_contact *contact, double depth)
{
    double gap = INFINITY;
    for (unsigned i = 0; i < contact->manifold_count; i++)
        gap = vl_min(gap, vl_row_min(vl_manifolds_of(contact)[i].gaps));
    const uint32_t a = contact->bodies[0], b = contact->bodies[1];
    contact->passing =
        contact->passing ? gap <= VL_PART_GAP : gap < -depth && cannot_part(world, a, b);
    if (!contact->passing) return;
    contact->manifold_count = 0;
    contact->clearance = 0;
}
