// Finds the impulses that stop a cluster's ties from closing, or make them rebound.
#pragma once

#include "world/continuous/cluster.h"

/// Works out what follows from the rows and the members' masses.
void vl_weigh_tie(vl_cluster *cluster, const vl_tie *tie);
double vl_row_rate(const vl_cluster *cluster, const vl_tie *tie, const vl_row *row);
/// How fast the worst of its rows is being violated, or 0.
double vl_tie_closing(const vl_cluster *cluster, const vl_tie *tie);

/// Solves the chosen ties together, in their order, and adds to their totals. If `bounce`, the
/// contacts rebound by their restitution. The kinetic energy never grows, but for the work of
/// kinematic bodies.
void vl_solve_chosen(vl_cluster *cluster, bool bounce);
