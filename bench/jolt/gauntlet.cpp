// gauntlet CASES projectile|dynamic: fires the cases of gauntlet_cases.py in Jolt, and prints each
// one's id with the time of its hit, if it has one.
//
// A projectile is a sphere cast in each tick. A dynamic shot is a body with linear casting, with
// the limits on speed and spin lifted.
#include "peer.h"

#include <algorithm>
#include <fstream>
#include <sstream>

using namespace peer;

namespace
{

struct Case {
    std::string id, family, target;
    float hz, seconds, gravity, radius;
    Vec3 start, velocity, size, place, drift, spin;
    Quat rotation;
};

Vec3 read_vector(std::istream &words)
{
    float x = 0, y = 0, z = 0;
    words >> x >> y >> z;
    return {x, y, z};
}

Case parse(std::string line)
{
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream words(line);
    Case c;
    words >> c.id >> c.family >> c.hz >> c.seconds >> c.gravity >> c.radius;
    c.start = read_vector(words);
    c.velocity = read_vector(words);
    words >> c.target;
    c.size = read_vector(words);
    c.place = read_vector(words);
    const Vec3 axis = read_vector(words);
    float w = 0;
    words >> w;
    c.rotation = Quat(Vec4(axis, w)).Normalized();
    c.drift = read_vector(words);
    c.spin = read_vector(words);
    if (!words) fail("malformed case");
    return c;
}

BodyID add_moving(World &world, BodyCreationSettings body, Vec3 velocity, Vec3 spin)
{
    body.mMaxLinearVelocity = body.mMaxAngularVelocity = 1e6F;
    body.mLinearVelocity = velocity;
    body.mAngularVelocity = spin;
    body.mMotionQuality = EMotionQuality::LinearCast;
    return world.add(body);
}

/// Jolt also tells of contacts that are still ahead, so a touch is one that changes the shot.
bool fire_body(World &world, const Case &c, float *time)
{
    const BodyCreationSettings settings(new SphereShape(c.radius), c.start, Quat::sIdentity(),
                                        EMotionType::Dynamic, DYNAMIC);
    const BodyID shot = add_moving(world, settings, c.velocity, Vec3::sZero());
    for (int tick = 1; tick <= std::lround(c.seconds * c.hz); tick++) {
        const Vec3 free = world.bodies().GetLinearVelocity(shot) + Vec3(0, -c.gravity / c.hz, 0);
        world.step(1 / c.hz);
        *time = float(tick) / c.hz;
        if (!world.bodies().GetLinearVelocity(shot).IsClose(free, 1e-6F)) return true;
    }
    return false;
}

bool fire_casts(World &world, const Case &c, float *time)
{
    const Ref<SphereShape> sphere = new SphereShape(c.radius);
    const auto shot_at = [&](int tick) {
        const float t = float(tick) / c.hz;
        return c.start + c.velocity * t + Vec3(0, -c.gravity * t * t / 2, 0);
    };
    for (int tick = 0; tick < std::lround(c.seconds * c.hz); tick++) {
        ShapeCastResult hit;
        if (world.cast(sphere, c.radius, shot_at(tick), shot_at(tick + 1) - shot_at(tick), &hit)) {
            *time = (float(tick) + hit.mFraction) / c.hz;
            return true;
        }
        world.step(1 / c.hz);
    }
    return false;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 3) fail("usage: gauntlet CASES projectile|dynamic");
    const bool dynamic = std::string(argv[2]) == "dynamic";
    start_jolt();
    std::ifstream file(argv[1]);
    std::string line;
    for (std::getline(file, line); std::getline(file, line);) {
        const Case c = parse(line);
        World world(2, 16, 1);
        world.system.SetGravity(Vec3(0, -c.gravity, 0));
        const bool is_shot = dynamic && c.target == "projectile";
        BodyCreationSettings target(make_shape(c.target, c.size), c.place, c.rotation,
                                    is_shot ? EMotionType::Dynamic : EMotionType::Kinematic,
                                    is_shot ? DYNAMIC : TARGET);
        target.mGravityFactor = 0;
        add_moving(world, target, c.drift, c.spin);
        float time = 0;
        if ((dynamic ? fire_body : fire_casts)(world, c, &time))
            std::printf("%s %.9g\n", c.id.c_str(), double(time));
        else
            std::puts(c.id.c_str());
    }
}
