// Nesterov's momentum for passes of Gauss-Seidel: each starts from beyond where the last one ended.
// A pile of n layers then takes some multiple of n passes, and not of its square. Each must run
// forwards and back, or they diverge. The restarts are those of O'Donoghue and Candes (2015).
#pragma once

#include "base/vec.h"

/// Sums over a pass, each term weighted by an inverse mass.
typedef struct vl_pass_sums {
    double residual; ///< Of the squares of its changes to the impulses, J.
    double slope;    ///< Of those changes times the whole step, momentum included, J.
} vl_pass_sums;

/// All zeroes is that of the first pass.
typedef struct vl_momentum {
    double share; ///< Of the last step, by which the next pass starts further on.
    unsigned passes, run;
    double least; ///< The least residual in this run.
} vl_momentum;

/// Friction makes it no true minimisation, so a residual that grows ends a run too.
static inline void vl_momentum_update(vl_momentum *m, vl_pass_sums made)
{
    const bool restarts = m->passes++ == 0 || made.slope < 0 || made.residual > 2 * m->least;
    m->run = restarts ? 0 : m->run + 1;
    m->least = restarts ? made.residual : vl_min(m->least, made.residual);
    m->share = m->run / (m->run + 3.0);
}

/// Whether bodies of that whole mass are within about `tolerance`, m/s, of their solution. An error
/// that is spread over n layers shows only an n-th of itself at each contact, and the number of
/// passes tells how large n may be. Friction leaves a little noise that never settles.
static inline bool vl_has_converged(const vl_momentum *m, vl_pass_sums made, double mass,
                                    double tolerance)
{
    static const double NOISE = 3e-5; // m/s
    const double allowed = vl_max(tolerance / (m->passes + 4), NOISE);
    return !(made.residual > mass * allowed * allowed);
}
