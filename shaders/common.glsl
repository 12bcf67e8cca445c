// Put in front of every shader, after a definition of VERTEX or FRAGMENT.
//
// Positions are relative to the camera, which is why 10 km out is as steady as the origin. Light is
// added up in the squares of sRGB values: near enough to linear, and cheap on a software renderer.

// The same layout as vl_frame_block in engine/view/frame.h.
layout(std140) uniform Frame {
    mat4 view_projection;
    mat4 shadow_projections[2];
    mat3 camera_axes;  // Right, up, backward.
    vec3 sun;          // Towards it.
    float haze_rate;   // 1/m
    vec3 grid_origin;  // The camera's place, less whole kilometres.
    float eye_height;  // Above y = 0.
    vec2 viewport;     // Pixels.
    float focal;       // Pixels for each metre, 1 m away.
    float near_plane;
    vec2 shadow_texel; // Its width in metres, in each cascade.
    float shadow_size; // Texels along a cascade's side.
};

const vec3 SUNLIGHT = vec3(1.22, 1.08, 0.88);
const vec3 SKYLIGHT = vec3(0.30, 0.39, 0.56);
const vec3 BOUNCED_LIGHT = vec3(0.25, 0.23, 0.22);
const vec3 ZENITH = vec3(0.035, 0.13, 0.42);
const vec3 HORIZON = vec3(0.52, 0.63, 0.76);

#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
out vec4 pixel;

vec3 hazed(vec3 light, float range)
{
    float thickness = range * haze_rate;
    return mix(HORIZON, light, 1.0 / (1.0 + thickness * (0.35 + thickness)));
}

// How much of a pixel the lines of a unit grid cover. They fade out before they can shimmer.
float grid_lines(vec2 place, vec2 per_pixel)
{
    vec2 gap = abs(fract(place - 0.5) - 0.5) / per_pixel;
    vec2 cover = clamp(1.1 - gap, 0.0, 1.0) * clamp(1.0 - 4.0 * per_pixel, 0.0, 1.0);
    return max(cover.x, cover.y);
}

// Lines every 1, 10 and 100 m.
float grid(vec2 place, vec2 per_pixel)
{
    per_pixel = max(per_pixel, 1e-7);
    return max(0.45 * grid_lines(place, per_pixel),
               max(grid_lines(place * 0.1, per_pixel * 0.1), grid_lines(place * 0.01, per_pixel * 0.01)));
}
#endif

vec3 rotated(vec4 q, vec3 v)
{
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}
