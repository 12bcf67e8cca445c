// An island's joints as rows of its system.
#include "world/islands/stages.h"

// What a substep may itself have opened a joint by is mended at any speed, m or rad.
static const double LEAST_MENDING = 2e-3;
static const double LOOP_SLOP = 1e-6; // m
// A limit this near is minded while errors are mended, m or rad.
static const double NEAR_LIMIT = 0.1;
// A motor with no limit to its force would wedge things into walls. It gets what brings the whole
// island to its speed within a substep, and holds it against this acceleration, m/s^2, four times
// over.
static const double HELD_ACCELERATION = 1000;

// A displacement undoes what has sunk in over about this long, s.
static const double SINKING_TIME = 1.0 / VL_SLOWEST_STEPS;

static vl_island_term *terms_of(const vl_island *island, const vl_island_joint *joint)
{
    return &island->terms.items[joint->first_term];
}

static bool joins_members(const vl_island *island, const vl_joint *joint, const uint32_t ends[2])
{
    const vl_island_body *a = vl_island_body_at(island, ends[0]),
                         *b = vl_island_body_at(island, ends[1]);
    return vl_has_path(a) && vl_has_path(b) && vl_is_rigid_weld(island->world, joint) &&
           vl_weld_is_closed(island->world, joint, &a->start, &b->start);
}

void vl_island_add_joint(vl_island *island, uint32_t index)
{
    vl_joint *joint = vl_joint_at(island->world, index);
    vl_joint_catch_up(island->world, joint, island->time);
    uint32_t ends[2];
    for (unsigned side = 0; side < 2; side++)
        ends[side] = vl_island_reach_body(island, joint->link.bodies[side]);
    const bool has_rows = !joins_members(island, joint, ends);
    vl_island_joint *added = has_rows ? vl_array_push(island->arena, &island->joints)
                                      : vl_array_push(island->arena, &island->welds);
    *added = (vl_island_joint){joint,
                               index,
                               .ends = {ends[0], ends[1]},
                               .first_term = island->terms.count,
                               .history = joint->history ? island->histories.count : VL_NONE,
                               .twist = joint->twist};
    if (joint->history) *vl_array_push(island->arena, &island->histories) = *joint->history;
    if (!has_rows) return;
    added->set = joint->permanent_set;
    added->term_count = vl_joint_terms(joint, added->terms);
    for (uint32_t i = 0; i < added->term_count; i++)
        *vl_array_push(island->arena, &island->terms) =
            (vl_island_term){added->terms[i], .force = joint->forces[i]};
}

void vl_attach_joint(const vl_island *island, vl_island_joint *joint)
{
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->ends[side]);
        joint->bodies[side] = body->rigid;
        joint->start[side] = vl_joint_frame_of(island->world, joint->joint, side, &body->start);
    }
}

bool vl_place_joints(vl_island *island, bool measure)
{
    const double usual = VL_JOINT_SLOP * vl_min(island->size, 1);
    const double slop =
        island->system.has_loops ? vl_min(usual, LOOP_SLOP) / island->exactness : usual;
    bool open = false;
    for (vl_island_joint *j = island->joints.items; j < island->joints.items + island->joints.count;
         j++) {
        for (unsigned side = 0; side < 2; side++)
            j->end[side] = vl_island_end_frame(island, j, side);
        if (!measure || j->broken) continue;
        double positions[VL_MAX_JOINT_TERMS];
        vl_terms_positions(j->terms, j->term_count, j->end, j->twist, positions);
        vl_island_term *terms = terms_of(island, j);
        const double leeway = vl_joint_leeway(island, j);
        for (vl_island_term *t = terms; t < terms + j->term_count; t++) {
            t->end_position = positions[t - terms];
            if (island->h == 0) t->position = t->end_position;
            open |= !vl_is_inner(j) &&
                    vl_term_error(&t->term, t->end_position) >
                        (vl_term_is_linear(&t->term) ? slop + leeway : VL_JOINT_SLOP);
        }
    }
    return open;
}

/// One joint, as its rows for one stage are made.
typedef struct builder {
    vl_island *island;
    vl_island_joint *joint;
    vl_stage stage;
    vl_vec3 arms[2];
    double leeway; ///< vl_joint_leeway()
    bool whole;
} builder;

static vl_row *add_row(const builder *b, vl_island_term *term, double rate)
{
    term->row = b->island->system.rows.count;
    vl_row *row = vl_island_add_row(b->island, b->joint->bodies, b->arms, term->direction, rate);
    row->impulse = term->force * vl_stage_duration(b->island, b->stage);
    return row;
}

// It slows to a stop as the joint's leeway is used up.
static void let_yield(const builder *b, const vl_island_term *term, vl_row *row)
{
    const double duration = vl_stage_duration(b->island, b->stage);
    if (b->island->fluidity == 0 || duration == 0 || !vl_may_yield(&term->term)) return;
    const double left = 1 - vl_term_error(&term->term, term->position) / b->leeway;
    row->compliance = b->island->fluidity * vl_clamp(left, 0, 1) / (b->island->h * duration);
}

static double mending(builder *b, const vl_island_term *term, double error)
{
    const double leeway = vl_term_is_linear(&term->term) ? b->leeway : 0;
    const double wanted = error - vl_clamp(error, -leeway, leeway);
    const double most = VL_JOINT_MENDING_SPEED * b->island->h + LEAST_MENDING;
    b->whole &= fabs(wanted) <= most;
    return vl_clamp(wanted, -most, most);
}

static void add_lock(builder *b, vl_island_term *term)
{
    const bool mends = b->stage == VL_STAGE_MEND && term->term.kind == VL_TERM_LOCK;
    const double error = term->term.value - term->end_position;
    let_yield(b, term, add_row(b, term, mends ? mending(b, term, error) : 0));
}

// Within which a limit is reached. What is left of a guess may be a force on one that is far off.
static double closed_gap(const builder *b, const vl_island_term *term)
{
    static const double ANGLE = 0.02; // rad
    if (term->force == 0 || b->stage == VL_STAGE_START) return VL_JOINT_SLOP;
    return vl_term_is_linear(&term->term) ? VL_PART_GAP : ANGLE;
}

// A limit that is not yet reached may be reached in this substep, and no more.
static void add_limit(builder *b, vl_island_term *term)
{
    const bool mean = b->stage == VL_STAGE_MEAN;
    const double gap = vl_limit_gap(&term->term, mean ? term->position : term->end_position);
    double opening = 0;
    if (mean) {
        opening = gap > VL_JOINT_SLOP ? -gap / b->island->h : 0;
    } else if (b->stage == VL_STAGE_MEND) {
        if (gap > NEAR_LIMIT) return;
        opening = gap > 0 ? -gap : mending(b, term, -gap);
    } else if (gap > closed_gap(b, term)) {
        return;
    }
    const bool lower = term->term.kind == VL_TERM_LOWER;
    vl_row *row = add_row(b, term, lower ? opening : -opening);
    *(lower ? &row->lower : &row->upper) = 0;
    let_yield(b, term, row);
}

// It stops at the joint's own limits, so that one of great force does not fight them.
static double motor_speed(const builder *b, const vl_island_term *motor)
{
    const double h = b->island->h;
    double speed = motor->term.value;
    if (b->stage == VL_STAGE_MEAN && !vl_term_is_linear(&motor->term))
        speed *= 1 + vl_min(speed * speed * h * h, 1) / 12; // A Cayley rotation lags by as much.
    const vl_island_term *terms = terms_of(b->island, b->joint);
    for (const vl_island_term *t = terms; t < motor; t++) {
        if (t->term.coordinate != motor->term.coordinate || t->term.axis != motor->term.axis ||
            vl_is_force(&t->term))
            continue;
        if (t->term.kind == VL_TERM_LOCK) return 0;
        const bool mean = b->stage == VL_STAGE_MEAN;
        const double gap = vl_limit_gap(&t->term, mean ? t->position : t->end_position);
        const double most = gap <= VL_JOINT_SLOP ? 0 : (mean ? gap / h : INFINITY);
        speed = t->term.kind == VL_TERM_LOWER ? vl_max(speed, -most) : vl_min(speed, most);
    }
    return speed;
}

// Its impulse is a mass times a distance: as far as the term's force would have moved that mass.
void vl_resist_displacement(vl_row *row, const vl_joint_term *term)
{
    const double reach = term->strength * SINKING_TIME * SINKING_TIME / 2;
    if (term->kind == VL_TERM_SPRING) {
        row->compliance = 1 / (reach + term->damping * SINKING_TIME);
        return;
    }
    row->lower = -reach;
    row->upper = reach;
}

// A motor with no limit resists with what would hold the island against HELD_ACCELERATION.
static void add_resistance(const builder *b, vl_island_term *term)
{
    const vl_island *island = b->island;
    vl_joint_term own = term->term;
    if (island->in_crowd || own.strength + own.damping == 0) return;
    if (own.strength == INFINITY) {
        const double size = vl_term_is_linear(&own) ? 1 : island->size;
        own.strength = island->system.mass * size * HELD_ACCELERATION;
    }
    vl_resist_displacement(add_row(b, term, 0), &own);
}

static void add_motor(const builder *b, vl_island_term *term)
{
    const vl_island *island = b->island;
    const bool unlimited = term->term.strength == INFINITY;
    if (b->stage == VL_STAGE_START && !unlimited) return;
    const double speed = motor_speed(b, term);
    double most = term->term.strength * vl_stage_duration(island, b->stage);
    if (unlimited) {
        const double size = vl_term_is_linear(&term->term) ? 1 : island->size;
        const double change = fabs(speed) + fabs(vl_start_rate(island, b->joint, term));
        most = 4 * island->system.mass * size * (change * size + HELD_ACCELERATION * island->h);
        if (b->stage == VL_STAGE_MEAN) most /= 2;
    }
    vl_row *row = add_row(b, term, speed);
    row->lower = -most;
    row->upper = most;
}

// Its force is -k (x + a h v) - c v, for the mean rate v. With a = 1/2 that keeps energy. One that
// is not followed gets a = 1, which damps its ringing; then, as for a damper that acts in
// less than a substep, the end's rate is solved for likewise.
static void add_spring(const builder *b, vl_island_term *term)
{
    const double h = b->island->h, k = term->term.strength, c = term->term.damping;
    const bool stiff = !term->rings;
    const bool instant = stiff || vl_damps_at_once(b->island, term);
    const double resistance = c + (stiff ? 1 : 0.5) * h * k;
    if (!(b->stage == VL_STAGE_MEAN ||
          (b->stage == VL_STAGE_END && instant && !b->island->is_trying)) ||
        resistance == 0)
        return;
    vl_row *row = add_row(b, term, k * (term->term.value - term->position) / resistance);
    row->compliance = 1 / (resistance * vl_stage_duration(b->island, b->stage));
}

static void aim_terms(builder *b)
{
    const vl_island_joint *joint = b->joint;
    const vl_joint_frame *frames = joint->end;
    vl_joint_frame middle[2];
    if (b->stage == VL_STAGE_MEAN) {
        for (unsigned side = 0; side < 2; side++)
            middle[side] = vl_joint_frame_between(&joint->start[side], &joint->end[side]);
        frames = middle;
    }
    for (unsigned side = 0; side < 2; side++)
        b->arms[side] =
            vl_sub(frames[0].anchor, vl_island_body_at(b->island, joint->bodies[side])->centre);
    vl_term_direction directions[VL_MAX_JOINT_TERMS];
    vl_terms_directions(joint->terms, joint->term_count, frames, directions);
    vl_island_term *terms = terms_of(b->island, joint);
    for (vl_island_term *t = terms; t < terms + joint->term_count; t++) {
        t->direction = directions[t - terms];
        t->row = VL_NONE;
    }
}

// The rate of such a row is 0 whatever it gives. So a spring gives its force, and a motor stalls.
static void solve_inner_rows(const vl_island *island, const vl_constraint *constraint)
{
    vl_row *rows = vl_first_row(&island->system, constraint);
    for (vl_row *row = rows; row < rows + constraint->row_count; row++) {
        const double wanted = row->target == 0 ? 0 : row->target / row->compliance;
        const double allowed = vl_clamp(wanted, row->lower, row->upper);
        const double impulse = isfinite(allowed) ? allowed : 0;
        *row = (vl_row){.lower = impulse, .upper = impulse, .impulse = impulse, .size = 1};
    }
}

bool vl_add_joint_rows(vl_island *island, vl_stage stage)
{
    builder b = {island, .stage = stage, .whole = true};
    for (b.joint = island->joints.items; b.joint < island->joints.items + island->joints.count;
         b.joint++) {
        if (b.joint->broken) continue;
        aim_terms(&b);
        b.leeway = vl_joint_leeway(island, b.joint);
        const vl_constraint *constraint = vl_island_constrain(island, b.joint->bodies, true);
        vl_island_term *terms = terms_of(island, b.joint);
        for (vl_island_term *t = terms; t < terms + b.joint->term_count; t++) {
            if (stage == VL_STAGE_MEND && vl_is_force(&t->term))
                add_resistance(&b, t);
            else if (t->term.kind == VL_TERM_MOTOR)
                add_motor(&b, t);
            else if (t->term.kind == VL_TERM_SPRING)
                add_spring(&b, t);
            else if (vl_is_limit(&t->term))
                add_limit(&b, t);
            else
                add_lock(&b, t);
        }
        if (vl_is_inner(b.joint)) solve_inner_rows(island, constraint);
    }
    return b.whole;
}

// The end's solution changes the substep's impulses, and only the change is along its directions.
void vl_read_joint_rows(vl_island *island, vl_stage stage)
{
    const double duration = vl_stage_duration(island, stage);
    for (vl_island_joint *j = island->joints.items; j < island->joints.items + island->joints.count;
         j++) {
        if (stage != VL_STAGE_END) j->impulse = (vl_joint_impulse){0};
        vl_island_term *terms = terms_of(island, j);
        for (vl_island_term *t = terms; !j->broken && t < terms + j->term_count; t++) {
            if (t->row == VL_NONE) continue;
            const vl_row *row = &island->system.rows.items[t->row];
            double impulse = vl_clamp(row->impulse, row->lower, row->upper);
            if (!isfinite(row->impulse)) impulse = 0;
            if (stage != VL_STAGE_START) {
                const double before = stage == VL_STAGE_END ? t->force : 0;
                t->force = impulse / duration;
                impulse = (t->force - before) * island->h;
            }
            vl_joint_impulse_add(&j->impulse,
                                 &(vl_joint_impulse){t->direction.linear, t->direction.angular},
                                 impulse);
        }
    }
}

// A move of d along a line of length L that is turning takes d / L of the speed across it.
static void reel(vl_island *island, const vl_island_joint *joint, const vl_island_term *term)
{
    const vl_row *row = &island->system.rows.items[term->row];
    vl_vec3 arms[2], slip = VL_ZERO;
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        arms[side] = vl_sub(joint->end[side].anchor, body->centre);
        slip = vl_sub(vl_add(body->mean_velocity, vl_cross(body->mean_spin, arms[side])), slip);
    }
    const double length = vl_max(term->end_position + row->target, VL_PART_GAP);
    const vl_term_direction across = {vl_reject(slip, term->direction.linear), VL_ZERO};
    vl_vec6 gains[2];
    vl_island_jacobians(island, joint->bodies, arms, across, gains);
    for (unsigned side = 0; side < 2; side++) // The end gains twice what the mean does.
        vl_vec6_add(&vl_island_body_at(island, joint->bodies[side])->scaled_mean, &gains[side],
                    row->impulse / (2 * length));
}

void vl_reel_joints(vl_island *island)
{
    for (const vl_island_joint *j = island->joints.items;
         j < island->joints.items + island->joints.count; j++) {
        if (!j->joint->is_reeled || j->broken) continue;
        const vl_island_term *terms = terms_of(island, j);
        for (const vl_island_term *t = terms; t < terms + j->term_count; t++)
            if (t->row != VL_NONE && t->term.coordinate == VL_LENGTH) reel(island, j, t);
    }
}

static double dot_both(const vl_vec6 a[2], const vl_vec6 b[2])
{
    return vl_vec6_dot(&a[0], &b[0]) + vl_vec6_dot(&a[1], &b[1]);
}

// By Gram-Schmidt: what is left of a row once the joint's locks are taken out of it.
static void weigh_springs_of(builder *b)
{
    vl_vec6 locks[VL_MAX_JOINT_TERMS][2];
    unsigned count = 0;
    vl_island_term *terms = terms_of(b->island, b->joint);
    for (vl_island_term *t = terms; t < terms + b->joint->term_count; t++) {
        if (t->term.kind != VL_TERM_LOCK && t->term.kind != VL_TERM_SPRING) continue;
        vl_vec6 *row = locks[count];
        vl_island_jacobians(b->island, b->joint->bodies, b->arms, t->direction, row);
        const double whole = dot_both(row, row);
        for (unsigned i = 0; i < count; i++) {
            const double share = dot_both(row, locks[i]) / dot_both(locks[i], locks[i]);
            for (unsigned side = 0; side < 2; side++)
                vl_vec6_add(&row[side], &locks[i][side], -share);
        }
        t->inverse_mass = dot_both(row, row) > 1e-10 * whole ? dot_both(row, row) : 0;
        count += t->term.kind == VL_TERM_LOCK && t->inverse_mass > 0;
    }
}

// The constants are found once, since a spring whose stiffness changed would not keep its energy.
static void tune(vl_joint *joint, vl_island_term *term)
{
    const vl_spring *spring = &joint->settings.spring;
    const double mass = term->inverse_mass > 0 ? 1 / term->inverse_mass : 0;
    const double rate = 2 * VL_PI * spring->frequency;
    const double k = rate > 0 ? rate * rate * mass : spring->stiffness;
    term->term.strength = joint->stiffness[term->term.axis] = k;
    term->term.damping = joint->damping[term->term.axis] =
        spring->damping + 2 * spring->damping_ratio * sqrt(k * mass);
}

void vl_weigh_springs(vl_island *island)
{
    builder b = {island, .stage = VL_STAGE_START};
    for (b.joint = island->joints.items; b.joint < island->joints.items + island->joints.count;
         b.joint++) {
        vl_joint *joint = b.joint->joint;
        if (!joint->settings.has_spring) continue;
        aim_terms(&b);
        weigh_springs_of(&b);
        vl_island_term *terms = terms_of(island, b.joint);
        for (vl_island_term *t = terms; !joint->tuned && t < terms + b.joint->term_count; t++)
            if (t->term.kind == VL_TERM_SPRING) tune(joint, t);
        joint->tuned = true;
    }
}
