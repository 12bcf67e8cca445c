// Joints as ties. Motors and springs give forces, not impulses, so an impact does not feel them.
#include "world/bodies/joint_set.h"
#include "world/continuous/impulses.h"

/// A joint that is this near to a limit is at it, in metres or radians.
#define AT_LIMIT 0.002

/// Where a joint is, on each of its bodies.
typedef struct sockets {
    vl_vec3 anchors[2];
    vl_mat3 axes[2]; ///< X is along the joint's axis.
} sockets;

static sockets sockets_of(const vl_world *world, const vl_tie *tie, const vl_joint *joint)
{
    sockets s;
    for (int side = 0; side < 2; side++) {
        const vl_member *member = vl_tie_member(world->continuous_work->cluster, tie, side);
        vl_pose frame = joint->frames[side];
        if (member->slot != VL_NONE)
            frame.position = vl_sub(frame.position, vl_body_at(world, member->slot)->local_centre);
        frame = vl_pose_mul((vl_pose){member->before.centre, member->before.rotation}, frame);
        s.anchors[side] = frame.position;
        s.axes[side] = vl_mat3_of(frame.rotation);
    }
    return s;
}

static void lock(vl_world *world, vl_vec3 linear, const vl_vec3 points[2], vl_vec3 axis)
{
    vl_cluster_row(world, linear, points, axis)->least = -INFINITY;
}

static void lock_anchors(vl_world *world, const sockets *s)
{
    lock(world, s->axes[1].x, s->anchors, VL_ZERO);
    lock(world, s->axes[1].y, s->anchors, VL_ZERO);
    lock(world, s->axes[1].z, s->anchors, VL_ZERO);
}

static void lock_turning(vl_world *world, const sockets *s, bool about_axis_too)
{
    if (about_axis_too) lock(world, VL_ZERO, s->anchors, s->axes[1].x);
    lock(world, VL_ZERO, s->anchors, s->axes[1].y);
    lock(world, VL_ZERO, s->anchors, s->axes[1].z);
}

// The position grows as the first body moves along `linear` or turns about `axis`.
static void add_limits(vl_world *world, const vl_joint *joint, double position, vl_vec3 linear,
                       const vl_vec3 points[2], vl_vec3 axis)
{
    const vl_joint_settings *settings = &joint->settings;
    if (!settings->has_limits) return;
    if (position >= settings->upper - AT_LIMIT) vl_cluster_row(world, linear, points, axis);
    if (position <= settings->lower + AT_LIMIT && settings->type != VL_BALL)
        vl_cluster_row(world, vl_neg(linear), points, vl_neg(axis));
}

static double hinge_angle(const vl_joint *joint, const sockets *s)
{
    const double angle =
        vl_atan2(vl_dot(s->axes[0].y, s->axes[1].z), vl_dot(s->axes[0].y, s->axes[1].y));
    return angle + 2 * VL_PI * round((joint->position - angle) / (2 * VL_PI));
}

static void add_rows(vl_world *world, const vl_joint *joint, const sockets *s)
{
    const vl_joint_settings *settings = &joint->settings;
    const vl_vec3 axis = s->axes[1].x, span = vl_sub(s->anchors[0], s->anchors[1]);
    const vl_vec3 carriage[2] = {s->anchors[0], s->anchors[0]};
    const vl_vec3 swing = vl_cross(axis, s->axes[0].x), line = vl_direction_or(span, axis);
    switch (settings->type) {
    case VL_HINGE:
        lock_anchors(world, s);
        lock_turning(world, s, false);
        add_limits(world, joint, hinge_angle(joint, s), VL_ZERO, s->anchors, axis);
        break;
    case VL_SLIDER:
        lock(world, s->axes[1].y, carriage, VL_ZERO);
        lock(world, s->axes[1].z, carriage, VL_ZERO);
        lock_turning(world, s, true);
        add_limits(world, joint, vl_dot(span, axis), axis, carriage, VL_ZERO);
        break;
    case VL_BALL:
        lock_anchors(world, s);
        add_limits(world, joint, vl_atan2(vl_length(swing), vl_dot(axis, s->axes[0].x)), VL_ZERO,
                   s->anchors, vl_direction_or(swing, VL_ZERO));
        break;
    case VL_DISTANCE:
        if (!settings->has_limits && !settings->has_motor && !settings->has_spring)
            lock(world, line, s->anchors, VL_ZERO);
        add_limits(world, joint, vl_length(span), line, s->anchors, VL_ZERO);
        break;
    case VL_WELD:
        lock_anchors(world, s);
        lock_turning(world, s, true);
        break;
    }
}

void vl_cluster_tie_joint(vl_world *world, uint32_t index)
{
    vl_cluster *cluster = world->continuous_work->cluster;
    const vl_joint *joint = vl_joint_at(world, index);
    vl_tie *tie = vl_cluster_tie(world, joint->link.bodies[0], joint->link.bodies[1]);
    tie->joint = index;
    *vl_array_push(world->scratch, &cluster->joints) = cluster->ties.count - 1;
    const sockets s = sockets_of(world, tie, joint);
    add_rows(world, joint, &s);
    vl_weigh_tie(cluster, tie);
}

// An impulse counts as the force that would give it in one step. The most overloaded joint goes
// first, since that may spare the others.
bool vl_cluster_break_joints(vl_world *world)
{
    vl_cluster *cluster = world->continuous_work->cluster;
    vl_tie *worst = NULL;
    double most = world->dt;
    for (uint32_t i = 0; i < cluster->joints.count; i++) {
        vl_tie *tie = &cluster->ties.items[cluster->joints.items[i]];
        if (tie->broken) continue;
        const vl_joint_settings *settings = &vl_joint_at(world, tie->joint)->settings;
        const double load = vl_max(vl_length(tie->impulse) / settings->break_force,
                                   vl_length(tie->twist) / settings->break_torque);
        if (load > most) {
            most = load;
            worst = tie;
        }
    }
    if (!worst) return false;
    worst->broken = true;
    vl_joint_break(world, worst->joint);
    return true;
}
