"""Running a benchmark scene in Volley."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scenes import Entity

HERE = Path(__file__).resolve().parent
VOLLEY = HERE.parent / os.environ.get("VOLLEY", "build/release/volley")
STEPS = 300

Figures = dict[str, Any]


def text_of(entities: Iterable[Entity]) -> str:
    return "".join(f"{entity.line()}\n" for entity in entities)


def run_scene(scene: str, threads: int, *rules: str) -> Figures:
    """What --stats writes, and the process's peak memory as `megabytes`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(HERE / "scene.lua", folder / "main.lua")
        (folder / "scene.txt").write_text(scene)
        options = f"--headless --steps {STEPS} --threads {threads} --script-timeout 300".split()
        options += [word for rule in rules for word in ("--set", f"{rule}=true")]
        process = subprocess.Popen([VOLLEY, "run", folder, *options, "--stats", folder / "stats"])
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit("Volley failed on a benchmark scene")
        figures: Figures = json.loads((folder / "stats").read_text())
    if figures["report"]["escaped"] != 0:
        sys.exit(f"{figures['report']['escaped']} escaped from a benchmark scene")
    return {**figures, "megabytes": usage.ru_maxrss * 1024 / 1e6}


def fastest(runs: Iterable[Figures]) -> Figures:
    return min(runs, key=lambda run: float(run["ms_per_step"]))
