// A blow, or a far heavier body, presses a heap's soft contacts in, and one relaxing pass cannot
// take back the speed with which they push it out again. But inelastic contacts leave nothing
// moving the way that they have pushed it. So where a heap as a whole does, a share of their
// impulses is taken back. One share for all keeps its momentum.
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

static bool is_embedded(const vl_solver *solver, uint32_t index)
{
    return solver->roles.items[index] == VL_ROLE_EMBEDDED;
}

// Where the step has taken it, with the velocities that it began with.
static vl_body_state end_of(const vl_solver *solver, uint32_t index)
{
    vl_body_state state = solver->world->body_work->start_states.items[index - 1].start;
    state.centre = vl_add(state.centre, vl_linear_part(&solver->bodies.items[index].shift));
    return state;
}

// Against the kinematic body that carries it, if any.
static vl_f32x8 velocity_of(const vl_solver *solver, uint32_t index, uint32_t driver)
{
    vl_f32x8 velocity = solver->bodies.items[index].velocity;
    if (driver == 0) return velocity;
    const vl_body_state frame = end_of(solver, driver);
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
    vl_add_parts(&velocity, vl_neg(vl_velocity_at(&frame, end_of(solver, index).centre)),
                 vl_neg(vl_scaled_spin(&root, frame.spin)));
    return velocity;
}

// On the ground, what is not rising keeps its support. It would only water the share down.
static vl_f32x8 response_of(const vl_solver *solver, uint32_t index, uint32_t driver,
                            bool on_ground)
{
    if (is_embedded(solver, index)) return vl_embedded_response(solver, index);
    vl_f32x8 push = vl_solver_total_push(solver, index);
    const vl_vec3 down = vl_direction_or(solver->world->air.gravity, VL_ZERO);
    const double support = -vl_dot(vl_linear_part(&push), down);
    const vl_f32x8 velocity = velocity_of(solver, index, driver);
    if (on_ground && support > 0 && vl_dot(vl_linear_part(&velocity), down) >= 0)
        vl_add_parts(&push, vl_scale(down, support), VL_ZERO);
    return push;
}

// Of its contacts' impulse and a velocity. The mass for u is 1.
static double dot_impulse(const vl_solver *solver, uint32_t index, vl_f32x8 velocity)
{
    const vl_f32x8 v =
        velocity * (is_embedded(solver, index) ? vl_embedded_total_push(solver, index)
                                               : vl_solver_total_push(solver, index));
    return (v[0] + v[1] + v[2]) / solver->masses.items[index].inverse_mass + v[4] + v[5] + v[6];
}

// The slope is the impulses' product with the velocities. It falls by `curvature` for the whole of
// them, and the share is what brings it to zero. That can only take energy.
static void stop_rebound(const vl_solver *solver, uint32_t driver, const uint32_t *first,
                         const uint32_t *end)
{
    const vl_island_search *search = solver->world->body_work->island_search;
    const uint8_t *roles = solver->roles.items;
    double slope = 0, curvature = 0;
    bool on_ground = driver > 0;
    for (const uint32_t *i = first; i < end; i++) {
        if (roles[*i] != VL_ROLE_NONE)
            slope += dot_impulse(solver, *i, velocity_of(solver, *i, driver));
        on_ground |= !is_embedded(solver, *i) && (search->link_kinds.items[*i] & VL_STATIC_LINK);
    }
    for (const uint32_t *i = first; i < end && slope > 0; i++)
        if (roles[*i] != VL_ROLE_NONE)
            curvature += dot_impulse(solver, *i, response_of(solver, *i, driver, on_ground));
    const float share = curvature > 0 ? (float)vl_min(slope / curvature, 1) : 0;
    for (const uint32_t *i = first; i < end && share > 0; i++)
        if (roles[*i] != VL_ROLE_NONE)
            solver->bodies.items[*i].velocity -= share * response_of(solver, *i, driver, on_ground);
}

void vl_solver_stop_rebounds(const vl_solver *solver)
{
    const vl_indices *heaps = &solver->world->body_work->island_search->heaps;
    if (heaps->count > 0) vl_embedded_try_pushes(solver);
    for (const uint32_t *first = heaps->items, *end; first < heaps->items + heaps->count;
         first = end + 1) {
        const uint32_t driver = *first++;
        for (end = first; *end > 0;)
            end++;
        stop_rebound(solver, driver, first, end);
    }
}
