#include "flight/course.h"

#include "flight/roots.h"

enum { MAX_ARCS = 20000 };

/// m: a ball this near its floor touches it.
#define TOUCHING 0.002

static double height_above(const vl_floor *floor, vl_vec3 position, double time)
{
    return vl_dot(vl_sub(position, vl_add_scaled(floor->point, floor->velocity, time)),
                  floor->normal);
}

bool vl_mover_is_down(const vl_mover *mover)
{
    const vl_floor *floor = &mover->floor;
    if (!mover->has_floor || height_above(floor, mover->start.position, mover->wait) > TOUCHING)
        return false;
    const double rising = vl_dot(vl_sub(mover->start.velocity, floor->velocity), floor->normal);
    return fabs(rising) <= vl_max(floor->bounce_threshold, 1e-3);
}

// The first moment of the present arc at which it is on the floor and sinking, or INFINITY.
static double landing_time(const vl_course *course, double span)
{
    const vl_floor *floor = &course->mover->floor;
    const vl_arc *arc = &course->arc;
    const vl_polynomial height = {3,
                                  {vl_max(height_above(floor, arc->position, course->begin), 0),
                                   vl_dot(vl_sub(arc->velocity, floor->velocity), floor->normal),
                                   vl_dot(arc->acceleration, floor->normal) / 2,
                                   vl_dot(arc->jerk, floor->normal) / 6}};
    const vl_polynomial climb = vl_polynomial_slope(&height);
    const vl_roots roots = vl_roots_of(&height, span, 3);
    for (int i = 0; i < roots.count; i++)
        if (vl_polynomial_at(&climb, roots.at[i]) < 0) return roots.at[i];
    return INFINITY;
}

static double fly(vl_course *course, double duration)
{
    const vl_mover *mover = course->mover;
    const vl_vec3 spin = course->state.spin;
    const double span =
        vl_flight_advance(&mover->flyer, &mover->air, &course->state, duration, &course->arc);
    const double landing = mover->has_floor ? landing_time(course, span) : INFINITY;
    course->lands = landing <= span;
    if (!course->lands) return span;

    course->state = (vl_flight_state){vl_arc_position(&course->arc, landing),
                                      vl_arc_velocity(&course->arc, landing),
                                      vl_spin_after(spin, mover->flyer.angular_damping, landing)};
    course->down = vl_rolling_land(&mover->floor, &course->state);
    return landing;
}

static double roll(vl_course *course, double duration)
{
    const vl_mover *mover = course->mover;
    const vl_law law = vl_law_of(&mover->flyer, &mover->air);
    course->lands = false;
    return vl_rolling_advance(&law, &mover->floor, &course->state, duration, &course->arc);
}

void vl_course_start(vl_course *course, const vl_mover *mover, double horizon)
{
    *course = (vl_course){.mover = mover,
                          .horizon = horizon,
                          .end = vl_min(mover->wait, horizon),
                          .arc = {.position = mover->start.position},
                          .state = mover->start,
                          .down = vl_mover_is_down(mover)};
    if (mover->wait == 0) vl_course_next(course);
}

bool vl_course_next(vl_course *course)
{
    const double left = course->horizon - course->end;
    if (left <= 0 || course->arcs++ >= MAX_ARCS) return false;
    course->begin = course->end;
    const double span = course->down ? roll(course, left) : fly(course, left);
    course->end = span < left ? course->begin + span : course->horizon;
    return true;
}

bool vl_course_seek(vl_course *course, double time)
{
    if (time < course->begin) vl_course_start(course, course->mover, course->horizon);
    while (course->end < time)
        if (!vl_course_next(course)) return false;
    return true;
}
