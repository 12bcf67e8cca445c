#include "geometry/sweep/time_of_impact.h"

#include <stddef.h>

#include "base/assert.h"
#include "geometry/collide/part_bound.h"
#include "geometry/shapes/child_boxes.h"
#include "geometry/sweep/advance.h"
#include "geometry/sweep/toi_query.h"

enum { MAX_HANDOVERS = 1024 };

/// Seconds past the end of an interval in which a touch may prove to be more than a graze, so that
/// one that begins just before the end is still timed exactly.
#define LOOKAHEAD 0.01
/// A touch that sinks this much more slowly than it began is no longer the same touch. Nor is one
/// that has slowed a little and turned past this cosine, as on the sharp foot of a ramp.
#define SLOWED 0.2
#define SLOWED_A_LITTLE 0.8
#define TURNED 0.8
/// In tolerances: a gap so far above that of a touch that parting is never taken for touching
/// again.
#define CLEAR 3

/// An interval of time in which each shape keeps to one segment.
typedef struct interval {
    const vl_shape *shapes[2];
    const vl_segment *segments[2];
    double from, to;
} interval;

/// How one shape moves in the frame of the other, over an interval.
typedef struct relative_motion {
    vl_pose poses[2]; ///< At the two ends.
    vl_vec3 centre;   ///< Its centre of mass, in its own frame.
    double span, host_rate, rate;
    double distance, speed, acceleration; ///< Bounds, between the two centres of mass.
} relative_motion;

typedef struct search {
    interval interval;
    const vl_impact_rules *rules;
    bool touching;
    /// The deepest that touching parts lay at the start, m; and what that was known to be before
    /// this interval. Sinking counts from there, however many segments it is spread over.
    double depth, known_depth;
    int outer;                 ///< Which shape's parts are listed first.
    relative_motion motion;    ///< Of that shape.
    const vl_part *outer_part; ///< The part of that shape whose partners are being listed.
    vl_part_bound bound;       ///< Of that part, over the interval.
    double travel;             ///< The furthest that any of it moves against the other shape, m.
    vl_impact impact;
} search;

static interval interval_at(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                            double to)
{
    interval s = {{a->shape, b->shape},
                  {vl_path_segment(a->path, from), vl_path_segment(b->path, from)},
                  from,
                  to};
    for (int i = 0; i < 2; i++)
        if (s.segments[i]->end > from) s.to = vl_min(s.to, s.segments[i]->end);
    return s;
}

/// `host` is the shape in whose frame it is.
static relative_motion relative_motion_of(const interval *s, int host)
{
    const vl_segment *own = s->segments[host], *other = s->segments[1 - host];
    const double span = s->to - s->from;
    const vl_arc a = vl_arc_from(&own->centre, s->from - own->begin);
    const vl_arc b = vl_arc_from(&other->centre, s->from - other->begin);
    relative_motion m = {
        .poses = {vl_pose_relative(vl_segment_pose(own, s->from), vl_segment_pose(other, s->from)),
                  vl_pose_relative(vl_segment_pose(own, s->to), vl_segment_pose(other, s->to))},
        .centre = other->local_centre,
        .span = span,
        .host_rate = vl_length(own->spin),
        .rate = vl_length(other->spin),
        .acceleration =
            vl_distance(a.acceleration, b.acceleration) + vl_distance(a.jerk, b.jerk) * span,
    };
    m.speed = vl_distance(a.velocity, b.velocity) + m.acceleration * span;
    m.distance = vl_distance(a.position, b.position) + m.speed * span;
    return m;
}

// How far a point, `offset` from the centre of mass, gets from the line between its two ends. In
// the host's frame it follows R^T d, whose second derivative is under
//
//     w^2 |d| + 2 w |d'| + |d''|.
static double sag_of(const relative_motion *m, double offset)
{
    const double distance = m->distance + offset, w = m->host_rate;
    const double bend = w * w * distance + 2 * w * (m->speed + m->rate * offset) + m->acceleration +
                        m->rate * m->rate * offset;
    return vl_min(bend * m->span * m->span / 8, 2 * distance);
}

static void record(search *s, vl_impact_kind kind, const vl_toi_query *query)
{
    if (s->impact.kind != VL_NO_IMPACT && query->time >= s->impact.time) return;
    s->impact.kind = kind;
    s->impact.time = query->time;
    s->impact.gap = query->gap;
    s->impact.part_a = query->parts[0].part->index;
    s->impact.part_b = query->parts[1].part->index;
}

static double deadline(const search *s)
{
    return s->impact.kind == VL_NO_IMPACT ? s->interval.to : s->impact.time;
}

// One step of Newton's method takes the last micrometre out of the time.
static void polish(vl_toi_query *query, double to)
{
    const double gap = query->gap.distance, closing = vl_toi_query_closing(query);
    if (gap > 1e-10 && closing * vl_min(to - query->time, 1e-4) > gap)
        vl_toi_query_seek(query, query->time + gap / closing);
}

// Follows a first touch on, to tell whether it is more than a graze. A body that slides onto a
// flush tile overlaps its side at once but sinks only slowly: it meets the top, if anything, and
// later.
static bool is_more_than_graze(const search *s, vl_toi_query *query)
{
    const double depth = vl_max(-query->gap.distance, 0);
    if (depth > s->rules->graze) return true;
    const double level =
        -vl_max(vl_min(depth + s->rules->graze, s->rules->deepest), depth + s->rules->sink);
    const double horizon = vl_max(s->interval.to, query->time + LOOKAHEAD);
    if (vl_toi_query_sinks(query, level, horizon)) return true;
    vl_toi_query deep = *query;
    const vl_toi_state state = vl_toi_query_impact(&deep, level, horizon);
    if (state != VL_TOI_HIT) return state == VL_TOI_FAILED;
    const double share =
        vl_dot(deep.gap.normal, query->gap.normal) < TURNED ? SLOWED_A_LITTLE : SLOWED;
    if (vl_toi_query_closing(&deep) >= vl_toi_query_closing(query) * share) return true;
    *query = deep;
    return deep.time <= s->interval.to;
}

static void sweep_apart(search *s, vl_toi_query *query)
{
    const vl_toi_state state = vl_toi_query_impact(query, 0, deadline(s));
    if (state == VL_TOI_FAILED) record(s, VL_IMPACT_UNDECIDED, query);
    if (state != VL_TOI_HIT || (s->rules->graze > 0 && !is_more_than_graze(s, query))) return;
    polish(query, s->interval.to);
    record(s, VL_IMPACT_FRESH, query);
}

// If so, the query moves on to that time.
static bool has_parted(vl_toi_query *query, double time, double part_gap)
{
    if (vl_toi_query_gap_bound(query, time) <= part_gap) return false;
    vl_toi_query later = *query;
    vl_toi_query_seek(&later, time);
    if (later.gap.distance > part_gap) *query = later;
    return later.gap.distance > part_gap;
}

// True if the parts come apart before they press on each other; the query is then at such a time.
static bool sweep_touching(search *s, vl_toi_query *query)
{
    const vl_impact_rules *rules = s->rules;
    const double depth = vl_clamp(-query->gap.distance, 0, s->known_depth), to = s->interval.to;
    s->depth = vl_max(s->depth, depth);
    const double shallow = -depth - rules->sink;
    const double deep = vl_min(-vl_min(depth + rules->allowance, rules->deepest), shallow);
    if (deep < shallow && vl_toi_query_sinks(query, deep, to)) {
        const bool found = vl_toi_query_impact(query, shallow, to) != VL_TOI_FAILED;
        record(s, found ? VL_IMPACT_PRESSING : VL_IMPACT_UNDECIDED, query);
        return false;
    }
    vl_toi_query sunk = *query;
    const vl_toi_state state = vl_toi_query_impact(&sunk, deep, to);

    // Between two touches the gap is close to concave, so half its height shows in the middle.
    const double middle = (query->time + (state == VL_TOI_SEPARATED ? to : sunk.time)) / 2;
    if (has_parted(query, middle, rules->part_gap)) return true;
    if (state == VL_TOI_SEPARATED) return false;
    if (deep < shallow && vl_toi_query_impact(query, shallow, sunk.time) == VL_TOI_HIT)
        record(s, VL_IMPACT_PRESSING, query);
    else
        record(s, state == VL_TOI_HIT ? VL_IMPACT_PRESSING : VL_IMPACT_UNDECIDED, &sunk);
    return false;
}

// Parts that stay further apart than this need no sweep.
static double margin_of(const search *s)
{
    return s->rules->part_gap + CLEAR * VL_TOI_TOLERANCE;
}

// Neither moves further than `travel` against the other.
static void sweep_parts(search *s, const vl_part *a, const vl_part *b, double travel)
{
    const double reach = travel + margin_of(s);
    vl_toi_query query;
    vl_toi_query_begin(&query, a, s->interval.segments[0], b, s->interval.segments[1],
                       s->interval.from, reach);
    if (query.gap.distance > reach) return;
    if (s->touching && query.gap.distance <= s->rules->part_gap) {
        const bool parts = sweep_touching(s, &query);
        s->impact.parted = vl_max(s->impact.parted, parts ? query.time : INFINITY);
        if (!parts || query.time > deadline(s)) return;
    }
    sweep_apart(s, &query);
}

/// Returns how far the outer part gets from the lines between the two ends of its points.
static double bound_outer_part(search *s, const relative_motion *m)
{
    const vl_part *part = s->outer_part;
    vl_vec3 centre;
    const double radius = vl_part_bounding_sphere(part, &centre);
    const double offset = vl_distance(centre, m->centre);
    const double sag = sag_of(m, offset + (part->shape->type == VL_SPHERE ? 0 : radius));
    vl_part_bound_set(&s->bound, part, m->poses, 2, margin_of(s) + sag);
    s->travel = vl_distance(vl_to_world(m->poses[0], centre), vl_to_world(m->poses[1], centre)) +
                (m->rate + m->host_rate) * m->span * radius + sag_of(m, offset);
    return sag;
}

static bool visit_inner(void *context, const vl_part *part)
{
    search *s = context;
    if (vl_part_bound_excludes(&s->bound, part)) return true;
    const double before = deadline(s);
    sweep_parts(s, s->outer == 0 ? s->outer_part : part, s->outer == 0 ? part : s->outer_part,
                s->travel);
    if (deadline(s) < before) { // Only what it comes near by then matters now.
        interval shorter = s->interval;
        shorter.to = deadline(s);
        const relative_motion motion = relative_motion_of(&shorter, 1 - s->outer);
        bound_outer_part(s, &motion);
    }
    return true;
}

/// Sweeps the outer part against those of the inner shape that it comes near.
static bool sweep_among_parts(void *context, const vl_part *part)
{
    search *s = context;
    const relative_motion *m = &s->motion;
    s->outer_part = part;
    const vl_shape *inner = s->interval.shapes[1 - s->outer];
    const double sag = bound_outer_part(s, m);
    if (s->touching && s->travel < s->rules->slowest * m->span) {
        s->impact.parted = INFINITY;
        return true;
    }
    vl_vec3 centre;
    double radius = vl_part_bounding_sphere(part, &centre), offset = vl_distance(centre, m->centre);
    if (m->rate * m->span > 2) { // It is simpler to take the whole circle that it sweeps.
        centre = m->centre;
        radius += offset;
        offset = 0;
    }
    const vl_vec3 from = vl_to_world(m->poses[0], centre), to = vl_to_world(m->poses[1], centre);
    // A box fits a short move, and a line a long one.
    if (vl_distance(from, to) + 2 * sag < radius)
        vl_parts_in_box(inner, vl_part_bound_box(&s->bound), visit_inner, s);
    else
        vl_parts_along(inner, from, to, radius + margin_of(s) + sag_of(m, offset), visit_inner, s);
    return true;
}

static void sweep_interval(search *s)
{
    // The shape that comes later in this order is the more likely to have many parts.
    s->outer = s->interval.shapes[0]->type <= s->interval.shapes[1]->type ? 0 : 1;
    const vl_shape *outer = s->interval.shapes[s->outer], *inner = s->interval.shapes[1 - s->outer];
    if (vl_shape_is_convex(inner)) {
        const vl_part parts[2] = {vl_part_at(s->interval.shapes[0], 0),
                                  vl_part_at(s->interval.shapes[1], 0)};
        sweep_parts(s, &parts[0], &parts[1], INFINITY);
        return;
    }
    const relative_motion *m = &s->motion;
    s->motion = relative_motion_of(&s->interval, 1 - s->outer);
    const double sag = sag_of(m, vl_shape_max_extent(outer) + vl_length(m->centre));
    vl_placed_parts_in_box(outer, m->poses, 2,
                           vl_aabb_grown(vl_shape_own_bounds(inner), sag + margin_of(s)),
                           sweep_among_parts, s);
    s->outer_part = NULL;
}

// Whether the parts that touched have separated only because others have taken over, as on a mesh.
static bool has_slid_on(const search *s)
{
    const interval *st = &s->interval;
    const double time = s->impact.parted;
    if (time == INFINITY || time == st->from ||
        (vl_shape_is_convex(st->shapes[0]) && vl_shape_is_convex(st->shapes[1])))
        return false;
    const int outer = s->outer, inner = 1 - outer;
    vl_gap gap;
    return vl_shapes_gap(st->shapes[outer], vl_segment_pose(st->segments[outer], time),
                         st->shapes[inner], vl_segment_pose(st->segments[inner], time),
                         s->rules->part_gap, &gap);
}

vl_impact vl_time_of_impact(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                            double to, const vl_impact_rules *rules)
{
    VL_ASSERT(a->shape->type < VL_MESH || b->shape->type < VL_MESH);
    search s; // Most of it is for shapes with many parts, and is not worth clearing.
    s.rules = rules;
    s.touching = rules->touching;
    s.depth = 0;
    s.known_depth = INFINITY;
    s.impact = (vl_impact){VL_NO_IMPACT, 0, {0, VL_ZERO, VL_ZERO, VL_ZERO}, 0, 0, INFINITY};
    do {
        s.interval = interval_at(a, b, from, to);
        if (s.touching) s.impact.parted = from;
        sweep_interval(&s);
        if (s.touching && has_slid_on(&s)) s.impact.parted = INFINITY;
        s.touching = s.touching && s.impact.parted == INFINITY;
        s.known_depth = s.depth;
        from = s.interval.to;
    } while (from < to && s.impact.kind == VL_NO_IMPACT);
    return s.impact;
}

/// The two parts that overlap most at some moment.
typedef struct deepest_pair {
    vl_pose poses[2];
    vl_part parts[2];
    double distance;
} deepest_pair;

static bool keep_deeper(void *context, const vl_part *a, const vl_part *b)
{
    deepest_pair *g = context;
    const vl_solid first = vl_solid_of_part(a, g->poses[0]);
    const vl_solid second = vl_solid_of_part(b, g->poses[1]);
    const double distance = vl_solids_gap(&first, &second, VL_ZERO).distance;
    if (distance < g->distance) *g = (deepest_pair){{g->poses[0], g->poses[1]}, {*a, *b}, distance};
    return true;
}

static deepest_pair find_deepest_pair(const interval *s, double margin)
{
    deepest_pair g = {
        {vl_segment_pose(s->segments[0], s->from), vl_segment_pose(s->segments[1], s->from)},
        .distance = INFINITY};
    vl_part_pairs(s->shapes[0], g.poses[0], s->shapes[1], g.poses[1], margin, keep_deeper, &g);
    return g;
}

// Follows two parts that overlap until they separate, and hands over to any that overlap by then.
static bool find_separation(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                            double to, double tolerance, double *time, vl_gap *gap)
{
    const double clear = CLEAR * tolerance;
    const unsigned bound = MAX_HANDOVERS + a->path.count + b->path.count;
    const vl_vec3 origin = vl_segment_pose(vl_path_segment(a->path, from), from).position;
    *gap = (vl_gap){.normal = {0, -1, 0}, .on_a = origin, .on_b = origin};
    for (unsigned i = 0; i < bound; i++) {
        const interval s = interval_at(a, b, from, to);
        const deepest_pair g = find_deepest_pair(&s, clear);
        *time = from;
        if (g.distance >= clear) return true;
        vl_toi_query query;
        vl_toi_query_begin(&query, &g.parts[0], s.segments[0], &g.parts[1], s.segments[1], from,
                           INFINITY);
        const bool separates =
            vl_toi_query_separation(&query, clear + tolerance / 10, tolerance, s.to);
        if (!separates && s.to >= to) return false;
        *gap = query.gap;
        from = query.time;
    }
    return false;
}

bool vl_time_of_separation(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                           double to, double *time, vl_gap *gap)
{
    return find_separation(a, b, from, to, VL_TOI_TOLERANCE, time, gap);
}

bool vl_sweep_exit(const vl_sweep *sweep, const vl_shape *shape, vl_path path, vl_sweep_hit *hit)
{
    const vl_shape sphere = vl_sphere(sweep->radius);
    const vl_segment motion = {sweep->begin, sweep->end, sweep->arc, .rotation = VL_NO_ROTATION};
    const vl_arc *other = &vl_path_segment(path, sweep->begin)->centre;
    const double skin = vl_skin(sweep->arc.position, other->position,
                                vl_sub(sweep->arc.velocity, other->velocity), sweep->end);
    double time;
    vl_gap gap;
    if (!find_separation(&(vl_moving_shape){&sphere, {&motion, 1}}, &(vl_moving_shape){shape, path},
                         sweep->begin, sweep->end, skin, &time, &gap))
        return false;
    // Subtracting from 0 spares scripts a normal with -0 in it.
    *hit = (vl_sweep_hit){.time = time, .normal = vl_sub(VL_ZERO, gap.normal), .gap = gap.distance};
    return true;
}
