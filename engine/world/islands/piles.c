#include "world/islands/piles.h"

// Soft contacts would ring if a pile were jolted, or were given its weight all at once. The passes
// that prevent it go with its layers, and in a heap that is astir they would not converge.
bool vl_pile_is_rigid(const vl_world *world, const vl_island_summary *s)
{
    static const double MOST_WORK = 6e5;    // Layers times bodies.
    static const double FAINT_JOLT = 0.015; // m/s, if all of the pile shared it.
    if (s->count <= VL_FEW_BODIES || s->has_soft_joints || s->is_deep ||
        s->stirring > VL_FEW_STIRRING || s->astray > VL_FEW_STIRRING)
        return false;
    return vl_layers_of(world, s) * s->count < MOST_WORK &&
           (!s->was_soft || s->was_jolted || s->jolt > s->mass * FAINT_JOLT * FAINT_JOLT);
}

// There must be a frame in which all that holds it is still.
bool vl_pile_may_rebound(const vl_island_summary *s)
{
    static const double MASS_RATIO = 4; // To the mean.
    if (s->is_driven && (s->is_grounded || s->mechanism || s->driver == VL_NONE)) return false;
    return !s->has_soft_joints && s->count <= VL_LARGEST_HEAP &&
           (s->count > VL_FEW_BODIES || s->heaviest * s->count > MASS_RATIO * s->mass);
}

// What rings converges in about six for each body across, and a jolt takes a few solutions.
// Friction may take far longer to settle, but that does not show. A heavy body slows it like a
// longer pile.
double vl_pile_passes(const vl_island_summary *s)
{
    const vl_vec3 size = vl_sub(s->bounds.high, s->bounds.low);
    const double across = 1 + vl_max(size.x, vl_max(size.y, size.z)) * s->count / s->thickness;
    return 32 * sqrt(across * (across + s->heaviest * s->count / s->mass));
}

// A soft contact's give goes with the square of the substep. These say how many times shorter than
// usual that should be.

// Small bodies are to give by no greater share of their size.
static double for_extent(double min_extent)
{
    enum { MOST_TIMES = 6 };
    static const double USUAL_EXTENT = 0.1; // m
    return vl_min(floor(sqrt(USUAL_EXTENT / min_extent)), MOST_TIMES);
}

static double for_size(const vl_world *world, const vl_island_search *search,
                       const vl_island_summary *s)
{
    enum { SAMPLE = 32 };
    double sum = 0;
    int count = 0;
    for (uint32_t i = s->first; i > 0 && count < SAMPLE; i = search->next.items[i], count++)
        sum += vl_listed_body(world, i)->min_extent;
    return for_extent(sum / count);
}

// A stack is not to buckle, as a column on springs does when its layers times its sag reach 3. In a
// heap, a column is to press in by only a share of any body's size. That must not depend on whether
// it stands: the change would unsettle it, and it might never come to rest. But a far heavier body
// would rebound from stiff springs, so those wait until it has stopped.
static void find_strengths(const vl_world *world, vl_island_summary *s)
{
    static const double MOST_FOR_STACK = 0.6, MOST_FOR_HEAP = 0.003;
    static const double FAR_HEAVIER = 16; // Than the mean.
    const double layers = vl_layers_of(world, s);
    const double strength = vl_sag_of(world, s) * s->weakest; // At which it would sag by 1.
    const double for_stack = vl_stands(s) ? layers * strength / MOST_FOR_STACK : 0;
    const bool bears_heavy = s->heaviest * s->count > FAR_HEAVIER * s->mass;
    s->heap_strength = bears_heavy ? for_stack : strength / layers / MOST_FOR_HEAP;
    s->stack_strength = vl_max(for_stack, s->heap_strength);
}

static double for_load(const vl_world *world, const vl_island_summary *s)
{
    static const double BUDGET = 2.5e6; // Bodies times substeps a second.
    static const double JOINTED_COST = 50;
    const double cost =
        world->state->bodies->awake.count + JOINTED_COST * world->body_work->jointed.count;
    return vl_min(
        sqrt(vl_max(s->stack_strength / s->weakest_stacked, s->heap_strength / s->weakest)),
        floor(BUDGET / (VL_SOFT_RATE * cost)));
}

double vl_pile_rate(const vl_world *world, const vl_island_search *search, vl_island_summary *s)
{
    if (s->count <= VL_FEW_BODIES || s->has_soft_joints) return 0;
    find_strengths(world, s);
    return VL_SOFT_RATE * vl_max(for_size(world, search, s), for_load(world, s));
}

// A change of stiffness unsettles a heap, so a die that lands on one changes only its own contacts.
double vl_spring_rate(const vl_island_search *search, uint32_t index, const vl_body *body)
{
    const vl_island_summary *s = vl_summary_of(search, index);
    if (s->has_soft_joints) return INFINITY;
    if (s->rate == VL_SOFT_RATE) return VL_SOFT_RATE;
    const double strength =
        search->link_kinds.items[index] & VL_ASKEW_LINK ? s->heap_strength : s->stack_strength;
    const double times = sqrt(strength * body->inverse_mass / body->min_extent);
    return VL_SOFT_RATE *
           vl_clamp(vl_max(for_extent(body->min_extent), times), 1, s->rate / VL_SOFT_RATE);
}
