// Builds a contact's manifolds: collides each pair of parts, merges coplanar results, and carries
// the old forces over for warm starting.
#include <string.h>

#include "geometry/collide/shape_pairs.h"
#include "world/bodies/narrow_phase.h"

enum { COSTLY_PAIRS = 12 };

static const double SAME_PLANE = 0.99999; // The cosine between two normals.
static const double SAME_LEVEL = 2e-3;    // m
static const double SAME_MANIFOLD = 0.9;  // The cosine between one step's normal and the next's.

typedef struct collector {
    vl_pose poses[2];
    vl_margin margin;
    const vl_body_state *states[2];
    vl_part_manifolds *found;
    bool on_compound; ///< The second is one.
} collector;

static double gap_of(const vl_manifold *manifold)
{
    double gap = INFINITY;
    for (unsigned i = 0; i < manifold->count; i++)
        gap = vl_min(gap, manifold->points[i].separation);
    return gap;
}

// Twice the area that `p` adds outside the edge from `from` to `to` of an anticlockwise polygon.
static double area_beyond(vl_vec3 from, vl_vec3 to, vl_vec3 p, vl_vec3 normal)
{
    return vl_dot(vl_cross(vl_sub(p, from), vl_sub(to, from)), normal);
}

// Keeps four that span the most: the farthest from the middle, the farthest from that, and the
// farthest to either side of the line between them.
static void reduce_points(vl_manifold *manifold, const vl_manifold_point *points, unsigned count)
{
    vl_vec3 from = VL_ZERO;
    for (unsigned i = 0; i < count; i++)
        from = vl_add_scaled(from, points[i].position, 1.0 / count);
    manifold->count = 0;
    for (unsigned round = 0; round < VL_MAX_MANIFOLD_POINTS; round++) {
        const vl_manifold_point *kept = manifold->points, *best = NULL;
        double most = round == 0 ? -1 : 1e-12;
        for (unsigned i = 0; i < count; i++) {
            const vl_vec3 p = points[i].position;
            const double score = round < 2
                                     ? vl_dot(vl_sub(p, from), vl_sub(p, from))
                                     : area_beyond(kept[round - 2].position,
                                                   kept[3 - round].position, p, manifold->normal);
            if (score > most) {
                most = score;
                best = &points[i];
            }
        }
        if (!best && round < 2) return;
        if (!best) continue;
        manifold->points[manifold->count++] = *best;
        from = best->position;
    }
}

// The separation that the kept points would give one that was left out, if it varied evenly between
// the first two and the one on the same side of them.
static double separation_at(const vl_manifold *manifold, vl_vec3 p)
{
    const vl_manifold_point *kept = manifold->points;
    if (manifold->count < 2) return kept->separation;
    const vl_vec3 line = vl_sub(kept[1].position, kept[0].position);
    const double slope = (kept[1].separation - kept[0].separation) / vl_dot(line, line);
    const double own = area_beyond(kept[0].position, kept[1].position, p, manifold->normal);
    double separation = kept->separation + slope * vl_dot(vl_sub(p, kept->position), line);
    for (const vl_manifold_point *side = kept + 2; side < kept + manifold->count; side++) {
        const double share =
            own / area_beyond(kept[0].position, kept[1].position, side->position, manifold->normal);
        const double along = vl_dot(vl_sub(side->position, kept->position), line);
        if (share > 0) separation += share * (side->separation - kept->separation - slope * along);
    }
    return separation;
}

// The edge of a compound's next tile is kept apart, to be found buried. A mesh has no such edges.
static bool is_coplanar(const collector *g, const vl_part_manifold *kept,
                        const vl_part_manifold *more)
{
    const vl_vec3 normal = more->manifold.normal;
    if (g->on_compound && vl_distance(kept->manifold.normal, normal) > VL_ROLLING_TILT &&
        (kept->manifold.count <= 2 || more->manifold.count <= 2))
        return false;
    return (vl_dot(kept->manifold.normal, normal) >= SAME_PLANE) &
           (fabs(kept->gap - more->gap) <= SAME_LEVEL);
}

// A table's legs, or a box's triangles of floor, make one manifold: unless a point would be lost
// that could touch before the others do.
static bool merge(vl_part_manifold *into, const vl_part_manifold *more)
{
    vl_manifold merged = into->manifold;
    vl_manifold_point points[2 * VL_MAX_MANIFOLD_POINTS];
    memcpy(points, merged.points, merged.count * sizeof *points);
    memcpy(points + merged.count, more->manifold.points, more->manifold.count * sizeof *points);
    const unsigned count = merged.count + more->manifold.count;
    reduce_points(&merged, points, count);
    for (unsigned i = 0; i < count; i++)
        if (points[i].separation < separation_at(&merged, points[i].position) - VL_CONTACT_SLOP / 4)
            return false;
    into->manifold = merged;
    into->gap = gap_of(&merged);
    for (unsigned side = 0; side < 2; side++)
        if (into->parts[side] != more->parts[side]) into->parts[side] = VL_NONE;
    return true;
}

static void collect_manifold(void *context, const vl_manifold *manifold, const uint32_t parts[2])
{
    collector *g = context;
    vl_part_manifold found = {*manifold, gap_of(manifold), {parts[0], parts[1]}};
    for (unsigned i = 0; i < found.manifold.count; i++)
        found.manifold.points[i].feature += parts[0] * 0x9E3779B1U + parts[1] * 0x85EBCA77U;

    for (vl_part_manifold *s = g->found->items; s < g->found->items + g->found->count; s++)
        if (is_coplanar(g, s, &found) && merge(s, &found)) return;
    if (g->found->count < VL_MAX_MANIFOLDS) {
        g->found->items[g->found->count++] = found;
        return;
    }
    vl_part_manifold *farthest = &found;
    for (vl_part_manifold *s = g->found->items; s < g->found->items + VL_MAX_MANIFOLDS; s++)
        farthest = s->gap > farthest->gap ? s : farthest;
    *farthest = found;
}

// Loose compounds that start inside one another can interleave, so that their parts push both ways
// and hold each other fast. Then all are turned to push the centres apart.
static void disentangle(collector *g, vl_vec3 apart, double deep)
{
    bool pushes = false, pulls = false;
    for (const vl_part_manifold *s = g->found->items; s < g->found->items + g->found->count; s++) {
        if (s->gap < -deep && vl_length(apart) < deep) apart = s->manifold.normal;
        const double along = vl_dot(s->manifold.normal, apart);
        pushes |= along > 0;
        pulls |= along < 0 && s->gap < -deep;
    }
    for (vl_part_manifold *s = g->found->items;
         pushes && pulls && s < g->found->items + g->found->count; s++)
        if (vl_dot(s->manifold.normal, apart) < 0) s->manifold.normal = vl_neg(s->manifold.normal);
}

static void fill(vl_contact_manifold *manifold, const vl_part_manifold *from, vl_vec3 centre)
{
    const vl_manifold *source = &from->manifold;
    *manifold =
        (vl_contact_manifold){.count = source->count, .parts = {from->parts[0], from->parts[1]}};
    vl_floats_set(manifold->normal, source->normal);
    for (unsigned i = 0; i < VL_MAX_MANIFOLD_POINTS; i++) {
        const vl_manifold_point *point = &source->points[i < source->count ? i : 0];
        const vl_vec3 r = vl_sub(point->position, centre);
        manifold->anchors[0][i] = (float)r.x;
        manifold->anchors[1][i] = (float)r.y;
        manifold->anchors[2][i] = (float)r.z;
        manifold->separations[i] = i < source->count ? (float)point->separation : VL_NO_POINT;
        manifold->features[i] = point->feature;
    }
    manifold->gaps = manifold->separations;
}

// The point with the same feature, or else the nearest, with separation weighted over distance.
static unsigned matching_point(const vl_contact_manifold *old, unsigned point,
                               const vl_contact_manifold *manifold)
{
    for (unsigned i = 0; i < manifold->count; i++)
        if (manifold->features[i] == old->features[point]) return i;
    unsigned nearest = 0;
    double least = INFINITY;
    for (unsigned i = 0; i < manifold->count && manifold->count > 1; i++) {
        const double distance =
            vl_distance(vl_manifold_anchor(manifold, i), vl_manifold_anchor(old, point)) +
            10 * manifold->separations[i];
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static void transfer_forces(const vl_contact_manifold *old, vl_contact_manifold *manifolds,
                            unsigned count)
{
    vl_contact_manifold *match = NULL;
    double best = SAME_MANIFOLD;
    for (vl_contact_manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
        const bool same_parts =
            manifold->parts[0] == old->parts[0] && manifold->parts[1] == old->parts[1];
        const double similarity =
            vl_dot(vl_vec3_of(manifold->normal), vl_vec3_of(old->normal)) + (same_parts ? 0.01 : 0);
        if (similarity > best) {
            best = similarity;
            match = manifold;
        }
    }
    if (!match) return;
    for (unsigned i = 0; i < old->count; i++)
        if (old->forces[i] > 0) match->forces[matching_point(old, i, match)] += old->forces[i];
    for (unsigned axis = 0; axis < 3; axis++) {
        match->sliding[axis] += old->sliding[axis];
        match->rolling[axis] += old->rolling[axis];
    }
    match->twisting += old->twisting;
    match->sag_offset = (float)vl_max(match->sag_offset, old->sag_offset);
    match->frequency = old->frequency;
}

static void cache_poses(vl_contact *contact, const vl_start_state *a, const vl_start_state *b)
{
    contact->offset = vl_sub(b->start.centre, a->start.centre);
    for (unsigned side = 0; side < 2; side++) {
        const vl_quat q = (side ? b : a)->start.rotation;
        vl_floats_set(contact->rotations[side], (vl_vec3){q.x, q.y, q.z});
        contact->rotations[side][3] = (float)q.w;
    }
}

// The foot of a tree that falls moves far less than its top. What that leaves out may come sooner
// if the motion changes, so it counts towards the clearance of a pair that has no point.
static double collect_parts(collector *g, const vl_shape *a, const vl_shape *b)
{
    const vl_body_state *own = g->states[0], *other = g->states[1];
    const vl_vec3 origin = g->poses[0].position;
    const vl_coming_motion motion = {
        vl_scale(vl_sub(vl_velocity_at(own, origin), vl_velocity_at(other, origin)),
                 g->margin.time),
        vl_scale(vl_sub(own->spin, other->spin), g->margin.time), g->margin.least};
    const bool by_part = g->margin.time > 0 && !vl_shape_is_convex(a) && b->type >= VL_MESH;
    g->found->tried = vl_collide_shapes(a, g->poses[0], b, g->poses[1], g->margin.most,
                                        by_part ? &motion : NULL, collect_manifold, g);
    return by_part && g->found->count == 0 ? vl_min(g->margin.least, g->margin.most)
                                           : g->margin.most;
}

// Returns the least gap that any point left out could have.
static double collect_all(collector *g, vl_manifold_cache *cache, const vl_shape *a,
                          const vl_shape *b)
{
    if (!vl_shape_is_convex(a) || !vl_shape_is_convex(b)) return collect_parts(g, a, b);
    const vl_solid first = vl_solid_of(a, g->poses[0]), second = vl_solid_of(b, g->poses[1]);
    vl_part_manifold *only = g->found->items;
    only->parts[0] = only->parts[1] = 0;
    vl_collide(&first, &second, g->margin.most, cache, &only->manifold);
    g->found->count = only->manifold.count > 0;
    return g->found->count > 0 ? g->margin.most : vl_max(only->manifold.gap, g->margin.most);
}

// Of the smaller body's bounding sphere from the parts of the larger. One that falls inside a drum
// or into a valley can then be skipped for many steps.
static double clearance_of_parts(const vl_body *const bodies[2], const vl_pose poses[2])
{
    enum { MOST_RADII = 64 };
    const bool large = bodies[1]->max_extent >= bodies[0]->max_extent;
    const vl_body *small = bodies[!large];
    if (vl_shape_is_convex(&bodies[large]->shape)) return 0;
    const double radius = small->angular_extent > 0 ? small->angular_extent : small->max_extent;
    const vl_vec3 centre =
        vl_to_local(poses[large], vl_to_world(poses[!large], small->local_centre));
    return vl_parts_clearance(&bodies[large]->shape, centre, MOST_RADII * radius) - radius;
}

// Coincident bodies would all be separated along one axis, into a line. A small offset, in a
// direction hashed from the pair, spreads them out instead.
static vl_vec3 coincident_offset(const vl_contact *contact, double size)
{
    const uint64_t pair = (uint64_t)contact->bodies[0] * 0x9E3779B1U + contact->bodies[1];
    const uint64_t bits = pair * 0x9E3779B97F4A7C15U;
    const vl_vec3 way = {(uint8_t)(bits >> 56) - 127.5, (uint8_t)(bits >> 48) - 127.5,
                         (uint8_t)(bits >> 40) - 127.5};
    return vl_scale(way, 1e-4 * size);
}

void vl_collide_bodies(const vl_world *world, const vl_contact *contact, const vl_body_state *a,
                       const vl_body_state *b, vl_margin margin, vl_manifold_cache *cache,
                       vl_part_manifolds *found)
{
    const vl_body *first = vl_body_at(world, contact->bodies[0]);
    const vl_body *second = vl_body_at(world, contact->bodies[1]);
    collector g = {{vl_start_pose(first, a), vl_start_pose(second, b)},
                   margin,
                   {a, b},
                   found,
                   second->shape.type == VL_COMPOUND};
    const double min_extent = vl_min(first->min_extent, second->min_extent);
    const bool loose = second->motion == VL_DYNAMIC;
    if (loose && vl_is_zero(vl_sub(a->centre, b->centre)))
        g.poses[1].position = vl_add(g.poses[1].position, coincident_offset(contact, min_extent));
    found->count = found->tried = 0;
    found->clearance = collect_all(&g, cache, &first->shape, &second->shape);
    if (found->count == 0 && (found->tried == 0 || second->shape.type < VL_MESH))
        found->clearance = vl_max(found->clearance,
                                  clearance_of_parts((const vl_body *[]){first, second}, g.poses));
    if (loose && found->count > 1) disentangle(&g, vl_sub(b->centre, a->centre), min_extent / 8);
}

unsigned vl_contact_measure(const vl_world *world, vl_contact *contact, const vl_start_state *a,
                            const vl_start_state *b, vl_margin margin)
{
    const vl_body *first = vl_body_at(world, contact->bodies[0]);
    const vl_body *second = vl_body_at(world, contact->bodies[1]);
    vl_part_manifolds found;
    vl_collide_bodies(world, contact, &a->start, &b->start, margin, &contact->cache, &found);
    if (found.count > contact->capacity) return found.count;

    vl_contact_manifold old[VL_MAX_MANIFOLDS], *manifolds = vl_manifolds_of(contact);
    const unsigned old_count = found.count > 0 ? contact->manifold_count : 0;
    for (unsigned i = 0; i < old_count; i++)
        old[i] = manifolds[i];
    cache_poses(contact, a, b);
    for (unsigned i = 0; i < found.count; i++) {
        fill(&manifolds[i], &found.items[i], a->start.centre);
        vl_floats_set(manifolds[i].offset, contact->offset);
        manifolds[i].friction = contact->friction;
        manifolds[i].mean_arm =
            (uint16_t)(VL_WHOLE_ARM * vl_mean_arm(first, second, manifolds[i].count) + 0.5);
        if (contact->rolling_resistance > 0)
            manifolds[i].rolling_radius =
                contact->rolling_resistance * vl_max(first->rolling_radius, second->rolling_radius);
    }
    for (unsigned i = 0; i < old_count; i++)
        transfer_forces(&old[i], manifolds, found.count);
    contact->manifold_count = found.count;
    contact->clearance = (float)found.clearance;
    contact->costly = found.tried > COSTLY_PAIRS;
    contact->measured = true;
    return found.count;
}
