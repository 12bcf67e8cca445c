// Where immovable bodies lie flush, the edge of one is buried in the surface of the next, and
// nothing that slides or rolls over them should feel it. The test is exact: if a body stands on a
// plane, and another part lies wholly under that plane, then only the plane can be touched.
#include "geometry/collide/facet.h"
#include "world/bodies/narrow_phase.h"

static const double FLUSH = 1e-3;       // m
static const double FACE_TILT = 1.4e-3; // As VL_ROLLING_TILT, for a face that lies on the floor.

// False only where the normal is surely that of a face which reaches well past the point.
static bool may_be_edge(const vl_shape *shape, vl_vec3 point, double gap)
{
    if (shape->type != VL_BOX) return shape->type != VL_MESH && shape->type != VL_HEIGHTFIELD;
    const vl_vec3 inside = vl_sub(shape->half, vl_abs(point));
    const double near = FLUSH + fabs(gap);
    return (inside.x < near) + (inside.y < near) + (inside.z < near) >= 2;
}

bool vl_contact_may_be_seam(const vl_world *world, vl_contact *contact, const vl_start_state *a,
                            const vl_start_state *b)
{
    const vl_shape *shape = &vl_body_at(world, contact->bodies[1])->shape;
    const vl_pose pose = {b->start.centre, b->start.rotation};
    for (unsigned i = 0; i < contact->manifold_count; i++) {
        const vl_contact_manifold *manifold = &vl_manifolds_of(contact)[i];
        const vl_vec3 point = vl_add(a->start.centre, vl_manifold_anchor(manifold, 0));
        if (may_be_edge(shape, vl_to_local(pose, point), 2 * manifold->separations[0])) return true;
    }
    return false;
}

// Otherwise the edge of the last small tile could pass for the floor, and bury the next one.
static bool is_top_face(const vl_solid *part, vl_vec3 normal, vl_vec3 down)
{
    vl_facet facet;
    vl_find_facet(part, vl_neg(normal), &facet);
    return vl_dot(normal, down) > 0.7 && vl_length(vl_add(facet.normal, normal)) < VL_ROLLING_TILT;
}

bool vl_is_buried(const vl_seam_floor *floor, vl_vec3 normal, const vl_vec3 *arms, unsigned count,
                  const vl_solid *part, vl_vec3 centre)
{
    const vl_vec3 down = floor->down;
    const bool may_roll = count <= 2;
    if (vl_distance(down, normal) < (may_roll ? VL_ROLLING_TILT : FACE_TILT)) return false;
    for (unsigned i = 0; i < count; i++)
        if (vl_dot(arms[i], down) > floor->surface + floor->sunk + FLUSH) return false;
    return vl_dot(vl_sub(vl_solid_support(part, vl_neg(down)), centre), down) >
               floor->surface - FLUSH &&
           !(may_roll && is_top_face(part, normal, down));
}

static bool is_buried(const vl_contact_manifold *manifold, const vl_solid *part, vl_vec3 centre,
                      const vl_contact_manifold *floor)
{
    const vl_vec3 down = vl_vec3_of(floor->normal);
    // The floor's points lie midway, and move with the body.
    const vl_seam_floor plane = {down,
                                 vl_dot(vl_manifold_anchor(floor, 0), down) + floor->gaps[0] -
                                     floor->separations[0] / 2,
                                 vl_max(-vl_row_min(floor->gaps), 0)};
    vl_vec3 arms[VL_MAX_MANIFOLD_POINTS];
    for (unsigned i = 0; i < manifold->count; i++)
        arms[i] = vl_manifold_anchor(manifold, i);
    return vl_is_buried(&plane, vl_vec3_of(manifold->normal), arms, manifold->count, part, centre);
}

static bool is_covered(const vl_world *world, const vl_contact *contact,
                       const vl_contact_manifold *manifold)
{
    if (manifold->parts[1] == VL_NONE) return false;
    const uint32_t slot = contact->bodies[0], other = contact->bodies[1];
    const vl_body_state start = vl_body_start(world, other);
    const vl_part part = vl_part_at(&vl_body_at(world, other)->shape, manifold->parts[1]);
    const vl_solid solid = vl_solid_of_part(&part, (vl_pose){start.centre, start.rotation});
    const vl_vec3 centre = vl_body_start(world, slot).centre;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        if (w.contact->manifold_count == 0 || vl_body_at(world, w.other)->motion == VL_DYNAMIC)
            continue;
        for (unsigned i = 0; i < w.contact->manifold_count; i++)
            if (is_buried(manifold, &solid, centre, &vl_manifolds_of(w.contact)[i])) return true;
    }
    return false;
}

void vl_contact_smooth_seams(const vl_world *world, vl_contact *contact)
{
    vl_contact_manifold *manifolds = vl_manifolds_of(contact);
    for (unsigned i = contact->manifold_count; i-- > 0;) {
        if (!is_covered(world, contact, &manifolds[i])) continue;
        manifolds[i] = manifolds[--contact->manifold_count];
        contact->clearance = 0;
    }
}
