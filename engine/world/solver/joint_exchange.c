// Turns batches of joints into lanes, and gives the joints their forces and loads back.
#include <string.h>

#include "world/islands/island_search.h"
#include "world/solver/wide_joint.h"

static vl_awake_joint *joint_in(const vl_solver *solver, const vl_joint_batch *batch, unsigned lane)
{
    // An empty lane repeats the first, and so writes the very same results over it.
    const uint32_t number = batch->joints[lane < batch->count ? lane : 0];
    return &solver->world->body_work->island_search->soft_joints.items[number];
}

// GCC clears a (wide3){0} with a string instruction, which is slow to start.
VL_LANES_INLINE wide3 zeroes(void)
{
    return (wide3){wide_of(0), wide_of(0), wide_of(0)};
}

static void set_lane(wide3 *all, unsigned lane, vl_vec3 v)
{
    all->x[lane] = (float)v.x, all->y[lane] = (float)v.y, all->z[lane] = (float)v.z;
}

static vl_vec3 lane_of(const wide3 *all, unsigned lane)
{
    return (vl_vec3){all->x[lane], all->y[lane], all->z[lane]};
}

static void load_row(wide_row *row, unsigned lane, const vl_joint_term *term, double position,
                     double h)
{
    const double most = term->kind == VL_TERM_MOTOR ? term->strength * h : INFINITY;
    row->lower[lane] = term->kind == VL_TERM_LOWER ? 0 : (float)-most;
    row->upper[lane] = term->kind == VL_TERM_UPPER ? 0 : (float)most;
    row->free_high[lane] = term->kind == VL_TERM_LOWER ? INFINITY : 0;
    row->free_low[lane] = term->kind == VL_TERM_UPPER ? -INFINITY : 0;
    if (term->kind == VL_TERM_MOTOR) {
        row->speed[lane] = (float)term->value;
        return;
    }
    row->value[lane] = (float)term->value;
    row->position[lane] = (float)(position - term->value);
    row->is_twist[lane] = term->coordinate == VL_TWIST;
    if (term->coordinate == VL_SWING) {
        row->is_swing[lane] = 1;
        row->cosine[lane] = (float)vl_cos(term->value);
        row->sine[lane] = (float)vl_sin(term->value);
    }
    row->is_stop[lane] = term->kind != VL_TERM_SPRING;
    if (term->kind != VL_TERM_SPRING) return;
    row->is_spring[lane] = 1;
    row->stiffness[lane] = (float)term->strength;
    row->damping[lane] = (float)term->damping;
}

// A spring that no substep could follow would pump a net, so there it is a lock. The lock gives no
// less than the spring would.
static double stiffest_spring(const vl_solver *solver, const vl_awake_joint *joint)
{
    if (!joint->in_net) return INFINITY;
    double inverse_mass = 0;
    for (unsigned side = 0; side < 2; side++) {
        const vl_solver_mass *mass = &solver->masses.items[joint->bodies[side]];
        const vl_mat3 m = vl_solver_inertia_root(mass);
        inverse_mass += joint->traits & VL_JOINT_TETHERED
                            ? mass->inverse_mass
                            : vl_dot(m.x, m.x) + vl_dot(m.y, m.y) + vl_dot(m.z, m.z);
    }
    return VL_STIFFEST_SPRING * solver->highest_rate * solver->highest_rate / inverse_mass;
}

static void load_rows(const vl_solver *solver, vl_wide_joint *j, unsigned lane, vl_joint *joint,
                      const vl_body_state states[2])
{
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(joint, terms);
    const unsigned first = j->batch->is_tether ? 0 : VL_PIN_TERMS;
    double positions[VL_MAX_JOINT_TERMS] = {0};
    vl_term_direction directions[VL_MAX_JOINT_TERMS];
    if (!j->batch->is_tether) {
        const vl_joint_frame frames[2] = {vl_joint_frame_of(solver->world, joint, 0, &states[0]),
                                          vl_joint_frame_of(solver->world, joint, 1, &states[1])};
        vl_terms_positions(terms, count, frames, joint->twist, positions);
        vl_terms_directions(terms, count, frames, directions);
        for (unsigned side = 0; side < 2; side++)
            set_lane(&j->ends[side].axis, lane, frames[side].axes.x);
        joint->twist = vl_joint_twist(joint, frames, joint->twist);
    }
    for (unsigned i = first; i < count; i++) {
        wide_row *row = &j->rows[i - first];
        if (terms[i].kind == VL_TERM_SPRING &&
            terms[i].strength > stiffest_spring(solver, joint_in(solver, j->batch, lane)))
            terms[i].kind = VL_TERM_LOCK;
        load_row(row, lane, &terms[i], positions[i], solver->h);
        row->impulse[lane] = (float)joint->forces[i] * solver->h;
        if (!j->batch->is_tether) set_lane(&row->axis, lane, directions[i].angular);
    }
}

static void load_strength(const vl_world *world, vl_wide_joint *j, unsigned lane,
                          const vl_joint *joint)
{
    const vl_load earlier =
        joint->history ? vl_load_recent(joint->history, vl_step_start(world)) : (vl_load){0};
    j->earlier[0][lane] = (float)earlier.linear;
    j->earlier[1][lane] = (float)earlier.angular;
    j->strengths[0][lane] = (float)(joint->settings.break_force * VL_LOAD_SECONDS);
    j->strengths[1][lane] = (float)(joint->settings.break_torque * VL_LOAD_SECONDS);
}

// By how much a tether is too long, or if negative too short.
static double stretch_of(const vl_wide_joint *j, unsigned lane, double length)
{
    double stretch = 0;
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        const double position = length - row->value[lane];
        stretch += row->is_stop[lane] *
                   (position - vl_clamp(position, row->free_low[lane], row->free_high[lane]));
    }
    return stretch;
}

// What a joint may open by: 1 mm, or 1% of its link.
static double widest_set(const vl_wide_joint *j, unsigned lane, double length)
{
    double link = j->batch->is_tether ? length : 0;
    for (unsigned side = 0; side < 2; side++)
        if (j->ends[side].reach[lane] != 0)
            link += vl_length(lane_of(&j->ends[side].first_arm, lane));
    return vl_max(link / 100, VL_PART_GAP);
}

// A net's joint is a spring whose give goes with the square of the substep, and a change in that
// must add no energy. So one that grows stiffer keeps its force, and the gap that this no longer
// accounts for becomes a permanent set. One that grows softer keeps its impulse, and so its energy.
// The set goes as the gap closes, so that the joint never gives more than it would at the longest
// substep, and a wide gap is closed regardless. The set must turn with the bodies, so a pin's is
// taken out of the `apart` that is returned, and put in the arms.
static vl_vec3 take_set(const vl_solver *solver, vl_wide_joint *j, unsigned lane,
                        const vl_joint *joint, vl_vec3 apart)
{
    const double longer = solver->lengthening;
    if (joint->permanent_set == 0 && longer >= 1) return apart;
    const double length = vl_length(apart), least = solver->h * VL_SOFT_RATE;
    const double stretch = j->batch->is_tether ? stretch_of(j, lane, length) : length;
    const double gap = fabs(stretch);
    const double elastic = (gap - joint->permanent_set) * longer * vl_min(longer, 1);
    const double set =
        vl_clamp(gap - vl_max(elastic, gap * least * least), 0, widest_set(j, lane, length));
    j->set[lane] = (float)copysign(set, stretch);
    if (j->batch->is_tether) return apart;
    const vl_vec3 along = vl_scale(vl_direction_or(apart, VL_ZERO), set);
    for (unsigned side = 0; side < 2; side++) {
        wide_end *end = &j->ends[side];
        const vl_vec3 arm = lane_of(&end->first_arm, lane);
        set_lane(&end->first_arm, lane, vl_add_scaled(arm, along, end->reach[lane]));
    }
    return vl_sub(apart, along);
}

// Impulses at the two anchors of an open pin would make a couple, and take angular momentum from a
// net that spins. So both act at one point: midway, or at an anchor that is fixed.
static float reach_of(const vl_awake_joint *joint, unsigned side)
{
    if (!joint->in_net || (joint->traits & VL_JOINT_TETHERED) || !joint->bodies[side]) return 0;
    return (side ? 1.0F : -1.0F) / (joint->bodies[1 - side] ? 2.0F : 1.0F);
}

static void load_lane(const vl_solver *solver, vl_partition *partition, vl_wide_joint *j,
                      unsigned lane, char *masses[2][VL_LANES])
{
    const vl_world *world = solver->world;
    const vl_awake_joint *awake = joint_in(solver, j->batch, lane);
    vl_joint *joint = vl_joint_at(world, awake->index);
    vl_body_state states[2];
    vl_vec3 anchors[2];
    float mending = VL_JOINT_MENDING_SPEED * solver->h;
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t slot = joint->link.bodies[side];
        uint32_t index = awake->bodies[side];
        bool off_centre = slot != VL_NONE;
        if (index > 0) {
            const vl_start_state *start = &world->body_work->start_states.items[index - 1];
            states[side] = start->start;
            off_centre = start->off_centre;
            mending = vl_min(mending, start->min_extent / 2);
        } else if (slot == VL_NONE) {
            states[side] = (vl_body_state){.rotation = VL_NO_ROTATION};
        } else {
            states[side] = vl_body_start(world, slot);
            if (vl_body_is_active(vl_body_at(world, slot))) index = vl_solver_index(world, slot);
        }
        const vl_vec3 arm =
            vl_joint_arm(joint, side, states[side].rotation,
                         off_centre ? vl_body_at(world, slot)->local_centre : VL_ZERO);
        anchors[side] = vl_add(states[side].centre, arm);
        set_lane(&j->ends[side].first_arm, lane, arm);
        masses[side][lane] = (char *)&solver->masses.items[index];
        wide_end *end = &j->ends[side];
        char *sink = (char *)&partition->sink;
        const bool moves = awake->bodies[side] > 0;
        end->bodies[lane] = (char *)&solver->bodies.items[index];
        end->targets[lane] = moves ? end->bodies[lane] : sink;
        end->warm_starts[lane] = moves ? (char *)&solver->warm_starts.items[index] : sink;
        end->reach[lane] = reach_of(awake, side);
    }
    j->most_mending[lane] = mending;
    j->is_soft[lane] = awake->in_net;
    const vl_vec3 force = {joint->forces[0], joint->forces[1], joint->forces[2]};
    set_lane(&j->impulse, lane, j->batch->is_tether ? VL_ZERO : vl_scale(force, solver->h));
    if (awake->traits & (VL_JOINT_TETHERED | VL_JOINT_ANGULAR))
        load_rows(solver, j, lane, joint, states);
    const vl_vec3 apart = vl_sub(anchors[0], anchors[1]);
    set_lane(&j->first_apart, lane,
             awake->in_net ? take_set(solver, j, lane, joint, apart) : apart);
    if (j->batch->can_break) load_strength(world, j, lane, joint);
}

VL_LANES_INLINE void load_masses(wide_end *end, char *const masses[VL_LANES])
{
    const wide4 x = wide_gather(masses, offsetof(vl_solver_mass, x));
    const wide4 y = wide_gather(masses, offsetof(vl_solver_mass, y));
    end->root[0] = x.v;
    end->root[1] = y.v;
    end->root[2] = wide_gather(masses, offsetof(vl_solver_mass, z)).v;
    end->inverse_mass = x.w;
    end->is_dynamic = y.w;
    end->root_size = y.w * wide_sqrt(wide_dot(x.v, x.v) + wide_dot(y.v, y.v) +
                                     wide_dot(end->root[2], end->root[2]));
    end->arm = end->first_arm;
    end->turned = zeroes();
}

VL_LANES_INLINE void warm_start(vl_wide_joint *j, float lengthening)
{
    wide_row *const end = j->rows + j->batch->row_count;
    for (const wide_row *row = j->rows; row < end; row++)
        j->impulse = wide_add(j->impulse, wide_scale(j->direction, row->impulse));
    const wide kept = 1 - j->is_soft * (1 - 1 / fmaxf(lengthening, 1)); // See take_set().
    const wide share = kept * wide_allowed_share(j, wide_scale(j->impulse, kept));
    j->impulse = wide_scale(j->impulse, share);
    j->first_load = wide_sqrt(wide_dot(j->impulse, j->impulse));
    for (wide_row *row = j->rows; row < end; row++)
        row->impulse *= share;
    wide_ends m = wide_load_ends(j, VELOCITY);
    wide_apply_joint(j, &m);
    wide_store_ends(j, VELOCITY, &m);
}

// Each lane fetches the same lane of the next batch. If a whole batch were asked for at once, much
// of it would be dropped. A joint does not begin a cache line, so it may reach into one more.
VL_PREFETCHING void prefetch_joint(const vl_solver *solver, const vl_joint_batch *batch,
                                   unsigned lane)
{
    const size_t size =
        batch->row_count ? sizeof(vl_joint) : offsetof(vl_joint, forces[VL_PIN_TERMS]);
    vl_prefetch(vl_joint_at(solver->world, joint_in(solver, batch, lane)->index),
                size + VL_CACHE_LINE - 1);
}

VL_LANES_INLINE void prepare_batches(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j)) {
        j->batch = &solver->joint_batches.items[partition->first_joint_batch + i];
        j->set = wide_of(0);
        const vl_joint_batch *next = j->batch + (i + 1 < partition->joint_batch_count);
        memset(j->rows, 0, j->batch->row_count * sizeof *j->rows);
        char *masses[2][VL_LANES];
        for (unsigned lane = 0; lane < VL_LANES; lane++) {
            prefetch_joint(solver, next, lane);
            load_lane(solver, partition, j, lane, masses);
        }
        WIDE_EACH(side, 2) load_masses(&j->ends[side], masses[side]);
        j->intact = wide_of(1);
        j->totals[0] = j->totals[1] = j->direction = j->curving = zeroes();
        wide_aim_joint(j, j->first_apart, solver->h);
        j->first_gap = wide_gap_of(j);
        j->first_bend = wide_bend_of(j);
        warm_start(j, solver->lengthening);
    }
}

static void store_lane(const vl_solver *solver, const vl_wide_joint *j, unsigned lane)
{
    const vl_world *world = solver->world;
    vl_awake_joint *awake = joint_in(solver, j->batch, lane);
    vl_joint *joint = vl_joint_at(world, awake->index);
    awake->revision = joint->revision;
    vl_joint_impulse total = {lane_of(&j->totals[0], lane), lane_of(&j->totals[1], lane)};
    const unsigned first = j->batch->is_tether ? 0 : VL_PIN_TERMS;
    for (unsigned i = 0; i < first; i++)
        joint->forces[i] = vl_component(lane_of(&j->impulse, lane), (int)i) / solver->h;
    for (unsigned i = first; i < awake->term_count; i++)
        joint->forces[i] = j->rows[i - first].impulse[lane] / solver->h;
    joint->permanent_set = fabsf(j->set[lane]);
    if (!vl_is_finite(vl_add(total.linear, total.angular))) {
        memset(joint->forces, 0, sizeof joint->forces);
        total = (vl_joint_impulse){0};
    }
    awake->is_broken = j->intact[lane] == 0;
    if (awake->in_net)
        vl_joint_take_step(world, joint, &total);
    else
        vl_joint_foresee(world, joint, solver->first_sample + j->batch->joints[lane], &total);
}

static void store_energies(const vl_solver *solver, const vl_wide_joint *j)
{
    wide springs = wide_of(0), friction = wide_of(0);
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        springs += row->stiffness * row->position * row->position / 2;
        const wide is_other = row->is_stop + row->is_spring + wide_abs(row->speed);
        friction += wide_if_less(wide_of(0), is_other, wide_of(0), row->upper);
    }
    const wide stretching =
        wide_sqrt(wide_dot(j->impulse, j->impulse)) * wide_gap_of(j) / solver->h;
    for (unsigned lane = 0; lane < j->batch->count; lane++) {
        vl_awake_joint *awake = joint_in(solver, j->batch, lane);
        awake->spring_energy = springs[lane];
        awake->friction = friction[lane] / solver->h;
        awake->stretching = stretching[lane];
    }
}

VL_LANES_DISPATCH(prepare, prepare_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))

void vl_partition_prepare_joints(const vl_solver *solver, vl_partition *partition)
{
    prepare(solver, partition);
}

void vl_partition_store_joints(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j)) {
        const vl_joint_batch *next = j->batch + (i + 1 < partition->joint_batch_count);
        for (unsigned lane = 0; lane < j->batch->count; lane++) {
            prefetch_joint(solver, next, lane);
            store_lane(solver, j, lane);
        }
        if (solver->world->body_work->island_search->has_net) store_energies(solver, j);
    }
}
