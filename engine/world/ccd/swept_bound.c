#include "world/ccd/swept_bound.h"

#include "base/tolerances.h"
#include "geometry/collide/core.h"
#include "geometry/sweep/advance.h"
#include "geometry/sweep/safe_advance.h"

vl_swept_bound vl_swept_bound_of(const vl_world *world, uint32_t slot, double time)
{
    const vl_body *body = vl_body_at(world, slot);
    vl_segment still;
    const vl_path path = vl_body_path(world, slot, &still);
    const vl_segment *first = vl_path_segment(path, time), *last = &path.segments[path.count - 1];
    vl_swept_bound bound = {vl_arc_position(&first->centre, time - first->begin),
                            vl_arc_position(&last->centre, last->end - last->begin),
                            .radius =
                                body->angular_extent > 0 ? body->angular_extent : body->min_extent};
    for (const vl_segment *s = first; s <= last; s++) {
        const double begin = vl_max(s->begin, time);
        double deviation = 0;
        for (int end = 0; end < 2 && first != last; end++) {
            const double when = end ? s->end : begin;
            const vl_vec3 even = vl_lerp(bound.from, bound.to, (when - time) / (world->dt - time));
            deviation =
                vl_max(deviation, vl_distance(vl_arc_position(&s->centre, when - s->begin), even));
        }
        const double sag = vl_length(vl_arc_sag(&s->centre, s->end - s->begin));
        bound.deviation = vl_max(bound.deviation, deviation + sag);
        bound.turning += vl_turning_travel(body, s->rotation, s->spin) * (s->end - begin);
        bound.travel =
            vl_max(bound.travel,
                   body->segment_count == 1 ? body->travel : vl_segment_travel(world, body, s));
    }
    return bound;
}

static vl_vec3 relative_run(const vl_swept_bound *a, const vl_swept_bound *b)
{
    return vl_sub(vl_sub(a->to, a->from), vl_sub(b->to, b->from));
}

bool vl_swept_bounds_meet(const vl_swept_bound *a, const vl_swept_bound *b)
{
    const vl_vec3 start = vl_sub(a->from, b->from), run = relative_run(a, b);
    const double along = -vl_dot(start, run), square = vl_dot(run, run);
    const double fraction = along <= 0 ? 0 : (along >= square ? 1 : along / square);
    const vl_vec3 nearest = vl_add_scaled(start, run, fraction);
    const double near = a->deviation + a->radius + b->deviation + b->radius + VL_PART_GAP;
    return vl_dot(nearest, nearest) <= near * near;
}

double vl_swept_bounds_slip(const vl_swept_bound *a, const vl_swept_bound *b)
{
    return vl_length(relative_run(a, b)) + a->deviation + b->deviation + a->turning + b->turning;
}

/// A convex body on one segment of its path, seen along a fixed axis.
typedef struct profile {
    const vl_body *body;
    const vl_segment *segment;
    vl_vec3 axis;
} profile;

// How far along the axis it reaches.
static inline double reach_at(const profile *p, double time)
{
    const vl_segment *s = p->segment;
    const double t = time - s->begin, centre = vl_dot(p->axis, vl_arc_position(&s->centre, t));
    if (p->body->angular_extent == 0) return centre + p->body->shape.radius;
    const vl_vec3 axis = t > 0 ? vl_spun(p->axis, s->spin, vl_length(s->spin), -t) : p->axis;
    const vl_vec3 local = vl_unrotate(s->rotation, axis);
    return centre - vl_dot(local, s->local_centre) +
           vl_solid_height(&(vl_solid){.shape = &p->body->shape}, local);
}

// The most that any of its points accelerates against the axis.
static inline double bend_of(const profile *p)
{
    const vl_segment *s = p->segment;
    const vl_vec3 across = vl_cross(s->spin, p->axis);
    return sqrt(vl_dot(s->spin, s->spin) * vl_dot(across, across)) * p->body->angular_extent -
           vl_least_bend(&s->centre, p->axis, 0, s->end - s->begin);
}

// One conservative advance for each pair of segments, as derived in safe_advance.c.
double vl_separated_until(const vl_world *world, uint32_t first, uint32_t second, vl_vec3 axis,
                          double time)
{
    static const double LEVEL = VL_TOI_TOLERANCE / 2; // A sweep that starts there has arrived.
    vl_segment stills[2];
    const vl_path paths[] = {vl_body_path(world, first, &stills[0]),
                             vl_body_path(world, second, &stills[1])};
    profile a = {vl_body_at(world, first), .axis = axis};
    profile b = {vl_body_at(world, second), .axis = vl_neg(axis)};
    do {
        a.segment = vl_path_segment(paths[0], time);
        b.segment = vl_path_segment(paths[1], time);
        const double end = vl_min(a.segment->end, b.segment->end), span = end - time;
        const double clearance = -reach_at(&a, time) - reach_at(&b, time) - LEVEL;
        if (!(clearance > 0 && span > 0)) return time;
        const double final = -reach_at(&a, end) - reach_at(&b, end) - LEVEL;
        const double sag = vl_max(bend_of(&a) + bend_of(&b), 0) * span * span / 2;
        const double fraction = vl_safe_fraction(clearance, final, sag);
        if (fraction < 1) return time + fraction * span;
        time = end;
    } while (time < world->dt);
    return INFINITY;
}
