// Finds an island's manifolds that are against the seams of a floor. See bodies/seams.c.
#include "world/bodies/narrow_phase.h"
#include "world/islands/stages.h"

// The manifold `m` of `pair`, against `floor`, as the body on that side of each sees them.
static bool is_buried(const vl_island *island, const vl_island_pair *pair, unsigned side,
                      const vl_island_manifold *m, unsigned floor_side,
                      const vl_island_manifold *floor)
{
    const vl_island_body *other = vl_pair_body(island, pair, !side);
    const uint32_t part =
        side == 0 ? m->part : (vl_shape_is_convex(&other->body->shape) ? 0 : VL_NONE);
    if (part == VL_NONE) return false;
    const vl_vec3 down = vl_scale(floor->normal, floor_side ? -1 : 1);
    const vl_vec3 normal = vl_scale(m->normal, side ? -1 : 1);
    vl_seam_floor plane = {
        down, vl_dot(floor->points[0].arms[floor_side], down) + floor->points[0].gap, 0};
    for (unsigned i = 0; i < floor->count; i++)
        plane.sunk = vl_max(plane.sunk, -floor->points[i].gap);
    vl_vec3 arms[VL_MAX_MANIFOLD_POINTS];
    for (unsigned i = 0; i < m->count; i++)
        arms[i] = vl_add_scaled(m->points[i].arms[side], normal, m->points[i].gap / 2);
    const vl_part found = vl_part_at(&other->body->shape, part);
    const vl_solid solid = vl_solid_of_part(&found, vl_start_pose(other->body, &other->end));
    return vl_is_buried(&plane, normal, arms, m->count, &solid,
                        vl_pair_body(island, pair, side)->end.centre);
}

// What is fixed or jointed may be built flush. Boxes that are loose mind their own seams.
static bool may_be_floor(const vl_body *body)
{
    return body->motion != VL_DYNAMIC || body->first_joint != VL_NONE;
}

static bool is_covered(const vl_island *island, const vl_island_pair *pair, unsigned side,
                       const vl_island_manifold *m)
{
    const vl_body *other_body = vl_pair_body(island, pair, !side)->body;
    const vl_island_body *rider = vl_pair_body(island, pair, side);
    if (!may_be_floor(other_body) || other_body->shape.type == VL_MESH ||
        other_body->shape.type == VL_HEIGHTFIELD)
        return false;
    for (uint32_t link = rider->first_pair; link != VL_NONE;) {
        const vl_island_pair *other = &island->pairs.items[link / 2];
        const unsigned floor_side = link % 2;
        link = other->next[floor_side];
        if (!may_be_floor(vl_pair_body(island, other, !floor_side)->body)) continue;
        for (uint32_t i = 0; i < other->end.count; i++) {
            const vl_island_manifold *floor = &island->end_manifolds.items[other->end.first + i];
            if (floor != m && !floor->buried && is_buried(island, pair, side, m, floor_side, floor))
                return true;
        }
    }
    return false;
}

void vl_smooth_seams(const vl_island *island, const vl_island_pair *pair, vl_island_manifold *m)
{
    m->buried = is_covered(island, pair, 0, m) || is_covered(island, pair, 1, m);
    for (unsigned k = 0; k < m->count && m->buried; k++)
        m->points[k].solved = false;
}
