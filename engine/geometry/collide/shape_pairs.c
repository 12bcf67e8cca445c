#include "geometry/collide/shape_pairs.h"

#include "base/tolerances.h"
#include "geometry/collide/core.h"
#include "geometry/collide/terrain_cull.h"
#include "geometry/shapes/child_boxes.h"
#include "geometry/shapes/triangle.h"

typedef struct pairing {
    vl_pose poses[2];
    double margin;
    vl_manifold_visitor *visit;
    void *context;
    unsigned measured;
} pairing;

static vl_manifold measure_parts(pairing *p, const vl_part *a, const vl_part *b)
{
    const vl_solid first = vl_solid_of_part(a, p->poses[0]);
    const vl_solid second = vl_solid_of_part(b, p->poses[1]);
    vl_manifold manifold;
    vl_collide(&first, &second, p->margin, NULL, &manifold);
    if (manifold.count > 0) p->visit(p->context, &manifold, (uint32_t[]){a->index, b->index});
    return manifold;
}

static bool collide_parts(void *context, const vl_part *a, const vl_part *b)
{
    pairing *p = context;
    p->measured++;
    measure_parts(p, a, b);
    return true;
}

/// One part against a mesh. Triangles wait in a batch while they are fetched from memory.
typedef struct mesh_pairing {
    pairing *pairing;
    const vl_mesh *mesh;
    vl_solid mesh_frame; ///< Only its position and axes.
    vl_pose pose;        ///< Of the part's whole shape, in that frame.
    const vl_coming_motion *motion;
    double margin; ///< Of the whole shape. That of `pairing` is the part's.
    const vl_part *part;
    vl_solid in_mesh;
    vl_terrain_part own; ///< It has no shape until some triangle comes near.
    double sunk, held;   ///< The least separation that was seen, and the least that was visited.
    bool is_redoing;     ///< Those that vl_collide() did not get before are given to it.
    uint32_t count, triangles[VL_CULL_BATCH];
} mesh_pairing;

/// From the part's frame, with the normal towards it.
static void visit_in_world(const mesh_pairing *m, vl_manifold *manifold, uint32_t triangle)
{
    const vl_vec3 normal = vl_mat3_apply(&m->in_mesh.axes, manifold->normal);
    manifold->normal = vl_neg(vl_mat3_apply(&m->mesh_frame.axes, normal));
    for (vl_manifold_point *p = manifold->points; p < manifold->points + manifold->count; p++)
        p->position = vl_solid_point(&m->mesh_frame, vl_solid_point(&m->in_mesh, p->position));
    m->pairing->visit(m->pairing->context, manifold, (uint32_t[]){m->part->index, triangle});
}

static void collide_fully(mesh_pairing *m, uint32_t index)
{
    const vl_part triangle = vl_triangle_part(m->mesh, index);
    const vl_manifold manifold = measure_parts(m->pairing, m->part, &triangle);
    if (manifold.count == 0) m->sunk = vl_min(m->sunk, manifold.gap);
    for (uint32_t i = 0; i < manifold.count; i++)
        m->held = vl_min(m->held, manifold.points[i].separation);
}

/// False if it needs collide_fully().
static bool collide_quickly(mesh_pairing *m, uint32_t index, unsigned features)
{
    vl_vec3 corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] =
            vl_solid_local(&m->in_mesh, m->mesh->points[m->mesh->triangles[index].corners[k]]);
    vl_terrain_manifolds found;
    const bool is_done =
        vl_collide_terrain(&m->own, corners, &m->mesh->bends[index], features, &found);
    m->sunk = vl_min(m->sunk, found.sunk);
    for (unsigned i = 0; i < found.count && is_done && !m->is_redoing; i++)
        visit_in_world(m, &found.items[i], index);
    return is_done;
}

static void collide_batch(mesh_pairing *m)
{
    if (!m->own.solid.shape) vl_terrain_part_set(&m->own, m->part->shape, m->pairing->margin);
    vl_culled culled;
    vl_cull_terrain(&m->own, &m->in_mesh, m->mesh, m->triangles, m->count, &culled);
    for (uint64_t left = m->is_redoing ? culled.near : culled.wanted; left; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        const bool is_done =
            !(culled.wanted >> i & 1) || collide_quickly(m, m->triangles[i], culled.features[i]);
        if (is_done == m->is_redoing) collide_fully(m, m->triangles[i]);
    }
    m->pairing->measured += __builtin_popcountll(culled.near);
    m->count = 0;
}

static bool add_to_batch(void *context, uint32_t triangle)
{
    mesh_pairing *m = context;
    __builtin_prefetch(&m->mesh->triangles[triangle]);
    __builtin_prefetch(&m->mesh->bends[triangle]);
    m->triangles[m->count++] = triangle;
    if (m->count == VL_CULL_BATCH) collide_batch(m);
    return true;
}

static void search_mesh(mesh_pairing *m)
{
    const vl_aabb box = vl_shape_bounds_at(m->part->shape, m->in_mesh.position, &m->in_mesh.axes);
    vl_bvh_in_box(&m->mesh->tree, vl_aabb_grown(box, m->pairing->margin + VL_MIN_SIZE),
                  add_to_batch, m);
    if (m->count > 0) collide_batch(m);
}

static double margin_of_part(const mesh_pairing *m)
{
    if (!m->motion) return m->margin;
    vl_vec3 centre;
    const double radius = vl_part_bounding_sphere(m->part, &centre);
    const vl_vec3 arm = vl_rotate(m->pairing->poses[0].rotation, centre);
    const double travel = vl_length(vl_add(m->motion->shift, vl_cross(m->motion->turn, arm))) +
                          vl_length(m->motion->turn) * radius;
    return vl_min(m->motion->least + travel, m->margin);
}

// A triangle that a part has sunk into may leave it to the neighbours, which must then hold it with
// all that lies over them.
static bool collide_part(void *context, const vl_part *part)
{
    mesh_pairing *m = context;
    m->part = part;
    m->pairing->margin = margin_of_part(m);
    m->in_mesh = vl_solid_of_part(part, m->pose);
    m->own.solid.shape = NULL;
    m->is_redoing = false;
    m->sunk = m->held = 0;
    search_mesh(m);
    m->is_redoing = m->sunk < -VL_TOUCH_GAP && m->held > m->sunk / 2;
    if (m->is_redoing) search_mesh(m);
    return true;
}

static void collide_with_mesh(pairing *p, const vl_shape *shape, const vl_mesh *mesh,
                              const vl_coming_motion *motion)
{
    mesh_pairing m;
    m.pairing = p;
    m.mesh = mesh;
    m.motion = motion;
    m.margin = p->margin;
    m.mesh_frame = vl_solid_of(NULL, p->poses[1]);
    m.pose = vl_pose_relative(p->poses[1], p->poses[0]);
    m.count = 0;
    vl_placed_parts_in_box(shape, &m.pose, 1, vl_aabb_grown(mesh->summary.bounds, p->margin),
                           collide_part, &m);
}

unsigned vl_collide_shapes(const vl_shape *a, vl_pose pose_a, const vl_shape *b, vl_pose pose_b,
                           double margin, const vl_coming_motion *motion,
                           vl_manifold_visitor *visit, void *context)
{
    pairing p = {{pose_a, pose_b}, margin, visit, context, 0};
    if (b->type >= VL_MESH)
        collide_with_mesh(&p, a, b->mesh, motion);
    else
        vl_part_pairs(a, pose_a, b, pose_b, margin, collide_parts, &p);
    return p.measured;
}
