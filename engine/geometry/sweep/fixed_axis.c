// One conservative advance for each pair of segments, as derived in safe_advance.c.
#include "geometry/sweep/fixed_axis.h"

#include "geometry/collide/core.h"
#include "geometry/sweep/advance.h"
#include "geometry/sweep/safe_advance.h"

/// A convex shape on one segment of its path, seen along the axis towards the other.
typedef struct profile {
    const vl_shape *shape;
    const vl_segment *segment;
    vl_vec3 axis;
} profile;

// How far along the axis it reaches.
static inline double reach_at(const profile *p, double time)
{
    const vl_segment *s = p->segment;
    const double t = time - s->begin;
    const vl_vec3 axis = t > 0 ? vl_spun(p->axis, s->spin, vl_length(s->spin), -t) : p->axis;
    const vl_vec3 local = vl_unrotate(s->rotation, axis);
    return vl_dot(p->axis, vl_arc_position(&s->centre, t)) - vl_dot(local, s->local_centre) +
           vl_convex_height(p->shape, local);
}

// The most that any point of its core accelerates against the axis.
static inline double bend_of(const profile *p)
{
    const vl_segment *s = p->segment;
    const double core = p->shape->type == VL_SPHERE ? 0 : vl_shape_max_extent(p->shape);
    const vl_vec3 across = vl_cross(s->spin, p->axis);
    return sqrt(vl_dot(s->spin, s->spin) * vl_dot(across, across)) *
               (core + vl_length(s->local_centre)) -
           vl_least_bend(&s->centre, p->axis, 0, s->end - s->begin);
}

double vl_separated_until(const vl_moving_shape *a, const vl_moving_shape *b, vl_vec3 axis,
                          double level, double from, double to)
{
    level += VL_TOI_TOLERANCE / 2; // A sweep that starts at this gap has arrived.
    do {
        const profile first = {a->shape, vl_path_segment(a->path, from), axis};
        const profile second = {b->shape, vl_path_segment(b->path, from), vl_neg(axis)};
        const double end = vl_min(vl_min(first.segment->end, second.segment->end), to);
        const double clearance = -reach_at(&first, from) - reach_at(&second, from) - level;
        if (!(clearance > 0 && end > from)) return from;
        const double final = -reach_at(&first, end) - reach_at(&second, end) - level;
        const double span = end - from, bend = vl_max(bend_of(&first) + bend_of(&second), 0);
        const double fraction = vl_safe_fraction(clearance, final, bend * span * span / 2);
        if (fraction < 1) return from + fraction * span;
        from = end;
    } while (from < to);
    return INFINITY;
}
