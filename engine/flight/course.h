// Where a thing will be if nothing but the floor gets in its way.
#pragma once

#include "flight/rolling.h"

/// All that a prediction needs. Something that just keeps a velocity has only `start`; a steady
/// acceleration goes in `air.push`.
typedef struct vl_mover {
    vl_flight_state start;
    double wait; ///< Seconds before it sets off.
    vl_flyer flyer;
    vl_air air;
    bool has_floor;
    vl_floor floor;
} vl_mover;

/// A mover's future, an arc at a time.
typedef struct vl_course {
    const vl_mover *mover;
    double horizon;    ///< No arc goes past this.
    double begin, end; ///< Of `arc`, in seconds from now.
    vl_arc arc;
    vl_flight_state state; ///< At `end`.
    bool down;             ///< It slides, rolls or lies on the floor from `end` on.
    bool lands;            ///< `arc` ends on the floor.
    uint32_t arcs;         ///< So far.
} vl_course;

/// True if it starts on its floor, and stays there.
bool vl_mover_is_down(const vl_mover *mover);

/// Finds the first arc. `mover` must outlive the course, and `horizon` is above 0.
void vl_course_start(vl_course *course, const vl_mover *mover, double horizon);
/// Finds the next arc. False at the horizon, or once the course has used up its arcs.
bool vl_course_next(vl_course *course);
/// Moves to the arc that holds `time`, from the start again if need be. False if it cannot.
bool vl_course_seek(vl_course *course, double time);

/// The motion from `time` on, which is within the present arc.
static inline vl_arc vl_course_arc_from(const vl_course *course, double time)
{
    return vl_arc_from(&course->arc, time - course->begin);
}
