#!/usr/bin/env python3
"""Compare volley.intercept with exact roots, and fly each answer in closed form."""

import argparse
import math
import sys

from aim_cases import MAX_TIME
from runner import Row, generate, lua_module, rows_of, run_scenario

RELATIVE = 1e-6


def fault(row: Row, arc: str, answer: list[float]) -> str | None:
    def vector(name: str) -> list[float]:
        return [float(row[name + axis]) for axis in "xyz"]

    truth = float(row["time" if arc == "low" else "time_high"] or "inf")
    if truth > MAX_TIME:
        return f"no solution exists, got time {answer[0]}" if answer else None
    if not answer:
        return f"no answer, expected time {truth}"
    time, *velocity = answer
    speed = float(row["speed"])
    if not math.isclose(time, truth, rel_tol=RELATIVE):
        return f"time {time}, expected {truth}"
    if not math.isclose(math.dist(velocity, vector("i")), speed, rel_tol=RELATIVE):
        return f"launch speed {math.dist(velocity, vector('i'))}, expected {speed}"

    def after(start: list[float], moving: list[float], pull: list[float]) -> list[float]:
        return [p + v * time + a * time * time / 2 for p, v, a in zip(start, moving, pull)]

    shot = after(vector("f"), velocity, [0, -float(row["gravity"]), 0])
    miss = math.dist(shot, after(vector("p"), vector("v"), vector("a")))
    return None if miss <= min(0.001, RELATIVE * speed * time) else f"misses by {miss} m"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--per-family", type=int, default=40)
    args = parser.parse_args()
    rows = rows_of(generate("aim_cases.py", "--seed", args.seed, "--per-family", args.per_family))
    by_id = {row["id"]: row for row in rows}
    lines = run_scenario("aim.lua", {"cases.lua": lua_module(rows)}, "--steps", 1)
    if len(lines) != 2 * len(rows):
        sys.exit(f"only {len(lines)} of {2 * len(rows)} answers were printed")
    wrong = [
        f"{name} ({arc}): {why}"
        for name, arc, *answer in lines
        if (why := fault(by_id[name], arc, [float(number) for number in answer]))
    ]
    print(*wrong[:10], f"{len(wrong)} wrong of {len(lines)}", sep="\n")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
