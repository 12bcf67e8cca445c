#include "world/ccd/toi_island.h"

#include "geometry/collide/shape_pairs.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"
#include "world/ccd/impulses.h"
#include "world/ccd/undo_log.h"

enum { MAX_CONTACT_POINTS = 64 };

/// Of the least min extent, in a step.
#define NEGLIGIBLE 0.03
#define LOWEST_HOP (2 * VL_PART_GAP)

void vl_toi_island_begin(vl_world *world, double time)
{
    vl_toi_island *island = world->ccd->island;
    if (time > island->time + 2 * VL_INSTANT) island->speed = 0;
    island->time = time;
    island->negligible = INFINITY;
    island->horizon = 0;
    island->in_pile = island->is_whole = island->has_block = island->is_provisional = false;
    island->is_carried = island->is_unforeseen = island->has_stack = false;
    island->is_rough = vl_ccd_is_busy(world);
    island->joint_serial = UINT64_MAX;
    island->work = island->solution = island->open_count = 0;
    island->bodies.count = island->constraints.count = island->rows.count = 0;
    island->impacts.count = island->joints.count = 0;
}

static void weigh(const vl_world *world, const vl_body *body, vl_toi_body *toi_body)
{
    const vl_loan loan = vl_toi_loan_of(world, body->slot);
    toi_body->inverse_mass = body->inverse_mass / loan.scale;
    toi_body->root = vl_root_with_loan(body, &loan, toi_body->before.rotation);
    toi_body->inverse_inertia = vl_inverse_inertia_of(&toi_body->root);
}

void vl_toi_weigh_again(const vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    for (vl_toi_body *b = island->bodies.items; b < island->bodies.items + island->bodies.count;
         b++)
        if (b->movable && b->slot != VL_NONE) weigh(world, vl_body_at(world, b->slot), b);
    for (uint32_t i = 0; i < island->constraints.count; i++)
        vl_toi_prepare_constraint(island, &island->constraints.items[i]);
}

uint32_t vl_toi_add_body(vl_world *world, uint32_t slot)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_body toi_body = {slot, VL_NONE, .before.rotation = VL_NO_ROTATION};
    if (slot != VL_NONE) {
        vl_ccd_body *ccd_body = vl_ccd_body_of(world, slot);
        if (ccd_body->toi_body < island->bodies.count &&
            island->bodies.items[ccd_body->toi_body].slot == slot)
            return ccd_body->toi_body;
        ccd_body->toi_body = island->bodies.count;
        const vl_body *body = vl_body_at(world, slot);
        toi_body.before = vl_state_at(world, slot, island->time);
        toi_body.movable = body->motion == VL_DYNAMIC && !ccd_body->held;
        island->in_pile |= vl_is_in_pile(body);
        if (toi_body.movable) {
            island->is_carried |= vl_is_carried(body) && !island->is_unforeseen;
            island->negligible =
                vl_min(island->negligible, body->min_extent * NEGLIGIBLE / world->dt);
            weigh(world, body, &toi_body);
        }
    }
    toi_body.velocity = toi_body.before.velocity;
    toi_body.spin = toi_body.before.spin;
    *vl_array_push(world->scratch, &island->bodies) = toi_body;
    return island->bodies.count - 1;
}

vl_toi_constraint *vl_toi_link(vl_world *world, uint32_t a, uint32_t b)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_constraint constraint = {{a, b}, .first_row = island->rows.count, .joint = VL_NONE};
    for (int side = 0; side < 2; side++) {
        vl_toi_body *toi_body = vl_toi_body_at(island, &constraint, side);
        constraint.next[side] = toi_body->first_constraint;
        toi_body->first_constraint = island->constraints.count;
    }
    *vl_array_push(world->scratch, &island->constraints) = constraint;
    return &island->constraints.items[island->constraints.count - 1];
}

vl_toi_constraint *vl_toi_add_constraint(vl_world *world, uint32_t a, uint32_t b)
{
    const uint32_t first = vl_toi_add_body(world, a);
    return vl_toi_link(world, first, vl_toi_add_body(world, b));
}

vl_toi_row vl_toi_row_of(const vl_toi_island *island, const vl_toi_constraint *constraint,
                         vl_vec3 linear, const vl_vec3 points[2], vl_vec3 axis)
{
    vl_toi_row row = {.linear = linear};
    for (int side = 0; side < 2; side++) {
        const vl_vec3 r =
            vl_sub(points[side], vl_toi_body_at(island, constraint, side)->before.centre);
        row.angular[side] = vl_add(vl_cross(r, linear), axis);
    }
    return row;
}

vl_toi_row *vl_toi_add_row(vl_world *world, vl_vec3 linear, const vl_vec3 points[2], vl_vec3 axis)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_constraint *constraint = &island->constraints.items[island->constraints.count - 1];
    vl_toi_row *row = vl_array_push(world->scratch, &island->rows);
    *row = vl_toi_row_of(island, constraint, linear, points, axis);
    constraint->row_count++;
    return row;
}

// Of the constraint that is being made.
static vl_vec3 belt_slip(const vl_world *world, vl_vec3 normal)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *constraint = &island->constraints.items[island->constraints.count - 1];
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    const vl_body *first = vl_body_at(world, a->slot), *second = vl_body_at(world, b->slot);
    if (!vl_either_conveys(first, second)) return VL_ZERO;
    return vl_belt_slip(first, a->before.rotation, second, b->before.rotation, normal);
}

static void add_point(vl_world *world, vl_vec3 point, vl_vec3 normal, double gap)
{
    const vl_vec3 points[2] = {point, point}, tangent = vl_perpendicular(normal);
    vl_toi_add_row(world, normal, points, VL_ZERO)->depth = -gap;
    const vl_vec3 across = vl_cross(normal, tangent), belt = belt_slip(world, normal);
    vl_toi_add_row(world, tangent, points, VL_ZERO)->slack = vl_dot(belt, tangent);
    vl_toi_add_row(world, across, points, VL_ZERO)->slack = vl_dot(belt, across);
}

vl_pose vl_toi_body_pose(const vl_world *world, const vl_toi_body *toi_body)
{
    const vl_body_state *state = &toi_body->before;
    const vl_vec3 offset =
        vl_rotate(state->rotation, vl_body_at(world, toi_body->slot)->local_centre);
    return (vl_pose){vl_sub(state->centre, offset), state->rotation};
}

typedef struct gathering {
    vl_world *world;
    const vl_toi_constraint *constraint;
    vl_vec3 shift; ///< Of the first body, from where it really is.
} gathering;

static void gather_points(void *context, const vl_manifold *manifold, const uint32_t parts[2])
{
    (void)parts;
    const gathering *g = context;
    if (g->constraint->row_count >= 3 * MAX_CONTACT_POINTS) return;
    for (const vl_manifold_point *p = manifold->points; p < manifold->points + manifold->count; p++)
        add_point(g->world, p->position, manifold->normal,
                  p->separation + vl_dot(g->shift, manifold->normal));
}

static void add_points(vl_world *world, const vl_toi_constraint *constraint, vl_vec3 shift)
{
    const vl_toi_body *a = vl_toi_body_at(world->ccd->island, constraint, 0),
                      *b = vl_toi_body_at(world->ccd->island, constraint, 1);
    vl_pose pose = vl_toi_body_pose(world, a);
    pose.position = vl_add(pose.position, shift);
    const double margin = vl_pair_min_extent(world, (vl_pair){a->slot, b->slot}) / 2;
    vl_collide_shapes(&vl_body_at(world, a->slot)->archetype->properties.shape, pose,
                      &vl_body_at(world, b->slot)->archetype->properties.shape,
                      vl_toi_body_pose(world, b), vl_min(VL_TOUCH_GAP, margin), NULL, gather_points,
                      &(gathering){world, constraint, shift});
}

static vl_toi_constraint *add_contact(vl_world *world, vl_pair pair)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_properties *a = &vl_body_at(world, pair.a)->archetype->properties;
    const vl_properties *b = &vl_body_at(world, pair.b)->archetype->properties;
    const vl_material material = vl_world_mix(world, a, b);
    vl_toi_constraint *constraint = vl_toi_add_constraint(world, pair.a, pair.b);
    constraint->friction = material.friction;
    constraint->restitution = material.restitution;
    add_points(world, constraint, VL_ZERO);

    // A hop too low to end the touch would be cut short by the ticks, and go on for ever.
    const vl_vec3 normal = constraint->row_count ? vl_rows_of(island, constraint)->linear : VL_ZERO;
    const double pull = fabs(vl_dot(world->air.gravity, normal));
    constraint->threshold = vl_max(vl_bounce_threshold(world), sqrt(2 * pull * LOWEST_HOP));
    return constraint;
}

static bool are_constrained(const vl_toi_island *island, uint32_t toi_body, uint32_t slot,
                            uint32_t joint)
{
    for (uint32_t i = island->bodies.items[toi_body].first_constraint; i != VL_NONE;
         i = vl_toi_next_constraint(island, i, toi_body)) {
        const vl_toi_constraint *constraint = &island->constraints.items[i];
        if (constraint->joint == joint &&
            vl_toi_body_at(island, constraint, constraint->bodies[0] == toi_body)->slot == slot)
            return true;
    }
    return false;
}

void vl_toi_open_body(vl_world *world, uint32_t index)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_body *toi_body = &island->bodies.items[index];
    if (toi_body->opened || !toi_body->movable) return;
    toi_body->opened = true;
    island->open_count++;
    const uint32_t slot = toi_body->slot;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        __builtin_prefetch(&w.contact->bodies);
        __builtin_prefetch(&vl_body_at(world, w.other)->bounds);
    }
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (w.contact->touching) vl_prefetch_toi_body(world, w.other);
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        if (!w.contact->touching || are_constrained(island, index, w.other, VL_NONE)) continue;
        const vl_pair pair = vl_pair_of(world, slot, w.other);
        const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
        if (!ccd_contact || (island->time < ccd_contact->parted && !ccd_contact->crushing))
            vl_toi_prepare_constraint(island, add_contact(world, pair));
    }
    if (vl_is_in_net(vl_body_at(world, slot))) return;
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        if (!are_constrained(island, index, w.other, w.index)) vl_toi_add_joint(world, w.index);
}

// The sweep's own normal, unless it comes from a seam of a mesh: then that of the face, on the side
// of the body's centre. A body that presses on a seam where no face holds it is stopped even so.
static vl_vec3 surface_normal(const vl_world *world, const vl_toi_constraint *constraint,
                              const vl_impact *impact)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_body *mesh = vl_toi_body_at(island, constraint, 1);
    const vl_shape *shape = &vl_body_at(world, mesh->slot)->shape;
    if (shape->type < VL_MESH || (impact->kind == VL_IMPACT_PRESSING && constraint->row_count == 0))
        return impact->gap.normal;
    const vl_part part = vl_part_at(shape, impact->part_b);
    const vl_pose pose = vl_toi_body_pose(world, mesh);
    const vl_vec3 outward = vl_unrotate(pose.rotation, vl_neg(impact->gap.normal));
    if (vl_part_seam(&part, outward) == VL_RIDGE) return impact->gap.normal;
    const vl_vec3 face = vl_rotate(pose.rotation, vl_part_surface_normal(&part, outward));
    const vl_vec3 centre = vl_toi_body_at(island, constraint, 0)->before.centre;
    return vl_dot(face, vl_sub(centre, impact->gap.on_b)) > 0 ? vl_neg(face) : face;
}

// Whether the constraint has a point that faces about that way and closes no faster than `closing`.
static bool has_point_like(const vl_toi_island *island, const vl_toi_constraint *constraint,
                           vl_vec3 normal, double likeness, double closing)
{
    for (uint32_t i = 0; i < constraint->row_count; i += 3) {
        const vl_toi_row *row = &island->rows.items[constraint->first_row + i];
        if (vl_dot(row->linear, normal) > likeness &&
            -vl_row_rate(island, constraint, row) <= closing)
            return true;
    }
    return false;
}

// A ball that rolls on a level's floor hits the same mesh anew at a wall, but not at each seam.
static bool meets_new_surface(const vl_world *world, const vl_toi_constraint *constraint,
                              const vl_impact *impact)
{
    const vl_toi_island *island = world->ccd->island;
    return impact->kind == VL_IMPACT_FRESH &&
           !has_point_like(island, constraint, impact->gap.normal, VL_SAME_SURFACE,
                           VL_NEW_HIT_SPEED);
}

// Boxes that meet edge to edge have no manifold until they overlap a little more. The sweep's one
// point would stop them by a corner.
static void add_coming_points(vl_world *world, const vl_toi_constraint *constraint,
                              const vl_gap *gap)
{
    const vl_toi_body *a = vl_toi_body_at(world->ccd->island, constraint, 0),
                      *b = vl_toi_body_at(world->ccd->island, constraint, 1);
    if (constraint->row_count > 0 || vl_body_at(world, b->slot)->shape.type >= VL_MESH) return;
    const vl_vec3 approach =
        vl_sub(vl_velocity_at(&a->before, gap->on_a), vl_velocity_at(&b->before, gap->on_b));
    const double reach =
        vl_min(VL_PART_GAP, vl_pair_min_extent(world, (vl_pair){a->slot, b->slot}) / 4);
    add_points(world, constraint, vl_scale(vl_direction_or(approach, VL_ZERO), reach));
}

static void drop_latest_constraint(vl_toi_island *island)
{
    const vl_toi_constraint *constraint = &island->constraints.items[--island->constraints.count];
    for (int side = 0; side < 2; side++)
        vl_toi_body_at(island, constraint, side)->first_constraint = constraint->next[side];
    island->rows.count = constraint->first_row;
}

void vl_toi_add_impact(vl_world *world, const vl_toi_event *event)
{
    vl_toi_island *island = world->ccd->island;
    const vl_pair pair = {event->slots[0], event->slots[1]};
    if (are_constrained(island, vl_toi_add_body(world, pair.a), pair.b, VL_NONE)) return;
    vl_toi_constraint *constraint = add_contact(world, pair);
    vl_toi_impact toi_impact = {*event, island->constraints.count - 1,
                                .reported = !vl_is_touching(world, pair, island->time)};
    vl_impact *impact = &toi_impact.event.impact;
    if (event->kind == VL_EVENT_IMPACT) {
        add_coming_points(world, constraint, &impact->gap);
        // A manifold may favour a face; but what the sweep found must be stopped.
        impact->gap.normal = surface_normal(world, constraint, impact);
        if (!has_point_like(island, constraint, impact->gap.normal, 0.999, INFINITY))
            add_point(world, vl_lerp(impact->gap.on_a, impact->gap.on_b, 0.5), impact->gap.normal,
                      impact->gap.distance);
        if (impact->kind == VL_IMPACT_FRESH) constraint->threshold = vl_bounce_threshold(world);
        toi_impact.reported |= meets_new_surface(world, constraint, impact);
    }
    vl_toi_prepare_constraint(island, constraint);
    if (event->kind == VL_EVENT_CONTACT && !(vl_toi_closing_speed(island, constraint) > 0)) {
        drop_latest_constraint(island);
        return;
    }
    toi_impact.in_pile =
        impact->kind == VL_IMPACT_FRESH && constraint->restitution == 0 &&
        (vl_is_in_pile(vl_body_at(world, pair.a)) || vl_is_in_pile(vl_body_at(world, pair.b))) &&
        !vl_ccd_contact_find(world, pair);
    *vl_array_push(world->scratch, &island->impacts) = toi_impact;

    vl_ccd_contact *ccd_contact = vl_ccd_touch(world, pair);
    ccd_contact->presses = toi_impact.reported ? 0 : ccd_contact->presses + 1;
}
