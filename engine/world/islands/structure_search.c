// Finds which bodies are structures. Members and welds are listed breadth first, from the weld of
// lowest index, and placed by the welds' own frames. So a structure is described by the same bits
// however it lies, and its frame need not be factored again.
#include "base/sort.h"
#include "world/bodies/joint_geometry.h"
#include "world/islands/structure.h"

// A weld is closed within this, rad, and within this share of its bodies' size, up to VL_TOUCH_GAP.
// That covers what its bodies' paths leave it open by between two substeps.
static const double CLOSED_ANGLE = 1e-4, CLOSED_SHARE = 1e-3;

typedef struct vl_offered_weld {
    uint32_t joint, tag, body_tags[2];
    uint32_t next[2]; ///< In each body's list: twice an index plus a side, or VL_NONE.
    bool is_taken;
} vl_offered_weld;

bool vl_is_rigid_weld(const vl_world *world, const vl_joint *joint)
{
    const uint32_t *slots = joint->link.bodies;
    return !(joint->traits & VL_JOINT_MOVABLE) && !vl_body_at(world, slots[0])->upright &&
           (slots[1] == VL_NONE || !vl_body_at(world, slots[1])->upright);
}

bool vl_weld_is_closed(const vl_world *world, const vl_joint *joint, const vl_body_state *a,
                       const vl_body_state *b)
{
    vl_pose ends[2];
    double size = 0;
    for (unsigned side = 0; side < 2; side++) {
        const vl_body *body = vl_body_at(world, joint->link.bodies[side]);
        const vl_body_state *state = side ? b : a;
        ends[side] = (vl_pose){
            vl_add(state->centre, vl_joint_arm(joint, side, state->rotation, body->local_centre)),
            vl_quat_mul(state->rotation, joint->frames[side].rotation)};
        size += body->max_extent;
    }
    const vl_quat q = vl_quat_mul(vl_quat_inverse(ends[1].rotation), ends[0].rotation);
    return 2 * vl_length((vl_vec3){q.x, q.y, q.z}) <= CLOSED_ANGLE &&
           vl_distance(ends[0].position, ends[1].position) <=
               vl_min(CLOSED_SHARE * size, VL_TOUCH_GAP);
}

void vl_structures_begin(vl_structures *set, vl_arena *arena, uint32_t tag_count)
{
    set->arena = arena;
    set->all.count = set->members.count = set->welds.count = set->offered.count = 0;
    vl_array_resize(arena, &set->member_by_tag, tag_count);
}

void vl_structures_offer(vl_structures *set, uint32_t joint, uint32_t tag,
                         const uint32_t body_tags[2])
{
    *vl_array_push(set->arena, &set->offered) =
        (vl_offered_weld){joint, tag, .body_tags = {body_tags[0], body_tags[1]}};
}

static vl_offered_weld *offer_of_rank(const vl_structures *set, uint32_t rank)
{
    return &set->offered.items[(uint32_t)set->keys.items[rank]];
}

static void link_offers(vl_structures *set)
{
    const uint32_t count = set->offered.count, tag_count = set->member_by_tag.count;
    vl_array_resize(set->arena, &set->keys, 2 * count);
    for (uint32_t i = 0; i < count; i++)
        set->keys.items[i] = (uint64_t)set->offered.items[i].joint << VL_RANK_SHIFT | i;
    vl_sort_keys(set->keys.items, set->keys.items + count, count);
    vl_array_resize(set->arena, &set->first_links, tag_count);
    for (uint32_t i = 0; i < tag_count; i++)
        set->member_by_tag.items[i] = set->first_links.items[i] = VL_NONE;
    for (uint32_t rank = count; rank-- > 0;) {
        vl_offered_weld *offer = offer_of_rank(set, rank);
        for (unsigned side = 0; side < 2; side++) {
            if (offer->body_tags[side] == VL_NONE) continue;
            uint32_t *first = &set->first_links.items[offer->body_tags[side]];
            offer->next[side] = *first;
            *first = 2 * (uint32_t)(offer - set->offered.items) + side;
        }
    }
}

static bool is_anchor(const vl_offered_weld *offer)
{
    return offer->body_tags[0] == VL_NONE || offer->body_tags[1] == VL_NONE;
}

// What an anchor is fixed to. All that is static is one thing.
static uint32_t ground_of(const vl_world *world, const vl_offered_weld *offer)
{
    const uint32_t slot =
        vl_joint_at(world, offer->joint)->link.bodies[offer->body_tags[1] == VL_NONE];
    return slot == VL_NONE || vl_body_at(world, slot)->motion == VL_STATIC ? VL_NONE : slot;
}

static void add_member(vl_structures *set, const vl_world *world, const vl_offered_weld *offer,
                       unsigned side, vl_pose pose)
{
    const uint32_t tag = offer->body_tags[side];
    set->member_by_tag.items[tag] = set->members.count;
    vl_member *member = vl_array_push(set->arena, &set->members);
    member->body = vl_body_at(world, vl_joint_at(world, offer->joint)->link.bodies[side]);
    member->tag = tag;
    member->structure = set->all.count;
    member->pose = pose;
}

static void add_weld(vl_structures *set, const vl_world *world, const vl_offered_weld *offer)
{
    vl_weld *weld = vl_array_push(set->arena, &set->welds);
    *weld = (vl_weld){vl_joint_at(world, offer->joint), .tag = offer->tag};
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t tag = offer->body_tags[side];
        weld->members[side] = tag == VL_NONE ? VL_NONE : set->member_by_tag.items[tag];
    }
}

// Of the body at the far end, from that of the body on that side.
static vl_pose pose_across(const vl_joint *joint, unsigned side, vl_pose pose)
{
    const vl_pose at_weld = vl_pose_mul(pose, joint->frames[side]), far = joint->frames[!side];
    const vl_quat rotation =
        vl_quat_normalized(vl_quat_mul(at_weld.rotation, vl_quat_inverse(far.rotation)));
    return (vl_pose){vl_sub(at_weld.position, vl_rotate(rotation, far.position)), rotation};
}

// Anchors to another ground are left out: if the two move apart, only rows can show the strain.
static void follow_welds(vl_structures *set, const vl_world *world, uint32_t member,
                         const vl_offered_weld *seed)
{
    for (uint32_t link = set->first_links.items[set->members.items[member].tag]; link != VL_NONE;) {
        const uint32_t index = link / 2, side = link % 2;
        vl_offered_weld *offer = &set->offered.items[index];
        link = offer->next[side];
        if (offer->is_taken) continue;
        offer->is_taken = true;
        if (is_anchor(offer) && ground_of(world, offer) != ground_of(world, seed)) continue;
        if (is_anchor(offer) || set->member_by_tag.items[offer->body_tags[!side]] != VL_NONE) {
            *vl_array_push(set->arena, &set->loops) = index;
            continue;
        }
        const vl_joint *joint = vl_joint_at(world, offer->joint);
        add_member(set, world, offer, !side,
                   pose_across(joint, side, set->members.items[member].pose));
        add_weld(set, world, offer);
    }
}

// The welds of its spanning tree come first, as a frame's links must.
static void grow_structure(vl_structures *set, const vl_world *world, vl_offered_weld *seed)
{
    vl_structure s = {.first_member = set->members.count,
                      .first_weld = set->welds.count,
                      .first_joint = seed->joint,
                      .is_anchored = is_anchor(seed)};
    add_member(set, world, seed, seed->body_tags[0] == VL_NONE, (vl_pose){VL_ZERO, VL_NO_ROTATION});
    seed->is_taken = s.is_anchored;
    if (s.is_anchored) add_weld(set, world, seed);
    set->loops.count = 0;
    for (uint32_t i = s.first_member; i < set->members.count; i++)
        follow_welds(set, world, i, seed);
    s.member_count = set->members.count - s.first_member;
    if (s.member_count == 1) {
        set->member_by_tag.items[set->members.items[--set->members.count].tag] = VL_NONE;
        set->welds.count = s.first_weld;
        return;
    }
    for (uint32_t i = 0; i < set->loops.count; i++)
        add_weld(set, world, &set->offered.items[set->loops.items[i]]);
    s.weld_count = set->welds.count - s.first_weld;
    *vl_array_push(set->arena, &set->all) = s;
}

void vl_structures_find(vl_structures *set, const vl_world *world)
{
    if (set->offered.count == 0) return;
    link_offers(set);
    for (int anchored = 1; anchored >= 0; anchored--) {
        for (uint32_t rank = 0; rank < set->offered.count; rank++) {
            vl_offered_weld *offer = offer_of_rank(set, rank);
            if (!offer->is_taken && is_anchor(offer) == anchored) grow_structure(set, world, offer);
        }
    }
}
