// Makes a contact's patches from the manifolds of its parts.
#include <string.h>

#include "world/bodies/narrow_phase.h"

static const double SAME_PLANE = 0.9999; // The cosine between two normals.
static const double SAME_LEVEL = 2e-3;   // m
static const double SAME_PATCH = 0.9;    // The cosine between one step's normal and the next's.

typedef struct sheet {
    vl_manifold manifold;
    double gap;
    uint32_t parts[2];
} sheet;

typedef struct gathering {
    vl_pose poses[2];
    double margin;
    unsigned count;
    sheet sheets[VL_MAX_PATCHES];
} gathering;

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
static void keep_widest(vl_manifold *manifold, const vl_manifold_point *points, unsigned count)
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

// A table's legs, or a box's triangles of floor, make one patch.
static bool merge(sheet *into, const sheet *more)
{
    vl_manifold *manifold = &into->manifold;
    if (vl_dot(manifold->normal, more->manifold.normal) < SAME_PLANE ||
        fabs(into->gap - more->gap) > SAME_LEVEL)
        return false;
    vl_manifold_point points[2 * VL_MAX_MANIFOLD_POINTS];
    memcpy(points, manifold->points, manifold->count * sizeof *points);
    memcpy(points + manifold->count, more->manifold.points, more->manifold.count * sizeof *points);
    const unsigned count = manifold->count + more->manifold.count;
    const double gap = vl_min(into->gap, more->gap);
    keep_widest(manifold, points, count);
    // The widest points may have left out the deepest, which is the one that must not be lost.
    if (gap_of(manifold) > gap + SAME_LEVEL / 4) {
        unsigned deepest = 0, nearest = 0;
        while (deepest + 1 < count && points[deepest].separation > gap)
            deepest++;
        for (unsigned i = 1; i < manifold->count; i++)
            if (vl_distance(manifold->points[i].position, points[deepest].position) <
                vl_distance(manifold->points[nearest].position, points[deepest].position))
                nearest = i;
        manifold->points[nearest] = points[deepest];
    }
    into->gap = gap_of(manifold);
    for (unsigned side = 0; side < 2; side++)
        if (into->parts[side] != more->parts[side]) into->parts[side] = VL_NONE;
    return true;
}

static bool gather(void *context, const vl_part *a, const vl_part *b)
{
    gathering *g = context;
    const vl_solid first = vl_solid_of_part(a, g->poses[0]);
    const vl_solid second = vl_solid_of_part(b, g->poses[1]);
    sheet found = {.parts = {a->index, b->index}};
    vl_collide(&first, &second, g->margin, &(vl_manifold_cache){0}, &found.manifold);
    if (found.manifold.count == 0) return true;
    found.gap = gap_of(&found.manifold);
    for (unsigned i = 0; i < found.manifold.count; i++)
        found.manifold.points[i].feature += a->index * 0x9E3779B1U + b->index * 0x85EBCA77U;

    sheet *farthest = g->sheets;
    for (sheet *s = g->sheets; s < g->sheets + g->count; s++) {
        if (merge(s, &found)) return true;
        if (s->gap > farthest->gap) farthest = s;
    }
    if (g->count < VL_MAX_PATCHES)
        g->sheets[g->count++] = found;
    else if (found.gap < farthest->gap)
        *farthest = found;
    return true;
}

// Loose compounds that start inside one another can interleave, so that their parts push both ways
// and hold each other fast. Then all are turned to push the centres apart.
static void disentangle(gathering *g, vl_vec3 apart, double deep)
{
    bool pushes = false, pulls = false;
    for (const sheet *s = g->sheets; s < g->sheets + g->count; s++) {
        if (s->gap < -deep && vl_length(apart) < deep) apart = s->manifold.normal;
        const double along = vl_dot(s->manifold.normal, apart);
        pushes |= along > 0;
        pulls |= along < 0 && s->gap < -deep;
    }
    for (sheet *s = g->sheets; pushes && pulls && s < g->sheets + g->count; s++)
        if (vl_dot(s->manifold.normal, apart) < 0) s->manifold.normal = vl_neg(s->manifold.normal);
}

static void set_floats(float *floats, vl_vec3 v)
{
    floats[0] = (float)v.x;
    floats[1] = (float)v.y;
    floats[2] = (float)v.z;
}

static void fill(vl_patch *patch, const sheet *from, vl_vec3 centre)
{
    const vl_manifold *manifold = &from->manifold;
    *patch = (vl_patch){.count = manifold->count, .parts = {from->parts[0], from->parts[1]}};
    set_floats(patch->normal, manifold->normal);
    for (unsigned i = 0; i < VL_MAX_MANIFOLD_POINTS; i++) {
        const vl_manifold_point *point = &manifold->points[i < manifold->count ? i : 0];
        const vl_vec3 arm = vl_sub(point->position, centre);
        patch->arms[0][i] = (float)arm.x;
        patch->arms[1][i] = (float)arm.y;
        patch->arms[2][i] = (float)arm.z;
        patch->separations[i] = i < manifold->count ? (float)point->separation : VL_NO_POINT;
        patch->features[i] = point->feature;
    }
    patch->gaps = patch->separations;
}

// The point with the same feature, or else the nearest. A gap counts for more than a step aside.
static unsigned heir_of(const vl_patch *old, unsigned point, const vl_patch *patch)
{
    for (unsigned i = 0; i < patch->count; i++)
        if (patch->features[i] == old->features[point]) return i;
    unsigned nearest = 0;
    double least = INFINITY;
    for (unsigned i = 0; i < patch->count && patch->count > 1; i++) {
        const double distance = vl_distance(vl_patch_arm(patch, i), vl_patch_arm(old, point)) +
                                10 * patch->separations[i];
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static void bequeath(const vl_patch *old, vl_patch *patches, unsigned count)
{
    vl_patch *heir = NULL;
    double best = SAME_PATCH;
    for (vl_patch *patch = patches; patch < patches + count; patch++) {
        const bool same_parts =
            patch->parts[0] == old->parts[0] && patch->parts[1] == old->parts[1];
        const double likeness =
            vl_dot(vl_vec3_of(patch->normal), vl_vec3_of(old->normal)) + (same_parts ? 0.01 : 0);
        if (likeness > best) {
            best = likeness;
            heir = patch;
        }
    }
    if (!heir) return;
    for (unsigned i = 0; i < old->count; i++)
        if (old->impulses[i] > 0) heir->impulses[heir_of(old, i, heir)] += old->impulses[i];
    for (unsigned axis = 0; axis < 3; axis++) {
        heir->sliding[axis] += old->sliding[axis];
        heir->rolling[axis] += old->rolling[axis];
    }
    heir->twisting += old->twisting;
    heir->lift = (float)vl_max(heir->lift, old->lift);
}

static void remember_stances(vl_contact *contact, const vl_stance *a, const vl_stance *b)
{
    contact->offset = vl_sub(b->start.centre, a->start.centre);
    for (unsigned side = 0; side < 2; side++) {
        const vl_quat q = (side ? b : a)->start.rotation;
        set_floats(contact->rotations[side], (vl_vec3){q.x, q.y, q.z});
        contact->rotations[side][3] = (float)q.w;
    }
}

// Returns the least gap that any point left out could have.
static double gather_all(gathering *g, vl_contact *contact, const vl_shape *a, const vl_shape *b)
{
    if (!vl_shape_is_convex(a) || !vl_shape_is_convex(b)) {
        vl_part_pairs(a, g->poses[0], b, g->poses[1], g->margin, gather, g);
        return g->margin;
    }
    const vl_solid first = vl_solid_of(a, g->poses[0]), second = vl_solid_of(b, g->poses[1]);
    sheet *only = g->sheets;
    only->parts[0] = only->parts[1] = 0;
    vl_collide(&first, &second, g->margin, &contact->cache, &only->manifold);
    g->count = only->manifold.count > 0;
    return g->count > 0 ? g->margin : vl_max(only->manifold.gap, g->margin);
}

// Bodies at one point would all be parted along one axis, into a queue. A small offset in a
// direction of each pair's own spreads them out instead.
static vl_vec3 tie_break(const vl_contact *contact, double size)
{
    const uint64_t pair = (uint64_t)contact->bodies[0] * 0x9E3779B1U + contact->bodies[1];
    const uint64_t bits = pair * 0x9E3779B97F4A7C15U;
    const vl_vec3 way = {(uint8_t)(bits >> 56) - 127.5, (uint8_t)(bits >> 48) - 127.5,
                         (uint8_t)(bits >> 40) - 127.5};
    return vl_scale(way, 1e-4 * size);
}

unsigned vl_contact_measure(const vl_world *world, vl_contact *contact, const vl_stance *a,
                            const vl_stance *b, double margin)
{
    const vl_body *first = vl_body_at(world, contact->bodies[0]);
    const vl_body *second = vl_body_at(world, contact->bodies[1]);
    gathering g;
    g.poses[0] = vl_start_pose(first, &a->start);
    g.poses[1] = vl_start_pose(second, &b->start);
    if (b->motion == VL_DYNAMIC && vl_is_zero(vl_sub(a->start.centre, b->start.centre)))
        g.poses[1].position =
            vl_add(g.poses[1].position, tie_break(contact, vl_min(a->inner, b->inner)));
    g.margin = margin;
    g.count = 0;
    const double clearance = gather_all(&g, contact, &first->shape, &second->shape);
    if (g.count > 1 && first->inverse_mass > 0 && second->inverse_mass > 0)
        disentangle(&g, vl_sub(b->start.centre, a->start.centre),
                    vl_min(first->inner, second->inner) / 8);
    if (g.count > contact->capacity) return g.count;

    vl_patch old[VL_MAX_PATCHES], *patches = vl_patches_of(contact);
    const unsigned old_count = g.count > 0 ? contact->patch_count : 0;
    for (unsigned i = 0; i < old_count; i++)
        old[i] = patches[i];
    remember_stances(contact, a, b);
    for (unsigned i = 0; i < g.count; i++) {
        fill(&patches[i], &g.sheets[i], a->start.centre);
        set_floats(patches[i].offset, contact->offset);
        patches[i].friction = contact->friction;
        if (contact->rolling_resistance > 0)
            patches[i].roll_arm =
                contact->rolling_resistance * vl_max(first->roll_arm, second->roll_arm);
    }
    for (unsigned i = 0; i < old_count; i++)
        bequeath(&old[i], patches, g.count);
    contact->patch_count = g.count;
    contact->clearance = (float)clearance;
    contact->measured = true;
    return g.count;
}
