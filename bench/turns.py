"""Times runs of scene.lua against each other, on a host whose speed changes by the second.

All the runs are alive at once. Each takes a few steps while the rest are stopped, so that all of
them meet the same host. They have one thread each: a core that has idled is slow to come back.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from running import STEPS, VOLLEY, check_none_escaped, peak_megabytes_so_far, scenario_of

TURN = 30  # Steps. A turn starts with cold caches, which must count for little in it.


class Job(NamedTuple):
    scene: str
    rules: tuple[str, ...] = ()


class Cost(NamedTuple):
    ms: float  # For a step.
    times: float  # Against the first job.
    megabytes: float


class Process:
    """Starts stopped, with its scene loaded."""

    def __init__(self, job: Job, stack: ExitStack) -> None:
        folder = stack.enter_context(scenario_of(job.scene))
        self.stats: Path = folder / "stats.json"
        # On a terminal, each line that a script prints comes at once.
        reader, writer = os.openpty()
        self.lines = stack.enter_context(open(reader, "rb"))  # noqa: SIM115
        command = [VOLLEY, "run", folder, "--headless", "--script-timeout", 300]
        command += ["--steps", STEPS + TURN, "--threads", 1, "--stats", self.stats]
        for setting in (f"turn={TURN}", *(f"{rule}=true" for rule in job.rules)):
            command += ["--set", setting]
        self.child = stack.enter_context(subprocess.Popen([*map(str, command)], stdout=writer))
        stack.callback(self.child.kill)
        os.close(writer)
        self.stop_at_next_line()

    def stop_at_next_line(self) -> None:
        try:
            self.lines.readline()
        except OSError:
            sys.exit("Volley failed on a benchmark scene")
        self.child.send_signal(signal.SIGSTOP)

    def take_turn(self) -> float:
        """Seconds."""
        began = time.perf_counter()
        self.child.send_signal(signal.SIGCONT)
        self.stop_at_next_line()
        return time.perf_counter() - began

    def finish(self) -> None:
        self.child.send_signal(signal.SIGCONT)
        if self.child.wait() != 0:
            sys.exit("Volley failed on a benchmark scene")
        check_none_escaped(json.loads(self.stats.read_text()))


def run_round(jobs: Sequence[Job]) -> list[Cost]:
    with ExitStack() as stack:
        processes = [Process(job, stack) for job in jobs]
        turns = [[process.take_turn() for process in processes] for _ in range(STEPS // TURN)]
        seconds = [sum(column) for column in zip(*turns, strict=True)]
        costs = [
            Cost(1e3 * own / STEPS, own / seconds[0], peak_megabytes_so_far(process.child.pid))
            for own, process in zip(seconds, processes, strict=True)
        ]
        for process in processes:
            process.finish()
    return costs


def compare(*jobs: Job, rounds: int) -> list[Cost]:
    """The median of each figure, for each job."""
    by_job = zip(*(run_round(jobs) for _ in range(rounds)), strict=True)
    return [Cost._make(map(median, zip(*costs, strict=True))) for costs in by_job]
