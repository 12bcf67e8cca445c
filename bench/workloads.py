"""The scenarios of bench/scenarios: what games do, and those with the dimensions of Box3D's."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from running import SCENARIOS, Figures, check_none_escaped, fastest, run_headless
from tables import Row, Table, figure

WIDEST_JOINT_GAP = 0.01  # m


class Workload(NamedTuple):
    scenario: str
    steps: int
    what: str
    rules: tuple[str, ...] = ()

    def run(self, threads: int = 1) -> Figures:
        """Speed counts only if the result is sane."""
        settings = [word for rule in self.rules for word in ("--set", rule)]
        path = SCENARIOS / f"{self.scenario}.lua"
        figures = run_headless(path, "--steps", self.steps, "--threads", threads, *settings)
        report = figures["report"]
        if "escaped" in report:
            check_none_escaped(figures)
        if not report.get("joint_gap", 0) <= WIDEST_JOINT_GAP:
            sys.exit(f"{self.scenario}: a joint has opened by {report['joint_gap']} m")
        return figures


BLAST = Workload("blast", 30, "A blast in 1,000 bouncy crates")
RAIN = Workload("rain", 300, "300 ragdolls fall on meshes")
JOINT_GRID = Workload("joint_grid", 40, "A net of 10,000 balls on ball joints")
LARGE_WORLD = Workload("large_world", 500, "100 balls on a million static tiles")

OF_GAMES = (
    Workload("shots", 90, "100,000 shots end on their hits, and are fired again"),
    Workload("shots", 90, "The same, with an `on_hit`", ("handler=true",)),
    Workload("shots", 90, "The same, with a `data` table for each", ("data=true",)),
    Workload("homing", 90, "20,000 missiles lead 100 targets"),
    Workload("settled_shots", 400, "10,000 shots bounce and slide to rest"),
    BLAST,
    Workload("coins", 50, "1,000 coins fall on a floor"),
    Workload("fine_mesh", 120, "1,000 bodies roll on a million triangles"),
)
OF_BOX3D = (
    Workload("large_pyramid", 150, "5,050 boxes, kept awake"),
    Workload("many_pyramids", 80, "196 pyramids of 55 boxes, kept awake"),
    Workload("convex_pile", 300, "5,120 hulls collapse into a heap"),
    Workload("junkyard", 250, "10,584 rocks, stirred by a post"),
    Workload("washer", 150, "8,000 cubes in a turning drum"),
    RAIN,
    JOINT_GRID,
    Workload("trees", 300, "50 trunks of 22 hulls topple on a mesh"),
    LARGE_WORLD,
)

TIMES = {
    "Mean, ms": "ms_per_step",
    "Median": "median_ms",
    "Worst": "worst_ms",
    "Worst after the first": "worst_ms_after_first",
}


def rows(workloads: tuple[Workload, ...], rounds: int) -> Iterator[Row]:
    for workload in workloads:
        figures = fastest(workload.run() for _ in range(rounds))
        times = (figure(figures[key]) for key in TIMES.values())
        yield f"`{workload.scenario}`", workload.what, str(workload.steps), *times


def stalls() -> Iterator[Row]:
    """A stall of the engine's is in every run, and one of the host's is not."""
    runs = [LARGE_WORLD.run() for _ in range(3)]
    median, worst = (min(run[key] for run in runs) for key in ("median_ms", "worst_ms_after_first"))
    yield f"`{LARGE_WORLD.scenario}`", figure(median), figure(worst), f"{worst / median:.0f}"


STALLS = Table(("Scene", "Median step, ms", "Worst after the first", "Times the median"), stalls)
GAMES = Table(("Scene", "What a game does", "Steps", *TIMES), partial(rows, OF_GAMES, 2))
BOX3D = Table(("Scene", "What it has", "Steps", *TIMES), partial(rows, OF_BOX3D, 1))
