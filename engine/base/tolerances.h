// The tolerances that several parts of the engine must agree on, each with its unit and reason.
// One that a single algorithm uses stands at the top of that algorithm's file.
#pragma once

/// m. A touch begins at or under this gap. It is well above the error of a float manifold on a body
/// of 100 m, and too small to see.
#define VL_TOUCH_GAP 0.0005

/// m. A touch ends over this gap. At twice VL_TOUCH_GAP, a resting contact that jitters is not
/// reported as a new hit.
#define VL_PART_GAP 0.001

/// m/s. Nothing slower bounces, however low the world's threshold is set. Without a floor, a
/// bouncing ball makes infinitely many impacts in a finite time.
#define VL_MIN_BOUNCE_SPEED 1e-3

/// A body is fast, and needs CCD, if its surface moves by more than this share of its min extent in
/// a step. Anything slower cannot get its centre past a wall before the solver sees the contact.
#define VL_FAST_SHARE 0.5

/// The share of its min extent to which a body may sink into another before CCD treats any further
/// approach as an impact. It is over VL_FAST_SHARE, and under 1, where the centre would cross.
#define VL_MAX_DEPTH_SHARE 0.6

/// m. Boxes that would clear each other by moving this far sideways only graze, and make no
/// contact. So a crate slides over the seams of a tiled floor, and neighbours in a wall that share
/// just an edge cost nothing. Very thin boxes use less.
#define VL_GRAZE_DEPTH 8e-4

/// m. A TOI query ends once the gap is this near its target. It is the accuracy of vl_solids_gap().
#define VL_TOI_TOLERANCE 1e-6

/// m. A sphere cast takes a shallower overlap at its start for rounding, and not for a hit. It is
/// well above VL_TOI_TOLERANCE, to within which a body may have been placed.
#define VL_OVERLAP_SLOP 1e-5

/// m. How far a cubic arc may deviate from the true flight between its ends. Sweeps follow the
/// arcs, so this is their share of the 1 mm to which a hit is placed.
#define VL_ARC_TOLERANCE 2e-5

/// m/s. A projectile that leaves a surface more slowly stays in touch with it, and slides. A bounce
/// without restitution leaves a parting speed of rounding, far below this.
#define VL_PARTING_SPEED 1e-6

/// rad. Where a mesh bends by less than this, a line or a lid that lies across an edge is held as
/// by the faces there. It is 1.7 degrees; Jolt's default for the same is 5.
#define VL_SMOOTH_ANGLE 0.03

/// m, and a share of the smaller body's min extent. A rigid solution moves bodies apart once they
/// overlap by more than the lesser. It is half of what CCD takes for a graze.
#define VL_CONTACT_SLOP 1e-4
#define VL_CONTACT_SLOP_SHARE 0.02

/// m or rad, and less for an island under a metre across. A joint that is out by more is put right.
/// Most substeps leave a hundredth of this, so few need to.
#define VL_JOINT_SLOP 1e-5

/// m/s or rad/s. A joint that has been torn open, as by a teleport, closes no faster.
#define VL_JOINT_MENDING_SPEED 20.0F

/// The fewest steps a second that dynamic bodies get. Contacts are found once a step, and between
/// two of those gravity moves a body by 1.4 mm, which is about VL_PART_GAP.
#define VL_SLOWEST_STEPS 60.0

/// The soft solver's substeps a second. A contact gives by about g over its square, 0.04 mm, for
/// each of its lighter body's weights that it bears.
#define VL_SOFT_RATE 480.0

/// s. Impacts this close in time are resolved together, which keeps a symmetric one symmetric.
#define VL_INSTANT 1e-10

/// The cosine between two normals, above which they are one surface's: 26 degrees.
#define VL_SAME_SURFACE 0.9

/// m/s. Neither solver moves two bodies that overlap apart any faster.
#define VL_MAX_DEPENETRATION_SPEED 2.0F

/// rad. To what may be rolling, a normal is the floor's own only within this. An edge that is
/// tilted by a thousandth would throw a wheel at 60 m/s up at 6 cm/s.
#define VL_ROLLING_TILT 5e-5

/// m/s. A body that rests on a mesh or a compound hits it anew where it meets another surface of it
/// at over this speed, which the jitter of a pile does not reach.
#define VL_NEW_HIT_SPEED 0.03

/// m/s. Bodies that touch and close more slowly are only settling, however small they are.
#define VL_KNOCK_SPEED 0.5

/// m/s. A contact that stops more than this at once is a jolt, which would ring through a row of
/// soft contacts.
#define VL_JOLT_SPEED 0.06
