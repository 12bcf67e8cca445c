// speed SCENE STEPS THREADS: runs a scene from scenes.py in Jolt, and prints one JSON object.
#include "peer.h"

#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>
#include <vector>

using namespace peer;

namespace
{

constexpr float DT = 1.0F / 60, GRAVITY = -9.81F;
constexpr float LIFT = 0.002F; // After a bounce, so that the next cast starts clear of the surface.
constexpr int MAX_BOUNCES = 4;

struct Projectile {
    Vec3 position, velocity;
    float radius;
};

struct Scene {
    std::vector<BodyCreationSettings> bodies;
    std::vector<Projectile> projectiles;
    uint dynamic_count = 0;
};

Scene read_scene(const char *path)
{
    Scene scene;
    std::ifstream file(path);
    std::string motion, shape;
    while (file >> motion >> shape) {
        float n[13];
        for (float &number : n)
            if (!(file >> number)) fail("malformed scene");
        const Vec3 size(n[0], n[1], n[2]), position(n[3], n[4], n[5]),
            velocity(n[10], n[11], n[12]);
        if (motion == "projectile") {
            scene.projectiles.push_back({position, velocity, n[0]});
            continue;
        }
        const bool is_static = motion == "static", is_dynamic = motion == "dynamic";
        const EMotionType moving = is_dynamic ? EMotionType::Dynamic : EMotionType::Kinematic;
        const ObjectLayer fixed = is_static && size.Length() > 20 ? WALL : TARGET;
        scene.bodies.emplace_back(
            make_shape(shape, size), position, Quat(n[6], n[7], n[8], n[9]).Normalized(),
            is_static ? EMotionType::Static : moving, is_dynamic ? ObjectLayer(DYNAMIC) : fixed);
        scene.bodies.back().mLinearVelocity = velocity;
        scene.dynamic_count += is_dynamic;
    }
    return scene;
}

/// Returns the number of bounces.
int fly(World &world, Projectile &p)
{
    thread_local Ref<SphereShape> sphere;
    if (sphere == nullptr || sphere->GetRadius() != p.radius) sphere = new SphereShape(p.radius);
    p.velocity += Vec3(0, GRAVITY * DT, 0);
    float left = DT;
    for (int bounces = 0; bounces < MAX_BOUNCES; bounces++) {
        const Vec3 way = p.velocity * left;
        ShapeCastResult hit;
        if (!world.cast(sphere, p.radius, p.position, way, &hit)) {
            p.position += way;
            return bounces;
        }
        const Vec3 normal = -hit.mPenetrationAxis.NormalizedOr(way.Normalized());
        const float closing =
            (world.bodies().GetLinearVelocity(hit.mBodyID2) - p.velocity).Dot(normal);
        p.position += way * hit.mFraction + normal * LIFT;
        p.velocity += normal * (2 * max(closing, 0.0F));
        left *= 1 - hit.mFraction;
    }
    return MAX_BOUNCES;
}

long fly_all(World &world, std::vector<Projectile> &all, int threads)
{
    std::atomic<long> hits = 0;
    const auto fly_share = [&](int share) {
        long own = 0;
        for (size_t i = all.size() * share / threads; i < all.size() * (share + 1) / threads; i++)
            own += fly(world, all[i]);
        hits += own;
    };
    std::vector<std::thread> helpers;
    for (int share = 1; share < threads && !all.empty(); share++)
        helpers.emplace_back(fly_share, share);
    fly_share(0);
    for (std::thread &helper : helpers)
        helper.join();
    return hits;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 4) fail("usage: speed SCENE STEPS THREADS");
    const int steps = std::atoi(argv[2]), threads = std::atoi(argv[3]);
    start_jolt();
    Scene scene = read_scene(argv[1]);
    World world(uint(scene.bodies.size()), 1024 + 16 * scene.dynamic_count, threads);
    std::vector<BodyID> dynamic;
    for (const BodyCreationSettings &body : scene.bodies) {
        const BodyID id = world.add(body);
        if (body.mMotionType == EMotionType::Dynamic) dynamic.push_back(id);
    }
    world.system.OptimizeBroadPhase();

    long hits = 0;
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; step++) {
        world.step(DT);
        hits += fly_all(world, scene.projectiles, threads);
    }
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;

    double mean_height = 0;
    for (const BodyID id : dynamic)
        mean_height += world.bodies().GetPosition(id).GetY() / double(dynamic.size());
    std::printf("{\"steps\": %d, \"ms_per_step\": %.4f, \"hits\": %ld, \"mean_height\": %.4f}\n",
                steps, taken.count() / steps, hits, mean_height);
}
