#include <stdlib.h>

#include "unit.h"
#include "world/bodies/body.h"
#include "world/joint.h"
#include "world/solver/solver.h"

enum { MOST_BODIES = 600 };

static vl_id spawn(vl_world *world, const vl_entity_def *def)
{
    vl_error error;
    const vl_id id = vl_entity_create(world, def, &error);
    if (!vl_id_is_set(id)) fail_msg("%s", error.message);
    return id;
}

static vl_world *new_world(int threads)
{
    vl_error error;
    vl_world *world = vl_world_create(threads, &error);
    assert_non_null(world);
    return world;
}

static void run(vl_world *world, int steps)
{
    for (int i = 0; i < steps; i++)
        vl_world_step(world, NULL);
}

static vl_entity_def random_body(dice *d, vl_motion motion, vl_vec3 position)
{
    vl_entity_def def = vl_default_entity_def(motion);
    const double a = roll(d, 0.2, 0.4), b = roll(d, 0.3, 0.6);
    const vl_shape shapes[] = {vl_sphere(a), vl_box(a, b, 0.6), vl_capsule(a / 2, b),
                               vl_cylinder(a, b)};
    def.properties.shape = shapes[roll_index(d, vl_count_of(shapes))];
    def.pose = (vl_pose){position, roll_rotation(d)};
    return def;
}

static void lay_floor(vl_world *world)
{
    vl_entity_def def = vl_default_entity_def(VL_STATIC);
    def.properties.shape = vl_box(200, 2, 200);
    def.pose.position.y = -1;
    spawn(world, &def);
}

// Enough contacts for several workers and for tidying, with a paddle and some joints among them.
static vl_world *heap(int threads)
{
    vl_world *world = new_world(threads);
    dice d = {7};
    lay_floor(world);
    vl_id last = VL_NO_ID;
    for (int i = 0; i < MOST_BODIES; i++) {
        const int layer = i / 100, row = i / 10 % 10;
        vl_entity_def def =
            random_body(&d, VL_DYNAMIC, (vl_vec3){i % 10 * 0.7, 0.4 + layer * 0.7, row * 0.7});
        def.properties.material.rolling_resistance = i % 3 * 0.05;
        vl_joint_def joint = vl_default_joint_def(i / 20 % (VL_WELD + 1));
        joint.b = last;
        joint.a = last = spawn(world, &def);
        joint.anchors[0] = joint.anchors[1] = def.pose.position;
        vl_error error;
        if (i % 20 == 5) assert_true(vl_id_is_set(vl_joint_create(world, &joint, &error)));
    }
    vl_entity_def paddle = vl_default_entity_def(VL_KINEMATIC);
    paddle.properties.shape = vl_box(0.2, 1, 4);
    paddle.pose.position = (vl_vec3){-1, 0.6, 3};
    paddle.velocity.x = 2;
    spawn(world, &paddle);
    return world;
}

TEST(bodies_end_on_the_same_bits_with_any_threads)
{
    vl_world *alone = heap(1), *shared = heap(3);
    run(alone, 40);
    run(shared, 40);
    assert_true(alone->state->bodies->contacts->active.count > 2000);
    assert_int_equal(vl_world_hash(alone), vl_world_hash(shared));
    assert_int_equal(vl_world_counts(alone).hits, vl_world_counts(shared).hits);
    vl_world_destroy(alone);
    vl_world_destroy(shared);
}

// A long, low heap has many slabs, of which a plank, a joint and a paddle each concern a few.
static vl_world *ridge(int threads)
{
    enum { LENGTH = 150, ACROSS = 8, LAYERS = 3 };
    vl_world *world = new_world(threads);
    lay_floor(world);
    vl_entity_def def = vl_default_entity_def(VL_DYNAMIC);
    def.properties.shape = vl_box(0.5, 0.5, 0.5);
    vl_joint_def joint = vl_default_joint_def(VL_WELD);
    for (int i = 0; i < LENGTH * ACROSS * LAYERS; i++) {
        const int along = i % LENGTH, across = i / LENGTH % ACROSS, layer = i / (LENGTH * ACROSS);
        def.pose.position = (vl_vec3){along * 0.5, 0.25 + layer * 0.5, across * 0.5};
        const vl_id id = spawn(world, &def);
        if (i == 3) joint.a = id;
        if (i == LENGTH - 3) joint.b = id;
    }
    assert_true(vl_id_is_set(vl_joint_create(world, &joint, &(vl_error){""})));
    def.properties.shape = vl_box(25, 0.2, 1);
    def.pose.position = (vl_vec3){30, 0.1 + LAYERS * 0.5, 1};
    spawn(world, &def);
    def = vl_default_entity_def(VL_KINEMATIC);
    def.properties.shape = vl_box(1, 1, 1);
    def.pose.position = (vl_vec3){55, 0.6, -0.75};
    def.velocity.z = 1;
    spawn(world, &def);
    return world;
}

TEST(bodies_in_many_slabs_end_on_the_same_bits_with_any_threads)
{
    vl_world *alone = ridge(1), *shared = ridge(3);
    run(alone, 12);
    run(shared, 12);
    const vl_solver *solver = alone->body_work->solver;
    assert_in_range(solver->partition_count, 12, VL_MAX_PARTITIONS);
    assert_true(solver->partitions[solver->partition_count].batches.count > 0);
    assert_int_equal(solver->embedded.count, 2);
    assert_true(solver->against_kinematic != 0);
    assert_int_equal(vl_world_hash(alone), vl_world_hash(shared));
    vl_world_destroy(alone);
    vl_world_destroy(shared);
}

TEST(bodies_repeat_from_a_snapshot_whatever_the_caches_hold)
{
    vl_world *world = heap(2);
    run(world, 13);
    void *snapshot = malloc(vl_arena_snapshot_size(world->arena));
    vl_arena_save(world->arena, snapshot);
    run(world, 20);
    const uint64_t hash = vl_world_hash(world);
    vl_arena_restore(world->arena, snapshot);
    vl_world_restored(world);
    for (int i = 0; i < 20; i++) {
        vl_bodies_index(world);
        run(world, 1);
    }
    assert_int_equal(vl_world_hash(world), hash);
    free(snapshot);
    vl_world_destroy(world);
}

// Boxes whose edges only graze have no manifold, so that stacks do not catch on each other.
static bool overlap(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_body *first = vl_body_at(world, a), *second = vl_body_at(world, b);
    const bool are_boxes = first->shape.type == VL_BOX && second->shape.type == VL_BOX;
    vl_gap gap;
    return vl_aabb_overlaps(vl_box_of(first), vl_box_of(second)) &&
           vl_bodies_collide(world, a, b) &&
           vl_shapes_gap(&first->archetype->properties.shape, first->pose,
                         &second->archetype->properties.shape, second->pose, 0, &gap) &&
           (!are_boxes || gap.distance < -VL_GRAZE_DEPTH);
}

// What the narrow phase skips or recycles must agree with a fresh look at every pair.
TEST(bodies_that_overlap_have_a_manifold_in_the_next_step)
{
    vl_world *world = heap(1);
    vl_indices pairs = {0};
    const uint32_t count = world->state->bodies->all.count;
    for (int round = 0; round < 4; round++) {
        run(world, 17);
        pairs.count = 0;
        for (uint32_t pair = 0; pair < count * count; pair++)
            if (pair / count < pair % count && overlap(world, pair / count, pair % count))
                *vl_array_push(world->scratch, &pairs) = pair;
        assert_true(pairs.count > 30);
        run(world, 1);
        for (uint32_t i = 0; i < pairs.count; i++) {
            const uint32_t index =
                vl_contact_find(world, pairs.items[i] / count, pairs.items[i] % count);
            assert_true(index != VL_NONE);
            vl_contact *contact = vl_contact_at(world, index);
            assert_int_equal(contact->manifold_count, 1);
            assert_true(vl_row_min(vl_manifolds_of(contact)->gaps) < 0.001);
        }
    }
    vl_world_destroy(world);
}

static bool count_visit(void *context, uint32_t slot)
{
    ((uint8_t *)context)[slot]++;
    return true;
}

static void change_one(vl_world *world, dice *d, vl_id *id)
{
    vl_error error;
    vl_entity_def def = random_body(d, roll_index(d, VL_DYNAMIC + 1), roll_point(d, 15));
    def.velocity = roll_point(d, 30);
    def.spin = roll_point(d, 30);
    const uint32_t choice = roll_index(d, 4);
    if (!vl_entity_alive(world, *id))
        *id = spawn(world, &def);
    else if (choice == 0)
        vl_entity_destroy(world, *id);
    else if (choice == 1)
        assert_true(vl_entity_set_position(world, *id, def.pose.position, &error));
    else if (choice == 2)
        assert_true(vl_entity_set_properties(world, *id, &def.properties, &error));
    else
        assert_true(vl_entity_set_velocity(world, *id, def.velocity, &error));
}

TEST(bodies_are_found_once_after_any_change)
{
    vl_world *world = new_world(1);
    dice d = {3};
    vl_id ids[MOST_BODIES] = {0};
    for (int round = 0; round < 1500; round++) {
        for (uint32_t left = 1 + roll_index(&d, 4); left > 0; left--)
            change_one(world, &d, &ids[roll_index(&d, MOST_BODIES)]);
        if (roll_index(&d, 40) == 0) run(world, 1);
        uint8_t visits[MOST_BODIES] = {0};
        const vl_aabb box = vl_aabb_around(roll_point(&d, 15), (vl_vec3){6, 6, 6});
        vl_bodies_index(world);
        vl_bodies_in_box(world, box, count_visit, visits);
        for (uint32_t slot = 0; slot < world->state->bodies->all.count; slot++) {
            const bool there = vl_body_entity(world, slot) != VL_NONE &&
                               vl_aabb_overlaps(box, vl_body_bounds(world, slot));
            assert_int_equal(visits[slot], there);
        }
    }
    vl_world_destroy(world);
}

static void assert_contact_is_found(const vl_world *world, uint32_t index)
{
    const vl_contacts *contacts = world->state->bodies->contacts;
    const vl_contact *contact = vl_contact_at(world, index);
    if (contact->bodies[0] == VL_NONE) {
        assert_int_equal(contacts->free.items[contact->active_index], index);
        return;
    }
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t slot = contact->bodies[side];
        assert_int_equal(vl_contact_find(world, slot, contact->bodies[!side]), index);
        assert_int_equal(vl_body_at(world, slot)->neighbours.items[contact->listed[side]].end,
                         2 * index + side);
        if (contact->active_index == VL_NONE) continue;
        const vl_active_contact *entry = &contacts->active.items[contact->active_index];
        assert_int_equal(entry->contact, index);
        assert_int_equal(entry->dense_indices[side], vl_dense_index(world, slot));
    }
}

TEST(bodies_and_contacts_are_found_wherever_the_spatial_sort_moves_them)
{
    vl_world *world = heap(2);
    const vl_bodies *bodies = world->state->bodies;
    dice d = {13};
    vl_id ids[100] = {0};
    // A stack apart, whose contacts fall asleep and are then in the way of the active ones.
    vl_entity_def def = vl_default_entity_def(VL_DYNAMIC);
    def.properties.shape = vl_box(1, 1, 1);
    for (int i = 0; i < 3; i++) {
        def.pose.position = (vl_vec3){-80, 0.5 + i, -80};
        spawn(world, &def);
    }
    uint32_t moved = 0;
    for (int step = 0; step < 80; step++) {
        for (int i = 0; i < 5; i++)
            change_one(world, &d, &ids[roll_index(&d, vl_count_of(ids))]);
        run(world, 1);
        uint32_t ends = 0;
        for (uint32_t slot = 0; slot < bodies->all.count; slot++) {
            const vl_body *body = vl_body_at(world, slot);
            assert_int_equal(body->slot, slot);
            if (body->entity != VL_NONE && !body->moving)
                assert_near(bodies->motion_bounds.items[vl_dense_index(world, slot)], 0, 0);
            moved += vl_dense_index(world, slot) != slot;
            ends += body->neighbours.count;
        }
        for (uint32_t index = 0; index < bodies->contacts->count; index++)
            assert_contact_is_found(world, index);
        assert_int_equal(ends, 2 * (bodies->contacts->count - bodies->contacts->free.count));
    }
    assert_true(moved > MOST_BODIES);
    vl_world_destroy(world);
}

TEST(bodies_stay_within_the_bounds_of_their_paths)
{
    vl_world *world = new_world(1);
    dice d = {11};
    for (int i = 0; i < 200; i++) {
        vl_entity_def def =
            random_body(&d, i % 2 ? VL_KINEMATIC : VL_DYNAMIC, (vl_vec3){20 * i, 0, 0});
        def.velocity = roll_point(&d, 20);
        def.spin = roll_point(&d, i);
        spawn(world, &def);
    }
    run(world, 2);
    for (uint32_t slot = 0; slot < 200; slot++) {
        vl_segment still;
        const vl_path path = vl_body_path(world, slot, &still);
        for (int i = 0; i <= 20; i++) {
            const double time = world->dt * i / 20;
            const vl_pose pose = vl_segment_pose(vl_path_segment(path, time), time);
            const vl_aabb box =
                vl_shape_bounds(&vl_body_at(world, slot)->archetype->properties.shape, pose);
            assert_true(vl_aabb_contains(vl_aabb_grown(vl_body_bounds(world, slot), 1e-9), box));
        }
    }
    vl_world_destroy(world);
}

static vl_world *stacks(bool sleep)
{
    vl_world *world = new_world(1);
    lay_floor(world);
    vl_entity_def def = vl_default_entity_def(VL_DYNAMIC);
    def.properties.shape = vl_box(1, 1, 1);
    def.properties.sleep = sleep;
    for (int i = 0; i < 60; i++) {
        def.pose.position = (vl_vec3){i % 20, 0.5 + i % 3, 0};
        spawn(world, &def);
    }
    return world;
}

TEST(bodies_at_rest_allocate_nothing)
{
    vl_world *world = stacks(false);
    run(world, 30);
    const uint64_t before = allocations_of(world);
    assert_true(before > 0);
    run(world, 200);
    assert_int_equal(allocations_of(world), before);
    vl_world_destroy(world);
}

TEST(bodies_asleep_are_on_no_list_that_a_step_reads)
{
    vl_world *world = stacks(true);
    run(world, 100);
    assert_int_equal(world->state->bodies->moving.count, 0);
    assert_int_equal(world->state->bodies->contacts->active.count, 0);
    vl_world_destroy(world);
}

TEST(bodies_in_a_crowd_make_few_contacts)
{
    vl_world *world = new_world(1);
    vl_entity_def def = vl_default_entity_def(VL_DYNAMIC);
    def.properties.shape = vl_sphere(1);
    for (int i = 0; i < MOST_BODIES; i++)
        spawn(world, &def);
    run(world, 2);
    assert_true(world->state->bodies->contacts->count < 10 * MOST_BODIES);
    assert_true(vl_world_counts(world).held > 0);
    vl_world_destroy(world);
}

TEST(bodies_of_any_size_and_mass_stay_finite)
{
#ifdef VL_ASSERTIONS
    // Each step spends its whole budget, and the sanitizers are ten times slower.
    enum { STEPS = 6, SEEDS = 8 };
#else
    enum { STEPS = 20, SEEDS = 30 };
#endif
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        vl_world *world = new_world(1);
        dice d = {seed};
        lay_floor(world);
        vl_id ids[6] = {0};
        vl_error error;
        for (unsigned i = 0; i < vl_count_of(ids); i++) {
            const double size = vl_exp(roll(&d, -12, 8));
            vl_entity_def def = random_body(&d, VL_DYNAMIC, roll_point(&d, size));
            def.properties.shape.radius *= size;
            def.properties.shape.half = vl_scale(def.properties.shape.half, size);
            def.properties.mass = vl_exp(roll(&d, -20, 27));
            def.properties.material = (vl_material){vl_exp(roll(&d, -3, 6)), 0, roll(&d, 0, 1)};
            def.properties.upright = i == 3;
            def.properties.continuous = false;
            def.spin = roll_point(&d, vl_exp(roll(&d, -5, 12)));
            vl_joint_def joint = vl_default_joint_def(roll_index(&d, VL_WELD + 1));
            joint.a = ids[i] = spawn(world, &def);
            joint.b = i > 0 ? ids[i - 1] : VL_NO_ID;
            joint.anchors[0] = roll_point(&d, 1);
            joint.settings.has_spring = i % 3 == 0;
            joint.settings.spring.frequency = vl_exp(roll(&d, -3, 12));
            if (seed % 2) assert_true(vl_id_is_set(vl_joint_create(world, &joint, &error)));
        }
        run(world, STEPS);
        for (unsigned i = 0; i < vl_count_of(ids); i++) {
            if (!vl_entity_alive(world, ids[i])) continue;
            assert_true(vl_is_finite(vl_entity_position(world, ids[i])));
            assert_true(vl_check_velocity(vl_entity_velocity(world, ids[i]), "velocity", &error));
            assert_true(vl_check_velocity(vl_entity_spin(world, ids[i]), "spin", &error));
        }
        vl_world_destroy(world);
    }
}

TEST(turning_travel_bounds_every_corner_and_is_small_for_a_roll)
{
    dice d = {19};
    for (int trial = 0; trial < 300; trial++) {
        vl_body body = {.shape = vl_box(roll(&d, 0.1, 1), roll(&d, 10, 40), roll(&d, 0.1, 1))};
        const vl_vec3 h = body.shape.half, centre = {0, roll(&d, -h.y, h.y), 0};
        body.max_extent = vl_shape_max_extent(&body.shape);
        vl_body_set_centre(&body, centre);
        const vl_quat rotation = roll_rotation(&d);
        const vl_vec3 own = trial % 2 ? roll_point(&d, 1) : (vl_vec3){0, 1, 0};
        const vl_vec3 turn = vl_rotate(rotation, own);
        double most = 0;
        for (int i = 0; i < 8; i++) {
            const vl_vec3 corner = {i & 1 ? h.x : -h.x, i & 2 ? h.y : -h.y, i & 4 ? h.z : -h.z};
            most =
                fmax(most, vl_length(vl_cross(turn, vl_rotate(rotation, vl_sub(corner, centre)))));
        }
        const double bound = vl_turning_travel(&body, rotation, turn);
        assert_true(bound >= most - 1e-9 && bound <= 1.5 * most);
    }
}
