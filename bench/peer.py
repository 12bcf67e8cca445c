"""Volley beside Jolt, turn about on the same scenes: time for a step, and wrong hits.

Jolt comes from conda-forge, into ~/.cache/volley. For projectiles it does one sphere cast for each
of them in each step, which is its fastest way to fly a shot that has a width.
"""

import argparse
import json
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from running import HERE, STEPS, Figures, fastest, run_scene, text_of
from scenes import SCENES

sys.path.append(str(HERE.parent / "tests/acceptance"))

from gauntlet import FAULTS, fault, fire  # noqa: E402
from runner import generate, output_of, rows_of  # noqa: E402

CACHE = Path.home() / ".cache/volley"
JOLT_FLAGS = (
    "-std=c++17 -O3 -DNDEBUG -DJPH_SHARED_LIBRARY -DJPH_CROSS_PLATFORM_DETERMINISTIC"
    " -DJPH_OBJECT_STREAM -mavx2 -mbmi -mpopcnt -mlzcnt -mf16c -ffp-contract=off -fno-rtti -pthread"
)


def jolt_driver(name: str) -> Path:
    jolt, driver = CACHE / "jolt", HERE.parent / f"build/jolt_{name}"
    if not jolt.exists():
        output_of("micromamba", "create", "-y", "-p", jolt, "-c", "conda-forge", "jolt-physics=5.5")
    sources = (HERE / "jolt").iterdir()
    if not driver.exists() or any(s.stat().st_mtime > driver.stat().st_mtime for s in sources):
        compile = (
            "g++",
            *JOLT_FLAGS.split(),
            "-isystem",
            jolt / "include",
            HERE / f"jolt/{name}.cpp",
        )
        output_of(*compile, f"-L{jolt}/lib", "-lJolt", f"-Wl,-rpath,{jolt}/lib", "-o", driver)
    return driver


def check_same_work(name: str, ours: Figures, theirs: Figures) -> None:
    """Speed counts only if both engines came to the same result."""
    if name in ("storm", "clump"):
        what, tolerance = "hits a step", 0.03
        pair = [run["hits"] / run["steps"] for run in (ours, theirs)]
    else:
        what, tolerance = "mean height", 0.15
        pair = [ours["report"]["mean_height"], theirs["mean_height"]]
    if not math.isclose(pair[0], pair[1], rel_tol=tolerance):
        sys.exit(f"{name}: {what} {pair[0]}, against Jolt's {pair[1]}")
    if name == "pyramid" and not ours["report"]["top_drift"] <= 0.01:
        sys.exit(f"pyramid: the top box moved {ours['report']['top_drift']} m")


def race(name: str, scene: str, threads: int, rounds: int) -> None:
    steps = STEPS // 10 if name in ("storm", "clump") else STEPS
    our_runs, their_runs = [], []
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(scene)
        file.flush()
        for _ in range(rounds):
            our_runs.append(run_scene(scene, threads))
            their_runs.append(
                json.loads(output_of(jolt_driver("speed"), file.name, steps, threads))
            )
    ours, theirs = fastest(our_runs), fastest(their_runs)
    check_same_work(name, ours, theirs)
    a, b = ours["ms_per_step"], theirs["ms_per_step"]
    show(
        f"{name}, {threads} thread{'s' * (threads > 1)}",
        f"{a:.2f} ms",
        f"{b:.2f} ms",
        f"{b / a:.2f} times",
    )


def run_gauntlet(seed: int) -> None:
    cases = generate("gauntlet_cases.py", "--seed", seed)
    rows = rows_of(cases)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(cases)
        file.flush()
        for motion in ("projectile", "dynamic"):
            lines = output_of(jolt_driver("gauntlet"), file.name, motion).splitlines()
            theirs = {
                name: [float(time) for time in times] for name, *times in map(str.split, lines)
            }
            counts = [
                Counter(fault(row, times[row["id"]], motion) for row in rows)
                for times in (fire(rows, motion), theirs)
            ]
            for kind in FAULTS[:3]:
                # Jolt's bodies do not say when in a step they touched.
                untimed = (motion, kind) == ("dynamic", "mistimed")
                label = f"{kind} of {len(rows)} {motion} shots"
                show(label, str(counts[0][kind]), "not timed" if untimed else str(counts[1][kind]))


def show(*cells: str) -> None:
    print(f"{cells[0]:36}" + "".join(f"{cell:>13}" for cell in cells[1:]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*SCENES, "gauntlet"], help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies a scene's movers")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    args = parser.parse_args()
    if not set(args.names) <= {*SCENES, "gauntlet"}:
        parser.error(f"expected any of {', '.join(SCENES)}, gauntlet")
    show("", "Volley", "Jolt", "Speed")
    for name in args.names:
        if name == "gauntlet":
            run_gauntlet(args.seed)
            continue
        scene = text_of(SCENES[name](Random(args.seed), args.scale))
        for threads in (1, 2):
            race(name, scene, threads, args.rounds)


if __name__ == "__main__":
    main()
