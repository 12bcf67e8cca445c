// Vectors, rotations, poses and boxes, in doubles so that 10 km out is as exact as the origin.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "base/repeatable.h"

#define VL_PI 3.14159265358979323846

typedef struct vl_vec3 {
    double x, y, z;
} vl_vec3;

/// Of unit length wherever it stands for a rotation.
typedef struct vl_quat {
    double x, y, z, w;
} vl_quat;

/// By columns: the images of the three axes.
typedef struct vl_mat3 {
    vl_vec3 x, y, z;
} vl_mat3;

/// Takes a local point p to position + rotation * p.
typedef struct vl_pose {
    vl_vec3 position;
    vl_quat rotation;
} vl_pose;

/// An axis-aligned box, faces included.
typedef struct vl_aabb {
    vl_vec3 low, high;
} vl_aabb;

#define VL_ZERO ((vl_vec3){0, 0, 0})
#define VL_NO_ROTATION ((vl_quat){0, 0, 0, 1})
#define VL_NO_POSE ((vl_pose){{0, 0, 0}, {0, 0, 0, 1}})
#define VL_EMPTY_AABB ((vl_aabb){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

// Unlike fmin and fmax, these compile to one instruction.
static inline double vl_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double vl_max(double a, double b)
{
    return a > b ? a : b;
}

static inline double vl_clamp(double x, double low, double high)
{
    return vl_min(vl_max(x, low), high);
}

static inline vl_vec3 vl_add(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vl_vec3 vl_sub(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vl_vec3 vl_neg(vl_vec3 a)
{
    return (vl_vec3){-a.x, -a.y, -a.z};
}

static inline vl_vec3 vl_scale(vl_vec3 a, double k)
{
    return (vl_vec3){a.x * k, a.y * k, a.z * k};
}

/// a + b k
static inline vl_vec3 vl_add_scaled(vl_vec3 a, vl_vec3 b, double k)
{
    return (vl_vec3){a.x + b.x * k, a.y + b.y * k, a.z + b.z * k};
}

static inline vl_vec3 vl_lerp(vl_vec3 a, vl_vec3 b, double t)
{
    return vl_add_scaled(a, vl_sub(b, a), t);
}

static inline vl_vec3 vl_abs(vl_vec3 a)
{
    return (vl_vec3){fabs(a.x), fabs(a.y), fabs(a.z)};
}

static inline vl_vec3 vl_lowest(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){vl_min(a.x, b.x), vl_min(a.y, b.y), vl_min(a.z, b.z)};
}

static inline vl_vec3 vl_highest(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){vl_max(a.x, b.x), vl_max(a.y, b.y), vl_max(a.z, b.z)};
}

/// The size of its largest component.
static inline double vl_longest_side(vl_vec3 a)
{
    return vl_max(fabs(a.x), vl_max(fabs(a.y), fabs(a.z)));
}

/// Axis 0, 1 or 2.
static inline double vl_component(vl_vec3 a, int axis)
{
    return axis == 0 ? a.x : (axis == 1 ? a.y : a.z);
}

static inline double vl_dot(vl_vec3 a, vl_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vl_vec3 vl_cross(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vl_length(vl_vec3 a)
{
    return sqrt(vl_dot(a, a));
}

static inline double vl_distance(vl_vec3 a, vl_vec3 b)
{
    return vl_length(vl_sub(a, b));
}

static inline bool vl_is_zero(vl_vec3 a)
{
    return a.x == 0 && a.y == 0 && a.z == 0;
}

static inline bool vl_is_finite(vl_vec3 a)
{
    return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}

/// The unit vector along `a`, or `fallback` if `a` has no direction.
static inline vl_vec3 vl_direction_or(vl_vec3 a, vl_vec3 fallback)
{
    const double length = vl_length(a);
    return length > 0 ? vl_scale(a, 1 / length) : fallback;
}

/// The part of `a` at right angles to the unit vector `normal`.
static inline vl_vec3 vl_reject(vl_vec3 a, vl_vec3 normal)
{
    return vl_add_scaled(a, normal, -vl_dot(a, normal));
}

/// Some unit vector at right angles to the unit vector `a`.
static inline vl_vec3 vl_perpendicular(vl_vec3 a)
{
    const vl_vec3 side = fabs(a.x) > 0.5 ? (vl_vec3){a.y, -a.x, 0} : (vl_vec3){0, a.z, -a.y};
    return vl_scale(side, 1 / vl_length(side));
}

/// The rotation `b`, then `a`.
static inline vl_quat vl_quat_mul(vl_quat a, vl_quat b)
{
    return (vl_quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                     a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                     a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                     a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static inline vl_quat vl_quat_inverse(vl_quat q)
{
    return (vl_quat){-q.x, -q.y, -q.z, q.w};
}

/// A quaternion of length zero becomes no rotation.
static inline vl_quat vl_quat_normalized(vl_quat q)
{
    const double length = sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    if (!(length > 0)) return VL_NO_ROTATION;
    return (vl_quat){q.x / length, q.y / length, q.z / length, q.w / length};
}

/// `axis` is of unit length.
static inline vl_quat vl_quat_axis_angle(vl_vec3 axis, double angle)
{
    const vl_vec3 v = vl_scale(axis, vl_sin(angle / 2));
    return (vl_quat){v.x, v.y, v.z, vl_cos(angle / 2)};
}

/// The unit `q` after turning at `spin` (rad/s, world frame) for `time`. Exact for any angle.
static inline vl_quat vl_quat_spun(vl_quat q, vl_vec3 spin, double time)
{
    const double rate_squared = vl_dot(spin, spin), x = rate_squared * time * time / 4;
    if (x == 0) return q;
    if (x > 1.0 / 16) {
        const double rate = sqrt(rate_squared);
        const vl_quat turn = vl_quat_axis_angle(vl_scale(spin, 1 / rate), rate * time);
        return vl_quat_normalized(vl_quat_mul(turn, q));
    }
    // Up to half a radian, the series for sin(a) / a and cos(a) in x = a^2 are exact to rounding.
    const double sine =
        1 - x * (1.0 / 6 -
                 x * (1.0 / 120 - x * (1.0 / 5040 - x * (1.0 / 362880 - x * (1.0 / 39916800)))));
    const double cosine =
        1 -
        x * (1.0 / 2 - x * (1.0 / 24 - x * (1.0 / 720 - x * (1.0 / 40320 - x * (1.0 / 3628800)))));
    const vl_vec3 v = vl_scale(spin, sine * time / 2);
    // Only rounding has changed its length, and one step of Newton's method takes that out.
    const vl_quat r = vl_quat_mul((vl_quat){v.x, v.y, v.z, cosine}, q);
    const double scale = 1.5 - (r.x * r.x + r.y * r.y + (r.z * r.z + r.w * r.w)) / 2;
    return (vl_quat){r.x * scale, r.y * scale, r.z * scale, r.w * scale};
}

/// The axis of the shorter way round, times the angle. `q` need not be of unit length.
static inline vl_vec3 vl_rotation_vector(vl_quat q)
{
    const vl_vec3 half = {q.x, q.y, q.z};
    const double square = vl_dot(half, half), x = square / (q.w * q.w);
    // Up to a tenth of a radian, the series for atan(t) / t in x = t^2 is exact to rounding.
    if (x < 0.0025)
        return vl_scale(half, 2 / q.w * (1 - x * (1.0 / 3 - x * (0.2 - x * (1.0 / 7 - x / 9)))));
    const double sine = sqrt(square);
    return vl_scale(half, (q.w < 0 ? -2 : 2) * vl_atan2(sine, fabs(q.w)) / sine);
}

static inline vl_vec3 vl_rotate(vl_quat q, vl_vec3 v)
{
    const vl_vec3 axis = {q.x, q.y, q.z};
    const vl_vec3 twice = vl_scale(vl_cross(axis, v), 2);
    return vl_add(vl_add_scaled(v, twice, q.w), vl_cross(axis, twice));
}

static inline vl_vec3 vl_unrotate(vl_quat q, vl_vec3 v)
{
    return vl_rotate(vl_quat_inverse(q), v);
}

static inline vl_mat3 vl_mat3_of(vl_quat q)
{
    const double x = q.x, y = q.y, z = q.z, w = q.w;
    return (vl_mat3){{1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
                     {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
                     {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}};
}

static inline vl_vec3 vl_mat3_apply(const vl_mat3 *m, vl_vec3 v)
{
    return vl_add_scaled(vl_add_scaled(vl_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

static inline double vl_mat3_determinant(const vl_mat3 *m)
{
    return vl_dot(m->x, vl_cross(m->y, m->z));
}

/// The x for which m x is v, by Cramer's rule.
static inline vl_vec3 vl_mat3_solve(const vl_mat3 *m, vl_vec3 v)
{
    const vl_vec3 scaled = {vl_dot(v, vl_cross(m->y, m->z)), vl_dot(v, vl_cross(m->z, m->x)),
                            vl_dot(v, vl_cross(m->x, m->y))};
    return vl_scale(scaled, 1 / vl_mat3_determinant(m));
}

static inline vl_vec3 vl_mat3_apply_transposed(const vl_mat3 *m, vl_vec3 v)
{
    return (vl_vec3){vl_dot(m->x, v), vl_dot(m->y, v), vl_dot(m->z, v)};
}

static inline vl_vec3 vl_to_world(vl_pose pose, vl_vec3 local)
{
    return vl_add(pose.position, vl_rotate(pose.rotation, local));
}

static inline vl_vec3 vl_to_local(vl_pose pose, vl_vec3 world)
{
    return vl_unrotate(pose.rotation, vl_sub(world, pose.position));
}

/// The world pose of `child`, which is given in the frame of `parent`.
static inline vl_pose vl_pose_mul(vl_pose parent, vl_pose child)
{
    return (vl_pose){vl_to_world(parent, child.position),
                     vl_quat_mul(parent.rotation, child.rotation)};
}

/// `other` as seen from `frame`.
static inline vl_pose vl_pose_relative(vl_pose frame, vl_pose other)
{
    return (vl_pose){vl_to_local(frame, other.position),
                     vl_quat_mul(vl_quat_inverse(frame.rotation), other.rotation)};
}

static inline vl_aabb vl_aabb_between(vl_vec3 a, vl_vec3 b)
{
    return (vl_aabb){vl_lowest(a, b), vl_highest(a, b)};
}

static inline vl_aabb vl_aabb_around(vl_vec3 centre, vl_vec3 half)
{
    return (vl_aabb){vl_sub(centre, half), vl_add(centre, half)};
}

static inline vl_aabb vl_aabb_grown(vl_aabb box, double margin)
{
    const vl_vec3 all = {margin, margin, margin};
    return (vl_aabb){vl_sub(box.low, all), vl_add(box.high, all)};
}

static inline vl_aabb vl_aabb_union(vl_aabb a, vl_aabb b)
{
    return (vl_aabb){vl_lowest(a.low, b.low), vl_highest(a.high, b.high)};
}

static inline bool vl_aabb_overlaps(vl_aabb a, vl_aabb b)
{
    // One branch for the caller to mispredict, and not six.
    return (a.low.x <= b.high.x) & (b.low.x <= a.high.x) & (a.low.y <= b.high.y) &
           (b.low.y <= a.high.y) & (a.low.z <= b.high.z) & (b.low.z <= a.high.z);
}

static inline bool vl_aabb_contains(vl_aabb outer, vl_aabb inner)
{
    return outer.low.x <= inner.low.x && inner.high.x <= outer.high.x &&
           outer.low.y <= inner.low.y && inner.high.y <= outer.high.y &&
           outer.low.z <= inner.low.z && inner.high.z <= outer.high.z;
}
