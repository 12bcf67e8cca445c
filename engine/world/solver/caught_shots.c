// The contacts of caught projectiles, which are point masses. They are few, so this is scalar; it
// is otherwise the model of contact_solve.c.
#include "world/bodies/caught_shot.h"
#include "world/solver/solver.h"

typedef struct vl_solver_shot {
    vl_caught_shot *shot;
    vl_vec3 velocity, shift;
    vl_vec3 unconstrained; ///< What the velocity would be without this substep's contacts.
} vl_solver_shot;

typedef struct vl_shot_contact {
    vl_knot_contact contact, *kept; ///< A copy, until the step is accepted.
    uint32_t shot, knot;            ///< Indices into the solver's.
} vl_shot_contact;

void vl_caught_start(vl_solver *solver)
{
    vl_world *world = solver->world;
    const vl_joints *joints = world->state->bodies->joints;
    solver->shots.count = solver->shot_contacts.count = 0;
    for (vl_caught_shot *shot = joints->caught.items;
         shot < joints->caught.items + joints->caught.count; shot++) {
        const uint32_t first = solver->shot_contacts.count;
        for (vl_knot_contact *c = shot->contacts; c < shot->contacts + shot->contact_count; c++) {
            const uint32_t knot = vl_solver_index(world, vl_entity_at(world, c->knot.index)->slot);
            if (solver->roles.items[knot] != VL_ROLE_NONE)
                *vl_array_push(world->scratch, &solver->shot_contacts) =
                    (vl_shot_contact){*c, c, solver->shots.count, knot};
        }
        const vl_vec3 velocity = vl_add_scaled(shot->velocity, shot->acceleration, solver->h);
        if (solver->shot_contacts.count > first)
            *vl_array_push(world->scratch, &solver->shots) =
                (vl_solver_shot){shot, velocity, VL_ZERO, velocity};
    }
}

uint32_t vl_caught_index(const vl_solver *solver, uint32_t i)
{
    return solver->shot_contacts.items[i].knot;
}

// What a vector at the contact is in the knot's angular lanes.
static vl_vec3 turning_of(const vl_solver *solver, const vl_shot_contact *c, vl_vec3 along)
{
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[c->knot]);
    return vl_mat3_apply_transposed(&root, vl_cross(c->contact.arm, along));
}

static void push_knot(const vl_solver *solver, const vl_shot_contact *c, vl_f32x8 *lanes,
                      vl_vec3 impulse)
{
    vl_add_parts(lanes, vl_scale(impulse, -solver->masses.items[c->knot].inverse_mass),
                 vl_neg(turning_of(solver, c, impulse)));
}

static void push(const vl_solver *solver, const vl_shot_contact *c, vl_vec3 impulse)
{
    vl_solver_shot *s = &solver->shots.items[c->shot];
    s->velocity = vl_add_scaled(s->velocity, impulse, 1 / s->shot->mass);
    push_knot(solver, c, &solver->bodies.items[c->knot].velocity, impulse);
}

static vl_vec3 impulse_of(const vl_solver *solver, const vl_shot_contact *c)
{
    return vl_scale(vl_add_scaled(c->contact.sliding, c->contact.normal, c->contact.force),
                    solver->h);
}

// A velocity or a shift of the projectile, against that of the knot's surface.
static vl_vec3 relative(const vl_solver *solver, const vl_shot_contact *c, vl_vec3 own,
                        const vl_f32x8 *knot)
{
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[c->knot]);
    const vl_vec3 turn = vl_mat3_apply(&root, vl_angular_part(knot));
    return vl_sub(own, vl_add(vl_linear_part(knot), vl_cross(turn, c->contact.arm)));
}

static vl_vec3 slip_of(const vl_solver *solver, const vl_shot_contact *c)
{
    return relative(solver, c, solver->shots.items[c->shot].velocity,
                    &solver->bodies.items[c->knot].velocity);
}

// The force that changes the slip along a unit vector by 1 m/s in a substep.
static double force_per_speed(const vl_solver *solver, const vl_shot_contact *c, vl_vec3 along)
{
    const vl_vec3 turning = turning_of(solver, c, along);
    const double linear =
        1 / solver->shots.items[c->shot].shot->mass + solver->masses.items[c->knot].inverse_mass;
    return 1 / ((linear + vl_dot(turning, turning)) * solver->h);
}

static void solve_normal(const vl_solver *solver, vl_shot_contact *c, bool biased)
{
    vl_knot_contact *contact = &c->contact;
    const vl_vec3 normal = contact->normal;
    const vl_vec3 shift = relative(solver, c, solver->shots.items[c->shot].shift,
                                   &solver->bodies.items[c->knot].shift);
    const double gap = contact->gap + vl_dot(shift, normal);
    const double pace = VL_PACE_BETWEEN_DYNAMIC, damped = 2 * VL_CONTACT_DAMPING + pace;
    const double share = biased && gap < 0 ? pace * damped / (1 + pace * damped) : 1;
    const double bias = (gap < 0 ? biased * pace / damped : 1) * gap / solver->h;
    const double speed = vl_dot(slip_of(solver, c), normal) + bias;
    const double force =
        vl_max(share * (contact->force - speed * force_per_speed(solver, c, normal)), 0);
    push(solver, c, vl_scale(normal, (force - contact->force) * solver->h));
    contact->force = force;
}

static void solve_friction(const vl_solver *solver, vl_shot_contact *c)
{
    vl_knot_contact *contact = &c->contact;
    const vl_vec3 slip = vl_reject(slip_of(solver, c), contact->normal);
    vl_vec3 sliding = vl_add_scaled(contact->sliding, slip,
                                    -force_per_speed(solver, c, vl_direction_or(slip, VL_ZERO)));
    const double most = contact->friction * contact->force, size = vl_length(sliding);
    if (size > most) sliding = vl_scale(sliding, most / size);
    push(solver, c, vl_scale(vl_sub(sliding, contact->sliding), solver->h));
    contact->sliding = sliding;
}

void vl_caught_prepare(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++) {
        const vl_shot_contact *c = &solver->shot_contacts.items[i];
        push(solver, c, impulse_of(solver, c));
    }
}

void vl_caught_solve(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++)
        solve_normal(solver, &solver->shot_contacts.items[i], true);
    for (vl_solver_shot *s = solver->shots.items; s < solver->shots.items + solver->shots.count;
         s++)
        s->shift = vl_add_scaled(s->shift, s->velocity, solver->h);
}

void vl_caught_relax(const vl_solver *solver, bool last)
{
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++) {
        vl_shot_contact *c = &solver->shot_contacts.items[i];
        solve_normal(solver, c, false);
        solve_friction(solver, c);
        c->contact.impulse += c->contact.force * solver->h;
        if (solver->warm_starts.count > 0)
            push_knot(solver, c, &solver->warm_starts.items[c->knot], impulse_of(solver, c));
    }
    for (uint32_t i = 0; i < solver->shots.count && !last; i++) {
        vl_solver_shot *s = &solver->shots.items[i];
        const vl_vec3 held = vl_sub(s->velocity, s->unconstrained);
        s->unconstrained = vl_add_scaled(s->velocity, s->shot->acceleration, solver->h);
        s->velocity = vl_add(s->unconstrained, held);
    }
}

void vl_caught_store(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++)
        *solver->shot_contacts.items[i].kept = solver->shot_contacts.items[i].contact;
    for (uint32_t i = 0; i < solver->shots.count; i++) {
        vl_caught_shot *shot = solver->shots.items[i].shot;
        const vl_vec3 gain = vl_sub(solver->shots.items[i].velocity, shot->velocity);
        shot->pull = vl_sub(vl_scale(gain, 1 / solver->world->dt), shot->acceleration);
        if (!vl_is_finite(shot->pull)) shot->pull = VL_ZERO;
    }
}
