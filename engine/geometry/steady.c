#include "geometry/steady.h"

vl_steady vl_steady_at(vl_pose pose, vl_vec3 velocity, vl_vec3 half, double radius)
{
    const vl_mat3 m = vl_mat3_of(pose.rotation);
    const vl_vec3 own = vl_mat3_apply_transposed(&m, velocity);
    return (vl_steady){
        .from_x = {m.x.x, m.y.x, m.z.x, 0},
        .from_y = {m.x.y, m.y.y, m.z.y, 0},
        .from_z = {m.x.z, m.y.z, m.z.z, 0},
        .velocity = {own.x, own.y, own.z, 0},
        .half = {half.x, half.y, half.z, 0},
        .position = pose.position,
        .radius = radius,
        .skin = vl_skin(pose.position, half, velocity, 1),
    };
}

bool vl_steady_of(const vl_shape *shape, vl_path path, vl_steady *steady)
{
    const vl_segment *s = path.segments;
    if (shape->type > VL_BOX || !vl_path_is_uniform(path)) return false;
    const vl_vec3 position = vl_add_scaled(s->centre.position, s->centre.velocity, -s->begin);
    *steady = vl_steady_at((vl_pose){position, s->rotation}, s->centre.velocity, shape->half,
                           shape->radius);
    return true;
}

bool vl_sweep_steady(const vl_sweep *sweep, const vl_steady *steady, vl_touch *touch)
{
    vl_pass pass;
    vl_pass_begin(&pass, sweep, steady, true);
    vl_pass_time_faces(&pass, steady, true);
    if (!vl_pass_may_touch(&pass)) return false;
    vl_pass_close_in(&pass, steady);
    return vl_pass_touch(&pass, steady, true, sweep->overlap_counts, touch);
}
