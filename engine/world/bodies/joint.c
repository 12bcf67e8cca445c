// Keeps the joints.
#include "world/bodies/joint_set.h"

void vl_joint_remove(vl_world *world, uint32_t index)
{
    vl_joints *joints = world->state->bodies->joints;
    vl_joint *joint = vl_joint_at(world, index);
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t slot = joint->link.bodies[side];
        if (slot == VL_NONE) continue;
        vl_link_remove((vl_links){joints->all.items, sizeof *joint},
                       &vl_body_at(world, slot)->first_joint, 2 * index + side);
        vl_body_wake(world, slot);
    }
    joint->serial = 0;
    joint->generation++;
    *vl_array_push(world->arena, &joints->free) = index;
}
