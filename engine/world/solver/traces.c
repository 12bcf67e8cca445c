// The bodies of an island with joints turn and swerve within a step, so the solver notes where
// each substep, or each stride of them, leaves them. One that has hardly left its chord gets a path
// of one segment even so.
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

static const double STRAIGHT = 4e-4; // m from its chord, which a free fall keeps to.
// rad from a steady turn. Up to this, its turns add as vectors closely enough for its anchors.
static const double SLIGHT_TURN = 0.005;

static unsigned row_count(const vl_solver *solver)
{
    return solver->substeps / solver->stride;
}

void vl_traces_reserve(vl_solver *solver)
{
    const vl_island_search *search = solver->world->body_work->island_search;
    const size_t count = search->soft_joints.count > 0 ? solver->bodies.count : 0;
    solver->traces.count = 0;
    vl_array_resize(solver->world->scratch, &solver->traces, count * row_count(solver));
}

void vl_traces_record(const vl_solver *solver, uint32_t begin, uint32_t end, unsigned substep)
{
    if (solver->traces.count == 0 || substep % solver->stride != 0) return;
    const uint8_t *settings = solver->world->body_work->island_search->settings.items;
    vl_solver_body *row =
        &solver->traces.items[(size_t)(substep / solver->stride) * solver->bodies.count];
    for (uint32_t index = begin; index < end; index++)
        if (settings[index] & VL_AMONG_JOINTS) row[index] = solver->bodies.items[index];
}

static const vl_solver_body *trace_of(const vl_solver *solver, uint32_t index, unsigned row)
{
    return &solver->traces.items[(size_t)row * solver->bodies.count + index];
}

// As that row began, or at the end.
static vl_f32x8 shift_at(const vl_solver *solver, uint32_t index, unsigned row)
{
    return row < row_count(solver) ? trace_of(solver, index, row)->shift
                                   : solver->bodies.items[index].shift;
}

bool vl_trace_is_curved(const vl_solver *solver, uint32_t index, const vl_mat3 *root, double extent)
{
    const vl_f32x8 whole = solver->bodies.items[index].shift;
    vl_f32x8 furthest = {0};
    for (unsigned k = 1; k < row_count(solver); k++) {
        const vl_f32x8 off = shift_at(solver, index, k) - whole * ((float)k / row_count(solver));
        const vl_f32x8 square = off * off;
        for (int i = 0; i < 8; i++)
            furthest[i] = square[i] > furthest[i] ? square[i] : furthest[i];
    }
    const vl_vec3 line = vl_linear_part(&furthest), turns = vl_angular_part(&furthest);
    const double turn =
        sqrt(turns.x * vl_dot(root->x, root->x) + turns.y * vl_dot(root->y, root->y) +
             turns.z * vl_dot(root->z, root->z));
    return sqrt(line.x + line.y + line.z) + turn * extent > STRAIGHT || turn > SLIGHT_TURN;
}

// What mending has moved is left as a jump to the next segment, or an impact would take it for
// speed. Over a stride, a jump would be all that the speed has changed by.
void vl_trace_segments(const vl_solver *solver, uint32_t index, const vl_body *body,
                       vl_vec3 correction, vl_arena *arena, vl_segments *segments,
                       vl_body_state *state)
{
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
    const double dt = solver->world->dt, count = row_count(solver);
    for (unsigned k = 0; k < row_count(solver); k++) {
        const vl_f32x8 move = shift_at(solver, index, k + 1) - shift_at(solver, index, k);
        const vl_vec3 shift = vl_add_scaled(vl_linear_part(&move), correction, 1 / count);
        vl_f32x8 mean = trace_of(solver, index, k)->velocity;
        if (solver->stride > 1) mean = move * (float)(count / dt);
        const vl_vec3 velocity = vl_add_scaled(vl_linear_part(&mean), correction, 1 / dt);
        const vl_vec3 turn = vl_mat3_apply(&root, vl_angular_part(&move));
        *vl_array_push(arena, segments) =
            (vl_segment){.begin = dt * k / count,
                         .end = k + 1 == row_count(solver) ? dt : dt * (k + 1) / count,
                         .centre = {state->centre, velocity, VL_ZERO, VL_ZERO},
                         .rotation = state->rotation,
                         .spin = vl_mat3_apply(&root, vl_angular_part(&mean)),
                         .local_centre = body->local_centre};
        state->centre = vl_add(state->centre, shift);
        state->rotation = vl_quat_spun(state->rotation, turn, 1);
    }
}
