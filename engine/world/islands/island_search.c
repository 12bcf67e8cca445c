// Finds the awake islands, and lists the bodies that each solver is to have.
#include "world/islands/island_search.h"

#include <string.h>

#include "base/union_find.h"
#include "world/islands/nets.h"
#include "world/islands/piles.h"
#include "world/islands/solver_choice.h"

enum { MANY_LINKS = 32 }; // A cube in a block of its like has 26 neighbours.

// A body's parent in the forest has a greater index, and must come first.
static vl_island_summary *add_to_island(vl_world *world, vl_island_search *search, uint32_t index)
{
    const uint32_t parent = search->islands.items[index];
    if (parent == index) {
        search->summary_of.items[index] = search->summaries.count;
        *vl_array_push(world->scratch, &search->summaries) =
            (vl_island_summary){.first_link = VL_NONE,
                                .bounds = VL_EMPTY_AABB,
                                .lightest = INFINITY,
                                .weakest = INFINITY,
                                .weakest_stacked = INFINITY,
                                .low = INFINITY,
                                .high = -INFINITY};
    }
    search->summary_of.items[index] = search->summary_of.items[parent];
    return vl_summary_of(search, index);
}

typedef void link_visitor(vl_world *world, vl_island_search *search,
                          const vl_contact_constraint *link);

static inline void each_contact(vl_world *world, vl_island_search *search, link_visitor *visit)
{
    const vl_narrow_phase *phase = world->body_work->narrow_phase;
    for (uint32_t i = 0; i < phase->chunks.count; i++) {
        const vl_contact_chunk *chunk = &phase->chunks.items[i];
        for (uint32_t k = 0; k < chunk->constraint_count; k++)
            if (chunk->constraints[k].linked) visit(world, search, &chunk->constraints[k]);
    }
}

// As contact constraints: against a dynamic body if they join two that are awake.
static inline void each_joint(vl_world *world, vl_island_search *search, link_visitor *visit)
{
    for (uint32_t i = 0; i < search->joints.count; i++) {
        const uint32_t *bodies = search->joints.items[i].bodies, first = bodies[0] == 0;
        visit(
            world, search,
            &(vl_contact_constraint){.bodies = {bodies[first], bodies[!first]},
                                     .welded = !(search->joints.items[i].traits & VL_JOINT_MOVABLE),
                                     .against = bodies[!first] ? VL_DYNAMIC : VL_STATIC});
    }
}

static void join(vl_world *world, vl_island_search *search, const vl_contact_constraint *link)
{
    (void)world;
    search->link_kinds.items[link->bodies[0]] |=
        VL_ANY_LINK |
        (VL_STATIC_LINK | VL_GRIPPING_LINK * !link->slippery) * (link->against == VL_STATIC) |
        VL_ABRUPT_LINK * link->abrupt | VL_DEEP_LINK * link->deep | VL_DRIVEN_LINK * link->driven |
        VL_JOLTED_LINK * link->jolted | VL_ASKEW_LINK * link->askew;
    if (link->against != VL_DYNAMIC) return;
    search->link_kinds.items[link->bodies[1]] |= VL_ANY_LINK | VL_ASKEW_LINK * link->askew;
    search->link_counts.items[link->bodies[0]]++;
    search->link_counts.items[link->bodies[1]]++;
    vl_unite(search->islands.items, link->bodies[0], link->bodies[1]);
}

static bool is_soft_jointed(const vl_island_search *search, uint32_t index)
{
    const uint32_t root = search->mechanisms.items[index];
    return root > 0 && vl_mechanism_is_soft(search, root);
}

static bool is_hub(const vl_island_search *search, uint32_t index)
{
    return search->link_counts.items[index] > MANY_LINKS && !is_soft_jointed(search, index);
}

static void list_bodies(vl_world *world, vl_island_search *search)
{
    for (uint32_t i = search->next.count; i-- > 1;) {
        const unsigned kinds = search->link_kinds.items[i];
        if (!kinds) continue;
        vl_island_summary *s = add_to_island(world, search, i);
        search->next.items[i] = s->first;
        s->is_grounded |= kinds & VL_STATIC_LINK;
        s->grounded_count += (kinds & VL_STATIC_LINK) && !search->mechanisms.items[i];
        s->has_grip |= kinds & VL_GRIPPING_LINK;
        s->is_abrupt |= kinds & VL_ABRUPT_LINK;
        s->is_driven |= kinds & VL_DRIVEN_LINK;
        s->has_stale_forces |= kinds & VL_JOLTED_LINK;
        s->is_deep |= kinds & VL_DEEP_LINK;
        s->has_hub |= is_hub(search, i);
        search->places.items[i] = ++s->count;
        s->first = i;
        if (search->sizes.items[i] == 0) continue;
        if (vl_mechanism_is_soft(search, i)) {
            s->has_soft_joints = true;
            s->has_net |= vl_mechanism_is_net(search, i);
            continue;
        }
        if (vl_is_machine(search, i)) s->machine_bodies += search->sizes.items[i];
        if (search->sizes.items[i] <= s->mechanism_size) continue;
        s->mechanism = i;
        s->mechanism_size = search->sizes.items[i];
    }
}

static void note_bearer(const vl_island_search *search, vl_island_summary *s)
{
    for (uint32_t i = s->first; i > 0; i = search->next.items[i])
        if (search->mechanisms.items[i] == s->mechanism)
            s->mechanism_links += search->link_counts.items[i];
    s->is_on_mechanism =
        vl_mechanism_has_loops(search, s->mechanism) || s->mechanism_links > 4 * s->grounded_count;
}

static void note_link(vl_world *world, vl_island_search *search, const vl_contact_constraint *link)
{
    vl_island_summary *s = vl_summary_of(search, link->bodies[0]);
    if (s->needs_links) vl_summarise_link(world, search, s, link);
}

static void note_driver(vl_world *world, vl_island_search *search,
                        const vl_contact_constraint *link)
{
    if (!link->driven && link->against != VL_KINEMATIC) return;
    vl_island_summary *s = vl_summary_of(search, link->bodies[0]);
    if (!s->is_driven) return;
    const bool is_sole = link->against == VL_KINEMATIC && link->bodies[1] > 0 &&
                         (s->driver == 0 || s->driver == link->bodies[1]) &&
                         !vl_either_conveys(vl_listed_body(world, link->bodies[0]),
                                            vl_listed_body(world, link->bodies[1]));
    s->driver = is_sole ? link->bodies[1] : VL_NONE;
}

// The island solver finds its forces afresh, but the soft solver would give the jolt again in each
// substep. Under a mechanism that has just whipped, any force may be that of a jolt.
static bool was_whipped(const vl_island_summary *s)
{
    return s->is_on_mechanism && s->was_taken && s->tumbling > VL_FEW_STIRRING;
}

static void forget_jolt(vl_world *world, vl_island_search *search,
                        const vl_contact_constraint *link)
{
    (void)world;
    const vl_island_summary *s = vl_summary_of(search, link->bodies[0]);
    if (!s->has_stale_forces || !(link->jolted || was_whipped(s))) return;
    for (unsigned solved = link->solved; solved; solved &= solved - 1)
        vl_forget_forces(&link->manifolds[__builtin_ctz(solved)]);
}

// The lists go in order of index, so a mechanism's root comes last. `places` holds their heads.
static void list_mechanisms(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    for (uint32_t i = s->first; i > 0; i = search->next.items[i])
        search->places.items[i] = 0;
    for (uint32_t i = s->first, next; i > 0; i = next) {
        next = search->next.items[i];
        const uint32_t root = search->mechanisms.items[i];
        if (root == 0 || vl_mechanism_is_soft(search, root)) continue;
        search->next.items[i] = search->places.items[root];
        search->places.items[root] = i;
        if (i == root) *vl_array_push(world->scratch, &search->embedded) = root;
    }
}

// A mechanism that bears many may be as stiff as one body, and so counts as a hub.
static void list_hubs(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    const bool has_deck = s->is_on_mechanism && s->mechanism_links > MANY_LINKS;
    for (uint32_t i = s->first; i > 0 && (s->has_hub || has_deck); i = search->next.items[i])
        if (is_hub(search, i) || (has_deck && search->mechanisms.items[i] == s->mechanism))
            *vl_array_push(world->scratch, &search->hubs) = i;
}

static void list_for_soft_solver(vl_world *world, vl_island_search *search, vl_island_summary *s)
{
    s->rate = vl_max(VL_SOFT_RATE, s->has_net ? vl_survey_net(world, search, s->first)
                                              : vl_pile_rate(world, search, s));
    search->soft_rate = vl_max(search->soft_rate, s->rate);
    if (s->count > search->largest_pile) search->largest_pile = s->count;
    list_hubs(world, search, s);
    if (vl_pile_is_rigid(world, s)) {
        search->rigid_passes = vl_max(search->rigid_passes, vl_pile_passes(s));
        for (uint32_t i = s->first; i > 0; i = search->next.items[i])
            *vl_array_push(world->scratch, &search->rigid) = i;
    }
    if (vl_pile_may_rebound(s)) {
        *vl_array_push(world->scratch, &search->heaps) = s->driver;
        for (uint32_t i = s->first; i > 0; i = search->next.items[i])
            *vl_array_push(world->scratch, &search->heaps) = i;
        *vl_array_push(world->scratch, &search->heaps) = 0;
    }
    if (s->mechanism) list_mechanisms(world, search, s);
}

static void note_settings(vl_island_search *search, const vl_island_summary *s)
{
    const bool is_pile = s->count > (s->has_soft_joints ? VL_EXACT_BODIES : VL_PILE_BODIES);
    const bool is_adrift = s->is_grounded ? !s->has_grip && s->count > VL_FEW_BODIES : is_pile;
    const bool is_carried = !s->has_soft_joints && (s->mechanism || s->has_hub || is_adrift);
    if (is_pile && s->is_grounded && !s->has_soft_joints && !is_carried) return;
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const uint32_t root = search->mechanisms.items[i];
        const bool in_net = root > 0 && vl_mechanism_is_net(search, root);
        search->settings.items[i] =
            VL_IN_PILE * is_pile | VL_UNGROUNDED * (is_pile && !s->is_grounded) |
            VL_AMONG_JOINTS * s->has_soft_joints | VL_WITH_NET * s->has_net | VL_IN_NET * in_net |
            VL_CARRIED * is_carried | VL_ON_MECHANISM * s->is_on_mechanism;
    }
}

static void start_search(vl_world *world, vl_island_search *search)
{
    const uint32_t count = world->state->bodies->moving.count + 1;
    vl_indices *const arrays[] = {&search->islands,    &search->mechanisms, &search->summary_of,
                                  &search->sizes,      &search->places,     &search->next,
                                  &search->link_counts};
    for (unsigned i = 0; i < vl_count_of(arrays); i++)
        vl_array_resize(world->scratch, arrays[i], count);
    vl_array_resize(world->scratch, &search->link_kinds, count);
    for (uint32_t i = 0; i < count; i++) {
        search->islands.items[i] = i;
        search->link_kinds.items[i] = 0;
        search->mechanisms.items[i] = search->sizes.items[i] = search->link_counts.items[i] = 0;
    }
    search->summaries.count = search->links.count = search->heaps.count = 0;
    search->whole.count = search->embedded.count = search->rigid.count = search->hubs.count = 0;
}

// The soft solver keeps its colouring unless they change. `sizes` is free to make them in.
static void set_groups(vl_world *world, vl_island_search *search)
{
    const vl_indices old = search->groups;
    search->groups = search->sizes;
    search->sizes = old;
    uint32_t *groups = search->groups.items;
    memset(groups, 0, search->groups.count * sizeof *groups);
    for (uint32_t k = 0; k < search->rigid.count; k++)
        groups[search->rigid.items[k]] = VL_RIGID_GROUP;
    const vl_indices *const lists[] = {&search->whole, &search->embedded};
    for (unsigned list = 0; list < vl_count_of(lists); list++)
        for (uint32_t k = 0; k < lists[list]->count; k++)
            for (uint32_t i = lists[list]->items[k]; i > 0; i = search->next.items[i])
                groups[i] = lists[list]->items[k];
    world->body_work->narrow_phase->changed |=
        old.count != search->groups.count ||
        memcmp(old.items, groups, old.count * sizeof *groups) != 0;
}

void vl_islands_find(vl_world *world)
{
    vl_island_search *search = world->body_work->island_search;
    start_search(world, search);
    vl_mechanisms_find(world, search);
    each_contact(world, search, join);
    vl_mask_axis_locks(world, search);
    list_bodies(world, search);
    vl_island_summary *all = search->summaries.items, *end = all + search->summaries.count;
    bool any_needs_links = false, any_driven = false;
    for (vl_island_summary *s = all; s < end; s++) {
        if (s->mechanism && vl_others_in(s) > 0) note_bearer(search, s);
        s->needs_links = vl_summarise_bodies(world, search, s);
        any_needs_links |= s->needs_links;
        any_driven |= s->is_driven && vl_pile_may_rebound(s);
    }
    if (any_driven) each_contact(world, search, note_driver);
    if (any_needs_links) {
        each_contact(world, search, note_link);
        each_joint(world, search, note_link);
    }
    vl_judge_crowding(world, search);
    search->soft_rate = VL_SOFT_RATE;
    search->has_net = false;
    search->largest_pile = 0;
    search->rigid_passes = 0;
    vl_array_resize(world->scratch, &search->settings, search->next.count);
    for (uint32_t i = 0; i < search->settings.count; i++)
        search->settings.items[i] = search->link_kinds.items[i] ? VL_IN_PILE : 0;
    bool any_stale = false;
    for (vl_island_summary *s = all; s < end; s++) {
        note_settings(search, s);
        search->has_net |= s->has_net;
        if (vl_is_taken_whole(world, search, s)) {
            *vl_array_push(world->scratch, &search->whole) = s->first;
            s->has_stale_forces = false;
            continue;
        }
        list_for_soft_solver(world, search, s);
        s->has_stale_forces |= was_whipped(s);
        any_stale |= s->has_stale_forces;
    }
    if (any_stale) each_contact(world, search, forget_jolt);
    set_groups(world, search);
    vl_list_soft_joints(world, search);
}
