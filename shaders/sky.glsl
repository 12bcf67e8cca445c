// Behind everything: the sky, and a gridded plain at y = 0 that hides nothing.
VARYING vec3 ray;

#ifdef VERTEX
void main()
{
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    ray = camera_axes * vec3(corner * viewport / (2.0 * focal), -1.0);
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
const vec3 PLAIN = vec3(0.095, 0.12, 0.155);

void main()
{
    vec3 direction = normalize(ray);
    float range = max(eye_height, 1e-3) / max(-direction.y, 1e-6);
    vec2 place = grid_origin.xz + direction.xz * range;
    float lines = eye_height > 0.0 ? grid(place, fwidth(place)) : 0.0;
    vec3 plain = hazed(PLAIN * (1.0 + 0.7 * lines), range);

    float low = 1.0 - max(direction.y, 0.0);
    low *= low;
    float glare = max(dot(direction, sun), 0.0);
    float disc = clamp((glare - 0.9996) * 8000.0, 0.0, 1.0);
    glare *= glare;
    glare *= glare;
    vec3 sky = mix(ZENITH, HORIZON, low * (0.3 + 0.7 * low * low));
    sky += SUNLIGHT * (0.3 * glare * glare * (1.0 - low * low) + disc);

    pixel = vec4(sqrt(direction.y < 0.0 ? plain : sky), 1.0);
}
#endif
