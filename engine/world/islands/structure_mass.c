// A structure's mass and momentum, from its members'.
#include "world/islands/structure.h"

static vl_vec3 centre_of(const vl_member *member)
{
    return vl_to_world(member->pose, member->body->local_centre);
}

// Each column c of the root of the inverse is a principal axis, with a moment of 1 / |c|^2.
static vl_mat3 inertia_of(const vl_member *member)
{
    const vl_mat3 root = vl_root_with_loan(member->body, &member->loan, member->pose.rotation);
    const vl_mat3 inverse = {vl_scale(root.x, 1 / vl_dot(root.x, root.x)),
                             vl_scale(root.y, 1 / vl_dot(root.y, root.y)),
                             vl_scale(root.z, 1 / vl_dot(root.z, root.z))};
    return vl_inverse_inertia_of(&inverse);
}

// Returns the centre of mass, as the members' states have it.
static vl_vec3 find_arms(const vl_structures *set, vl_structure *structure)
{
    double mass = 0;
    vl_vec3 local = VL_ZERO, centre = VL_ZERO;
    VL_EACH_MEMBER (set, structure, m) {
        m->mass = m->loan.scale / m->body->inverse_mass;
        mass += m->mass;
        m->arm = centre_of(m);
        local = vl_lerp(local, m->arm, m->mass / mass);
        centre = vl_lerp(centre, m->state.centre, m->mass / mass);
    }
    VL_EACH_MEMBER (set, structure, m)
        m->arm = vl_sub(m->arm, local);
    structure->whole.inverse_mass = 1 / mass;
    return centre;
}

vl_body_state vl_structure_weigh(const vl_structures *set, vl_structure *structure)
{
    vl_body *whole = &structure->whole;
    vl_body_state state = {find_arms(set, structure),
                           .rotation = set->members.items[structure->first_member].state.rotation};
    vl_mat3 inertia = {0};
    VL_EACH_MEMBER (set, structure, m) {
        m->inertia = inertia_of(m);
        inertia = (vl_mat3){vl_add(inertia.x, m->inertia.x), vl_add(inertia.y, m->inertia.y),
                            vl_add(inertia.z, m->inertia.z)};
        vl_add_point_inertia(&inertia, m->arm, m->mass);
        whole->max_extent = vl_max(whole->max_extent, vl_length(m->arm) + m->body->max_extent);
        whole->feels_air |= m->body->feels_air;
    }
    whole->angular_extent = whole->max_extent;
    vl_body_set_inertia(whole, &inertia, 1);
    vl_structure_gather_momentum(set, structure, &state);
    return state;
}

void vl_structure_gather_momentum(const vl_structures *set, const vl_structure *structure,
                                  vl_body_state *whole)
{
    vl_vec3 linear = VL_ZERO, angular = VL_ZERO;
    VL_EACH_MEMBER (set, structure, m) {
        const vl_joint_impulse own = vl_member_momentum(m, whole->rotation, &m->state);
        linear = vl_add(linear, own.linear);
        angular = vl_add(vl_add(angular, own.angular),
                         vl_cross(vl_rotate(whole->rotation, m->arm), own.linear));
    }
    const vl_mat3 inverse_inertia = vl_body_inverse_inertia(&structure->whole, whole->rotation);
    whole->velocity = vl_scale(linear, structure->whole.inverse_mass);
    whole->spin = vl_mat3_apply(&inverse_inertia, angular);
}
