#include "world/islands/cloth.h"

#include "world/islands/summary.h"

// Between two dynamic bodies.
static bool bends_freely(const vl_world *world, const vl_joint *joint)
{
    static const double NARROW_LIMIT = 0.25; // rad
    static const double STIFF_FRICTION = 4;  // Of a knot's weight times a link. It holds out three.
    const vl_body *a = vl_body_at(world, joint->link.bodies[0]),
                  *b = vl_body_at(world, joint->link.bodies[1]);
    const double moment = vl_length(world->air.gravity) / vl_max(a->inverse_mass, b->inverse_mass) *
                          vl_distance(vl_centre_of(a), vl_centre_of(b));
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(joint, terms);
    for (const vl_joint_term *t = terms; t < terms + count; t++) {
        if (vl_term_is_linear(t) || t->kind == VL_TERM_SPRING) continue;
        if (t->kind == VL_TERM_MOTOR ? t->strength > STIFF_FRICTION * moment
                                     : !vl_is_limit(t) || fabs(t->value) < NARROW_LIMIT)
            return false;
    }
    return true;
}

// Whether its rigid links lie within some 3 degrees of a plane, and so do not brace it across that.
static bool is_flat(const vl_world *world, const vl_body *body)
{
    static const double FLAT = 7e-4; // The determinant of the mean of their outer products.
    vl_mat3 sum = {0};
    for (vl_joint_walk w = vl_joints_of(world, body->slot); vl_next_joint(world, &w);) {
        const bool is_spring =
            (w.joint->traits & VL_JOINT_TETHERED) && w.joint->settings.has_spring;
        if (w.other == VL_NONE || is_spring) continue;
        const vl_vec3 link = vl_sub(vl_centre_of(vl_body_at(world, w.other)), vl_centre_of(body));
        const vl_vec3 d = vl_direction_or(link, VL_ZERO);
        sum = (vl_mat3){vl_add_scaled(sum.x, d, d.x), vl_add_scaled(sum.y, d, d.y),
                        vl_add_scaled(sum.z, d, d.z)};
    }
    const double count = sum.x.x + sum.y.y + sum.z.z;
    return vl_mat3_determinant(&sum) <= FLAT * count * count * count;
}

// With about two joints for each body, it is one however it is crumpled.
bool vl_is_cloth(const vl_world *world, const vl_island_search *search, uint32_t root)
{
    const uint32_t *roots = search->mechanisms.items, size = search->sizes.items[root];
    uint32_t joints = 0, flat = 0;
    for (const vl_awake_joint *j = search->joints.items;
         j < search->joints.items + search->joints.count; j++) {
        if (roots[j->bodies[0]] != root || !j->bodies[1]) continue;
        if (!bends_freely(world, vl_joint_at(world, j->index))) return false;
        joints++;
    }
    if (joints < 2.5 * size) return true;
    for (uint32_t i = 1; i < search->mechanisms.count; i++)
        flat += roots[i] == root && is_flat(world, vl_listed_body(world, i));
    return 4 * flat > 3 * size;
}
