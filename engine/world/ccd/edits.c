#include "world/ccd/edits.h"

#include "world/bodies/attachments.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"
#include "world/ccd/children.h"
#include "world/ccd/present.h"
#include "world/ccd/toi_island.h"
#include "world/islands/island_search.h"

static void disturb(vl_world *world, uint32_t slot)
{
    if (slot != VL_NONE && vl_body_at(world, slot)->motion == VL_DYNAMIC &&
        !vl_is_in_net(vl_body_at(world, slot)))
        *vl_array_push(world->scratch, &world->ccd->disturbed) = slot;
}

// Those whose paths were made with this body there.
static void disturb_neighbours(vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        const bool solved = w.contact->manifold_count > 0 && !w.contact->needs_ccd &&
                            vl_body_at(world, w.other)->segment_count > 0;
        if (w.contact->touching || solved) disturb(world, w.other);
    }
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        disturb(world, w.other);
    if (!vl_body_at(world, slot)->is_sensor || !vl_sensor_has_field(world, slot)) return;
    for (vl_overlap_walk w = vl_overlaps_of(world, slot); vl_next_overlap(world, &w);)
        disturb(world, w.other);
}

static void put_back(vl_world *world, uint32_t slot)
{
    vl_ccd *work = world->ccd;
    if (vl_ccd_body_of(world, slot)->absent || vl_ccd_edit_of(world, slot)) return;
    vl_body *body = vl_body_at(world, slot);
    const vl_body_state path = vl_state_at(world, slot, world->moment),
                        now = vl_present_state(world, slot);
    const vl_edit edit = {
        .slot = slot,
        .motion = body->motion,
        .end = {body->pose, body->velocity, body->spin},
        .found = {vl_body_pose(world, slot), path.velocity, path.spin},
        .provisional = {vl_sub(now.velocity, path.velocity), vl_sub(now.spin, path.spin)}};
    vl_body_set_state(body, edit.found.pose, now.velocity, now.spin);
    vl_ccd_body_find(world, slot)->edit = work->edits.count;
    *vl_array_push(world->scratch, &work->edits) = edit;
    work->was_edited = true;
}

void vl_ccd_edit(vl_world *world, uint32_t slot, vl_edit_kind kind)
{
    if (!world->mid_step || slot == VL_NONE) return;
    const uint32_t root = vl_root_of(world, slot);
    for (uint32_t s = root; s != VL_NONE; s = vl_next_descendant(world, root, s))
        put_back(world, s);
    vl_edit *edit = vl_ccd_edit_of(world, slot);
    if (!edit) return;
    if (kind & ~edit->kinds & VL_EDIT_BODY) disturb_neighbours(world, slot);
    edit->kinds |= kind;
}

void vl_ccd_note_added(vl_world *world, uint32_t slot)
{
    if (!world->mid_step) return;
    vl_ccd_bodies_reserve(world);
    vl_ccd_body_of(world, slot)->absent = vl_body_serial(world, slot) > world->step_serial;
    vl_ccd_edit(world, slot, VL_EDIT_BODY);
}

void vl_ccd_note_ending(vl_world *world, uint32_t slot)
{
    if (!world->mid_step) return;
    disturb_neighbours(world, slot);
    vl_ccd_body *ccd_body = vl_ccd_body_of(world, slot);
    ccd_body->absent = world->ccd->was_edited = true;
    ccd_body->version++;
    *vl_array_push(world->scratch, &world->ccd->changed.slots) = slot;
    *vl_array_push(world->scratch, &world->ccd->changed.boxes) = vl_body_bounds(world, slot);
}

void vl_ccd_apply_load(vl_world *world, uint32_t slot, vl_vec3 force, vl_vec3 torque)
{
    if (world->listener)
        *vl_array_push(world->scratch, &world->ccd->loads) =
            (vl_waiting_load){vl_id_at(world, vl_body_entity(world, slot)), force, torque};
    else
        vl_body_apply_load(world, slot, force, torque);
}

void vl_ccd_release_loads(vl_world *world)
{
    vl_ccd *work = world->ccd;
    for (const vl_waiting_load *l = work->loads.items; work->loads.count > 0; l++) {
        if (vl_entity_alive(world, l->id))
            vl_body_apply_load(world, vl_entity_at(world, l->id.index)->slot, l->force, l->torque);
        work->loads.count--;
    }
}

// Takes back what a body, and all that is jointed to it, gained from an impact of this moment.
static void undo_impact(vl_world *world, uint32_t first)
{
    vl_indices *stack = &world->ccd->rerouted;
    stack->count = 0;
    *vl_array_push(world->scratch, stack) = first;
    while (stack->count > 0) {
        const uint32_t slot = stack->items[--stack->count];
        vl_ccd_body *ccd_body = slot == VL_NONE ? NULL : vl_ccd_body_find(world, slot);
        if (!ccd_body || ccd_body->absent || ccd_body->impact_time != world->moment) continue;
        const vl_velocities gain = ccd_body->impact_gain;
        ccd_body->impact_time = -1;
        vl_ccd_edit(world, slot, VL_EDIT_IMPULSE);
        vl_edit_add(world, vl_ccd_edit_of(world, slot), vl_neg(gain.velocity), vl_neg(gain.spin));
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
            *vl_array_push(world->scratch, stack) = w.other;
    }
}

// What has just bounced off a body that a handler then made dynamic is to meet it again.
static void undo_impacts_on_freed_bodies(vl_world *world)
{
    for (uint32_t i = 0; i < world->ccd->edits.count; i++) {
        const vl_edit edit = world->ccd->edits.items[i];
        if (edit.motion == VL_DYNAMIC || vl_body_at(world, edit.slot)->motion != VL_DYNAMIC)
            continue;
        for (vl_contact_walk w = vl_contacts_of(world, edit.slot); vl_next_contact(world, &w);) {
            if (!w.contact->touching) continue;
            undo_impact(world, w.other);
            vl_ccd_contact_of(world, vl_pair_of(world, edit.slot, w.other))->parted = INFINITY;
        }
    }
}

static bool is_unchanged(const vl_world *world, const vl_edit *edit)
{
    const vl_body *body = vl_body_at(world, edit->slot);
    return !(edit->kinds & (VL_EDIT_MASS | VL_EDIT_BODY)) &&
           vl_is_zero(vl_sub(body->velocity, edit->found.velocity)) &&
           vl_is_zero(vl_sub(body->spin, edit->found.spin));
}

// A hub has the same impulse from a script, with the mass that it has borrowed.
static void share_with_loan(const vl_world *world, const vl_edit *edit)
{
    const vl_loan loan = vl_loan_of(world, vl_solver_index(world, edit->slot));
    if (loan.scale <= 1) return;
    vl_body *body = vl_body_at(world, edit->slot);
    const vl_vec3 velocity = vl_add(edit->found.velocity, edit->provisional.velocity);
    const vl_vec3 spin = vl_add(edit->found.spin, edit->provisional.spin);
    const vl_mat3 root = vl_body_inertia_root(body, body->pose.rotation);
    const vl_vec3 u = vl_scaled_spin(&root, vl_sub(body->spin, spin)), k = loan.roots;
    const vl_vec3 less = {u.x * k.x * k.x, u.y * k.y * k.y, u.z * k.z * k.z};
    body->velocity = vl_lerp(velocity, body->velocity, 1 / loan.scale);
    body->spin = vl_add(spin, vl_mat3_apply(&root, less));
}

// Returns false if the body keeps its path.
static bool close_edit(vl_world *world, const vl_edit *edit)
{
    vl_body *body = vl_body_at(world, edit->slot);
    if (vl_ccd_body_find(world, edit->slot)->absent) return false;
    if (is_unchanged(world, edit)) {
        vl_body_set_state(body, edit->end.pose, edit->end.velocity, edit->end.spin);
        vl_ccd_body_find(world, edit->slot)->edit = VL_NONE;
        return false;
    }
    if (body->motion == VL_DYNAMIC) {
        share_with_loan(world, edit);
    } else {
        vl_ccd_body_find(world, edit->slot)->held = false;
        disturb_neighbours(world, edit->slot);
    }
    return true;
}

// A child that has changed, on a root that has not, needs that root's path again.
static void send_on(vl_world *world, uint32_t slot)
{
    vl_ccd *work = world->ccd;
    const vl_body *body = vl_body_at(world, slot);
    const vl_body_state state = vl_state_of(body);
    if (vl_is_child(world, slot)) {
        if (vl_ccd_edit_of(world, vl_root_of(world, slot))) return;
        vl_ccd_reroute_child(world, slot);
        vl_ccd_reroute_children(world, slot);
    } else if (vl_is_movable(world, slot)) {
        *vl_array_push(world->scratch, &work->rerouted) = slot;
        return;
    } else if (body->motion == VL_DYNAMIC) {
        vl_ccd_hold(world, slot, world->moment, &state, VL_NONE);
    } else {
        vl_ccd_drive(world, slot, world->moment, &state);
    }
    *vl_array_push(world->scratch, &work->driven) = slot;
}

static vl_link_choice through_stack(vl_world *world, uint32_t slot, uint32_t other,
                                    const vl_contact *contact)
{
    (void)slot;
    return contact && contact->touching && vl_is_movable(world, other) &&
                   !vl_ccd_body_of(world, other)->absent && !vl_is_in_net(vl_body_at(world, other))
               ? VL_FOLLOW_LINK
               : VL_SKIP_LINK;
}

static vl_link_choice through_unsupported(vl_world *world, uint32_t slot, uint32_t other,
                                          const vl_contact *contact)
{
    if (vl_ccd_body_of(world, other)->absent || (contact && !contact->touching))
        return VL_SKIP_LINK;
    const bool is_held = vl_body_at(world, slot)->first_joint != VL_NONE ||
                         vl_body_at(world, other)->first_joint != VL_NONE;
    return !is_held && through_stack(world, slot, other, contact) == VL_FOLLOW_LINK ? VL_FOLLOW_LINK
                                                                                    : VL_GIVE_UP;
}

static void reroute_group(vl_world *world, const vl_indices *group)
{
    for (uint32_t i = 0; i < group->count; i++)
        *vl_array_push(world->scratch, &world->ccd->rerouted) = group->items[i];
}

// A small stack answers to a change as a whole, and so does any part of a pile that is left with no
// support. The rest of a pile settles from the next step. False if it has found neither.
static bool reroute_whole_stack(vl_world *world)
{
    enum { MOST_IN_STEP = 8192 };
    vl_ccd *work = world->ccd;
    const uint32_t known = work->rerouted.count;
    const vl_indices *group = vl_group_begin(world);
    for (uint32_t i = 0; i < known; i++)
        vl_group_add(world, work->rerouted.items[i]);
    if (vl_group_grow(world, through_stack, VL_PILE_BODIES)) {
        reroute_group(world, group);
        return true;
    }
    vl_group_begin(world);
    for (uint32_t i = 0; i < known && work->searched < MOST_IN_STEP; i++) {
        if (vl_group_has(world, work->rerouted.items[i])) continue;
        vl_group_begin(world);
        vl_group_add(world, work->rerouted.items[i]);
        if (vl_group_grow(world, through_unsupported, MOST_IN_STEP)) reroute_group(world, group);
        work->searched += group->count;
    }
    return work->rerouted.count > known;
}

static bool only_pushes(const vl_ccd *work)
{
    for (uint32_t i = 0; i < work->edits.count; i++)
        if (work->edits.items[i].kinds & (VL_EDIT_MASS | VL_EDIT_BODY)) return false;
    return work->disturbed.count == 0;
}

// Once the TOI island has its present velocities: adds what it was foreseen to gain from now on.
static void restore_end(const vl_world *world, const vl_edit *edit)
{
    vl_body *body = vl_body_at(world, edit->slot);
    body->velocity = vl_add(body->velocity, vl_sub(edit->end.velocity, edit->found.velocity));
    body->spin = vl_add(body->spin, vl_sub(edit->end.spin, edit->found.spin));
    if (edit->kinds & VL_EDIT_BODY) vl_ccd_body_find(world, edit->slot)->unsupported = true;
}

void vl_ccd_take_edits(vl_world *world)
{
    vl_ccd *work = world->ccd;
    undo_impacts_on_freed_bodies(world);
    work->rerouted.count = work->driven.count = 0;
    for (uint32_t i = 0; i < work->edits.count; i++)
        work->edits.items[i].changed = close_edit(world, &work->edits.items[i]);
    for (uint32_t i = 0; i < work->edits.count; i++)
        if (work->edits.items[i].changed) send_on(world, work->edits.items[i].slot);

    vl_toi_island_begin(world, world->moment);
    for (uint32_t i = 0; i < work->rerouted.count; i++)
        vl_toi_add_body(world, work->rerouted.items[i]);
    for (const vl_edit *e = work->edits.items; e < work->edits.items + work->edits.count; e++) {
        vl_ccd_body_find(world, e->slot)->edit = VL_NONE;
        if (e->changed && vl_is_movable(world, e->slot) &&
            vl_is_carried(vl_body_at(world, e->slot)))
            restore_end(world, e);
    }
    for (uint32_t i = 0; i < work->disturbed.count; i++)
        if (!vl_ccd_body_of(world, work->disturbed.items[i])->absent)
            *vl_array_push(world->scratch, &work->rerouted) = work->disturbed.items[i];
    work->island->is_unforeseen = reroute_whole_stack(world) && !only_pushes(work);
    work->island->is_carried &= !work->island->is_unforeseen;
    work->edits.count = work->disturbed.count = 0;
}
