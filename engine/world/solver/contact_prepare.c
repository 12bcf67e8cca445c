// Turns batches of manifolds into lanes, and starts the step from their last impulses.
#include "world/solver/wide_springs.h"

// A point counts towards the middle of a manifold less and less, until it is this far off, m.
static const float BEARING_GAP = 2e-3F;

/// What eight lanes read from their manifolds and bodies, and need no more once they are prepared.
typedef struct sources {
    char *manifolds[VL_LANES];
    wide3 roots[2][3];
    wide mean_arm;
    wide4 springs; ///< A vl_solver_springs.
    wide3 offset, anchors[VL_MAX_MANIFOLD_POINTS];
    wide3 belt_slip, belt_gain; ///< If it conveys.
    float h;
} sources;

void vl_partitions_reserve(vl_solver *solver)
{
    vl_arena *arena = solver->world->scratch;
    size_t size = 0;
    const vl_partition *const last = vl_rigid_partition(solver);
    for (const vl_partition *partition = solver->partitions; partition <= last; partition++)
        size += partition->wides_size;
    // Nothing in these outlasts a step, so there is no need to copy them as they grow.
    if (size > solver->wides.capacity) {
        vl_array_free(arena, &solver->wides);
        vl_array_reserve(arena, &solver->wides, 2 * size);
    }
    solver->wides.count = 0;
    for (vl_partition *partition = solver->partitions; partition <= last; partition++) {
        if (partition->wides_size == 0) continue;
        partition->wides = (vl_wide_contact *)(solver->wides.items + solver->wides.count);
        solver->wides.count += partition->wides_size;
        vl_array_reserve(arena, &partition->begun, partition->batches.count * VL_LANES);
    }
}

// An empty lane repeats the first, and so writes the very same results over it.
VL_LANES_INLINE void find_bodies(const vl_solver *solver, vl_partition *partition,
                                 const vl_batch *batch, vl_wide_contact *c, sources *s)
{
    char *masses[2][VL_LANES], *springs[2][VL_LANES];
    c->size = wide_size_for(batch);
    c->point_count = batch->multipoint ? VL_MAX_MANIFOLD_POINTS : 1;
    c->rolls = c->crushes = c->conveys = false;
    for (unsigned lane = 0; lane < VL_LANES; lane++) {
        const unsigned from = lane < batch->count ? lane : 0;
        const vl_contact_manifold *manifold = batch->manifolds[from];
        const uint32_t a = batch->bodies[0][from], b = batch->bodies[1][from];
        s->manifolds[lane] = (char *)manifold;
        masses[0][lane] = (char *)&solver->masses.items[a];
        masses[1][lane] = (char *)&solver->masses.items[b];
        c->bodies[0][lane] = (char *)&solver->bodies.items[a];
        c->bodies[1][lane] = (char *)&solver->bodies.items[b];
        c->targets[lane] =
            solver->masses.items[b].is_dynamic > 0 ? c->bodies[1][lane] : (char *)&partition->sink;
        s->mean_arm[lane] = manifold->mean_arm;
        springs[0][lane] = (char *)&solver->springs.items[a];
        springs[1][lane] = (char *)&solver->springs.items[b];
        if (!batch->extended) continue;
        c->rolls |= manifold->rolling_radius > 0;
        c->conveys |= manifold->conveyed;
        c->crushes |= manifold->max_force < INFINITY;
    }
    for (unsigned side = 0; side < 2; side++) {
        const wide4 x = wide_gather(masses[side], offsetof(vl_solver_mass, x));
        const wide4 y = wide_gather(masses[side], offsetof(vl_solver_mass, y));
        s->roots[side][0] = x.v;
        s->roots[side][1] = y.v;
        s->roots[side][2] = wide_gather(masses[side], offsetof(vl_solver_mass, z)).v;
        c->inverse_masses[side] = x.w;
        c->is_dynamic = y.w;
    }
    const wide4 a = wide_gather(springs[0], 0), b = wide_gather(springs[1], 0);
    s->springs = (wide4){{wide_max(a.v.x, b.v.x), wide_max(a.v.y, b.v.y), wide_max(a.v.z, b.v.z)},
                         wide_max(a.w, b.w)};
}

VL_LANES_INLINE wide_jacobian jacobian_of(const sources *s, wide3 a, wide3 b)
{
    const wide3 *first = s->roots[0], *second = s->roots[1];
    return (wide_jacobian){
        {wide_dot(first[0], a), wide_dot(first[1], a), wide_dot(first[2], a)},
        {wide_dot(second[0], b), wide_dot(second[1], b), wide_dot(second[2], b)}};
}

VL_LANES_INLINE wide_jacobian jacobian_at(const sources *s, wide3 r, wide3 direction)
{
    return jacobian_of(s, wide_cross(r, direction), wide_cross(wide_sub(r, s->offset), direction));
}

// The speed that a unit impulse on one constraint gives another, by turning the bodies.
VL_LANES_INLINE wide coupling(const vl_wide_contact *c, const wide_jacobian *p,
                              const wide_jacobian *q)
{
    return wide_dot(p->a, q->a) + wide_dot(p->b, q->b) * c->is_dynamic;
}

// One mass serves both directions, so that at its limit the impulse is exactly against the slip.
// It is the least that either could have, by Gershgorin's bound.
VL_LANES_INLINE void set_disc_mass(const vl_wide_contact *c, wide_disc *disc, wide linear)
{
    const wide_jacobian *u = &disc->jacobian[0], *v = &disc->jacobian[1];
    disc->mass = wide_inverse(linear + wide_max(coupling(c, u, u), coupling(c, v, v)) +
                              wide_abs(coupling(c, u, v)));
}

VL_LANES_INLINE wide column(const wide4 *rows, unsigned i)
{
    return i == 0 ? rows->v.x : (i == 1 ? rows->v.y : (i == 2 ? rows->v.z : rows->w));
}

VL_LANES_INLINE void prepare_points(const vl_solver *solver, vl_wide_contact *c, sources *s)
{
    const wide4 x = wide_gather(s->manifolds, offsetof(vl_contact_manifold, anchors[0]));
    const wide4 y = wide_gather(s->manifolds, offsetof(vl_contact_manifold, anchors[1]));
    const wide4 z = wide_gather(s->manifolds, offsetof(vl_contact_manifold, anchors[2]));
    const wide4 gaps = wide_gather(s->manifolds, offsetof(vl_contact_manifold, gaps));
    const wide4 forces = wide_gather(s->manifolds, offsetof(vl_contact_manifold, forces));
    const wide linear = c->inverse_masses[0] + c->inverse_masses[1];
    for (unsigned i = 0; i < c->point_count; i++) {
        wide_point *point = &c->points[i];
        s->anchors[i] = (wide3){column(&x, i), column(&y, i), column(&z, i)};
        point->jacobian = jacobian_at(s, s->anchors[i], c->normal);
        point->inverse_mass = linear + coupling(c, &point->jacobian, &point->jacobian);
        point->mass = wide_inverse(point->inverse_mass);
        for (unsigned j = 0; j < i; j++)
            c->couplings[wide_pair_index(i, j)] =
                linear + coupling(c, &point->jacobian, &c->points[j].jacobian);
        point->impulse = column(&forces, i) * s->h;
    }
    prepare_springs(solver, c, &s->springs, &gaps,
                    wide_gather(s->manifolds, offsetof(vl_contact_manifold, total)).v);
    for (unsigned i = 0; i < c->point_count; i++)
        c->points[i].first_gap = c->points[i].gap = column(&gaps, i) - c->sag_offset;
}

// Returns the centre of the points that bear load, and sets the radius for twisting friction.
VL_LANES_INLINE wide3 friction_centre(vl_wide_contact *c, const sources *s)
{
    if (wide_twists(c)) c->twist_radius = wide_of(0);
    if (c->point_count == 1) return s->anchors[0];
    wide least = c->points[0].gap, weights[VL_MAX_MANIFOLD_POINTS], sum = wide_of(0);
    for (unsigned i = 1; i < c->point_count; i++)
        least = wide_min(least, c->points[i].gap);
    const wide level = wide_max(least, wide_of(0));
    wide3 middle = {0};
    for (unsigned i = 0; i < c->point_count; i++) {
        const wide above = wide_max(c->points[i].gap - level, wide_of(0));
        weights[i] = wide_max(1 - above * (1 / BEARING_GAP), wide_of(0));
        middle = wide_add(middle, wide_scale(s->anchors[i], weights[i]));
        sum += weights[i];
    }
    const wide share = 1 / sum;
    middle = wide_scale(middle, share);
    for (unsigned i = 0; i < c->point_count; i++) {
        const wide3 out = wide_sub(s->anchors[i], middle);
        c->twist_radius += wide_sqrt(wide_dot(out, out)) * weights[i];
    }
    c->twist_radius *= share * c->friction * s->mean_arm / (float)VL_WHOLE_ARM;
    return middle;
}

// Its friction acts where friction_centre() has it.
vl_joint_impulse vl_manifold_load(const vl_contact_manifold *m, vl_vec3 offset)
{
    const vl_vec3 normal = vl_vec3_of(m->normal), friction = vl_vec3_of(m->sliding);
    vl_joint_impulse load = {friction, vl_add_scaled(vl_vec3_of(m->rolling), normal, m->twisting)};
    const double level = vl_max(vl_row_min(m->gaps), m->sag_offset);
    vl_vec3 middle = VL_ZERO;
    double sum = 0;
    for (unsigned i = 0; i < m->count; i++) {
        const vl_vec3 arm = vl_add(offset, vl_manifold_anchor(m, i));
        vl_joint_impulse_add(&load, &(vl_joint_impulse){normal, vl_cross(arm, normal)},
                             m->forces[i]);
        const double weight = vl_clamp(1 - (m->gaps[i] - level) / BEARING_GAP, 0, 1);
        middle = vl_add_scaled(middle, arm, weight);
        sum += weight;
    }
    load.angular = vl_add_scaled(load.angular, vl_cross(middle, friction), 1 / sum);
    return load;
}

// Duff et al., "Building an Orthonormal Basis, Revisited", about Y.
VL_LANES_INLINE void find_tangents(vl_wide_contact *c)
{
    const wide3 n = c->normal;
    const wide sign = wide_if_less(n.y, wide_of(0), wide_of(-1), wide_of(1));
    const wide a = -1 / (sign + n.y), b = n.z * n.x * a;
    c->tangents[0] = (wide3){sign * b, -sign * n.z, 1 + sign * n.z * n.z * a};
    c->tangents[1] = (wide3){sign + n.x * n.x * a, -n.x, b};
}

VL_LANES_INLINE void prepare_friction(vl_wide_contact *c, const sources *s)
{
    const wide3 middle = friction_centre(c, s);
    const wide4 last = wide_gather(s->manifolds, offsetof(vl_contact_manifold, sliding));
    find_tangents(c);
    for (unsigned k = 0; k < 2; k++) {
        c->sliding.jacobian[k] = jacobian_at(s, middle, c->tangents[k]);
        c->sliding.impulses[k] = wide_dot(last.v, c->tangents[k]) * s->h;
    }
    set_disc_mass(c, &c->sliding, c->inverse_masses[0] + c->inverse_masses[1]);
    if (!wide_twists(c)) return;
    c->twist = jacobian_of(s, c->normal, c->normal);
    c->twist_mass = wide_inverse(coupling(c, &c->twist, &c->twist));
    c->twist_impulse = last.w * s->h;
}

VL_LANES_INLINE void prepare_rolling(vl_wide_contact *c, const sources *s, wide3 last)
{
    for (unsigned k = 0; k < 2; k++) {
        c->rolling.jacobian[k] = jacobian_of(s, c->tangents[k], c->tangents[k]);
        c->rolling.impulses[k] = wide_dot(last, c->tangents[k]) * s->h;
    }
    set_disc_mass(c, &c->rolling, wide_of(0));
}

typedef struct belt {
    _Alignas(16) float slip[4];
    float gain[4], shift[4];
} belt;

// Of the first against the second. If that carries it, its own velocity may be half a substep old,
// which would make it creep ahead.
static vl_vec3 passing_velocity(const vl_body_state *a, const vl_body_state *b, double h)
{
    const vl_vec3 own = vl_sub(a->velocity, b->velocity);
    const vl_vec3 carried = vl_cross(b->spin, vl_sub(a->centre, b->centre));
    return vl_distance(own, carried) < vl_length(vl_cross(b->spin, own)) * h ? carried : own;
}

// Arms are held fixed through a step. But as the first body moves over a second that spins at w,
// the surface under it gains w x (v1 - v2) each second. Without that, a turntable's load follows
// the tangent in each step, and creeps outwards. The second body's arm is that of the middle of the
// step, or the load would drive a free turntable round.
static void find_belt(const vl_solver *solver, const vl_contact_manifold *manifold, belt *found)
{
    if (!manifold->conveyed) return;
    const vl_world *world = solver->world;
    const uint32_t *slots = manifold->bodies;
    const vl_body_state a = vl_body_start(world, slots[0]), b = vl_body_start(world, slots[1]);
    const vl_vec3 slip =
        vl_belt_slip(vl_body_at(world, slots[0]), a.rotation, vl_body_at(world, slots[1]),
                     b.rotation, vl_vec3_of(manifold->normal));
    const vl_vec3 passing = passing_velocity(&a, &b, solver->h);
    const vl_vec3 turning = vl_scale(vl_cross(b.spin, passing), solver->h);
    // The gain itself turns, by a mean of dt^2 w x w x (v1 - v2) / 6. A substep moves by its mean.
    const vl_vec3 mean =
        vl_add_scaled(slip, vl_cross(b.spin, turning), world->dt * solver->substeps / 6);
    vl_floats_set(found->slip, vl_add_scaled(mean, turning, -0.5 * (1 + solver->substeps)));
    vl_floats_set(found->gain, turning);
    vl_floats_set(found->shift, vl_scale(passing, -world->dt / 2));
}

VL_LANES_INLINE void find_belts(const vl_solver *solver, sources *s)
{
    belt found[VL_LANES] = {0};
    char *rows[VL_LANES];
    for (unsigned lane = 0; lane < VL_LANES; lane++) {
        find_belt(solver, (const vl_contact_manifold *)s->manifolds[lane], &found[lane]);
        rows[lane] = (char *)&found[lane];
    }
    s->belt_slip = wide_gather(rows, offsetof(belt, slip)).v;
    s->belt_gain = wide_gather(rows, offsetof(belt, gain)).v;
    s->offset = wide_add(s->offset, wide_gather(rows, offsetof(belt, shift)).v);
}

VL_LANES_INLINE void prepare_belts(vl_wide_contact *c, const sources *s)
{
    for (unsigned k = 0; k < 3; k++) {
        const wide3 along = k < 2 ? c->tangents[k] : c->normal;
        c->belt_slip[k] = wide_dot(s->belt_slip, along);
        c->belt_gain[k] = wide_dot(s->belt_gain, along);
    }
}

VL_LANES_INLINE void warm_start(const vl_wide_contact *c)
{
    wide_pair pair = wide_load_pair(c, VELOCITY);
    wide_apply_contact(c, &pair);
    wide_store_pair(c, VELOCITY, &pair);
}

VL_LANES_INLINE void prepare_batches(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count;
         position++, c = wide_after(c)) {
        sources s;
        s.h = solver->h;
        wide_prefetch_manifolds(partition, position, 0, offsetof(vl_contact_manifold, separations));
        find_bodies(solver, partition, vl_batch_at(partition, position), c, &s);
        const wide4 normal = wide_gather(s.manifolds, offsetof(vl_contact_manifold, normal));
        const wide4 offset = wide_gather(s.manifolds, offsetof(vl_contact_manifold, offset));
        c->normal = normal.v;
        c->friction = normal.w;
        s.offset = offset.v;
        const bool conveys = c->conveys;
        if (conveys) find_belts(solver, &s);
        c->total = c->biased_total = wide_of(0);
        wide_prefetch_quarter(c, 0);
        prepare_points(solver, c, &s);
        wide_prefetch_quarter(c, 1);
        prepare_friction(c, &s);
        wide_prefetch_quarter(c, 2);
        if (c->rolls || c->crushes) {
            const wide4 rolling = wide_gather(s.manifolds, offsetof(vl_contact_manifold, rolling));
            c->max_impulse = rolling.w * solver->h;
            for (unsigned i = 0; i < c->point_count; i++)
                c->points[i].impulse = wide_min(c->points[i].impulse, c->max_impulse);
            c->rolling_radius = offset.w;
            prepare_rolling(c, &s, rolling.v);
        }
        if (conveys) prepare_belts(c, &s);
        warm_start(c);
        wide_prefetch_quarter(c, 3);
    }
}

VL_LANES_DISPATCH(prepare, prepare_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))

void vl_partition_prepare(const vl_solver *solver, vl_partition *partition)
{
    prepare(solver, partition);
}
