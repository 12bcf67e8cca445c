#include "geometry/steady.h"

#include "geometry/advance.h"

bool vl_steady_of(const vl_shape *shape, vl_path path, vl_steady *steady)
{
    const vl_segment *s = path.segments;
    if (shape->type > VL_BOX || path.count > 1 || !vl_is_zero(s->spin) ||
        !vl_is_zero(s->centre.acceleration) || !vl_is_zero(s->centre.jerk))
        return false;
    steady->axes = vl_mat3_of(s->rotation);
    steady->position = vl_add_scaled(s->centre.position, s->centre.velocity, -s->begin);
    steady->velocity = s->centre.velocity;
    steady->half = shape->half;
    steady->radius = shape->radius;
    return true;
}

/// The plane of a face is a separating plane too, so the sphere can go at once to the last of the
/// three that it must cross. Most touches with a box are there.
static inline double face_time(double position, double velocity, double acceleration, double jerk,
                               double extent, double duration)
{
    const double room = vl_max(fabs(position) - extent, 0), side = copysign(1, position);
    const double slope = side * velocity;
    const double bend = side * acceleration + vl_min(side * jerk, 0) * duration;
    // Never later than vl_first_root(), and without its branches, which nothing could predict here.
    const double root = sqrt(vl_max(slope * slope - 2 * bend * room, 0));
    return 2 * room / (vl_max(root - slope, 1e-100) + 1e-15 * fabs(slope));
}

static inline double beyond(double position, double half)
{
    return position - vl_clamp(position, -half, half);
}

static inline vl_nearest nearest_to(const vl_steady *steady, vl_vec3 point)
{
    const vl_vec3 half = steady->half;
    const vl_vec3 out = {beyond(point.x, half.x), beyond(point.y, half.y), beyond(point.z, half.z)};
    const double distance = vl_length(out);
    if (distance > 1e-12) return (vl_nearest){distance, vl_scale(out, 1 / distance)};
    return vl_convex_nearest(&(vl_shape){.type = VL_BOX, .half = half}, point);
}

bool vl_sweep_steady(const vl_sweep *sweep, const vl_steady *steady, vl_touch *touch)
{
    const vl_mat3 *axes = &steady->axes;
    const vl_vec3 centre = vl_add_scaled(steady->position, steady->velocity, sweep->begin);
    const vl_vec3 jerk = sweep->arc.jerk;
    const vl_arc arc = {
        vl_mat3_apply_transposed(axes, vl_sub(sweep->arc.position, centre)),
        vl_mat3_apply_transposed(axes, vl_sub(sweep->arc.velocity, steady->velocity)),
        vl_mat3_apply_transposed(axes, sweep->arc.acceleration),
        vl_is_zero(jerk) ? VL_ZERO : vl_mat3_apply_transposed(axes, jerk),
    };
    const double duration = sweep->end - sweep->begin, radii = sweep->radius + steady->radius;
    const double skin = vl_skin(sweep->arc.position, centre, arc.velocity, sweep->end);

    double t = 0;
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++)
        t = vl_max(t, face_time(vl_component(arc.position, a), vl_component(arc.velocity, a),
                                vl_component(arc.acceleration, a), vl_component(arc.jerk, a),
                                vl_component(steady->half, a) + radii + skin / 2, duration));

    for (int steps = 0; t <= duration; steps++) {
        const vl_nearest nearest = nearest_to(steady, vl_arc_position(&arc, t));
        const vl_vec3 velocity = vl_arc_velocity(&arc, t);
        const double gap = nearest.distance - radii, slope = vl_dot(nearest.normal, velocity);
        const bool touches =
            gap <= skin && vl_is_touch(gap, slope, velocity, sweep->overlap_counts);
        if (touches || steps == VL_MAX_ADVANCES) {
            touch->time = vl_min(sweep->begin + t, sweep->end);
            touch->normal = vl_mat3_apply(axes, nearest.normal);
            touch->gap = gap;
            touch->from_behind = false;
            touch->gave_up = !touches;
            return true;
        }
        if (t == duration) break;
        t += vl_first_root(vl_room_in(gap, skin), slope,
                           vl_least_bend(&arc, nearest.normal, t, duration));
    }
    return false;
}
