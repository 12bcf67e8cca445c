// Eight joints as the soft solver works on them. Impulses are on the first body; the second gets
// the opposite.
//
// A joint is pinned or tethered. A pin holds two anchors together, by three rows that are solved at
// once, and its other rows are angular. All of a tether's rows act along the line between its
// anchors. The rows start from the joint's terms, and turn with the bodies in every substep.
//
// A load takes many passes to cross a net, and meanwhile each joint acts as a spring. Closing its
// gap by moving the bodies would pump that spring, so a net's joints are soft constraints: they
// give a little more than that, and are damped by it. Any other gap is closed by moving the bodies.
#pragma once

#include "world/solver/wide_contact.h"

/// The square of the phase by which tension may swing a body in a substep, rad^2.
#define VL_WIDEST_SWING 4.0F

/// How far a net's joint gives, in what its impulse would do to its bodies in a substep. The passes
/// alone give by 0.5.
#define VL_NET_GIVE 0.8F

/// The square of the phase of a spring in a substep, rad^2, up to which it keeps its energy. It
/// leaves room for a body to have several.
#define VL_STIFFEST_SPRING 0.5F

/// A symmetric matrix of three by three.
typedef struct wide_symmetric {
    wide xx, yy, zz, xy, xz, yz;
} wide_symmetric;

/// One of a joint's two bodies.
typedef struct wide_end {
    char *bodies[VL_LANES];
    char *targets[VL_LANES];     ///< Where it is written: a sink unless it is dynamic.
    char *warm_starts[VL_LANES]; ///< Likewise, where its warm start is summed.
    wide inverse_mass, is_dynamic;
    wide3 levers[3];      ///< The anchor's velocity for a unit of each part of u.
    wide3 root[3];        ///< The columns of M.
    wide root_size;       ///< Their root sum of squares, or 0 unless it is dynamic.
    wide3 first_arm, arm; ///< From its centre to its anchor: as the step began, and now.
    wide reach;       ///< The share of a pin's gap by which its impulse acts beyond this anchor.
    wide3 axis;       ///< The X of its frame. Set only if the batch has angular rows.
    wide3 turned;     ///< The part of its shift by which that has turned.
    wide turn_square; ///< In the last substep, rad^2.
} wide_end;

/// A term of a joint. One that a lane lacks is all zeroes.
typedef struct wide_row {
    wide_jacobian jacobian;
    wide mass, share; ///< The share is what its spring gives of a rigid impulse.
    wide impulse;
    wide curving;             ///< What turning adds to its rate in half a substep, in a net.
    wide value, position;     ///< The position counts from the term's value.
    wide speed, lower, upper; ///< What it asks for, and the bounds of its impulse.
    wide free_low, free_high; ///< The positions between which a limit does nothing.
    wide stiffness, damping;  ///< Of a spring.
    wide is_spring, is_stop;  ///< 1 or 0. A stop is a lock or a limit.
    wide3 axis; ///< Of an angular row. It turns with the second body, unless it is one of these:
    wide is_swing, is_twist;
    wide cosine, sine; ///< Of a swing's value.
} wide_row;

typedef struct vl_wide_joint {
    const vl_joint_batch *batch;
    char padding[24]; ///< Keeps the lanes from straddling cache lines.
    wide_end ends[2];
    wide_symmetric pin_mass;
    wide3 impulse;              ///< Of the pin or the tether.
    wide3 curving;              ///< As in wide_row, for the pin.
    wide3 totals[2];            ///< Linear and angular, since the step began.
    wide3 direction;            ///< Of a tether; otherwise zero.
    wide3 first_apart;          ///< From the second anchor to the first, as the step began.
    wide first_load;            ///< The size of `impulse` then.
    wide first_gap, first_bend; ///< Likewise, wide_gap_of() and wide_bend_of().
    wide set;          ///< Its permanent set, m. It is in a pin's arms, or a tether's length.
    wide most_impulse; ///< With more it would be unstable, so it stretches instead.
    wide is_soft;      ///< 1 in a net, or 0.
    wide3 apart;       ///< From the second anchor to the first.
    wide most_mending; ///< In a substep, m.
    wide intact;       ///< 1 or 0.
    // The rest are set only if the batch can break.
    wide earlier[2];   ///< Its linear and angular loads in the VL_LOAD_SECONDS before the step.
    wide strengths[2]; ///< The impulses in such a time that break it.
    wide_row rows[];
} vl_wide_joint;

static inline size_t wide_joint_size(const vl_joint_batch *batch)
{
    return sizeof(vl_wide_joint) + batch->row_count * sizeof(wide_row);
}

VL_LANES_INLINE vl_wide_joint *wide_joint_after(vl_wide_joint *j)
{
    return (vl_wide_joint *)((char *)j + wide_joint_size(j->batch));
}

/// The velocities, or the shifts, of eight pairs of bodies.
typedef struct wide_ends {
    wide_motion of[2];
} wide_ends;

VL_LANES_INLINE wide_ends wide_load_ends(const vl_wide_joint *j, size_t offset)
{
    return (wide_ends){
        {wide_load(j->ends[0].bodies, offset), wide_load(j->ends[1].bodies, offset)}};
}

VL_LANES_INLINE void wide_store_ends(const vl_wide_joint *j, size_t offset, const wide_ends *m)
{
    WIDE_EACH(side, 2) wide_store(j->ends[side].targets, offset, m->of[side]);
}

/// The matrix with those columns, times `v`.
VL_LANES_INLINE wide3 wide_apply(const wide3 columns[3], wide3 v)
{
    return wide_add(wide_mix(columns[0], v.x, columns[1], v.y), wide_scale(columns[2], v.z));
}

VL_LANES_INLINE wide3 wide_apply_transposed(const wide3 columns[3], wide3 v)
{
    return (wide3){wide_dot(columns[0], v), wide_dot(columns[1], v), wide_dot(columns[2], v)};
}

VL_LANES_INLINE void wide_push_centres(const vl_wide_joint *j, wide_ends *m, wide3 impulse)
{
    m->of[0].linear = wide_add(m->of[0].linear, wide_scale(impulse, j->ends[0].inverse_mass));
    m->of[1].linear = wide_sub(m->of[1].linear, wide_scale(impulse, j->ends[1].inverse_mass));
}

VL_LANES_INLINE void wide_turn_ends(const vl_wide_joint *j, wide_ends *m, wide3 first, wide3 second,
                                    wide impulse)
{
    m->of[0].angular =
        wide_add(m->of[0].angular, wide_scale(first, impulse * j->ends[0].is_dynamic));
    m->of[1].angular =
        wide_sub(m->of[1].angular, wide_scale(second, impulse * j->ends[1].is_dynamic));
}

VL_LANES_INLINE void wide_push_anchors(const vl_wide_joint *j, wide_ends *m, wide3 impulse)
{
    wide_push_centres(j, m, impulse);
    wide_turn_ends(j, m, wide_apply_transposed(j->ends[0].levers, impulse),
                   wide_apply_transposed(j->ends[1].levers, impulse), wide_of(1));
}

/// All of its impulses.
VL_LANES_INLINE void wide_apply_joint(const vl_wide_joint *j, wide_ends *m)
{
    wide_push_anchors(j, m, j->impulse);
    if (j->batch->is_tether) return;
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++)
        wide_turn_ends(j, m, row->jacobian.a, row->jacobian.b, row->impulse);
}

VL_LANES_INLINE void wide_add_outer(wide_symmetric *k, wide3 v, wide weight)
{
    const wide3 w = wide_scale(v, weight);
    *k = (wide_symmetric){k->xx + w.x * v.x, k->yy + w.y * v.y, k->zz + w.z * v.z,
                          k->xy + w.x * v.y, k->xz + w.x * v.z, k->yz + w.y * v.z};
}

// It is scaled to a trace of 1 first, since the determinant of inverse masses would overflow.
VL_LANES_INLINE void wide_weigh_pin(vl_wide_joint *j)
{
    const wide linear = j->ends[0].inverse_mass + j->ends[1].inverse_mass;
    wide_symmetric k = {.xx = linear, .yy = linear, .zz = linear};
    WIDE_EACH(side, 2)
    {
        WIDE_EACH(i, 3) wide_add_outer(&k, j->ends[side].levers[i], j->ends[side].is_dynamic);
    }
    const wide scale = 1 / (k.xx + k.yy + k.zz);
    k = (wide_symmetric){k.xx * scale, k.yy * scale, k.zz * scale,
                         k.xy * scale, k.xz * scale, k.yz * scale};
    const wide3 first = {k.yy * k.zz - k.yz * k.yz, k.xz * k.yz - k.xy * k.zz,
                         k.xy * k.yz - k.xz * k.yy};
    const wide f =
        j->intact * scale / wide_max(wide_dot(first, (wide3){k.xx, k.xy, k.xz}), wide_of(1e-7F));
    j->pin_mass = (wide_symmetric){
        f * first.x, f * (k.xx * k.zz - k.xz * k.xz), f * (k.xx * k.yy - k.xy * k.xy), f * first.y,
        f * first.z, f * (k.xy * k.xz - k.xx * k.yz)};
}

// A spring's force is -k (x + a h v) - c v. With a = 0 that keeps its energy, but is stable only
// while a substep is short beside its period.
VL_LANES_INLINE void wide_weigh_row(const vl_wide_joint *j, wide_row *row, float h)
{
    const wide_jacobian *turn = &row->jacobian;
    const wide inverse_mass =
        wide_dot(j->direction, j->direction) * (j->ends[0].inverse_mass + j->ends[1].inverse_mass) +
        wide_dot(turn->a, turn->a) * j->ends[0].is_dynamic +
        wide_dot(turn->b, turn->b) * j->ends[1].is_dynamic;
    const wide stiff =
        wide_max(h * h * row->stiffness * inverse_mass - VL_STIFFEST_SPRING, wide_of(0));
    const wide resistance = h * row->damping * inverse_mass + stiff;
    row->mass = wide_inverse(inverse_mass);
    row->share = 1 - row->is_spring / (1 + resistance);
}

/// Tension resists a turn as a spring would. This is the impulse at which that swings either body
/// by a radian of phase in a substep, if it has two such joints.
VL_LANES_INLINE wide wide_swinging_impulse(const vl_wide_joint *j, wide length, float h)
{
    wide most = wide_of(0);
    WIDE_EACH(side, 2)
    {
        const wide_end *end = &j->ends[side];
        wide levers = wide_of(0);
        WIDE_EACH(i, 3) levers += wide_dot(end->levers[i], end->levers[i]);
        most = wide_max(most, wide_sqrt(levers) * end->root_size);
    }
    if (j->batch->is_tether) // A knot has four or more, and its neighbours swing against it.
        most += 3 * (j->ends[0].inverse_mass + j->ends[1].inverse_mass) /
                wide_max(length, wide_of(VL_PART_GAP));
    return 1 / wide_max(2 * h * most, wide_of(1e-18F));
}

/// Sets all that follows from the arms and the rows' axes, and from how far the first anchor is
/// from the second.
VL_LANES_INLINE void wide_aim_joint(vl_wide_joint *j, wide3 apart, float h)
{
    WIDE_EACH(side, 2)
    {
        wide_end *end = &j->ends[side];
        const wide3 arm = wide_add(end->arm, wide_scale(apart, end->reach));
        WIDE_EACH(i, 3) end->levers[i] = wide_cross(end->root[i], arm);
    }
    j->apart = apart;
    const wide length = j->batch->is_tether ? wide_sqrt(wide_dot(apart, apart)) : wide_of(0);
    j->most_impulse = VL_WIDEST_SWING * wide_swinging_impulse(j, length, h);
    if (!j->batch->is_tether) {
        wide_weigh_pin(j);
        for (wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
            row->jacobian = (wide_jacobian){wide_apply_transposed(j->ends[0].root, row->axis),
                                            wide_apply_transposed(j->ends[1].root, row->axis)};
            wide_weigh_row(j, row, h);
        }
        return;
    }
    j->direction = wide_scale(apart, wide_inverse(length));
    for (wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        row->jacobian = (wide_jacobian){wide_apply_transposed(j->ends[0].levers, j->direction),
                                        wide_apply_transposed(j->ends[1].levers, j->direction)};
        row->position = length - j->set - row->value;
        wide_weigh_row(j, row, h);
    }
}

/// How far a row is past its stop, m or rad.
VL_LANES_INLINE wide wide_violation(const wide_row *row)
{
    const wide within = wide_clamp(row->position, row->free_low, row->free_high);
    return row->is_stop * wide_abs(row->position - within);
}

/// m
VL_LANES_INLINE wide wide_gap_of(const vl_wide_joint *j)
{
    if (!j->batch->is_tether) return j->set + wide_sqrt(wide_dot(j->apart, j->apart));
    wide gap = wide_abs(j->set);
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++)
        gap += wide_violation(row);
    return gap;
}

/// A tenth short of the promise of 1 mm, or 1% of its link.
VL_LANES_INLINE wide wide_allowed_gap(const vl_wide_joint *j)
{
    wide link = wide_abs(wide_dot(j->first_apart, j->direction));
    WIDE_EACH(side, 2)
    {
        const wide_end *end = &j->ends[side];
        link += wide_sqrt(wide_dot(end->arm, end->arm)) * end->is_dynamic;
    }
    return wide_max(link * 0.009F, wide_of(9e-4F));
}

/// How far it is bent past a stop, as a share of what is allowed. The bends of locks add up across
/// a sheet, so they are allowed less than limits.
VL_LANES_INLINE wide wide_bend_of(const vl_wide_joint *j)
{
    static const float LOCK = 1e-3F, LIMIT = 0.02F; // rad
    wide most = wide_of(0);
    for (unsigned i = 0; i < j->batch->row_count && !j->batch->is_tether; i++) {
        const wide_row *row = &j->rows[i];
        const wide allowed =
            wide_if_less(row->free_low, row->free_high, wide_of(LIMIT), wide_of(LOCK));
        most = wide_max(most, wide_violation(row) / allowed);
    }
    return most;
}

/// How much of that impulse it may give, up to 1.
VL_LANES_INLINE wide wide_allowed_share(const vl_wide_joint *j, wide3 impulse)
{
    return j->most_impulse / wide_max(wide_sqrt(wide_dot(impulse, impulse)), j->most_impulse);
}
