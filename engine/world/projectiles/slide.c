// A projectile that is too slow to bounce slides along what it touches, and comes to rest.
//
// It stays outside the solver. Each segment is bent to respect the surfaces at hand, and then swept
// like any other, so a mistake here costs another segment and never lets the projectile through.
#include "world/projectiles/supports.h"

enum { ITERATIONS = 32 };

// It rides this far off a surface, m, which allows for the surface to curve or jitter.
static const double HOVER = 5e-5;
static const double ESCAPE_SPEED = 1;  // m/s, out of a body that it is sunk in.
static const double STILL = 1e-6;      // m/s
static const double ROUNDING = 1e-9;   // m/s
static const double MAX_TURN = 0.05;   // rad, of a support during one segment.
static const double NARROWEST = 0.005; // rad. A narrower wedge crushes, and does not squeeze out.
static const double SHORTEST_SEGMENT = 1e-5; // s

/// Two supports that nearly face each other undo one another's work, so they are solved together.
static void project_on_crease(const vl_supports *all, const double *least, int i, int j, vl_vec3 *v,
                              double *pushes)
{
    const vl_vec3 a = all->items[i].normal, b = all->items[j].normal;
    const double cosine = vl_dot(a, b), sine_square = 1 - cosine * cosine;
    if (cosine > -0.5 || sine_square < NARROWEST * NARROWEST) return;
    const double short_a = least[i] - vl_dot(*v, a), short_b = least[j] - vl_dot(*v, b);
    const double more_a = (short_a - cosine * short_b) / sine_square;
    const double more_b = (short_b - cosine * short_a) / sine_square;
    if (pushes[i] + more_a < 0 || pushes[j] + more_b < 0) return;
    pushes[i] += more_a;
    pushes[j] += more_b;
    *v = vl_add_scaled(vl_add_scaled(*v, a, more_a), b, more_b);
}

/// The vector nearest to `v` that has at least `least[i]` along each support's normal, by projected
/// Gauss-Seidel. `pushes` gets how much each support added. False if they cannot all be met.
static bool project(const vl_supports *all, const double *least, vl_vec3 *v, double *pushes)
{
    for (int i = 0; i < all->count; i++)
        pushes[i] = 0;
    for (int round = 0; round < ITERATIONS; round++) {
        double worst = 0;
        for (int i = 0; i < all->count; i++) {
            const vl_vec3 normal = all->items[i].normal;
            const double more = vl_max(least[i] - vl_dot(*v, normal), -pushes[i]);
            pushes[i] += more;
            *v = vl_add_scaled(*v, normal, more);
            worst = vl_max(worst, fabs(more));
        }
        if (worst <= 1e-13 * (1 + vl_length(*v))) return true;
        for (int i = 0; i < all->count; i++)
            for (int j = 0; j < i; j++)
                project_on_crease(all, least, i, j, v, pushes);
    }
    return false;
}

/// As project(). In a wedge that has no way out, the loose supports are left to the sweep.
static void project_or_yield(const vl_supports *all, double *least, vl_vec3 *v, double *pushes)
{
    const vl_vec3 before = *v;
    if (project(all, least, v, pushes)) return;
    for (int i = 0; i < all->count; i++)
        if (all->items[i].is_loose) least[i] = -INFINITY;
    *v = before;
    project(all, least, v, pushes);
}

/// Takes away the velocity into the supports: into all, or those that would not feel it.
static vl_vec3 settle_velocity(const vl_supports *all, vl_vec3 velocity, bool unfelt_only)
{
    double least[VL_MAX_SUPPORTS] = {0}, pushes[VL_MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const vl_support *s = &all->items[i];
        least[i] = unfelt_only && s->gives ? -INFINITY : vl_dot(s->velocity, s->normal);
    }
    project_or_yield(all, least, &velocity, pushes);
    for (int i = 0; i < all->count; i++) { // Or it would drift off too slowly ever to fall back.
        const double parting = vl_dot(velocity, all->items[i].normal) - least[i];
        if (parting > 0 && parting <= STILL)
            velocity = vl_add_scaled(velocity, all->items[i].normal, -parting);
    }
    return velocity;
}

static bool is_leaving(const vl_support *s, vl_vec3 velocity)
{
    return vl_dot(vl_sub(velocity, s->velocity), s->normal) > STILL;
}

/// Coulomb friction against the support with the greatest load. May shorten the segment, to the
/// moment when the sliding stops.
static void apply_friction(const vl_support *main, double max_friction, vl_arc *arc,
                           double *duration)
{
    const vl_vec3 slip = vl_reject(vl_sub(arc->velocity, main->velocity), main->normal);
    const double speed = vl_length(slip);
    if (speed > vl_max(max_friction * SHORTEST_SEGMENT, STILL)) {
        const vl_vec3 along = vl_scale(slip, 1 / speed);
        arc->acceleration = vl_add_scaled(arc->acceleration, along, -max_friction);
        const double slowing = -vl_dot(vl_sub(arc->acceleration, main->acceleration), along);
        if (slowing > 0) *duration = vl_min(*duration, vl_max(speed / slowing, SHORTEST_SEGMENT));
        return;
    }
    const vl_vec3 pull = vl_reject(vl_sub(arc->acceleration, main->acceleration), main->normal);
    const double strength = vl_length(pull);
    if (strength <= max_friction) arc->velocity = vl_sub(arc->velocity, slip);
    if (strength > 0)
        arc->acceleration =
            vl_add_scaled(arc->acceleration, pull, -vl_min(max_friction / strength, 1));
}

static void apply_supports(const vl_supports *all, vl_arc *arc, double *duration)
{
    double least[VL_MAX_SUPPORTS] = {0}, loads[VL_MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const vl_support *s = &all->items[i];
        const vl_vec3 coriolis = vl_scale(vl_cross(s->spin, vl_sub(arc->velocity, s->velocity)), 2);
        least[i] = s->gives || is_leaving(s, arc->velocity)
                       ? -INFINITY
                       : vl_dot(vl_add(s->acceleration, coriolis), s->normal);
    }
    const vl_vec3 free = arc->acceleration;
    project_or_yield(all, least, &arc->acceleration, loads);
    double max_friction = 0;
    int main = 0;
    for (int i = 0; i < all->count; i++) {
        const vl_material *material = &all->items[i].material;
        max_friction += (material->friction + material->rolling_resistance) * loads[i];
        if (loads[i] > loads[main]) main = i;
    }
    if (max_friction > 0) apply_friction(&all->items[main], max_friction, arc, duration);
    // The surface's push turns with the surface.
    arc->jerk = vl_cross(all->items[main].spin, vl_sub(arc->acceleration, free));
}

/// The velocity that brings the shot to its hover by the end of the segment, unless it is wedged.
static vl_vec3 hover_velocity(const vl_supports *all, double duration)
{
    double least[VL_MAX_SUPPORTS] = {0}, pushes[VL_MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const vl_support *s = &all->items[i];
        const double height = s->gives ? -2 * VL_CONTACT_SLOP : HOVER;
        least[i] = vl_clamp((height - s->gap) / duration, 0, ESCAPE_SPEED);
    }
    vl_vec3 velocity = VL_ZERO;
    return project(all, least, &velocity, pushes) ? velocity : VL_ZERO;
}

static double longest_segment(const vl_supports *all, double time, vl_vec3 velocity)
{
    double longest = INFINITY;
    for (int i = 0; i < all->count; i++) {
        const vl_support *s = &all->items[i];
        if (vl_distance(velocity, s->velocity) > STILL) longest = vl_min(longest, VL_LONGEST_SLIDE);
        if (!s->gives) longest = vl_min(longest, s->until - time);
        longest = vl_min(longest, MAX_TURN / vl_length(s->spin));
    }
    return vl_max(longest, SHORTEST_SEGMENT);
}

void vl_plan_slide(vl_shot *shot, const vl_supports *all)
{
    vl_planned_segment *segment = &shot->segment;
    const vl_progress *now = &shot->now;
    const double planned = segment->sweep.end - now->time;
    if (all->count == 0 || !(planned > 0)) return;

    vl_arc arc = {
        .position = now->position,
        .velocity = settle_velocity(all, now->velocity, true),
        .acceleration = vl_scale(vl_sub(segment->after.velocity, now->velocity), 1 / planned),
    };
    double duration = vl_min(planned, longest_segment(all, now->time, arc.velocity));
    apply_supports(all, &arc, &duration);
    if (duration < planned * (1 - 1e-9)) segment->sweep.end = now->time + duration;

    segment->after.velocity = vl_arc_velocity(&arc, duration);
    segment->after.spin = vl_lerp(shot->extras->spin, segment->after.spin, duration / planned);
    segment->bias = hover_velocity(all, vl_max(duration, SHORTEST_SEGMENT));
    // A press may find the two parting where the body's path does not, as when a net keeps its own.
    if (now->stalls > 0)
        segment->bias =
            vl_add(segment->bias, vl_sub(settle_velocity(all, arc.velocity, false), arc.velocity));
    arc.velocity = vl_add(arc.velocity, segment->bias);
    // Rounding alone must not keep it creeping, or it would never count as resting.
    if (vl_longest_side(arc.velocity) + vl_longest_side(arc.acceleration) * duration < ROUNDING &&
        vl_longest_side(segment->bias) < ROUNDING) {
        arc = (vl_arc){.position = now->position};
        segment->after.velocity = segment->bias = VL_ZERO;
    }
    segment->after.position = vl_arc_position(&arc, segment->sweep.end - now->time);
    segment->sweep.arc = arc;
}
