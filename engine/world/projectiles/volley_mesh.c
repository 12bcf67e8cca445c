// Most legs that enter a landscape's bounds never reach its surface. Finding that out one leg at a
// time would mostly wait for memory, so a batch of them searches the mesh together.
#include "world/bodies/bodies.h"
#include "world/projectiles/volley.h"

static vl_chord chord_of(const vl_sweep *sweep, vl_vec3 origin, const vl_mat3 *axes)
{
    const double duration = sweep->end - sweep->begin;
    const vl_vec3 end = vl_arc_position(&sweep->arc, duration);
    return (vl_chord){vl_mat3_apply_transposed(axes, vl_sub(sweep->arc.position, origin)),
                      vl_mat3_apply_transposed(axes, vl_sub(end, origin)),
                      sweep->radius + vl_length(vl_arc_sag(&sweep->arc, duration)) +
                          VL_OVERLAP_SLOP};
}

/// Of a set of candidates that have one mesh, which stands at `pose`.
static uint64_t find_misses(const vl_world *world, const vl_volley *volley,
                            const vl_candidate *batch, uint64_t set, const vl_shape *shape,
                            vl_pose pose)
{
    const vl_mat3 axes = vl_mat3_of(pose.rotation);
    vl_chord chords[VL_MAX_CHORDS];
    uint32_t count = 0;
    for (uint64_t left = set; left; left &= left - 1) {
        const uint32_t lane = batch[__builtin_ctzll(left)].leg;
        const vl_sweep sweep = vl_volley_sweep(world, volley, lane, volley->kind == VL_FLYING);
        chords[count++] = chord_of(&sweep, pose.position, &axes);
    }
    if (count == 0) return 0;
    uint64_t met = vl_mesh_meets_chords(shape->mesh, chords, count), misses = 0;
    for (uint64_t left = set; left; left &= left - 1, met >>= 1)
        misses |= (~met & 1) << __builtin_ctzll(left);
    return misses;
}

uint64_t vl_volley_mesh_misses(const vl_world *world, const vl_volley *volley,
                               const vl_candidate *batch, const vl_obstacle *const *obstacles,
                               uint64_t possible)
{
    uint64_t misses = 0;
    for (; possible; possible &= possible - 1) {
        const int first = __builtin_ctzll(possible);
        const vl_obstacle *obstacle = obstacles[first];
        if (obstacle->is_steady || obstacle->profile->traits.shape.type < VL_MESH) continue;
        uint64_t set = 0;
        for (uint64_t left = possible; left; left &= left - 1) {
            const int k = __builtin_ctzll(left);
            set |= (uint64_t)(obstacles[k]->slot == obstacle->slot) << k;
        }
        vl_segment still;
        if (vl_body_path(world, obstacle->slot, &still).segments == &still)
            misses |= find_misses(world, volley, batch, set, &obstacle->profile->traits.shape,
                                  vl_segment_pose(&still, 0));
        possible = (possible & ~set) | (uint64_t)1 << first;
    }
    return misses;
}
