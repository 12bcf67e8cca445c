// The direct solver. An active-set method nearly always finishes in a step or two, from the last
// solution. When it does not, a method of multipliers takes over, which needs about a dozen.
#include "world/constraints/newton.h"

#include <string.h>

// A row is solved to within this, m/s or rad/s, plus a share of the greatest error at the start. A
// stale guess can make that error far greater than any real speed, so it counts only up to a point.
static const double TOLERANCE = 1e-6, RELATIVE_TOLERANCE = 1e-5, GREATEST_ERROR = 10;
static const double ROUGH_TOLERANCE = 3e-5, ROUGH_RELATIVE_TOLERANCE = 3e-3; // For multipliers.
static const double FRICTION_TOLERANCE = 1e-3;                               // Of its limit.

VL_LANES_INLINE vl_f64x4 residual_of_single(const vl_wide_row *row)
{
    const vl_f64x4 inverse_mass = row->inverse_mass + row->compliance;
    const vl_f64x4 wanted =
        row->impulse - (row->error + row->compliance * row->impulse) / inverse_mass;
    return vl_x4_abs(vl_within_bounds(row, wanted) - row->impulse) * inverse_mass;
}

VL_LANES_INLINE vl_f64x4 residual_of_friction(const vl_wide_row *group)
{
    const vl_f64x4 inverse_mass = group->inverse_mass + group->compliance;
    const vl_vec3x4 impulse = VL_OF_GROUP(group, impulse);
    const vl_vec3x4 error =
        vl_vec3x4_add_scaled(VL_OF_GROUP(group, error), impulse, group->compliance);
    const vl_vec3x4 wanted = vl_vec3x4_add_scaled(impulse, error, -1 / inverse_mass);
    const vl_f64x4 change =
        vl_vec3x4_largest(vl_vec3x4_sub(vl_within_radius(wanted, group->limit), impulse));
    const vl_f64x4 allowed = vl_x4_select(vl_outside_radius(wanted, group->limit),
                                          FRICTION_TOLERANCE * group->limit, vl_x4_of(0));
    return (change - allowed) * inverse_mass;
}

VL_LANES_INLINE void find_residual_lanes(const vl_system *system, double *residual)
{
    vl_f64x4 most = {0};
    VL_EACH_SINGLE (system, row)
        most = vl_x4_max(most, residual_of_single(row));
    VL_EACH_FRICTION (system, group)
        most = vl_x4_max(most, residual_of_friction(group));
    // A NaN in any lane comes through the sum.
    *residual = isnan(most[0] + most[1] + most[2] + most[3])
                    ? INFINITY
                    : vl_max(vl_max(most[0], most[1]), vl_max(most[2], most[3]));
}

VL_LANES_DISPATCH(find_residual, find_residual_lanes, (const vl_system *system, double *residual),
                  (system, residual))

double vl_newton_residual(const vl_system *system)
{
    double residual = 0;
    find_residual(system, &residual);
    return residual;
}

void vl_newton_go_back(vl_system *system)
{
    memcpy(system->velocities.items, system->first_velocities.items,
           system->velocities.count * sizeof(vl_vec6));
    VL_EACH_ROW (system, row) {
        row->error = row->first_error;
        row->impulse = row->first_impulse;
    }
    vl_newton_find_limits(system);
}

VL_LANES_INLINE void move_lanes(vl_system *system, double fraction)
{
    for (uint32_t i = 1; i < system->steps.count; i++)
        vl_vec6_add(&system->velocities.items[i], &system->steps.items[i], fraction);
    VL_EACH_ROW (system, row) {
        row->error += vl_x4_of(fraction) * row->slope;
        row->impulse += vl_x4_of(fraction) * row->change;
    }
}

VL_LANES_DISPATCH(move, move_lanes, (vl_system * system, double fraction), (system, fraction))

void vl_newton_move(vl_system *system, double fraction)
{
    move(system, fraction);
    vl_newton_find_limits(system);
}

static vl_outcome solve_from(vl_system *system, double residual)
{
    const double error = vl_min(residual, GREATEST_ERROR);
    const double tolerance = (TOLERANCE + error * RELATIVE_TOLERANCE) / system->fineness;
    if (vl_solve_active_set(system, tolerance, residual)) return VL_SOLVED;
    const double rough = ROUGH_TOLERANCE + error * ROUGH_RELATIVE_TOLERANCE;
    return vl_solve_multipliers(system, rough, residual) ? VL_NEAR : VL_UNFINISHED;
}

vl_outcome vl_newton_solve(vl_system *system)
{
    vl_newton_load(system);
    system->work += system->rows.count;
    const double residual = vl_newton_residual(system);
    if (residual <= TOLERANCE / system->fineness) return VL_SOLVED;
    if (!isfinite(residual)) return VL_UNFINISHED;
    const uint32_t count = system->velocities.count;
    vl_array_resize(system->arena, &system->steps, count);
    vl_array_resize(system->arena, &system->first_velocities, count);
    memcpy(system->first_velocities.items, system->velocities.items, count * sizeof(vl_vec6));
    vl_newton_assemble(system);
    const vl_outcome outcome = solve_from(system, residual);
    vl_newton_store(system);
    return outcome;
}
