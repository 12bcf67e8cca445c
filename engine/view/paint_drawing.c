// How each sort of stroke looks.
#include "view/painter.h"

typedef struct brush {
    vl_painter *painter;
    const vl_stroke *stroke;
    vl_rgba color;
} brush;

static void line(const brush *b, vl_vec3 from, vl_vec3 to)
{
    // What is behind the camera is cut off here: in floats, a long line's cut could be anywhere.
    const vl_frame *frame = &b->painter->frame;
    const vl_vec3 back = {frame->back.x, frame->back.y, frame->back.z};
    const double behind_from = vl_dot(vl_sub(from, frame->eye), back),
                 behind_to = vl_dot(vl_sub(to, frame->eye), back);
    if ((behind_from > 0) != (behind_to > 0)) {
        const vl_vec3 cut = vl_lerp(from, to, behind_from / (behind_from - behind_to));
        from = behind_from > 0 ? to : from;
        to = cut;
    }
    const vl_ribbon ribbon = {vl_frame_place(frame, from),
                              b->stroke->size * frame->surface.scale,
                              vl_frame_place(frame, to),
                              0,
                              b->color,
                              b->color,
                              0};
    vl_ribbons_add(b->painter->ribbons, &ribbon, b->stroke->on_top);
}

// The head lies flat to the camera, and is no larger than a letter or a third of the arrow.
static void arrow(const brush *b, vl_vec3 from, vl_vec3 to)
{
    const vl_frame *frame = &b->painter->frame;
    const vl_vec3 shaft = vl_sub(to, from), along = vl_direction_or(shaft, VL_ZERO);
    const vl_vec3 side = vl_direction_or(vl_cross(along, vl_sub(to, frame->eye)), VL_ZERO);
    const double point =
        frame->surface.scale / vl_frame_pixels(frame, vl_frame_place(frame, to), 1);
    const double head = vl_min(vl_length(shaft) / 3, (8 + 2 * b->stroke->size) * point);
    const vl_vec3 neck = vl_add_scaled(to, along, -head);
    line(b, from, to);
    line(b, vl_add_scaled(neck, side, 0.45 * head), to);
    line(b, vl_add_scaled(neck, side, -0.45 * head), to);
}

// `x` and `y` are radii at right angles. Its sides stray from the circle by a quarter of a pixel.
static void circle(const brush *b, vl_vec3 x, vl_vec3 y)
{
    const vl_frame *frame = &b->painter->frame;
    const vl_vec3 centre = b->stroke->at;
    const float pixels = vl_frame_pixels(frame, vl_frame_place(frame, centre), (float)vl_length(x));
    const int sides = (int)glm_clamp(4.5f * sqrtf(pixels), 6, 96);
    vl_vec3 from = vl_add(centre, x);
    for (int i = 1; i <= sides; i++) {
        const float angle = 2 * GLM_PIf * (float)i / (float)sides;
        const vl_vec3 to = vl_add_scaled(vl_add_scaled(centre, x, cosf(angle)), y, sinf(angle));
        line(b, from, to);
        from = to;
    }
}

// Three great circles would not show the outline, so two of them give way to it.
static void sphere(const brush *b, const vl_mat3 *radii)
{
    const vl_vec3 to_eye =
        vl_direction_or(vl_sub(b->painter->frame.eye, b->stroke->at), (vl_vec3){0, 0, 1});
    const vl_vec3 across = vl_scale(vl_perpendicular(to_eye), b->stroke->extent.x);
    circle(b, across, vl_cross(to_eye, across));
    circle(b, radii->x, radii->z);
}

static void box(const brush *b, const vl_mat3 *half)
{
    vl_vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        const vl_vec3 signs = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
        corners[i] = vl_add(b->stroke->at, vl_mat3_apply(half, signs));
        for (int bit = 1; bit <= i; bit *= 2)
            if (i & bit) line(b, corners[i - bit], corners[i]);
    }
}

static void fill(const brush *b)
{
    const vl_stroke *stroke = b->stroke;
    const vl_frame *frame = &b->painter->frame;
    vl_shape shape = {VL_BOX, .half = stroke->extent};
    if (stroke->type == VL_STROKE_SPHERE) shape = vl_sphere(stroke->extent.x);
    // A disc is just thick enough to show above a surface that it lies on.
    if (stroke->type == VL_STROKE_CIRCLE)
        shape = vl_cylinder(stroke->extent.x, 1e-3 * vl_distance(stroke->at, frame->eye));
    const vl_coat coat = {.color = b->color,
                          .finish = stroke->type == VL_STROKE_CIRCLE ? VL_UNLIT : VL_PLAIN};
    vl_solids_add_shape(b->painter->solids, &shape, (vl_pose){stroke->at, stroke->rotation}, &coat);
}

static void outline(const brush *b)
{
    const vl_stroke *stroke = b->stroke;
    const vl_frame *frame = &b->painter->frame;
    const vl_mat3 axes = vl_mat3_of(stroke->rotation);
    const vl_mat3 half = {vl_scale(axes.x, stroke->extent.x), vl_scale(axes.y, stroke->extent.y),
                          vl_scale(axes.z, stroke->extent.z)};
    if (!vl_frame_sees(frame, vl_frame_place(frame, stroke->at), (float)vl_length(stroke->extent)))
        return;
    switch (stroke->type) {
    case VL_STROKE_SPHERE: sphere(b, &half); break;
    case VL_STROKE_CIRCLE: circle(b, half.x, half.z); break;
    default: box(b, &half);
    }
}

static void text(const brush *b, const char *string)
{
    const vl_stroke *stroke = b->stroke;
    const vl_frame *frame = &b->painter->frame;
    vec2s at, anchor = {{0.5f, 1}};
    if (stroke->type == VL_STROKE_LABEL) {
        if (!vl_frame_project(frame, vl_frame_place(frame, stroke->at), &at)) return;
    } else {
        for (int i = 0; i < 2; i++) {
            const double offset = vl_clamp(vl_component(stroke->at, i), -1e6, 1e6);
            anchor.raw[i] = (float)vl_component(stroke->extent, i);
            at.raw[i] = anchor.raw[i] * frame->block.viewport.raw[i] +
                        (float)(anchor.raw[i] == 1 ? -offset : offset) * frame->surface.scale;
        }
    }
    vl_text_add(b->painter->text, string, at, anchor, stroke->size * frame->surface.scale, b->color,
                frame->surface);
}

void vl_paint_drawing(vl_painter *painter, const vl_drawing *drawing)
{
    for (uint32_t i = 0; i < drawing->strokes.count; i++) {
        const vl_stroke *stroke = &drawing->strokes.items[i];
        const brush b = {painter, stroke, vl_rgba_of(stroke->color)};
        switch (stroke->type) {
        case VL_STROKE_LINE: line(&b, stroke->at, stroke->extent); break;
        case VL_STROKE_ARROW: arrow(&b, stroke->at, stroke->extent); break;
        case VL_STROKE_LABEL:
        case VL_STROKE_TEXT: text(&b, drawing->text.items + stroke->text); break;
        default: (stroke->fill ? fill : outline)(&b);
        }
    }
}
