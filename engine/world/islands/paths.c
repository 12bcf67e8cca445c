// The paths of an island's bodies, with a segment for each substep.
#include "world/islands/stages.h"

// The centre follows the parabola of the midpoint rule, and the Cayley turn is spread evenly. What
// mending has moved is left as a jump to the next segment, or an impact would take it for speed.
static vl_segment segment_of(const vl_island *island, const vl_island_body *body, double end)
{
    const vl_body_state *from = &body->start, *to = &body->end;
    const double rate = 1 / island->h;
    const vl_vec3 gain = vl_sub(to->velocity, from->velocity);
    const vl_vec3 mean = body->mean_velocity;
    const double half_turn = vl_length(body->mean_spin) * island->h / 2;
    const double turned =
        body->isotropic || half_turn == 0 ? 1 : vl_atan2(half_turn, 1) / half_turn;
    return (vl_segment){
        .begin = island->time,
        .end = end,
        .centre = {from->centre, vl_add_scaled(mean, gain, -0.5), vl_scale(gain, rate), VL_ZERO},
        .rotation = from->rotation,
        .spin = vl_scale(body->mean_spin, turned),
        .local_centre = body->body->local_centre};
}

// CCD takes velocities to run evenly from the middle of one substep to that of the next. So an
// impact that it finds beside a jolt would feel a part of that, which may even be the island's
// answer to the same impact. A segment of next to no length keeps the two substeps apart.
static void separate_from_last(vl_island *island)
{
    bool is_jolted = false, is_swept = false;
    for (uint32_t i = 0; i < island->pairs.count; i++) {
        is_jolted |= island->pairs.items[i].jolted;
        is_swept |= island->pairs.items[i].needs_ccd;
    }
    const bool is_needed = is_swept && (is_jolted || island->was_jolted) && island->substeps > 0;
    island->was_jolted = is_jolted;
    if (!is_needed) return;
    const double end = island->time + 1e-6 * island->h;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        if (!vl_has_path(body)) continue;
        *vl_array_push(island->arena, &island->segments) = (vl_segment){
            .begin = island->time,
            .end = end,
            .centre = {.position = body->start.centre, .velocity = body->start.velocity},
            .rotation = body->start.rotation,
            .spin = body->start.spin,
            .local_centre = body->body->local_centre};
    }
    island->time = end;
    island->segments_each++;
}

void vl_add_segments(vl_island *island, double end)
{
    separate_from_last(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        if (vl_has_path(body))
            *vl_array_push(island->arena, &island->segments) = segment_of(island, body, end);
    }
    island->segments_each++;
}

void vl_store_paths(vl_island *island)
{
    const uint32_t each = island->segments_each;
    vl_island_output *output = &island->worker->output;
    const uint32_t stride = each > 0 ? island->segments.count / each : 0;
    for (uint32_t i = 1, column = 0; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        if (!vl_has_path(body)) continue;
        column++;
        body->constrained |= island->held;
        if (!body->constrained) continue;
        vl_long_path path = {body->slot, output->segments.count, .end = body->start,
                             .held = island->held};
        if (body->rigid != i)
            path.structure = output->structure_count + 1 + body->rigid - island->first_structure;
        vl_limit_speeds(&path.end);
        for (uint32_t k = 0; k < each; k++)
            *vl_array_push(island->arena, &output->segments) =
                island->segments.items[k * stride + column - 1];
        if (island->held)
            *vl_array_push(island->arena, &output->segments) =
                vl_standstill(island->world, body->slot, island->time, &body->start);
        path.count = output->segments.count - path.first;
        *vl_array_push(island->arena, &output->paths) = path;
    }
    output->structure_count += island->structures.all.count;
}
