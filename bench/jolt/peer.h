// What the two Jolt drivers share: a world with Jolt's default settings, and its sphere cast.
#pragma once

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace peer
{

using namespace JPH;

// Casts are fastest when walls, with their huge bounds, have a broad-phase tree to themselves.
enum : ObjectLayer { TARGET, WALL, DYNAMIC, LAYER_COUNT };

struct Layers final : BroadPhaseLayerInterface {
    uint GetNumBroadPhaseLayers() const override
    {
        return LAYER_COUNT;
    }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer layer) const override
    {
        return BroadPhaseLayer(BroadPhaseLayer::Type(layer));
    }
};

struct TreeFilter final : ObjectVsBroadPhaseLayerFilter {
    bool ShouldCollide(ObjectLayer a, BroadPhaseLayer b) const override
    {
        return a == DYNAMIC || b.GetValue() == DYNAMIC;
    }
};

struct PairFilter final : ObjectLayerPairFilter {
    bool ShouldCollide(ObjectLayer a, ObjectLayer b) const override
    {
        return a == DYNAMIC || b == DYNAMIC;
    }
};

[[noreturn]] inline void fail(const char *message)
{
    std::fprintf(stderr, "%s\n", message);
    std::exit(1);
}

inline void start_jolt()
{
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
}

/// `size` is as in the scene files: a radius, a radius and a length, or a box's full sizes.
inline Ref<Shape> make_shape(const std::string &name, Vec3 size)
{
    if (name == "box")
        return new BoxShape(0.5F * size, min(cDefaultConvexRadius, 0.5F * size.ReduceMin()));
    if (name == "capsule") return new CapsuleShape(0.5F * size.GetY(), size.GetX());
    return new SphereShape(size.GetX());
}

struct World {
    Layers layers;
    TreeFilter tree_filter;
    PairFilter pair_filter;
    TempAllocatorImpl scratch;
    JobSystemThreadPool jobs;
    PhysicsSystem system;

    World(uint bodies, uint contacts, int threads)
        : scratch((16 << 20) + size_t(contacts) * 1024),
          jobs(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1)
    {
        system.Init(bodies + 1, 0, 2 * contacts, contacts, layers, tree_filter, pair_filter);
    }

    BodyInterface &bodies()
    {
        return system.GetBodyInterfaceNoLock();
    }

    /// Nothing is damped and nothing sleeps.
    BodyID add(BodyCreationSettings settings)
    {
        settings.mFriction = 0.6F;
        settings.mLinearDamping = settings.mAngularDamping = 0;
        settings.mAllowSleeping = false;
        return bodies().CreateAndAddBody(settings, EActivation::Activate);
    }

    void step(float dt)
    {
        if (system.Update(dt, 1, &scratch, &jobs) != EPhysicsUpdateError::None)
            fail("contact buffers overflowed");
    }

    /// Bodies stand still during a cast.
    bool cast(const Shape *sphere, float radius, Vec3 from, Vec3 way, ShapeCastResult *hit) const
    {
        const Vec3 extent = Vec3::sReplicate(radius);
        const RShapeCast sweep(sphere, Vec3::sOne(), RMat44::sTranslation(from), way,
                               AABox(from - extent, from + extent));
        ShapeCastSettings settings;
        settings.mUseShrunkenShapeAndConvexRadius = true;
        ClosestHitCollisionCollector<CastShapeCollector> closest;
        system.GetNarrowPhaseQueryNoLock().CastShape(sweep, settings, from, closest);
        if (closest.HadHit()) *hit = closest.mHit;
        return closest.HadHit();
    }
};

} // namespace peer
