// Mass properties: principal axes, inverse inertia and gyroscopic motion.
#include "world/bodies/body.h"

enum { JACOBI_SWEEPS = 24, MAX_PRECESSION_STEPS = 16, MIDPOINT_ITERATIONS = 3 };

// No moment is less than this share of the greatest, so that a needle's spin stays finite.
static const double MIN_MOMENT = 1e-8;
static const double PRECESSION_STEP = 0.25; // rad

static vl_vec3 product(vl_vec3 a, vl_vec3 b)
{
    return (vl_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

// Jacobi's method: keep turning about the axis that clears the largest product of inertia.
static vl_quat principal_axes(const vl_mat3 *tensor, vl_vec3 *moments)
{
    vl_quat q = VL_NO_ROTATION;
    for (int sweep = 0; sweep < JACOBI_SWEEPS; sweep++) {
        const vl_mat3 axes = vl_mat3_of(q);
        const vl_vec3 x = vl_mat3_apply(tensor, axes.x), y = vl_mat3_apply(tensor, axes.y),
                      z = vl_mat3_apply(tensor, axes.z);
        *moments = (vl_vec3){vl_dot(axes.x, x), vl_dot(axes.y, y), vl_dot(axes.z, z)};
        const vl_vec3 products = {vl_dot(axes.y, z), vl_dot(axes.z, x), vl_dot(axes.x, y)};
        const vl_vec3 size = vl_abs(products);
        const int k = size.x > size.y && size.x > size.z ? 0 : (size.y > size.z ? 1 : 2);
        if (vl_component(size, k) <= 1e-13 * (moments->x + moments->y + moments->z)) break;
        const double spread =
            vl_component(*moments, (k + 1) % 3) - vl_component(*moments, (k + 2) % 3);
        const double angle = vl_atan2(2 * vl_component(products, k), spread) / 2;
        const vl_quat turn = vl_quat_axis_angle((vl_vec3){k == 0, k == 1, k == 2}, angle);
        q = vl_quat_normalized(vl_quat_mul(q, turn));
    }
    return q;
}

// A torque T slows a rolling body's centre by T / (r (m + I / r^2)). For that to be the resistance
// times the load over m, the torque's arm must be r + I / (m r).
static double rolling_radius_of(const vl_body *body, double least_moment)
{
    const vl_shape *shape = &body->shape;
    if (shape->type == VL_BOX) return 0;
    if (shape->type == VL_CYLINDER)
        return shape->radius * (body->archetype->properties.hollow ? 2 : 1.5);
    const double radius = vl_max(body->min_extent, VL_MIN_SIZE);
    return radius + vl_min(least_moment * body->inverse_mass / radius, radius);
}

void vl_body_copy_flight(vl_body *body)
{
    const vl_aero_params *aero = &body->archetype->aero;
    body->continuous = body->archetype->properties.continuous;
    body->plain = body->archetype->is_plain;
    body->may_sleep = body->archetype->properties.sleep;
    body->gravity_scale = aero->gravity_scale;
    body->feels_air = !vl_flight_is_ballistic(aero, &(vl_air){0}) || aero->angular_damping != 0;
}

// The half sizes of a box about its centre that holds it, in its own axes.
static inline vl_vec3 half_sizes_of(const vl_body *body)
{
    const vl_aabb box = vl_shape_own_bounds(&body->shape);
    return vl_highest(vl_sub(box.high, body->local_centre), vl_sub(body->local_centre, box.low));
}

// Each component of turn x r is at its greatest at some corner of that box.
double vl_slender_turning_travel(const vl_body *body, const vl_vec3 *local_turn)
{
    const vl_vec3 turn = *local_turn;
    const vl_vec3 h = half_sizes_of(body), t = vl_abs(turn);
    const vl_vec3 most = {t.y * h.z + t.z * h.y, t.z * h.x + t.x * h.z, t.x * h.y + t.y * h.x};
    const double reach = body->angular_extent;
    return sqrt(vl_min(vl_dot(most, most), vl_dot(turn, turn) * reach * reach));
}

void vl_body_set_centre(vl_body *body, vl_vec3 local_centre)
{
    const bool is_round = body->shape.type == VL_SPHERE && vl_is_zero(local_centre);
    body->local_centre = local_centre;
    const vl_vec3 h = half_sizes_of(body);
    const double reach = vl_min(body->max_extent + vl_length(local_centre), vl_length(h));
    const double length = vl_longest_side(h), girth = h.x + h.y + h.z - length;
    body->angular_extent = is_round ? 0 : reach;
    body->slender = girth < length / 2;
}

void vl_add_point_inertia(vl_mat3 *inertia, vl_vec3 r, double scale)
{
    const double square = vl_dot(r, r);
    inertia->x = vl_add_scaled(inertia->x, vl_add_scaled((vl_vec3){square, 0, 0}, r, -r.x), scale);
    inertia->y = vl_add_scaled(inertia->y, vl_add_scaled((vl_vec3){0, square, 0}, r, -r.y), scale);
    inertia->z = vl_add_scaled(inertia->z, vl_add_scaled((vl_vec3){0, 0, square}, r, -r.z), scale);
}

void vl_added_mass_add(vl_added_mass *added, double mass, vl_vec3 point)
{
    added->count += mass > 0 ? 1 : -1;
    added->mass += mass;
    added->moment = vl_add_scaled(added->moment, point, mass);
    vl_add_point_inertia(&added->inertia, point, mass);
    if (added->count == 0) *added = (vl_added_mass){0}; // No rounding is left behind.
}

// By the parallel axis theorem, out to the origin and back to the common centre. Returns the total.
static double combine(vl_mass_properties *own, double mass, const vl_added_mass *added)
{
    const double total = mass + added->mass;
    vl_mat3 *inertia = &own->inertia;
    vl_add_point_inertia(inertia, own->centre, 1);
    inertia->x = vl_scale(vl_add_scaled(added->inertia.x, inertia->x, mass), 1 / total);
    inertia->y = vl_scale(vl_add_scaled(added->inertia.y, inertia->y, mass), 1 / total);
    inertia->z = vl_scale(vl_add_scaled(added->inertia.z, inertia->z, mass), 1 / total);
    own->centre = vl_scale(vl_add_scaled(added->moment, own->centre, mass), 1 / total);
    vl_add_point_inertia(inertia, own->centre, -1);
    return total;
}

double vl_body_set_inertia(vl_body *body, const vl_mat3 *inertia, double scale)
{
    vl_vec3 moments;
    body->principal = principal_axes(inertia, &moments);
    const double least = MIN_MOMENT * vl_max(moments.x, vl_max(moments.y, moments.z));
    moments = vl_scale(vl_highest(moments, (vl_vec3){least, least, least}), scale);
    body->inverse_root_moments =
        (vl_vec3){1 / sqrt(moments.x), 1 / sqrt(moments.y), 1 / sqrt(moments.z)};
    return vl_min(moments.x, vl_min(moments.y, moments.z));
}

void vl_body_update_mass(const vl_world *world, vl_body *body)
{
    vl_body_copy_flight(body);
    const vl_archetype *archetype = body->archetype;
    const vl_properties *properties = &archetype->properties;
    body->motion = properties->motion;
    body->shape = properties->shape;
    body->is_sensor = vl_properties_is_sensor(properties);
    body->max_extent = archetype->max_extent;
    body->upright = properties->upright && properties->motion == VL_DYNAMIC;
    body->min_extent = vl_shape_min_extent(&properties->shape);
    body->inverse_mass = body->rolling_radius = 0;
    body->local_centre = body->inverse_root_moments = VL_ZERO;
    body->principal = VL_NO_ROTATION;
    if (properties->motion == VL_DYNAMIC) {
        const vl_bodies *bodies = world->state->bodies;
        vl_mass_properties mass = vl_shape_mass(&properties->shape, properties->hollow);
        mass.centre = vl_properties_centre(properties);
        double total = archetype->mass;
        if (body->slot < bodies->added_masses.count &&
            bodies->added_masses.items[body->slot].count > 0)
            total = combine(&mass, total, &bodies->added_masses.items[body->slot]);
        const double least_moment = vl_body_set_inertia(body, &mass.inertia, total);
        body->inverse_mass = 1 / total;
        body->local_centre = mass.centre;
        body->rolling_radius = rolling_radius_of(body, least_moment);
    }
    vl_body_set_centre(body, body->local_centre);
}

vl_mat3 vl_body_inertia_root(const vl_body *body, vl_quat rotation)
{
    const vl_mat3 axes = vl_mat3_of(vl_quat_mul(rotation, body->principal));
    const vl_vec3 inverse_root_moments = body->inverse_root_moments;
    if (!body->upright)
        return (vl_mat3){vl_scale(axes.x, inverse_root_moments.x),
                         vl_scale(axes.y, inverse_root_moments.y),
                         vl_scale(axes.z, inverse_root_moments.z)};
    const vl_vec3 yaw = {axes.x.y / inverse_root_moments.x, axes.y.y / inverse_root_moments.y,
                         axes.z.y / inverse_root_moments.z};
    return (vl_mat3){.y = {0, 1 / vl_length(yaw), 0}};
}

vl_mat3 vl_body_inverse_inertia(const vl_body *body, vl_quat rotation)
{
    const vl_mat3 root = vl_body_inertia_root(body, rotation);
    return vl_inverse_inertia_of(&root);
}

vl_mat3 vl_inverse_inertia_of(const vl_mat3 *root)
{
    const vl_mat3 m = *root;
    return (vl_mat3){vl_mat3_apply(&m, (vl_vec3){m.x.x, m.y.x, m.z.x}),
                     vl_mat3_apply(&m, (vl_vec3){m.x.y, m.y.y, m.z.y}),
                     vl_mat3_apply(&m, (vl_vec3){m.x.z, m.y.z, m.z.z})};
}

// The columns of M are at right angles, and those that are zero are ruled out.
vl_vec3 vl_scaled_spin(const vl_mat3 *root, vl_vec3 spin)
{
    const vl_vec3 along = vl_mat3_apply_transposed(root, spin);
    const vl_vec3 size = {vl_dot(root->x, root->x), vl_dot(root->y, root->y),
                          vl_dot(root->z, root->z)};
    return (vl_vec3){size.x > 0 ? along.x / size.x : 0, size.y > 0 ? along.y / size.y : 0,
                     size.z > 0 ? along.z / size.z : 0};
}

vl_vec3 vl_body_gyroscopic(const vl_body *body)
{
    const vl_vec3 a = body->inverse_root_moments;
    if (body->upright || (a.x == a.y && a.y == a.z)) return VL_ZERO;
    const vl_vec3 moments = {1 / (a.x * a.x), 1 / (a.y * a.y), 1 / (a.z * a.z)};
    return vl_scale((vl_vec3){moments.y - moments.z, moments.z - moments.x, moments.x - moments.y},
                    a.x * a.y * a.z);
}

double vl_body_spin_energy(const vl_body *body, vl_quat rotation, vl_vec3 spin)
{
    const vl_vec3 w = vl_unrotate(vl_quat_mul(rotation, body->principal), spin),
                  a = body->inverse_root_moments;
    const vl_vec3 u = {w.x / a.x, w.y / a.y, w.z / a.z};
    return vl_dot(u, u);
}

vl_vec3 vl_body_carry_spin(const vl_body *body, vl_quat from, vl_quat to, vl_vec3 spin)
{
    const double before = vl_body_spin_energy(body, from, spin);
    const double after = vl_body_spin_energy(body, to, spin);
    return after > before ? vl_scale(spin, sqrt(before / after)) : spin;
}

// Turns `u` by 2 atan |half| about `half`, which keeps its length.
static vl_vec3 cayley_turn(vl_vec3 u, vl_vec3 half)
{
    const vl_vec3 across = vl_cross(half, u);
    return vl_add_scaled(u, vl_add(across, vl_cross(half, across)), 2 / (1 + vl_dot(half, half)));
}

// With u = sqrt(I) w along the principal axes, the energy is |u|^2 / 2 and Euler's equations read
// u' = g x u, where g_i = (I_i - c) u_i / sqrt(det I) for any c. Each step is thus a rotation of u,
// which cannot change the energy. Taking g at the midpoint keeps the angular momentum too, and
// taking the middle moment for c makes g constant for a symmetric top and zero for a ball.
vl_vec3 vl_body_precess(const vl_body *body, vl_quat rotation, vl_vec3 spin, double time)
{
    const vl_vec3 a = body->inverse_root_moments;
    if (body->upright || (a.x == a.y && a.y == a.z) || vl_is_zero(spin)) return spin;
    const vl_vec3 root = {1 / a.x, 1 / a.y, 1 / a.z}, moments = product(root, root);
    const double middle =
        vl_clamp(moments.z, vl_min(moments.x, moments.y), vl_max(moments.x, moments.y));
    const vl_vec3 gain =
        vl_scale(vl_sub(moments, (vl_vec3){middle, middle, middle}), a.x * a.y * a.z);

    const vl_quat frame = vl_quat_mul(rotation, body->principal);
    vl_vec3 u = product(root, vl_unrotate(frame, spin));
    const double angle = vl_length(product(gain, u)) * fabs(time);
    const int steps = 1 + (int)vl_min(angle / PRECESSION_STEP, MAX_PRECESSION_STEPS - 1);
    const vl_vec3 quarter = vl_scale(gain, time / (4 * steps));
    for (int step = 0; step < steps; step++) {
        vl_vec3 next = u;
        for (int i = 0; i < MIDPOINT_ITERATIONS; i++)
            next = cayley_turn(u, product(quarter, vl_add(u, next)));
        u = next;
    }
    return vl_rotate(frame, product(a, u));
}
