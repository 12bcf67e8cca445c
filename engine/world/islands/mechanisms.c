// Finds the mechanisms, and which of them the soft solver takes. It takes a net, whose loops are
// too dense for the direct solver. While many jointed bodies are awake, it also takes the small,
// damped ones, such as ragdolls, for as long as they turn slowly.
#include "base/cache.h"
#include "base/union_find.h"
#include "world/islands/cloth.h"

// With fewer loops, none is too dense.
enum { FEW_LOOPS = 24 };
// A cloth whips when it is hit, and that takes the direct solver thousands of substeps. So it gets
// only this budget for vl_cholesky_order(), which is passed at about 7 knots a side and not by a
// rope bridge. A truss or a stiff sheet gets the usual.
enum { CLOTH_BUDGET_PER_BODY = 12 };
enum { LISTED_AT_ONCE = 512 }; // Bodies.
enum { SMALL_MECHANISM = 32 };
_Static_assert(VL_LEAST_NET_JOINTS <= SMALL_MECHANISM + FEW_LOOPS, "no net has fewer");
static const double MASS_RATIO = 50;

// rad in a step. The soft solver follows contacts, and inertia, only to first order in this.
static const double GENTLE_TURN = 0.5;
// m/s^2, that a joint's force would give the lightest body. More is the force of a jolt, and the
// soft solver would throw the bodies apart if it started from that.
static const double GENTLE_PULL = 4000;

/// A range of what one worker has found.
typedef struct vl_joint_list {
    uint32_t worker, first, count;
} vl_joint_list;

typedef struct vl_mechanism {
    uint32_t joint_count, weld_count; ///< All of them, and the rigid welds.
    uint8_t traits;                   ///< Of any of its joints.
    bool is_dense, is_unjudged, is_soft;
    float force;    ///< The greatest in a joint, N.
    double fastest; ///< The greatest square of a spin. These three are for a small one.
    double lightest, heaviest;
} vl_mechanism;

static uint32_t awake_index(const vl_world *world, uint32_t slot, bool *is_dragged)
{
    const uint32_t index = slot == VL_NONE ? 0 : vl_solver_index(world, slot);
    if (index == 0) return 0;
    const vl_start_state *state = &world->body_work->start_states.items[index - 1];
    *is_dragged |= state->active && !state->awake;
    return state->awake ? index : 0;
}

static void describe(const vl_world *world, const vl_joint *joint, uint32_t index,
                     vl_awake_joint *awake)
{
    *awake = (vl_awake_joint){index, joint->generation, .traits = joint->traits,
                              .term_count = joint->term_count, .density = joint->density};
    for (unsigned side = 0; side < 2; side++)
        awake->bodies[side] = awake_index(world, joint->link.bodies[side], &awake->is_dragged);
    if (joint->density != VL_DENSE)
        awake->force =
            (float)vl_length((vl_vec3){joint->forces[0], joint->forces[1], joint->forces[2]});
    if (!vl_is_rigid_weld(world, joint)) awake->traits |= VL_JOINT_MOVABLE;
    if ((joint->traits & VL_JOINT_SPRUNG) && !joint->tuned) awake->traits |= VL_JOINT_EXACTING;
}

// That many links along a body's list. Those before it should be in the cache by now.
VL_PREFETCHING void prefetch_joint(const vl_world *world, uint32_t slot, int links)
{
    vl_joint_walk walk = vl_joints_of(world, slot);
    for (int i = 0; i < links; i++)
        vl_next_joint(world, &walk);
    if (walk.next == VL_NONE) return;
    const vl_joint *joint = vl_joint_at(world, walk.next / 2);
    __builtin_prefetch(joint);
    __builtin_prefetch(&joint->density);
}

// Each is listed from the first of its bodies that is awake.
static void list_joints(void *context, uint32_t begin, uint32_t end, int worker)
{
    enum { AHEAD = 8 };
    const vl_world *world = context;
    const uint32_t *slots = world->body_work->jointed.items;
    vl_joint_list *list = &world->body_work->island_search->lists.items[begin / LISTED_AT_ONCE];
    vl_awake_joints *found = &world->body_work->island_search->found[worker].joints;
    *list = (vl_joint_list){worker, found->count, 0};
    for (uint32_t i = begin; i < end; i++) {
        if (i + 3 * AHEAD < end) {
            __builtin_prefetch(&vl_body_at(world, slots[i + 3 * AHEAD])->first_joint);
            prefetch_joint(world, slots[i + 2 * AHEAD], 0);
            prefetch_joint(world, slots[i + AHEAD], 1);
            prefetch_joint(world, slots[i + AHEAD / 2], 2);
        }
        if (!awake_index(world, slots[i], &(bool){0})) continue;
        for (vl_joint_walk w = vl_joints_of(world, slots[i]); vl_next_joint(world, &w);)
            if (w.joint->link.bodies[0] == slots[i] || !awake_index(world, w.other, &(bool){0}))
                describe(world, w.joint, w.index,
                         vl_array_push(world->worker_scratch[worker], found));
    }
    list->count = found->count - list->first;
}

static void gather_joints(vl_world *world, vl_island_search *search)
{
    const uint32_t count = world->body_work->jointed.count;
    vl_array_resize(world->scratch, &search->lists, (count + LISTED_AT_ONCE - 1) / LISTED_AT_ONCE);
    vl_pool_run(world->pool, count, LISTED_AT_ONCE, list_joints, world);
    for (uint32_t i = 0; i < search->lists.count; i++) {
        const vl_joint_list list = search->lists.items[i];
        for (uint32_t k = list.first; k < list.first + list.count; k++)
            *vl_array_push(world->scratch, &search->joints) =
                search->found[list.worker].joints.items[k];
    }
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++)
        search->found[worker].joints.count = 0;
}

static uint32_t root_of(const vl_island_search *search, const vl_awake_joint *joint)
{
    return search->mechanisms.items[joint->bodies[joint->bodies[0] == 0]];
}

static void summarise(vl_world *world, vl_island_search *search)
{
    vl_array_resize(world->scratch, &search->by_root, search->next.count);
    const vl_indices *jointed = &world->body_work->jointed;
    for (uint32_t i = 0; i < jointed->count; i++) {
        const uint32_t index = vl_solver_index(world, jointed->items[i]);
        if (!search->link_kinds.items[index]) continue;
        const uint32_t root = vl_find_root(search->islands.items, index);
        vl_mechanism *m = &search->by_root.items[root];
        search->mechanisms.items[index] = root;
        if (search->sizes.items[root]++ == 0) *m = (vl_mechanism){.lightest = INFINITY};
        if (search->sizes.items[root] > SMALL_MECHANISM) continue;
        const vl_body *body = vl_body_at(world, jointed->items[i]);
        const double mass = 1 / body->inverse_mass;
        m->fastest = vl_max(m->fastest, vl_dot(body->spin, body->spin));
        m->lightest = vl_min(m->lightest, mass);
        m->heaviest = vl_max(m->heaviest, mass);
    }
    for (uint32_t i = 0; i < search->joints.count; i++) {
        const vl_awake_joint *joint = &search->joints.items[i];
        vl_mechanism *m = &search->by_root.items[root_of(search, joint)];
        m->joint_count++;
        m->weld_count += !(joint->traits & VL_JOINT_MOVABLE);
        m->traits |= joint->traits;
        m->force = fmaxf(m->force, joint->force);
        m->is_dense |= joint->density == VL_DENSE;
        m->is_unjudged |= joint->density == VL_UNJUDGED;
    }
}

// A net stays one as it tears. Anything else is judged again when it gains a joint, or in every
// step if it has welds: a structure counts as one body, until it comes apart.
static void judge_density(vl_world *world, vl_island_search *search, uint32_t root)
{
    const vl_awake_joint *first = search->joints.items, *end = first + search->joints.count;
    vl_separate_all(world->scratch, &search->welded, search->next.count);
    uint32_t *welded = search->welded.items;
    for (const vl_awake_joint *j = first; j < end; j++)
        if (!(j->traits & VL_JOINT_MOVABLE) && j->bodies[0] && j->bodies[1])
            vl_unite(welded, j->bodies[0], j->bodies[1]);
    vl_cholesky_begin(&search->pattern, world->scratch, search->next.count);
    for (const vl_awake_joint *j = first; j < end; j++)
        if (root_of(search, j) == root)
            vl_cholesky_join(&search->pattern, world->scratch, vl_find_root(welded, j->bodies[0]),
                             vl_find_root(welded, j->bodies[1]));
    vl_mechanism *m = &search->by_root.items[root];
    const uint32_t size = search->sizes.items[root];
    const uint64_t budget = vl_is_cloth(world, search, root)
                                ? (uint64_t)CLOTH_BUDGET_PER_BODY * size
                                : vl_direct_budget(size, false);
    m->is_dense = !vl_cholesky_order(&search->pattern, world->scratch, budget);
    if (!m->is_dense && m->weld_count > 0) return;
    for (const vl_awake_joint *j = first; j < end; j++) {
        if (root_of(search, j) != root) continue;
        vl_joint *joint = vl_joint_at(world, j->index);
        joint->density = m->is_dense ? VL_DENSE : VL_SPARSE;
    }
}

static bool suits_soft_solver(vl_world *world, vl_island_search *search, uint32_t root)
{
    const vl_mechanism *m = &search->by_root.items[root];
    const uint32_t size = search->sizes.items[root];
    if (m->traits & VL_JOINT_EXACTING) return false;
    if (size <= SMALL_MECHANISM)
        return vl_has_many_jointed(world) &&
               !(m->traits & (VL_JOINT_LIVELY | VL_JOINT_BREAKABLE)) &&
               m->heaviest <= MASS_RATIO * m->lightest && m->force <= GENTLE_PULL * m->lightest &&
               sqrt(m->fastest) * world->dt <= GENTLE_TURN;
    if (!m->is_dense && m->is_unjudged && m->joint_count >= size + FEW_LOOPS &&
        m->joint_count - m->weld_count > FEW_LOOPS)
        judge_density(world, search, root);
    return m->is_dense;
}

void vl_mechanisms_find(vl_world *world, vl_island_search *search)
{
    search->joints.count = search->soft_joints.count = 0;
    gather_joints(world, search);
    if (search->joints.count == 0) return;
    for (uint32_t i = 0; i < search->joints.count; i++) {
        const uint32_t *bodies = search->joints.items[i].bodies;
        for (unsigned side = 0; side < 2; side++)
            search->link_kinds.items[bodies[side]] = bodies[side] > 0 ? VL_ANY_LINK : 0;
        if (bodies[0] && bodies[1]) vl_unite(search->islands.items, bodies[0], bodies[1]);
    }
    summarise(world, search);
    for (uint32_t root = 1; root < search->next.count; root++) {
        if (search->sizes.items[root] == 0) continue;
        search->by_root.items[root].is_soft = suits_soft_solver(world, search, root);
    }
}

bool vl_mechanism_is_soft(const vl_island_search *search, uint32_t root)
{
    return search->by_root.items[root].is_soft;
}

bool vl_mechanism_is_net(const vl_island_search *search, uint32_t root)
{
    return search->by_root.items[root].is_soft && search->sizes.items[root] > SMALL_MECHANISM;
}

bool vl_is_machine(const vl_island_search *search, uint32_t root)
{
    enum { MOST_IN_DEBRIS = 8, MOST_IN_RAGDOLL = 16 };
    const vl_mechanism *m = &search->by_root.items[root];
    const uint32_t size = search->sizes.items[root];
    const uint32_t most = m->traits & VL_JOINT_LIVELY ? MOST_IN_DEBRIS : MOST_IN_RAGDOLL;
    return !m->is_soft && (size > most || m->joint_count >= size);
}

bool vl_mechanism_has_loops(const vl_island_search *search, uint32_t root)
{
    return search->by_root.items[root].joint_count > search->sizes.items[root];
}

void vl_list_soft_joints(vl_world *world, vl_island_search *search)
{
    for (uint32_t i = 0; i < search->joints.count; i++) {
        vl_awake_joint joint = search->joints.items[i];
        const uint32_t body = joint.bodies[joint.bodies[0] == 0];
        joint.in_net = search->settings.items[body] & VL_IN_NET;
        if (search->groups.items[body] == 0)
            *vl_array_push(world->scratch, &search->soft_joints) = joint;
    }
}
