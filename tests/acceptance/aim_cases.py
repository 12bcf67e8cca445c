#!/usr/bin/env python3
"""Print intercept problems with exactly computed answers, as CSV.

A shot from f meets the target at time t > 0 when |d + w t + h t^2| = speed t,
where d = p - f, w = v - i and h = (a - (0, -gravity, 0)) / 2. Squaring gives a
quartic, solved here with rationals and Sturm sequences. Inputs are multiples
of 2^-40 printed in full, so a double parses them without any rounding.
"""

import argparse
import math
import random
from decimal import Decimal
from fractions import Fraction

Poly = list[Fraction]  # highest power first, no leading zeros
Vec = list[float]

HEADER = (
    "id,family,fx,fy,fz,speed,ix,iy,iz,gravity,px,py,pz,vx,vy,vz,ax,ay,az,solvable,time,time_high"
)
FAMILIES = (
    "straight",
    "equal_speed",
    "outrun",
    "gravity",
    "max_range",
    "accelerating",
    "moving_shooter",
    "far",
    "tiny",
)
QUADRUPLES = ((0, 0, 1, 1), (0, 3, 4, 5), (1, 2, 2, 3), (2, 3, 6, 7), (1, 4, 8, 9))
MAX_TIME = 600
NEAR_DOUBLE = Fraction(1, 10**5)


def value(poly: Poly, t: Fraction) -> Fraction:
    total = Fraction(0)
    for c in poly:
        total = total * t + c
    return total


def trim(poly: Poly) -> Poly:
    return trim(poly[1:]) if poly and poly[0] == 0 else poly


def derivative(poly: Poly) -> Poly:
    return [c * (len(poly) - 1 - k) for k, c in enumerate(poly[:-1])]


def remainder(a: Poly, b: Poly) -> Poly:
    while len(a) >= len(b):
        q = a[0] / b[0]
        a = trim([c - q * b[k] if k < len(b) else c for k, c in enumerate(a)])
    return a


def positive_roots(poly: Poly) -> list[Fraction]:
    """Distinct positive roots, ascending, to a relative 2^-64."""
    while poly and poly[-1] == 0:  # divide out roots at t = 0
        poly = poly[:-1]
    if len(poly) < 2:
        return []
    chain = [poly, derivative(poly)]
    while rest := remainder(chain[-2], chain[-1]):
        chain.append([-c for c in rest])

    def changes(t: Fraction) -> int:
        signs = [v > 0 for p in chain if (v := value(p, t))]
        return sum(a != b for a, b in zip(signs, signs[1:]))

    def search(lo: Fraction, hi: Fraction, at_lo: int, at_hi: int) -> list[Fraction]:
        if at_lo == at_hi:
            return []
        mid = (lo + hi) / 2
        if (hi - lo) * 2**64 < lo:
            return [mid] * (at_lo - at_hi)
        while value(poly, mid) == 0:  # Sturm counts need ends that are not roots
            mid = (lo + mid) / 2
        at_mid = changes(mid)
        return search(lo, mid, at_lo, at_mid) + search(mid, hi, at_mid, at_hi)

    zero, bound = Fraction(0), Fraction(2 + int(max(abs(c / poly[0]) for c in poly)))
    return search(zero, bound, changes(zero), changes(bound))


def solve(fields: list[str]) -> list[Fraction] | None:
    """Intercept times for the printed inputs, or None for a case to leave out."""
    n = [Fraction(text) for text in fields]
    f, speed, i, gravity, p, v, a = n[:3], n[3], n[4:7], n[7], n[8:11], n[11:14], n[14:]
    d, w = [p[k] - f[k] for k in range(3)], [v[k] - i[k] for k in range(3)]
    h = [a[0] / 2, (a[1] + gravity) / 2, a[2] / 2]

    def dot(x: Poly, y: Poly) -> Fraction:
        return x[0] * y[0] + x[1] * y[1] + x[2] * y[2]

    poly = trim(
        [dot(h, h), 2 * dot(h, w), dot(w, w) + 2 * dot(h, d) - speed**2, 2 * dot(w, d), dot(d, d)]
    )
    # A turning point that nearly touches zero is a near-double root, hit or miss.
    for t in positive_roots(derivative(poly)):
        if abs(value(poly, t)) < NEAR_DOUBLE * value([abs(c) for c in poly], t):
            return None
    roots = positive_roots(poly)
    return None if roots and roots[0] > MAX_TIME else roots


def snap(x: float, bits: int = 10) -> float:
    return round(x * 2**bits) / 2.0**bits


def draw(rng: random.Random, family: str, index: int) -> Vec:
    """One case's inputs, in column order."""

    def vector(low: float, high: float) -> Vec:
        while True:
            u = [rng.uniform(-1, 1) for _ in range(3)]
            if 0.1 < (norm := math.sqrt(u[0] * u[0] + u[1] * u[1] + u[2] * u[2])) < 1:
                length = rng.uniform(low, high)
                return [snap(c * length / norm) for c in u]

    speed, g, gravity = snap(rng.uniform(15, 120)), snap(9.81), 0.0
    f, d, v = vector(0, 50), vector(5, 150), vector(0, 0.8 * speed)
    i, a = [0.0] * 3, [0.0] * 3
    if family == "equal_speed":
        *axes, length = rng.choice(QUADRUPLES)
        rng.shuffle(axes)
        unit = snap(speed / length)
        speed, v = unit * length, [unit * c * rng.choice((-1, 1)) for c in axes]
        if (sum(x * y for x, y in zip(d, v)) > 0) != (index % 2 == 1):
            v = [-c for c in v]  # even cases approach, odd ones recede
        offset = (0, 1, -1)[index // 2 % 3] * rng.choice((1e-9, 1e-8, 1e-7, 1e-6))
        speed = snap(speed * (1 + offset), 40)
        if index % 2 == 1 and offset > 0:  # the catch would come far too late
            speed = unit * length
    elif family == "outrun":
        v = vector(1.05 * speed, 2.5 * speed)
        if index % 2 == 0:  # passes close enough to the shooter to be hit
            rate = rng.uniform(1.9, 2.5) * speed / math.sqrt(sum(c * c for c in d))
            v = [snap(x - rate * y) for x, y in zip(vector(0, 0.8 * speed), d)]
    elif family == "gravity":
        gravity, v = g, vector(0, 0.3 * speed * (index % 2))
    elif family == "max_range":  # a still target; reach is along its own bearing
        gravity, v = g, [0.0] * 3
        d[1] /= 4
        reach = speed * speed / (g * (math.sqrt(sum(c * c for c in d)) + d[1]))
        d = [snap(c * reach * (0.999, 1.001)[index % 2], 20) for c in d]
    elif family == "accelerating":
        gravity, a = g * (index % 2), vector(1, 15)
        if index % 4 == 3:  # free fall: the quartic collapses to a quadratic
            a = [0.0, -g, 0.0]
    elif family == "moving_shooter":
        gravity, i = g * (index % 2), vector(1, 0.8 * speed)
    elif family == "far":
        gravity, speed = g * (index % 2), snap(rng.uniform(300, 1200))
        d, v = vector(9500, 10500), vector(0, 250)
    elif family == "tiny":
        gravity, speed = g * (index % 2), snap(rng.uniform(0.2, 5))
        f, d = [c / 8192 for c in f], [c / 1024 for c in vector(1, 9)]
        v = vector(0, 0.8 * speed)
    return [*f, speed, *i, gravity, *(x + y for x, y in zip(f, d)), *v, *a]


def main() -> None:
    parser = argparse.ArgumentParser(description="Print exact intercept cases as CSV.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--per-family", type=int, default=20)
    args = parser.parse_args()
    print(HEADER)
    for family in FAMILIES:
        rng = random.Random(f"{args.seed}:{family}")
        for index in range(args.per_family):
            roots = None
            while roots is None:
                fields = [f"{Decimal(x + 0.0):f}" for x in draw(rng, family, index)]
                roots = solve(fields)
            times = [repr(float(t)) for t in roots] + ["", ""]
            print(f"{family}-{index}", family, *fields, int(bool(roots)), *times[:2], sep=",")


if __name__ == "__main__":
    main()
