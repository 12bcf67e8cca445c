#include "world/ccd/swept_bound.h"

#include "base/tolerances.h"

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
