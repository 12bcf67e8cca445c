// Parts of one mechanism that are built overlapping, like the struts that meet at a node of a
// truss. Their joints would never let them be moved apart, so they pass through each other until
// they have once been apart.
#pragma once

#include "world/bodies/contact.h"

/// Once a contact of a jointed body has been measured, with `depth` for how deep they must
/// be to begin passing, m. Threads may call this together. If they pass, it has no manifolds.
void vl_contact_check_passing(const vl_world *world, vl_contact *contact, double depth);
