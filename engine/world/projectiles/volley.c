// Planning and advancing a volley. The loops are plain so that the compiler vectorises them.
#include "world/projectiles/volley.h"

#include <string.h>

static size_t whole_lanes(uint32_t count)
{
    return (count + 7) & ~7U;
}

uint8_t vl_block_flags(const vl_block *block, uint32_t count)
{
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= block->flags[i];
    return all;
}

/// An arc for a whole step serves for the rest of one too.
static void fit_arcs(const vl_world *world, vl_volley *v)
{
    const vl_block *block = v->block;
    for (uint32_t begin = 0, end = 0; begin < v->count; begin = end) {
        while (end < v->count && block->profile[end] == block->profile[begin])
            end++;
        // The model reads whole groups of 4, which at the end of a row spill into the next.
        vl_flight_lanes lanes = {.too_curved = v->too_curved + begin};
        for (int a = 0; a < 3; a++) {
            lanes.velocity[a] = block->velocity[a] + begin;
            lanes.acceleration[a] = v->acceleration[a] + begin;
            lanes.jerk[a] = v->jerk[a] + begin;
        }
        vl_flight_fit_lanes(&block->profile[begin]->flyer, &world->air, world->dt, &lanes,
                            end - begin);
    }
}

/// How far a lane goes along one axis, as in vl_arc_position().
VL_LANES_INLINE double travel(const vl_volley *restrict v, const vl_block *restrict block, int a,
                              size_t i, double gravity, bool in_air)
{
    const double t = v->duration[i];
    const double pull = in_air ? v->acceleration[a][i] + v->jerk[a][i] * (t * (1.0 / 3))
                               : gravity * block->gravity_scale[i];
    return (block->velocity[a][i] + pull * (t / 2)) * t;
}

VL_LANES_INLINE vl_span span_along(const vl_volley *restrict v, const vl_block *restrict block,
                                   const vl_layout *layout, int a, size_t i, double gravity,
                                   float margin, bool in_air)
{
    const double from = block->position[a][i] - vl_component(layout->origin, a);
    const double to = from + travel(v, block, a, i, gravity, in_air);
    return vl_span_of((float)from * (float)layout->scale, (float)to * (float)layout->scale, margin,
                      layout->cells[a]);
}

VL_LANES_INLINE double bend_of(const vl_volley *v, int a, size_t i, double dt)
{
    return fabs(v->acceleration[a][i]) + fabs(v->jerk[a][i]) * dt;
}

VL_LANES_INLINE void locate_as(const vl_world *world, const vl_grid *grid,
                               const vl_volley *restrict v, const vl_block *restrict block,
                               vl_places *restrict places, bool in_air)
{
    const vl_layout layout = grid->layout;
    const vl_vec3 gravity = world->air.gravity;
    const double dt = world->dt, sag = dt * dt / 8, strength = vl_longest_side(gravity);
    const size_t lanes = whole_lanes(v->count);
#pragma GCC ivdep
    for (size_t i = 0; i < lanes; i++) {
        const double bend = in_air ? vl_max(bend_of(v, 0, i, dt),
                                            vl_max(bend_of(v, 1, i, dt), bend_of(v, 2, i, dt)))
                                   : strength * fabs(block->gravity_scale[i]);
        const float margin = (float)(block->radius[i] + bend * sag) * (float)layout.scale;
        const vl_place place = vl_place_of(
            layout.cells, span_along(v, block, &layout, 0, i, gravity.x, margin, in_air),
            span_along(v, block, &layout, 1, i, gravity.y, margin, in_air),
            span_along(v, block, &layout, 2, i, gravity.z, margin, in_air));
        places->cell[i] = place.cell;
        places->high_key[i] = place.high_key;
        places->low_key[i] = place.low_key;
        places->too_long[i] = place.too_long;
    }
}

VL_LANES_INLINE void locate_lanes(const vl_world *world, const vl_grid *grid, vl_volley *v)
{
    if (v->in_air)
        locate_as(world, grid, v, v->block, &v->places, true);
    else
        locate_as(world, grid, v, v->block, &v->places, false);
}

VL_LANES_DISPATCH(locate, locate_lanes, (const vl_world *world, const vl_grid *grid, vl_volley *v),
                  (world, grid, v))

void vl_volley_plan(const vl_world *world, const vl_grid *grid, vl_volley *volley)
{
    volley->in_air = vl_block_flags(volley->block, volley->count) & VL_IN_AIR;
    for (size_t i = volley->count; i < whole_lanes(volley->count); i++)
        volley->duration[i] = 0;
    if (volley->in_air) fit_arcs(world, volley);
    if (grid->in_use) locate(world, grid, volley);
}

/// Negative if the coordinate is past the limit. Or-ing these is cheaper than comparing.
VL_LANES_INLINE int64_t room_bits(double coordinate)
{
    const double room = VL_MAX_DISTANCE - fabs(coordinate);
    int64_t bits = 0;
    memcpy(&bits, &room, sizeof bits);
    return bits;
}

VL_LANES_INLINE int64_t advance_along(const vl_volley *restrict v, vl_block *restrict block, int a,
                                      double gravity, bool in_air, bool speeds_up)
{
    const size_t lanes = whole_lanes(v->count);
    int64_t room = 0;
#pragma GCC ivdep
    for (size_t i = 0; i < lanes; i++) {
        const double t = v->duration[i];
        block->position[a][i] +=
            speeds_up ? travel(v, block, a, i, gravity, in_air) : block->velocity[a][i] * t;
        if (speeds_up)
            block->velocity[a][i] += (in_air ? v->acceleration[a][i] + v->jerk[a][i] * (t / 2)
                                             : gravity * block->gravity_scale[i]) *
                                     t;
        room |= room_bits(block->position[a][i]);
    }
    return room;
}

VL_LANES_INLINE void advance_lanes(const vl_world *world, vl_volley *v, bool *inside)
{
    int64_t room = 0;
    for (int a = 0; a < 3; a++) {
        const double gravity = vl_component(world->air.gravity, a);
        if (v->in_air)
            room |= advance_along(v, v->block, a, gravity, true, true);
        else if (gravity != 0)
            room |= advance_along(v, v->block, a, gravity, false, true);
        else
            room |= advance_along(v, v->block, a, gravity, false, false);
    }
    *inside = room >= 0;
}

VL_LANES_DISPATCH(advance, advance_lanes, (const vl_world *world, vl_volley *v, bool *inside),
                  (world, v, inside))

bool vl_volley_advance(const vl_world *world, vl_volley *volley)
{
    bool inside = true;
    // An arc that is no good may hold anything, and even 0 times that could spoil its lane.
    for (size_t i = 0; volley->in_air && i < whole_lanes(volley->count); i++)
        for (int a = 0; volley->duration[i] == 0 && a < 3; a++)
            volley->acceleration[a][i] = volley->jerk[a][i] = 0;
    advance(world, volley, &inside);
    return inside;
}
