// A lock is a joint to the world. A pile of bodies that each have one, as in a game in two
// dimensions, would be a pile of embedded mechanisms, which is slow and does not settle.
#include <string.h>

#include "base/union_find.h"
#include "world/islands/island_search.h"

// A mask has no way to leave just two axes free to turn.
static bool is_maskable(const vl_world *world, const vl_awake_joint *joint)
{
    if (!(joint->traits & VL_JOINT_EXACTING) || joint->bodies[1] > 0) return false;
    const vl_joint *lock = vl_joint_at(world, joint->index);
    const vl_body *body = vl_body_at(world, lock->link.bodies[0]);
    const bool is_alone = body->first_joint / 2 == joint->index && lock->link.next[0] == VL_NONE;
    return lock->settings.type == VL_AXIS_LOCK && is_alone &&
           __builtin_popcount(lock->settings.locked_axes >> 3) != 1 && !body->upright;
}

// `places` counts the bodies of each island.
void vl_mask_axis_locks(vl_world *world, vl_island_search *search)
{
    vl_awake_joint *joints = search->joints.items;
    uint32_t kept = 0, *counts = search->places.items;
    while (kept < search->joints.count && !is_maskable(world, &joints[kept]))
        kept++;
    search->has_masks = kept < search->joints.count;
    if (!search->has_masks) return;
    memset(counts, 0, search->places.count * sizeof *counts);
    for (uint32_t i = 1; i < search->places.count; i++)
        counts[vl_find_root(search->islands.items, i)]++;
    for (uint32_t i = kept; i < search->joints.count; i++) {
        const uint32_t index = joints[i].bodies[0];
        if (!is_maskable(world, &joints[i]) ||
            counts[vl_find_root(search->islands.items, index)] <= VL_PILE_BODIES) {
            joints[kept++] = joints[i];
            continue;
        }
        search->mechanisms.items[index] = search->sizes.items[index] = 0;
        search->link_kinds.items[index] |= VL_MASKED_LINK;
    }
    search->joints.count = kept;
}
