// Polynomials in one variable and their real roots.
#pragma once

#include "base/vec.h"

enum { VL_MAX_DEGREE = 8 };

typedef struct vl_polynomial {
    int degree;
    double terms[VL_MAX_DEGREE + 1]; ///< The constant comes first.
} vl_polynomial;

/// In rising order.
typedef struct vl_roots {
    int count;
    double at[VL_MAX_DEGREE + 1];
} vl_roots;

static inline double vl_polynomial_at(const vl_polynomial *p, double x)
{
    double value = p->terms[p->degree];
    for (int n = p->degree - 1; n >= 0; n--)
        value = value * x + p->terms[n];
    return value;
}

vl_polynomial vl_polynomial_slope(const vl_polynomial *p);
/// |terms[0] + terms[1] x + ...|^2 - (radius + growth x)^2, which is negative while a moving point
/// is inside a growing sphere. `degree` is from 1 to half of VL_MAX_DEGREE.
vl_polynomial vl_polynomial_outside(const vl_vec3 *terms, int degree, double radius, double growth);

/// A root between `low` and `high`, where `p` has opposite signs.
double vl_root_between(const vl_polynomial *p, double low, double high);
/// The first `most` distinct roots from 0 to `span`, ends included. A turning point that is zero
/// but for rounding counts as one.
vl_roots vl_roots_of(const vl_polynomial *p, double span, int most);
