// What the choice of a solver needs to know about an island.
#pragma once

#include "world/bodies/narrow_phase.h"
#include "world/islands/island_search.h"

/// These count the bodies besides its largest mechanism. Up to the first, the island solver takes
/// an island for the least reason, and past the second never.
enum { VL_FEW_BODIES = 8, VL_MANY_BODIES = 400 };

/// Of a larger one that is astir, only a part is summarised.
enum { VL_LARGEST_HEAP = 3000 };

/// So many bodies may stir in an island that is otherwise at rest.
enum { VL_FEW_STIRRING = 3 };

typedef struct vl_island_summary {
    uint32_t first, first_link; ///< The heads of its lists.
    uint32_t count, stirring, tumbling;
    uint32_t link_count;                ///< In its list.
    uint32_t sloped_count;              ///< Of those, if it has a mechanism or was not soft.
    uint32_t mechanism, mechanism_size; ///< Its largest that the soft solver cannot take.
    uint32_t machine_bodies;            ///< In all of its mechanisms that are vl_is_machine().
    uint32_t mechanism_links;           ///< Its largest one's contacts with dynamic bodies.
    uint32_t grounded_count;            ///< Of its loose bodies, those near something static.
    bool has_soft_joints, has_net, has_hub, is_grounded, has_grip, is_driven;
    bool is_on_mechanism; ///< That one has loops, like a bridge, or bears far more than the ground.
    /// The solver index of the one kinematic body that drives it, or else 0, or VL_NONE if it has
    /// several or a conveyor. Only where that decides whether it may rebound.
    uint32_t driver;
    bool has_stale_forces; ///< A jolt's, from which the soft solver must not start.
    bool needs_links;      ///< vl_summarise_bodies()
    bool was_soft;         ///< The soft solver has had one of its bodies where it is now.
    bool was_taken, was_jolted, turns, on_curve, is_abrupt, is_deep, is_costly;
    /// Its bodies by velocity, to within VL_JOLT_SPEED; and how many fit in none of those.
    struct {
        vl_vec3 velocity;
        double mass;
    } blocks[3];
    uint32_t block_count, astray;
    vl_aabb bounds; ///< Of its bodies' positions.
    double mass, lightest, heaviest, low, high;
    double heaviest_borne;  ///< That lies on another. Likewise only then.
    double thickness;       ///< Of all its bodies together, m.
    double weakest;         ///< The least product of mass and min extent.
    double weakest_stacked; ///< Likewise, of those with no VL_ASKEW_LINK.
    double busiest;         ///< The most contacts for its mass of any body that has many, 1/kg.
    double jolt;            ///< Twice the energy with which abrupt contacts stop much of it, J.
    /// The `weakest` that would do in the usual substeps: for a body in a stack, and in a heap.
    double stack_strength, heap_strength;
    double rate; ///< The substeps a second that it needs of the soft solver.
} vl_island_summary;

/// For a body that has links.
static inline vl_island_summary *vl_summary_of(const vl_island_search *search, uint32_t index)
{
    return &search->summaries.items[search->summary_of.items[index]];
}

/// Adds what its bodies tell, or for a large one only enough to show that it does not stand. False
/// if its links need not be added.
bool vl_summarise_bodies(const vl_world *world, const vl_island_search *search,
                         vl_island_summary *s);
void vl_summarise_link(vl_world *world, vl_island_search *search, vl_island_summary *s,
                       const vl_contact_constraint *link);

static inline vl_body *vl_listed_body(const vl_world *world, uint32_t index)
{
    return vl_body_at(world, world->state->bodies->moving.items[index - 1]);
}

static inline uint32_t vl_others_in(const vl_island_summary *s)
{
    return s->count - s->mechanism_size;
}

/// Whether it has few enough bodies in machines for those not to count as a heap.
static inline bool vl_has_few_machines(const vl_island_summary *s)
{
    enum { MOST = 200 };
    return s->machine_bodies <= MOST;
}

static inline bool vl_moves_as_one(const vl_island_summary *s)
{
    return s->block_count == 1;
}

/// Otherwise it is falling down, or being stirred.
static inline bool vl_stands(const vl_island_summary *s)
{
    return s->tumbling <= VL_FEW_STIRRING || s->tumbling <= s->count / 32;
}

/// How many bodies high it is.
double vl_layers_of(const vl_world *world, const vl_island_summary *s);
/// How far it would give in all on soft contacts, in min extents of its thinnest body.
double vl_sag_of(const vl_world *world, const vl_island_summary *s);
