// How the soft solver is to treat a pile.
#pragma once

#include "world/islands/summary.h"

/// Whether its contacts are to be rigid in this step.
bool vl_pile_is_rigid(const vl_world *world, const vl_island_summary *s);
/// If so, the passes that a step is worth.
double vl_pile_passes(const vl_island_summary *s);
/// The substeps a second that it needs.
double vl_pile_rate(const vl_world *world, const vl_island_search *search, vl_island_summary *s);
/// The substeps a second for which the contacts of one of its bodies are to be made. INFINITY among
/// soft joints, with which they must keep up.
double vl_spring_rate(const vl_island_search *search, uint32_t index, const vl_body *body);
/// Whether its soft contacts may spring back, and nothing could do work on it through them.
bool vl_pile_may_rebound(const vl_island_summary *s);
