// Where immovable bodies lie flush, the edge of one is buried in the surface of the next, and
// nothing that slides or rolls over them should feel it. The test is exact: if a body stands on a
// plane, and another part lies wholly under that plane, then only the plane can be touched.
#include "world/bodies/narrow_phase.h"

static const double FLUSH = 1e-3;           // m
static const double SAME_NORMAL = 1 - 1e-6; // A cosine.

// False only where the normal is surely that of a face which reaches well past the point.
static bool may_be_edge(const vl_shape *shape, vl_vec3 point, double gap)
{
    if (shape->type != VL_BOX) return shape->type != VL_MESH && shape->type != VL_HEIGHTFIELD;
    const vl_vec3 inside = vl_sub(shape->half, vl_abs(point));
    const double near = FLUSH + fabs(gap);
    return (inside.x < near) + (inside.y < near) + (inside.z < near) >= 2;
}

bool vl_contact_may_catch(const vl_world *world, vl_contact *contact, const vl_stance *a,
                          const vl_stance *b)
{
    const vl_shape *shape = &vl_body_at(world, contact->bodies[1])->shape;
    const vl_pose pose = {b->start.centre, b->start.rotation};
    for (unsigned i = 0; i < contact->patch_count; i++) {
        const vl_patch *patch = &vl_patches_of(contact)[i];
        const vl_vec3 point = vl_add(a->start.centre, vl_patch_arm(patch, 0));
        if (may_be_edge(shape, vl_to_local(pose, point), 2 * patch->separations[0])) return true;
    }
    return false;
}

// Heights are along the floor's downward normal, from the dynamic body's centre.
static bool is_buried(const vl_patch *patch, const vl_solid *part, vl_vec3 centre,
                      const vl_patch *floor)
{
    const vl_vec3 down = vl_vec3_of(floor->normal);
    if (vl_dot(down, vl_vec3_of(patch->normal)) > SAME_NORMAL) return false;
    // The floor's points lie midway, and move with the body.
    const double surface =
        vl_dot(vl_patch_arm(floor, 0), down) + floor->gaps[0] - floor->separations[0] / 2;
    const double sunk = vl_max(-vl_least_of(floor->gaps), 0);
    for (unsigned i = 0; i < patch->count; i++)
        if (vl_dot(vl_patch_arm(patch, i), down) > surface + sunk + FLUSH) return false;
    return vl_dot(vl_sub(vl_solid_support(part, vl_neg(down)), centre), down) > surface - FLUSH;
}

static bool is_covered(const vl_world *world, const vl_contact *contact, const vl_patch *patch)
{
    if (patch->parts[1] == VL_NONE) return false;
    const uint32_t slot = contact->bodies[0], other = contact->bodies[1];
    const vl_body_state start = vl_body_start(world, other);
    const vl_part part = vl_part_at(&vl_body_at(world, other)->shape, patch->parts[1]);
    const vl_solid solid = vl_solid_of_part(&part, (vl_pose){start.centre, start.rotation});
    const vl_vec3 centre = vl_body_start(world, slot).centre;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        if (w.contact->patch_count == 0 || vl_body_at(world, w.other)->motion == VL_DYNAMIC)
            continue;
        for (unsigned i = 0; i < w.contact->patch_count; i++)
            if (is_buried(patch, &solid, centre, &vl_patches_of(w.contact)[i])) return true;
    }
    return false;
}

void vl_contact_smooth_seams(const vl_world *world, vl_contact *contact)
{
    vl_patch *patches = vl_patches_of(contact);
    for (unsigned i = contact->patch_count; i-- > 0;) {
        if (!is_covered(world, contact, &patches[i])) continue;
        patches[i] = patches[--contact->patch_count];
        contact->clearance = 0;
    }
}
