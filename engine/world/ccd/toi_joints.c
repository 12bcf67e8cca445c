// Joints in an impact. Springs, and motors of limited force, give no impulse in an instant; they
// act again as soon as it is over. But a pile would run into a light deck, and be stopped by it, a
// great many times over, so there a motor holds if it could within a moment.
#include "world/ccd/impulses.h"
#include "world/ccd/undo_log.h"
#include "world/islands/island.h"

// A limit this near takes part, m or rad.
static const double AT_LIMIT = 1e-4;
static const double MOMENT = 1e-3; // s

static bool acts_at_once(const vl_joint_term *term)
{
    return !vl_is_force(term) || (term->kind == VL_TERM_MOTOR && term->strength == INFINITY);
}

static bool is_holding(const vl_joint *joint, const vl_joint_term *term, unsigned index)
{
    return term->kind == VL_TERM_MOTOR && fabs(joint->forces[index]) < term->strength / 2;
}

static void find_frames(const vl_world *world, const vl_toi_constraint *constraint,
                        vl_joint_frame frames[2])
{
    for (int side = 0; side < 2; side++)
        frames[side] =
            vl_joint_frame_of(world, vl_joint_at(world, constraint->joint), side,
                              &vl_toi_body_at(world->ccd->island, constraint, side)->before);
}

// A row's rate is that of the second body against the first, and a term's the other way round.
static void add_term(vl_world *world, const vl_joint *joint, const vl_joint_term *term,
                     const vl_joint_frame frames[2])
{
    const bool is_limit = vl_is_limit(term);
    const bool has_position = is_limit || term->kind == VL_TERM_LOCK;
    const double position =
        has_position ? vl_term_position(term, frames, joint->twist) : term->value;
    if (is_limit && vl_limit_gap(term, position) > AT_LIMIT) return;

    const double sign = term->kind == VL_TERM_UPPER ? 1 : -1;
    const vl_term_direction direction = vl_term_direction_of(term, frames);
    const vl_vec3 points[2] = {frames[0].anchor, frames[0].anchor};
    vl_toi_row *row = vl_toi_add_row(world, vl_scale(direction.linear, sign), points,
                                     vl_scale(direction.angular, sign));
    row->least = is_limit ? 0 : -INFINITY;
    row->depth = sign * (position - term->value);
    if (term->kind != VL_TERM_MOTOR) return;
    row->most = term->strength * MOMENT;
    if (term->value == 0 && term->strength == INFINITY) return;
    const vl_toi_island *island = world->ccd->island;
    row->slack =
        -vl_row_rate(island, &island->constraints.items[island->constraints.count - 1], row);
}

void vl_toi_add_joint(vl_world *world, uint32_t index)
{
    vl_toi_island *island = world->ccd->island;
    vl_joint *joint = vl_joint_at(world, index);
    vl_ccd_catch_up(world, joint, island->time);
    vl_toi_constraint *constraint =
        vl_toi_add_constraint(world, joint->link.bodies[0], joint->link.bodies[1]);
    constraint->joint = index;
    *vl_array_push(world->scratch, &island->joints) = island->constraints.count - 1;
    vl_joint_frame frames[2];
    find_frames(world, constraint, frames);
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(joint, terms);
    for (unsigned i = 0; i < count; i++)
        if (acts_at_once(&terms[i]) || (island->is_carried && is_holding(joint, &terms[i], i)))
            add_term(world, joint, &terms[i], frames);
    vl_toi_prepare_constraint(island, constraint);
}

void vl_toi_add_resistances(const vl_world *world, const vl_toi_constraint *constraint)
{
    vl_toi_island *island = world->ccd->island;
    vl_joint_frame frames[2];
    find_frames(world, constraint, frames);
    const vl_vec3 points[2] = {frames[0].anchor, frames[0].anchor};
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(vl_joint_at(world, constraint->joint), terms);
    for (const vl_joint_term *term = terms; term < terms + count; term++) {
        if (acts_at_once(term) || term->strength + term->damping == 0) continue;
        const vl_term_direction direction = vl_term_direction_of(term, frames);
        const vl_toi_row row =
            vl_toi_row_of(island, constraint, direction.linear, points, direction.angular);
        vl_resist_displacement(vl_add_direct_row(island, constraint, &row), term);
    }
}

static vl_joint_impulse impulse_of(const vl_toi_constraint *constraint)
{
    return (vl_joint_impulse){vl_neg(constraint->impulse), vl_neg(constraint->twist)};
}

static double overload_of(const vl_world *world, const vl_toi_constraint *constraint)
{
    const vl_joint_impulse impulse = impulse_of(constraint);
    return constraint->broken ? 0
                              : vl_joint_overload(world, vl_joint_at(world, constraint->joint),
                                                  world->ccd->island->time, &impulse);
}

static vl_toi_constraint *joint_at(const vl_toi_island *island, uint32_t i)
{
    return &island->constraints.items[island->joints.items[i]];
}

bool vl_toi_release_motors(vl_toi_island *island)
{
    bool any = false;
    for (uint32_t i = 0; i < island->joints.count; i++) {
        const vl_toi_constraint *constraint = joint_at(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (vl_toi_row *row = rows; row < rows + constraint->row_count; row++) {
            if (row->most == 0 || fabs(row->total) <= row->most) continue;
            *row = (vl_toi_row){0};
            any = true;
        }
    }
    return any;
}

static bool break_overloaded(const vl_world *world, vl_breakage *breakage)
{
    const vl_toi_island *island = world->ccd->island;
    double worst = 1;
    for (uint32_t i = 0; i < island->joints.count; i++)
        worst = vl_max(overload_of(world, joint_at(island, i)), worst);
    if (!(worst > 1)) return false;
    const double least = vl_begin_breaking(breakage, worst, island->joints.count);
    for (uint32_t i = 0; i < island->joints.count; i++)
        joint_at(island, i)->broken |= overload_of(world, joint_at(island, i)) > least;
    return true;
}

static double tearing_speed(const vl_world *world, const vl_toi_constraint *constraint)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_body_state a = vl_toi_body_state(vl_toi_body_at(island, constraint, 0)),
                        b = vl_toi_body_state(vl_toi_body_at(island, constraint, 1));
    return vl_joint_tearing_speed(world, vl_joint_at(world, constraint->joint), &a, &b);
}

static bool spare_untorn(const vl_world *world, vl_breakage *breakage)
{
    const vl_toi_island *island = world->ccd->island;
    if (!vl_begin_sparing(breakage)) return false;
    double fastest = 0;
    for (uint32_t i = 0; i < island->joints.count; i++)
        if (joint_at(island, i)->broken)
            fastest = vl_max(fastest, tearing_speed(world, joint_at(island, i)));
    bool any = false;
    for (uint32_t i = 0; i < island->joints.count; i++) {
        vl_toi_constraint *constraint = joint_at(island, i);
        if (!constraint->broken || vl_is_torn(tearing_speed(world, constraint), fastest)) continue;
        constraint->broken = false;
        any = true;
    }
    return any;
}

bool vl_toi_break_joints(const vl_world *world, vl_breakage *breakage)
{
    return break_overloaded(world, breakage) || spare_untorn(world, breakage);
}

void vl_toi_settle_joints(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->joints.count; i++) {
        const vl_toi_constraint *constraint = joint_at(island, i);
        const vl_joint_impulse impulse = impulse_of(constraint);
        vl_joint *joint = vl_joint_at(world, constraint->joint);
        if (joint->serial == 0 || joint->serial > island->joint_serial) continue; // By a handler.
        if (constraint->broken)
            vl_joint_break(world, constraint->joint);
        else
            vl_joint_take_impulse(world, joint, island->time, &impulse);
    }
}
