#include "world/bodies/joint_set.h"

#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_geometry.h"
#include "world/core/events.h"

static vl_links links_of(const vl_world *world)
{
    return (vl_links){world->state->bodies->joints->all.items, sizeof(vl_joint)};
}

static void keep_history(vl_world *world, vl_joint *joint)
{
    const vl_joint_settings *s = &joint->settings;
    const bool wanted = joint->serial != 0 && vl_min(s->break_force, s->break_torque) < INFINITY;
    if (wanted == (joint->history != NULL)) return;
    vl_arena_free(world->arena, joint->history);
    joint->history = wanted ? vl_arena_new(world->arena, sizeof *joint->history) : NULL;
}

static void note_traits(vl_joint *joint)
{
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    joint->term_count = vl_joint_terms(joint, terms);
    const bool tethered = terms[0].coordinate == VL_LENGTH;
    const vl_joint_settings *s = &joint->settings;
    bool exacting = s->type == VL_SLIDER || s->type == VL_WHEEL || s->type == VL_AXIS_LOCK;
    const bool has_damper = s->has_spring && s->spring.damping + s->spring.damping_ratio > 0;
    bool lossy = has_damper;
    for (unsigned i = 0; i < joint->term_count; i++) {
        exacting |= terms[i].strength == INFINITY || tethered != (terms[i].coordinate == VL_LENGTH);
        lossy |= vl_is_limit(&terms[i]) || terms[i].kind == VL_TERM_MOTOR;
    }
    const bool angular = !tethered && joint->term_count > VL_PIN_TERMS;
    const bool drives = s->has_motor && s->motor.speed != 0;
    const bool damped = (s->has_motor && s->motor.max_force > 0) || has_damper;
    joint->traits = VL_JOINT_TETHERED * tethered | VL_JOINT_ANGULAR * angular |
                    VL_JOINT_SPRUNG * s->has_spring | VL_JOINT_LIVELY * (drives || !damped) |
                    VL_JOINT_BREAKABLE * (joint->history != NULL) | VL_JOINT_EXACTING * exacting |
                    VL_JOINT_MOVABLE * (s->type != VL_WELD || s->has_spring) |
                    VL_JOINT_LOSSY * lossy;
}

void vl_joint_refresh(vl_world *world, vl_joint *joint)
{
    keep_history(world, joint);
    note_traits(joint);
    joint->revision++;
    const uint32_t *slots = joint->link.bodies;
    for (unsigned side = 0; side < 2 && slots[side] != VL_NONE; side++) {
        vl_body_wake(world, slots[side]);
        vl_body_at(world, slots[side])->sleep.time = 0;
    }
    if (slots[1] == VL_NONE) return;
    const uint32_t contact = vl_contact_find(world, slots[0], slots[1]);
    if (contact == VL_NONE)
        vl_buffer_move(world, slots[vl_body_at(world, slots[0])->motion != VL_DYNAMIC]);
    else if (!vl_bodies_collide(world, slots[0], slots[1]))
        vl_contact_remove(world, contact);
}

void vl_joint_link(vl_world *world, uint32_t index)
{
    vl_joint *joint = vl_joint_at(world, index);
    for (unsigned side = 0; side < 2 && joint->link.bodies[side] != VL_NONE; side++)
        vl_link_insert(links_of(world), &vl_body_at(world, joint->link.bodies[side])->first_joint,
                       2 * index + side);
    vl_joint_refresh(world, joint);
}

static void unlink_joint(vl_world *world, uint32_t index)
{
    vl_joint *joint = vl_joint_at(world, index);
    for (unsigned side = 0; side < 2 && joint->link.bodies[side] != VL_NONE; side++)
        vl_link_remove(links_of(world), &vl_body_at(world, joint->link.bodies[side])->first_joint,
                       2 * index + side);
    joint->serial = 0;
    joint->generation++;
    joint->pending = (vl_pending_samples){0};
    vl_joint_refresh(world, joint);
}

void vl_joint_remove(vl_world *world, uint32_t index)
{
    unlink_joint(world, index);
    *vl_array_push(world->arena, &world->state->bodies->joints->free) = index;
}

void vl_joint_break(vl_world *world, uint32_t index)
{
    vl_report_joint_broke(world, (vl_id){index, vl_joint_at(world, index)->generation});
    unlink_joint(world, index);
    *vl_array_push(world->arena, &world->state->bodies->joints->broken) = index;
}

void vl_joints_clear_broken(vl_world *world)
{
    vl_joints *joints = world->state->bodies->joints;
    while (joints->broken.count > 0)
        *vl_array_push(world->arena, &joints->free) = joints->broken.items[--joints->broken.count];
}
