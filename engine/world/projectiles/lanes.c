// These loops are plain so that the compiler vectorises them, once for each kind of lanes.
#include "world/projectiles/lanes.h"

#include <string.h>

#include "base/lanes.h"

uint8_t vl_block_flags(const vl_block *block)
{
    uint8_t all = 0;
    for (uint32_t i = 0; i < VL_BLOCK; i++)
        all |= block->flags[i];
    return all;
}

static size_t whole_lanes(uint32_t count)
{
    return (count + 7) & ~7U;
}

static bool flies_alike(const vl_block *block, uint32_t a, uint32_t b)
{
    return block->profile[a] == block->profile[b];
}

static void fit_bends(const vl_world *world, const vl_block *block, uint32_t count, vl_bends *bends)
{
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && flies_alike(block, begin, end))
            end++;
        // The model reads whole groups of 4, which at the end of a row spill into the next.
        vl_flight_lanes lanes = {.too_curved = bends->too_curved + begin};
        for (int a = 0; a < 3; a++) {
            lanes.velocity[a] = block->velocity[a] + begin;
            lanes.acceleration[a] = bends->acceleration[a] + begin;
            lanes.jerk[a] = bends->jerk[a] + begin;
        }
        vl_flight_fit_lanes(&block->profile[begin]->flyer, &world->air, world->dt, &lanes,
                            end - begin);
    }
    for (int a = 0; a < 3; a++) {
        memset(bends->acceleration[a] + count, 0, (whole_lanes(count) - count) * sizeof(double));
        memset(bends->jerk[a] + count, 0, (whole_lanes(count) - count) * sizeof(double));
    }
}

VL_LANES_INLINE void chord_falling(const vl_world *world, const vl_block *restrict block,
                                   size_t lanes, vl_vec3 origin, vl_chords *restrict chords)
{
    const double dt = world->dt;
    for (int a = 0; a < 3; a++) {
        const double gravity = vl_component(world->air.gravity, a), from = vl_component(origin, a);
        for (size_t i = 0; i < lanes; i++) {
            const double half =
                (block->velocity[a][i] + block->gravity_scale[i] * (gravity * dt / 2)) * (dt / 2);
            chords->middle[a][i] = (float)(block->position[a][i] - from + half);
            chords->half[a][i] = (float)half;
        }
    }
    const float sag = (float)(vl_length(world->air.gravity) * dt * dt / 8);
    for (size_t i = 0; i < lanes; i++)
        chords->margin[i] = block->radius[i] + sag * fabsf((float)block->gravity_scale[i]);
}

VL_LANES_INLINE void chord_in_air(double dt, const vl_block *restrict block, size_t lanes,
                                  vl_vec3 origin, const vl_bends *restrict bends,
                                  vl_chords *restrict chords)
{
    for (size_t i = 0; i < lanes; i++)
        chords->margin[i] = block->radius[i];
    for (int a = 0; a < 3; a++) {
        const double from = vl_component(origin, a);
        for (size_t i = 0; i < lanes; i++) {
            const double pull = bends->acceleration[a][i], jerk = bends->jerk[a][i];
            const double half =
                (block->velocity[a][i] + (pull + jerk * (dt / 3)) * (dt / 2)) * (dt / 2);
            chords->middle[a][i] = (float)(block->position[a][i] - from + half);
            chords->half[a][i] = (float)half;
            chords->margin[i] += (float)((fabs(pull) + fabs(jerk) * dt) * (dt * dt / 8));
        }
    }
}

VL_LANES_INLINE void chord_lanes(const vl_world *world, const vl_block *block, uint32_t count,
                                 vl_vec3 origin, const vl_bends *bends, vl_chords *restrict chords)
{
    const size_t lanes = whole_lanes(count);
    const float half_step = (float)(world->dt / 2);
    if (bends->in_air)
        chord_in_air(world->dt, block, lanes, origin, bends, chords);
    else
        chord_falling(world, block, lanes, origin, chords);
    for (size_t i = 0; i < lanes; i++)
        chords->middle_time[i] = chords->half_time[i] = half_step;
}

VL_LANES_DISPATCH(make_chords, chord_lanes,
                  (const vl_world *world, const vl_block *block, uint32_t count, vl_vec3 origin,
                   const vl_bends *bends, vl_chords *chords),
                  (world, block, count, origin, bends, chords))

void vl_plan_lanes(const vl_world *world, const vl_block *block, uint32_t count, vl_vec3 origin,
                   vl_bends *bends, vl_chords *chords)
{
    bends->in_air = vl_block_flags(block) & VL_IN_AIR;
    if (bends->in_air) fit_bends(world, block, count, bends);
    make_chords(world, block, count, origin, bends, chords);
}

/// Negative if the coordinate is past the limit. Or-ing these is cheaper than comparing.
static inline int64_t room_bits(double coordinate)
{
    const double room = VL_MAX_DISTANCE - fabs(coordinate);
    int64_t bits = 0;
    memcpy(&bits, &room, sizeof bits);
    return bits;
}

VL_LANES_INLINE void advance_lanes(const vl_world *world, vl_block *restrict block, uint32_t count,
                                   const vl_bends *restrict bends, bool *inside)
{
    const size_t lanes = whole_lanes(count);
    const double dt = world->dt;
    int64_t room = 0;
    for (int a = 0; a < 3; a++) {
        const double gravity = vl_component(world->air.gravity, a);
        if (bends->in_air) {
            for (size_t i = 0; i < lanes; i++) {
                const double pull = bends->acceleration[a][i], jerk = bends->jerk[a][i];
                block->position[a][i] +=
                    (block->velocity[a][i] + (pull + jerk * (dt / 3)) * (dt / 2)) * dt;
                block->velocity[a][i] += (pull + jerk * (dt / 2)) * dt;
                room |= room_bits(block->position[a][i]);
            }
        } else if (gravity != 0) {
            for (size_t i = 0; i < lanes; i++) {
                const double pull = gravity * block->gravity_scale[i];
                block->position[a][i] += (block->velocity[a][i] + pull * (dt / 2)) * dt;
                block->velocity[a][i] += pull * dt;
                room |= room_bits(block->position[a][i]);
            }
        } else {
            for (size_t i = 0; i < lanes; i++) {
                block->position[a][i] += block->velocity[a][i] * dt;
                room |= room_bits(block->position[a][i]);
            }
        }
    }
    *inside = room >= 0;
}

VL_LANES_DISPATCH(advance, advance_lanes,
                  (const vl_world *world, vl_block *block, uint32_t count, const vl_bends *bends,
                   bool *inside),
                  (world, block, count, bends, inside))

bool vl_advance_lanes(const vl_world *world, vl_block *block, uint32_t count, const vl_bends *bends)
{
    bool inside = true;
    advance(world, block, count, bends, &inside);
    return inside;
}
