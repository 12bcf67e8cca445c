"""Times runs of scene.lua against each other, on a host whose speed changes by the second.

All the runs are alive at once. Each takes a few steps while the rest are stopped, so that all of
them meet the same host, and a ratio repeats to a percent or two.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from running import STEPS, VOLLEY, check_none_escaped, peak_megabytes_so_far, scenario_of

TURN = 30  # Steps. A turn starts with cold caches, which must count for little in it.


class Job(NamedTuple):
    scene: str
    threads: int = 1
    rules: tuple[str, ...] = ()
    copies: int = 1  # So many run at once.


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
        command += ["--steps", STEPS + TURN, "--threads", job.threads, "--stats", self.stats]
        for setting in (f"turn={TURN}", *(f"{rule}=true" for rule in job.rules)):
            command += ["--set", setting]
        self.child = stack.enter_context(subprocess.Popen([*map(str, command)], stdout=writer))
        stack.callback(self.child.kill)
        os.close(writer)
        self.end_turn()

    def begin_turn(self) -> None:
        self.child.send_signal(signal.SIGCONT)

    def end_turn(self) -> None:
        try:
            self.lines.readline()
        except OSError:
            sys.exit("Volley failed on a benchmark scene")
        self.child.send_signal(signal.SIGSTOP)

    def finish(self) -> None:
        self.begin_turn()
        if self.child.wait() != 0:
            sys.exit("Volley failed on a benchmark scene")
        check_none_escaped(json.loads(self.stats.read_text()))


def take_turn(team: Sequence[Process]) -> float:
    began = time.perf_counter()
    for process in team:
        process.begin_turn()
    with ThreadPoolExecutor(len(team)) as waiters:
        list(waiters.map(Process.end_turn, team))
    return time.perf_counter() - began


def run_round(jobs: Sequence[Job]) -> list[Cost]:
    with ExitStack() as stack:
        teams = [[Process(job, stack) for _ in range(job.copies)] for job in jobs]
        turns = [[take_turn(team) for team in teams] for _ in range(STEPS // TURN)]
        seconds = [sum(column) for column in zip(*turns, strict=True)]
        costs = [
            Cost(1e3 * own / STEPS, own / seconds[0], peak_megabytes_so_far(team[0].child.pid))
            for own, team in zip(seconds, teams, strict=True)
        ]
        for team in teams:
            for process in team:
                process.finish()
    return costs


def compare(*jobs: Job, rounds: int) -> list[Cost]:
    """The median of each figure, for each job."""
    by_job = zip(*(run_round(jobs) for _ in range(rounds)), strict=True)
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in by_job]
