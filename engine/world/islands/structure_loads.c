// What a structure's welds bear. Its members are the nodes of a frame, and its welds the links.
#include <string.h>

#include "world/islands/structure.h"

// The ground is node 0. Where there is none the first member is, and so gets what the others leave.
static uint32_t node_of(const vl_structure *structure, uint32_t member)
{
    return member == VL_NONE ? 0 : member - structure->first_member + structure->is_anchored;
}

// The square of its mean radius of gyration.
static double squared_size_of(const vl_body *body)
{
    const vl_vec3 a = body->inverse_root_moments;
    return (1 / (a.x * a.x) + 1 / (a.y * a.y) + 1 / (a.z * a.z)) * body->inverse_mass / 3;
}

// As for solids of one material, a weld resists a shift by its smaller body's size, and a turn by
// the cube of that.
static vl_frame_link link_of(const vl_structures *set, const vl_structure *structure,
                             const vl_weld *weld)
{
    vl_frame_link link = {0};
    const unsigned own = weld->members[0] == VL_NONE;
    const vl_vec3 anchor =
        vl_to_world(set->members.items[weld->members[own]].pose, weld->joint->frames[own].position);
    double square = INFINITY;
    for (unsigned side = 0; side < 2; side++) {
        if (weld->members[side] == VL_NONE) continue;
        const vl_member *member = &set->members.items[weld->members[side]];
        link.nodes[side] = node_of(structure, weld->members[side]);
        link.arms[side] = vl_sub(anchor, vl_to_world(member->pose, member->body->local_centre));
        square = vl_min(square, squared_size_of(member->body));
    }
    link.stiffness[0] = sqrt(square);
    link.stiffness[1] = sqrt(square) * square;
    return link;
}

// A weld's terms are along the axes of the world, and then about its own, which are these.
static vl_quat axes_of(const vl_structures *set, const vl_weld *weld)
{
    const unsigned own = weld->members[0] == VL_NONE;
    return vl_quat_mul(set->members.items[weld->members[own]].pose.rotation,
                       weld->joint->frames[own].rotation);
}

void vl_structure_make_frame(vl_structures *set, const vl_structure *structure, vl_quat rotation)
{
    vl_array_resize(set->arena, &set->links, set->welds.count);
    vl_array_resize(set->arena, &set->guesses, set->welds.count);
    VL_EACH_WELD (set, structure, weld) {
        const double *f = weld->joint->forces;
        set->links.items[weld - set->welds.items] = link_of(set, structure, weld);
        set->guesses.items[weld - set->welds.items] =
            vl_vec6_of(vl_unrotate(rotation, (vl_vec3){f[0], f[1], f[2]}),
                       vl_rotate(axes_of(set, weld), (vl_vec3){f[3], f[4], f[5]}));
    }
}

void vl_structure_store_forces(const vl_structures *set, const vl_structure *structure,
                               vl_quat rotation)
{
    VL_EACH_WELD (set, structure, weld) {
        if (weld->members[0] == VL_NONE || weld->members[1] == VL_NONE) continue;
        const vl_vec6 *guess = &set->guesses.items[weld - set->welds.items];
        const vl_vec6 forces = vl_vec6_of(vl_rotate(rotation, vl_vec6_linear(guess)),
                                          vl_unrotate(axes_of(set, weld), vl_vec6_angular(guess)));
        for (unsigned k = 0; k < 6; k++)
            weld->joint->forces[k] = forces.e[k];
    }
}

void vl_structure_find_loads(vl_structures *set, const vl_structure *structure,
                             vl_frame_solver *solver, vl_quat rotation, double duration)
{
    const vl_frame frame = {&set->links.items[structure->first_weld],
                            structure->member_count + structure->is_anchored, structure->weld_count,
                            structure->first_joint};
    vl_array_resize(set->arena, &set->needs, frame.node_count);
    vl_array_resize(set->arena, &set->loads, 2 * frame.link_count);
    const vl_mat3 axes = vl_mat3_of(rotation);
    const double time = duration > 0 ? duration : 1;
    set->needs.items[0] = (vl_vec6){0};
    VL_EACH_MEMBER (set, structure, m)
        set->needs.items[node_of(structure, (uint32_t)(m - set->members.items))] =
            vl_vec6_of(vl_scale(vl_mat3_apply_transposed(&axes, m->impulse.linear), 1 / time),
                       vl_scale(vl_mat3_apply_transposed(&axes, m->impulse.angular), 1 / time));
    // An instant's loads have nothing to do with the lasting ones.
    vl_vec6 *load = set->loads.items, *guess = &set->guesses.items[structure->first_weld];
    if (duration == 0) guess = memset(load + frame.link_count, 0, frame.link_count * sizeof *load);
    vl_frame_solve(solver, &frame, set->needs.items, guess, load);
    VL_EACH_WELD (set, structure, weld) {
        weld->impulse =
            (vl_joint_impulse){vl_scale(vl_mat3_apply(&axes, vl_vec6_linear(load)), time),
                               vl_scale(vl_mat3_apply(&axes, vl_vec6_angular(load)), time)};
        load++;
    }
}
