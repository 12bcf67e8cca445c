#include "world/bodies/joint_geometry.h"

// A rod this short, m, or a cone this narrow, rad, has no direction, and is held as a point or an
// axis.
static const double DEGENERATE = 1e-4;

typedef struct term_list {
    const vl_joint *joint;
    vl_joint_term *terms;
    unsigned count;
} term_list;

static void add(term_list *list, vl_term_kind kind, vl_coordinate coordinate, unsigned axis,
                double value, double strength)
{
    VL_ASSERT(list->count < VL_MAX_JOINT_TERMS);
    list->terms[list->count++] = (vl_joint_term){kind, coordinate, axis, value, strength, 0};
}

static void lock(term_list *list, vl_coordinate coordinate, unsigned first_axis)
{
    for (unsigned axis = first_axis; axis < 3; axis++)
        add(list, VL_TERM_LOCK, coordinate, axis, 0, 0);
}

static void limit(term_list *list, vl_coordinate coordinate, double lower, double upper)
{
    if (lower == upper) {
        add(list, VL_TERM_LOCK, coordinate, 0, lower, 0);
        return;
    }
    if (lower > -INFINITY) add(list, VL_TERM_LOWER, coordinate, 0, lower, 0);
    if (upper < INFINITY) add(list, VL_TERM_UPPER, coordinate, 0, upper, 0);
}

// A length or a swing is never negative, so a lower limit of 0 is none.
static void limit_size(term_list *list, vl_coordinate coordinate, double lower, double upper)
{
    if (upper < DEGENERATE)
        lock(list, coordinate == VL_SWING ? VL_TILT : VL_OFFSET, coordinate == VL_SWING);
    else
        limit(list, coordinate, lower > 0 ? lower : -INFINITY, upper);
}

// About or along `count` axes, of which only the first has the motor's speed.
static void add_motor(term_list *list, vl_coordinate coordinate, unsigned count)
{
    const vl_joint_settings *s = &list->joint->settings;
    for (unsigned axis = 0; s->has_motor && axis < count; axis++)
        add(list, VL_TERM_MOTOR, coordinate, axis, axis ? 0 : s->motor.speed, s->motor.max_force);
}

static void add_spring(term_list *list, vl_coordinate coordinate, unsigned count)
{
    const vl_joint *joint = list->joint;
    for (unsigned axis = 0; joint->settings.has_spring && axis < count; axis++) {
        add(list, VL_TERM_SPRING, coordinate, axis, axis ? 0 : joint->settings.spring.rest,
            joint->stiffness[axis]);
        list->terms[list->count - 1].damping = joint->damping[axis];
    }
}

static void add_freedom(term_list *list, vl_coordinate coordinate, vl_coordinate driven)
{
    const vl_joint_settings *s = &list->joint->settings;
    if (s->has_limits)
        (coordinate == VL_LENGTH ? limit_size : limit)(list, coordinate, s->lower, s->upper);
    add_spring(list, coordinate, 1);
    add_motor(list, driven, 1);
}

static void add_ball(term_list *list, const vl_joint_settings *s)
{
    lock(list, VL_OFFSET, 0);
    if (s->has_limits) limit_size(list, VL_SWING, s->lower, s->upper);
    if (s->has_twist) limit(list, VL_TWIST, s->twist_lower, s->twist_upper);
    add_spring(list, VL_BEND, 3);
    add_motor(list, VL_TURN, 3);
}

static void add_wheel(term_list *list, const vl_joint_settings *s)
{
    lock(list, VL_SHIFT, 1);
    add(list, VL_TERM_LOCK, VL_CAMBER, 0, list->joint->camber, 0);
    add(list, VL_TERM_LOCK, VL_STEER, 0, s->steering, 0);
    if (!s->has_spring && !s->has_limits) add(list, VL_TERM_LOCK, VL_SHIFT, 0, 0, 0);
    add_freedom(list, VL_SHIFT, VL_ROLL);
    if (s->brake > 0) add(list, VL_TERM_MOTOR, VL_ROLL, 0, 0, s->brake);
}

unsigned vl_joint_terms(const vl_joint *joint, vl_joint_term terms[VL_MAX_JOINT_TERMS])
{
    const vl_joint_settings *s = &joint->settings;
    term_list list = {joint, terms, 0};
    switch (s->type) {
    case VL_HINGE:
        lock(&list, VL_OFFSET, 0);
        lock(&list, VL_TILT, 1);
        add_freedom(&list, VL_TWIST, VL_TWIST);
        break;
    case VL_SLIDER:
        lock(&list, VL_TURN, 0);
        lock(&list, VL_SHIFT, 1);
        add_freedom(&list, VL_SHIFT, VL_SHIFT);
        break;
    case VL_BALL: add_ball(&list, s); break;
    case VL_DISTANCE:
        add_freedom(&list, VL_LENGTH, VL_LENGTH);
        if (!s->has_limits && !s->has_motor && !s->has_spring)
            limit_size(&list, VL_LENGTH, s->length, s->length);
        break;
    case VL_WELD:
        lock(&list, VL_OFFSET, 0);
        if (!s->has_spring) lock(&list, VL_TURN, 0);
        add_spring(&list, VL_BEND, 3);
        break;
    case VL_WHEEL: add_wheel(&list, s); break;
    case VL_AXIS_LOCK:
        for (unsigned i = 0; i < 6; i++)
            if (s->locked_axes >> i & 1)
                add(&list, VL_TERM_HOLD, i < 3 ? VL_OFFSET : VL_TURN, i % 3, 0, 0);
        break;
    }
    return list.count;
}

vl_joint_term vl_joint_freedom(const vl_joint *joint)
{
    switch (joint->settings.type) {
    case VL_HINGE: return (vl_joint_term){.coordinate = VL_TWIST};
    case VL_BALL: return (vl_joint_term){.coordinate = VL_SWING};
    case VL_DISTANCE: return (vl_joint_term){.coordinate = VL_LENGTH};
    default: return (vl_joint_term){.coordinate = VL_SHIFT};
    }
}

vl_joint_frame vl_joint_frame_of(const vl_world *world, const vl_joint *joint, unsigned side,
                                 const vl_body_state *state)
{
    const uint32_t slot = joint->link.bodies[side];
    const vl_vec3 centre = slot == VL_NONE ? VL_ZERO : vl_body_at(world, slot)->local_centre;
    const vl_vec3 arm = slot != VL_NONE && joint->settings.type == VL_AXIS_LOCK
                            ? VL_ZERO
                            : vl_joint_arm(joint, side, state->rotation, centre);
    const vl_quat rotation = vl_quat_mul(state->rotation, joint->frames[side].rotation);
    return (vl_joint_frame){vl_add(state->centre, arm), rotation, vl_mat3_of(rotation)};
}

vl_joint_frame vl_joint_frame_between(const vl_joint_frame *from, const vl_joint_frame *to)
{
    const vl_quat p = from->rotation, q = to->rotation;
    const double sign = p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w < 0 ? -1 : 1;
    return (vl_joint_frame){
        vl_lerp(from->anchor, to->anchor, 0.5),
        {p.x + sign * q.x, p.y + sign * q.y, p.z + sign * q.z, p.w + sign * q.w},
        {vl_lerp(from->axes.x, to->axes.x, 0.5), vl_lerp(from->axes.y, to->axes.y, 0.5),
         vl_lerp(from->axes.z, to->axes.z, 0.5)}};
}

static vl_vec3 column(const vl_mat3 *axes, unsigned axis)
{
    return axis == 0 ? axes->x : (axis == 1 ? axes->y : axes->z);
}

static vl_vec3 unit(unsigned axis)
{
    return (vl_vec3){axis == 0, axis == 1, axis == 2};
}

// The first frame as the second sees it. It need not be of unit length.
static vl_quat relative_rotation(const vl_joint_frame frames[2])
{
    return vl_quat_mul(vl_quat_inverse(frames[1].rotation), frames[0].rotation);
}

double vl_term_position(const vl_joint_term *term, const vl_joint_frame frames[2], double twist)
{
    const vl_mat3 *a = &frames[0].axes, *b = &frames[1].axes;
    const vl_vec3 apart = vl_sub(frames[0].anchor, frames[1].anchor);
    switch ((vl_coordinate)term->coordinate) {
    case VL_OFFSET: return vl_component(apart, term->axis);
    case VL_SHIFT: return vl_dot(apart, column(b, term->axis));
    case VL_LENGTH: return vl_length(apart);
    case VL_TURN:
    case VL_BEND: return vl_component(vl_rotation_vector(relative_rotation(frames)), term->axis);
    case VL_TILT: return vl_dot(a->x, column(b, term->axis));
    case VL_TWIST: {
        const vl_quat q = relative_rotation(frames);
        const double angle = 2 * vl_atan2(q.x, q.w);
        return angle + 2 * VL_PI * floor((twist - angle) / (2 * VL_PI) + 0.5);
    }
    case VL_SWING: return vl_atan2(vl_length(vl_cross(b->x, a->x)), vl_dot(b->x, a->x));
    case VL_CAMBER: return vl_dot(a->z, b->x);
    case VL_STEER: return vl_atan2(-vl_dot(a->z, b->y), vl_dot(a->z, b->z));
    case VL_ROLL: break;
    }
    return 0;
}

// A rotation vector r changes at T w, where T = 1 - [r] / 2 + c [r]^2 for
// c = (1 - (|r| / 2) cot(|r| / 2)) / |r|^2. These are the rows of T.
static void bend_directions(const vl_joint_frame frames[2], vl_vec3 rows[3])
{
    const vl_vec3 r = vl_rotation_vector(relative_rotation(frames));
    const vl_quat q = relative_rotation(frames);
    const double square = vl_dot(r, r), sine_square = q.x * q.x + q.y * q.y + q.z * q.z;
    const double c =
        square < 1e-4 ? 1.0 / 12 : (1 - sqrt(square / sine_square) * fabs(q.w) / 2) / square;
    for (unsigned axis = 0; axis < 3; axis++) {
        const vl_vec3 across = vl_cross(r, unit(axis));
        rows[axis] =
            vl_mat3_apply(&frames[1].axes, vl_add_scaled(vl_add_scaled(unit(axis), across, 0.5),
                                                         vl_cross(r, across), c));
    }
}

static vl_vec3 bend_direction(const vl_joint_frame frames[2], unsigned axis)
{
    vl_vec3 rows[3];
    bend_directions(frames, rows);
    return rows[axis];
}

// Of a spin that is made of one about each of two unit vectors, this measures that about the first.
static vl_vec3 dual_of(vl_vec3 first, vl_vec3 second)
{
    const double cosine = vl_dot(first, second);
    return vl_scale(vl_add_scaled(first, second, -cosine), 1 / vl_max(1 - cosine * cosine, 1e-4));
}

static vl_vec3 angular_direction(const vl_joint_term *term, const vl_joint_frame frames[2])
{
    const vl_mat3 *a = &frames[0].axes, *b = &frames[1].axes;
    switch ((vl_coordinate)term->coordinate) {
    case VL_TURN: return column(b, term->axis);
    case VL_BEND: return bend_direction(frames, term->axis);
    case VL_TILT: return vl_cross(a->x, column(b, term->axis));
    case VL_TWIST: return vl_scale(vl_add(a->x, b->x), 1 / vl_max(1 + vl_dot(a->x, b->x), 1e-2));
    case VL_SWING: return vl_direction_or(vl_cross(b->x, a->x), b->y);
    case VL_CAMBER: return vl_cross(a->z, b->x);
    case VL_STEER: return dual_of(b->x, a->z);
    default: return dual_of(a->z, b->x);
    }
}

vl_term_direction vl_term_direction_of(const vl_joint_term *term, const vl_joint_frame frames[2])
{
    const vl_vec3 apart = vl_sub(frames[0].anchor, frames[1].anchor);
    switch (term->coordinate) {
    case VL_OFFSET: return (vl_term_direction){unit(term->axis), VL_ZERO};
    case VL_SHIFT: return (vl_term_direction){column(&frames[1].axes, term->axis), VL_ZERO};
    case VL_LENGTH: return (vl_term_direction){vl_direction_or(apart, frames[1].axes.x), VL_ZERO};
    default: return (vl_term_direction){VL_ZERO, angular_direction(term, frames)};
    }
}

static bool is_like(const vl_joint_term *a, const vl_joint_term *b)
{
    return a->coordinate == b->coordinate && a->axis == b->axis;
}

// A bend's terms, and those of a turn that is locked, come three together.
static bool begins_rotation_vector(const vl_joint_term *term)
{
    return term->coordinate == VL_BEND ||
           (term->coordinate == VL_TURN && term->kind == VL_TERM_LOCK);
}

void vl_terms_positions(const vl_joint_term *terms, unsigned count, const vl_joint_frame frames[2],
                        double twist, double *positions)
{
    for (unsigned i = 0; i < count; i++) {
        if (begins_rotation_vector(&terms[i])) {
            const vl_vec3 r = vl_rotation_vector(relative_rotation(frames));
            positions[i++] = r.x, positions[i++] = r.y, positions[i] = r.z;
        } else if (terms[i].kind == VL_TERM_MOTOR || terms[i].kind == VL_TERM_HOLD) {
            positions[i] = 0;
        } else {
            positions[i] = i > 0 && is_like(&terms[i], &terms[i - 1])
                               ? positions[i - 1]
                               : vl_term_position(&terms[i], frames, twist);
        }
    }
}

void vl_terms_directions(const vl_joint_term *terms, unsigned count, const vl_joint_frame frames[2],
                         vl_term_direction *directions)
{
    vl_vec3 bends[3] = {0};
    for (unsigned i = 0; i < count; i++) {
        if (terms[i].coordinate == VL_BEND) {
            if (terms[i].axis == 0) bend_directions(frames, bends);
            directions[i] = (vl_term_direction){VL_ZERO, bends[terms[i].axis]};
        } else {
            directions[i] = i > 0 && is_like(&terms[i], &terms[i - 1])
                                ? directions[i - 1]
                                : vl_term_direction_of(&terms[i], frames);
        }
    }
}

double vl_joint_twist(const vl_joint *joint, const vl_joint_frame frames[2], double twist)
{
    if (joint->settings.type != VL_HINGE) return twist;
    return vl_term_position(&(vl_joint_term){.coordinate = VL_TWIST}, frames, twist);
}

double vl_term_rate(const vl_joint_term *term, const vl_joint_frame frames[2],
                    const vl_body_state *a, const vl_body_state *b)
{
    const vl_term_direction direction = vl_term_direction_of(term, frames);
    const vl_vec3 slip =
        vl_sub(vl_velocity_at(a, frames[0].anchor), vl_velocity_at(b, frames[0].anchor));
    return vl_dot(direction.linear, slip) + vl_dot(direction.angular, vl_sub(a->spin, b->spin));
}

double vl_joint_tearing_speed(const vl_world *world, const vl_joint *joint, const vl_body_state *a,
                              const vl_body_state *b)
{
    const vl_joint_frame frames[2] = {vl_joint_frame_of(world, joint, 0, a),
                                      vl_joint_frame_of(world, joint, 1, b)};
    const double size = vl_body_at(world, joint->link.bodies[0])->max_extent;
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(joint, terms);
    double fastest = 0;
    for (const vl_joint_term *t = terms; t < terms + count; t++) {
        if (vl_is_force(t)) continue;
        const double rate = vl_term_rate(t, frames, a, b) * (vl_term_is_linear(t) ? 1 : size);
        const double past = t->kind == VL_TERM_UPPER ? rate : -rate;
        fastest = vl_max(fastest, vl_is_limit(t) ? past : fabs(rate));
    }
    return fastest;
}
