// An island's contacts as rows of its system.
//
// Friction acts once for a manifold, at its centre of pressure. Its force and its torque about the
// normal share one limit, as an ellipsoid (Howe and Cutkosky 1996), so what slides spins freely.
// It opposes the mean slip of a substep, so a contact that sticks does not move at all.
#include "world/islands/stages.h"

// A body has stopped slipping or rolling under this, m/s or rad/s, plus a share of its speed.
static const double STILL = 1e-4, SLIP = 0.01;
static const double GRIP = 0.99; // Likewise under this share of the limit of friction.
// What friction in the wrong place may leave a body out by, m/s.
static const double MISPLACED_FRICTION = 0.01;

/// One manifold, as its rows for one stage are made.
typedef struct builder {
    vl_island *island;
    vl_island_pair *pair;
    vl_island_manifold *manifold;
    vl_stage stage;
    double duration;
    vl_vec3 normal, tangents[2];
    uint32_t first_row, normal_count;
    bool whole;
} builder;

static const vl_vec3 *arms_of(const builder *b, const vl_island_point *point)
{
    return b->stage == VL_STAGE_MEAN ? point->middle_arms : point->arms;
}

// Its impulse is on the second body.
static vl_row *add_row(const builder *b, const vl_vec3 arms[2], vl_vec3 linear, vl_vec3 angular,
                       double rate)
{
    const vl_term_direction direction = {vl_neg(linear), vl_neg(angular)};
    return vl_island_add_row(b->island, b->pair->bodies, arms, direction, rate);
}

// The gap may be closed, so a point pushes only if the substep would really end with an overlap.
static double least_mean_opening(const builder *b, const vl_island_point *point)
{
    const double gap = vl_start_gap(b->island, b->pair, b->manifold, point);
    return gap > vl_pair_skin(b->pair) ? -gap / b->island->h : 0;
}

static double least_mending(builder *b, const vl_island_point *point)
{
    const double most = VL_MAX_DEPENETRATION_SPEED * b->island->h;
    const double depth = -point->gap - vl_pair_slop(b->pair) / 2;
    b->whole &= depth <= most;
    b->pair->mended |= depth > 0;
    return point->gap > 0 ? -point->gap : vl_clamp(depth, 0, most);
}

// What is left of a guess may be a force on a point that is far off.
static bool ends_closed(const vl_island_pair *pair, const vl_island_point *point)
{
    return point->gap <= (point->force > 0 ? VL_PART_GAP : vl_pair_skin(pair));
}

static void add_points(builder *b)
{
    vl_island_manifold *m = b->manifold;
    const bool crushing = b->pair->max_force < INFINITY;
    const bool is_inner = vl_pair_is_inner(b->island, b->pair);
    b->first_row = b->island->system.rows.count;
    for (vl_island_point *p = m->points; p < m->points + m->count; p++) {
        p->row = VL_NONE;
        if (!p->solved || is_inner || (b->stage == VL_STAGE_MEND && crushing) ||
            (b->stage == VL_STAGE_END && !b->island->is_trying && !ends_closed(b->pair, p)))
            continue;
        double opening = 0;
        if (b->stage == VL_STAGE_MEAN) opening = least_mean_opening(b, p);
        if (b->stage == VL_STAGE_MEND) opening = least_mending(b, p);
        if (b->island->system.rows.count == b->first_row)
            vl_island_constrain(b->island, b->pair->bodies, false);
        p->row = b->island->system.rows.count;
        vl_row *row = add_row(b, arms_of(b, p), b->normal, VL_ZERO, opening);
        if (b->stage != VL_STAGE_MEND || !vl_hovers(b->pair, p)) row->lower = 0;
        if (crushing) row->upper = b->pair->max_force / m->count * b->duration;
        row->impulse = p->force * b->duration;
    }
    b->normal_count = b->island->system.rows.count - b->first_row;
}

// Until the forces are known, the nearest points are taken to bear the load.
static void share_pressure(const builder *b)
{
    vl_island_manifold *m = b->manifold;
    double load = 0, least = INFINITY, sum = 0;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++) {
        if (p->row == VL_NONE) continue;
        load += p->force;
        least = vl_min(least, p->gap);
    }
    for (vl_island_point *p = m->points; p < m->points + m->count; p++) {
        const double nearest = p->gap <= least + vl_pair_slop(b->pair);
        p->share = p->row == VL_NONE ? 0 : (load > 0 ? p->force : nearest);
        sum += p->share;
    }
    for (vl_island_point *p = m->points; p < m->points + m->count; p++)
        p->share /= sum;
}

static void find_centre_of_pressure(const builder *b, vl_vec3 arms[2])
{
    vl_island_manifold *m = b->manifold;
    if (!b->island->keeps_pressures) share_pressure(b);
    arms[0] = arms[1] = VL_ZERO;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
        for (unsigned side = 0; side < 2; side++)
            arms[side] = vl_add_scaled(arms[side], arms_of(b, p)[side], p->share);
    const double mean_arm = vl_mean_arm(vl_pair_body(b->island, b->pair, 0)->body,
                                        vl_pair_body(b->island, b->pair, 1)->body, m->count);
    m->twist_radius = 0;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
        m->twist_radius += mean_arm * vl_distance(arms_of(b, p)[0], arms[0]) * p->share;
    if (m->twist_radius < vl_pair_slop(b->pair)) m->twist_radius = 0;
}

static void make_group(const builder *b, uint32_t first, double coefficient)
{
    vl_row *group = &b->island->system.rows.items[first];
    group->size = b->island->system.rows.count - first;
    group->friction = coefficient;
    group->normal_count = b->normal_count;
    group->normal_back = first - b->first_row;
}

static vl_vec3 belt_slip(const builder *b)
{
    const vl_island_body *first = vl_island_body_at(b->island, b->pair->bodies[0]);
    const vl_island_body *second = vl_island_body_at(b->island, b->pair->bodies[1]);
    if (!vl_either_conveys(first->body, second->body)) return VL_ZERO;
    return vl_belt_slip(first->body, first->start.rotation, second->body, second->start.rotation,
                        b->normal);
}

static void add_friction(const builder *b, const vl_vec3 arms[2])
{
    vl_island_manifold *m = b->manifold;
    m->friction_row = b->island->system.rows.count;
    const vl_vec3 belt = belt_slip(b);
    for (unsigned k = 0; k < 2; k++)
        add_row(b, arms, b->tangents[k], VL_ZERO, -vl_dot(belt, b->tangents[k]))->impulse =
            vl_dot(m->sliding, b->tangents[k]) * b->duration;
    if (m->twist_radius > 0)
        add_row(b, arms, VL_ZERO, vl_scale(b->normal, m->twist_radius), 0)->impulse =
            m->twisting / m->twist_radius * b->duration;
    make_group(b, m->friction_row, b->pair->material.friction);
}

// The velocities are those of the start, which the arms do not fit if the point of contact runs
// round a rim. So it also goes by whether friction has had anything to spare.
static bool slips(const builder *b, const vl_vec3 arms[2], const vl_body_state *first,
                  const vl_body_state *second)
{
    const vl_island_manifold *m = b->manifold;
    const double twist = m->twist_radius > 0 ? m->twisting / m->twist_radius : 0;
    const double limit = b->pair->material.friction * vl_manifold_force(m);
    if (vl_dot(m->sliding, m->sliding) + twist * twist < GRIP * GRIP * limit * limit) return false;
    const vl_vec3 run = vl_add(vl_sub(second->velocity, first->velocity), belt_slip(b));
    const vl_vec3 slip =
        vl_add(run, vl_sub(vl_cross(second->spin, arms[1]), vl_cross(first->spin, arms[0])));
    const double speed =
        vl_length(run) + m->rim_rate * vl_pair_body(b->island, b->pair, 0)->body->max_extent;
    return vl_length(vl_reject(slip, b->normal)) > STILL + SLIP * speed;
}

// A ball meets rolling resistance once it has stopped slipping, and once it has stopped rolling
// too, the same torque wears down its spin on the spot.
static void add_rolling_resistance(const builder *b, const vl_vec3 arms[2])
{
    vl_island_manifold *m = b->manifold;
    const vl_body_state *first = &vl_island_body_at(b->island, b->pair->bodies[0])->start;
    const vl_body_state *second = &vl_island_body_at(b->island, b->pair->bodies[1])->start;
    if (slips(b, arms, first, second)) return;
    const bool rolls = vl_length(vl_reject(vl_sub(second->spin, first->spin), b->normal)) > STILL;

    m->rolling_row = b->island->system.rows.count;
    for (unsigned k = 0; k < 2; k++)
        add_row(b, arms, VL_ZERO, b->tangents[k], 0)->impulse =
            vl_dot(m->rolling, b->tangents[k]) * b->duration;
    make_group(b, m->rolling_row, b->pair->rolling_radius);
    vl_row *spin = add_row(b, arms, VL_ZERO, b->normal, 0);
    spin->upper = rolls ? 0 : b->pair->rolling_radius * vl_manifold_force(m) * b->duration;
    spin->lower = -spin->upper;
    spin->impulse = m->spinning * b->duration;
}

static void find_tangents(builder *b)
{
    b->normal = b->stage == VL_STAGE_MEAN ? b->manifold->middle_normal : b->manifold->normal;
    b->tangents[0] = vl_perpendicular(b->normal);
    b->tangents[1] = vl_cross(b->normal, b->tangents[0]);
}

static void add_manifold(builder *b)
{
    b->manifold->friction_row = b->manifold->rolling_row = VL_NONE;
    find_tangents(b);
    add_points(b);
    if (b->normal_count == 0 || b->stage == VL_STAGE_MEND) return;
    vl_vec3 arms[2];
    find_centre_of_pressure(b, arms);
    if (b->pair->material.friction > 0) add_friction(b, arms);
    if (b->pair->rolling_radius > 0) add_rolling_resistance(b, arms);
}

static bool each_manifold(vl_island *island, vl_stage stage, void visit(builder *))
{
    builder b = {island, .stage = stage, .duration = vl_stage_duration(island, stage),
                 .whole = true};
    for (uint32_t i = 0; i < island->pairs.count; i++) {
        b.pair = &island->pairs.items[i];
        for (uint32_t k = 0; k < b.pair->end.count; k++) {
            b.manifold = &island->end_manifolds.items[b.pair->end.first + k];
            visit(&b);
        }
    }
    return b.whole;
}

bool vl_add_contact_rows(vl_island *island, vl_stage stage)
{
    return each_manifold(island, stage, add_manifold);
}

// Makes `whole` false if the solution has put the load far from where friction acted.
static void check_pressure(builder *b)
{
    vl_island_manifold *m = b->manifold;
    if (m->friction_row == VL_NONE || m->count == 1) return;
    double impulses[VL_MAX_MANIFOLD_POINTS] = {0}, sum = 0;
    for (unsigned i = 0; i < m->count; i++) {
        if (m->points[i].row == VL_NONE) continue;
        impulses[i] = vl_max(b->island->system.rows.items[m->points[i].row].impulse, 0);
        sum += impulses[i];
    }
    vl_vec3 moment = VL_ZERO;
    for (unsigned i = 0; i < m->count; i++)
        moment =
            vl_add_scaled(moment, m->points[i].arms[0], impulses[i] - sum * m->points[i].share);
    const double error = b->pair->material.friction * vl_length(moment) *
                         vl_pair_inverse_mass(b->island, b->pair) /
                         vl_rigid_body_at(b->island, b->pair->bodies[0])->body->max_extent;
    if (!(error > MISPLACED_FRICTION && sum > 0)) return;
    b->whole = false;
    for (unsigned i = 0; i < m->count; i++)
        m->points[i].share = impulses[i] / sum;
}

bool vl_move_centres_of_pressure(vl_island *island)
{
    return !each_manifold(island, VL_STAGE_END, check_pressure);
}

static void read_group(const builder *b, uint32_t first, double forces[VL_MAX_GROUP])
{
    const vl_row *group = &b->island->system.rows.items[first];
    for (unsigned i = 0; i < group->size; i++)
        forces[i] = group[i].impulse / b->duration;
    vl_project_impulses(group, vl_friction_limit(group) / b->duration, forces);
}

static vl_vec3 along_tangents(const builder *b, const double amounts[2])
{
    return vl_add_scaled(vl_scale(b->tangents[0], amounts[0]), b->tangents[1], amounts[1]);
}

// Friction will next act at the new centre of pressure. With this much more twist it does the same
// there, so that what was in balance stays so.
static double twist_to_follow_pressure(const builder *b)
{
    const vl_island_manifold *m = b->manifold;
    const double load = vl_manifold_force(m);
    if (m->friction_row == VL_NONE || m->count == 1 || load == 0) return 0;
    vl_vec3 back = VL_ZERO;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
        back = vl_add_scaled(back, arms_of(b, p)[0], p->share - p->force / load);
    return vl_dot(vl_cross(back, m->sliding), b->normal);
}

static void read_manifold(builder *b)
{
    vl_island_manifold *m = b->manifold;
    const vl_row *rows = b->island->system.rows.items;
    for (vl_island_point *p = m->points; p < m->points + m->count; p++)
        p->force = p->row == VL_NONE ? 0 : vl_max(rows[p->row].impulse, 0) / b->duration;
    double sliding[VL_MAX_GROUP] = {0}, rolling[VL_MAX_GROUP] = {0};
    if (m->friction_row != VL_NONE) read_group(b, m->friction_row, sliding);
    if (m->rolling_row != VL_NONE) read_group(b, m->rolling_row, rolling);
    find_tangents(b);
    m->sliding = along_tangents(b, sliding);
    m->rolling = along_tangents(b, rolling);
    m->twisting = sliding[2] * m->twist_radius + twist_to_follow_pressure(b);
    m->spinning = m->rolling_row == VL_NONE ? 0 : rows[m->rolling_row + 2].impulse / b->duration;
}

void vl_read_contact_rows(vl_island *island, vl_stage stage)
{
    each_manifold(island, stage, read_manifold);
}
