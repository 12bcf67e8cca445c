// Anti-aliasing for renderers on which multisampling is slow: blurs along edges, never across.
uniform sampler2D image;

#ifdef VERTEX
void main()
{
    gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0.0, 1.0);
}
#else
vec3 neighbour(int x, int y)
{
    ivec2 at = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, y), ivec2(0), ivec2(viewport) - 1);
    return texelFetch(image, at, 0).rgb;
}

void main()
{
    vec3 here = neighbour(0, 0);
    vec3 left = neighbour(-1, 0), right = neighbour(1, 0);
    vec3 below = neighbour(0, -1), above = neighbour(0, 1);
    // Only at the steps of a staircase does the picture change along both axes at once.
    float along_x = dot(abs(left - right), vec3(1.0)), along_y = dot(abs(below - above), vec3(1.0));
    float stair = clamp(4.0 * min(along_x, along_y), 0.0, 1.0);
    pixel = vec4(mix(here, 0.25 * (left + right + below + above), 0.7 * stair), 1.0);
}
#endif
