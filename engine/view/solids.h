// Everything that has a surface. Instances are gathered into batches, and each batch is one draw
// call, so the calls grow with the kinds of mesh and image, not with the entities.
#pragma once

#include "view/programs.h"
#include "view/sketch.h"

/// What solid.glsl does to a surface besides lighting it.
typedef enum vl_finish {
    VL_PLAIN,
    VL_EDGED,    ///< Dark lines along the edges, which tell stacked boxes apart.
    VL_BANDED,   ///< A band round the equator, which shows spin.
    VL_UNLIT,    ///< Its own colour from every side.
    VL_GHOSTLY,  ///< Clearest when seen head on. Only if translucent, like the next.
    VL_SCORCHED, ///< A round stain.
} vl_finish;

/// All zeroes is none.
typedef struct vl_texture {
    GLuint name;
    float aspect; ///< Width over height.
    bool has_holes;
} vl_texture;

/// How something looks, apart from its form.
typedef struct vl_coat {
    vl_rgba color;
    vl_finish finish;
    vl_texture texture;
    bool gridded, casts_shadow;
} vl_coat;

/// A mesh on the GPU.
typedef struct vl_figure vl_figure;
typedef struct vl_solids vl_solids;

vl_solids *vl_solids_create(vl_arena *arena, vl_programs *programs);

/// Uploads a sketch whose triangles show from both sides. Given a figure, replaces its mesh.
vl_figure *vl_solids_upload(vl_solids *solids, vl_figure *figure, const vl_sketch *sketch);

/// Empties the batches. `frame` must last until they have been drawn.
void vl_solids_begin(vl_solids *solids, const vl_frame *frame);
// Each of these leaves out what neither the camera nor the sun would see.
void vl_solids_add_shape(vl_solids *solids, const vl_shape *shape, vl_pose pose,
                         const vl_coat *coat);
void vl_solids_add_figure(vl_solids *solids, vl_figure *figure, vl_pose pose, const vl_coat *coat);
/// A rectangle that faces its own +Z.
void vl_solids_add_card(vl_solids *solids, vl_pose pose, vec2s half, const vl_coat *coat);
/// A rectangle that stands on `foot` and turns to face the camera, or for its shadow the sun.
void vl_solids_add_sprite(vl_solids *solids, vl_vec3 foot, vec2s half, const vl_coat *coat);

void vl_solids_draw_shadows(vl_solids *solids, int cascade);
/// Either the opaque batches or the translucent ones.
void vl_solids_draw(vl_solids *solids, bool translucent);
