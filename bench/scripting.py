"""What scripts cost: steering in on_update, spawning, handling hits, and memory for each entity."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
VOLLEY = HERE.parent / "build/release/volley"
CROWD, STEPS, TRIES = 10_000, 120, 3


@dataclass
class Cost:
    ms_per_step: float  # Processor time, so that a busy machine matters less.
    hits_per_step: float
    megabytes: float


def run(scene: str, count: int, steps: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder) / "stats.json"
        options = ["--headless", "--threads", "1", "--steps", str(steps), "--stats", str(stats)]
        command = [str(VOLLEY), "run", str(HERE / "scripting.lua"), *options]
        process = subprocess.Popen([*command, "--script-timeout", "60", "--", scene, str(count)])
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"the scene {scene} failed")
        hits = json.loads(stats.read_text())["hits"]
    seconds = usage.ru_utime + usage.ru_stime
    return Cost(1e3 * seconds / steps, hits / steps, usage.ru_maxrss * 1024 / 1e6)


def best(scene: str) -> Cost:
    return min((run(scene, CROWD, STEPS) for _ in range(TRIES)), key=lambda cost: cost.ms_per_step)


def show(what: str, figure: float, unit: str) -> None:
    print(f"{what:<56}{figure:8.2f} {unit}", flush=True)


def main() -> None:
    show(f"{CROWD:,} entities steering with vec3, whole tick", best("steer").ms_per_step, "ms")
    show("the same with :get and :set", best("steer_plain").ms_per_step, "ms")
    show("the same with no script", best("coast").ms_per_step, "ms")
    show("a projectile spawned, flown and ended", best("spawn").ms_per_step * 1e3 / CROWD, "µs")
    heard, unheard = best("heard"), best("unheard")
    extra = heard.ms_per_step - unheard.ms_per_step
    show("a hit handled in Lua, above one that is not", extra * 1e3 / heard.hits_per_step, "µs")
    show("a million projectiles, whole process", run("coast", 1_000_000, 3).megabytes, "MB")


if __name__ == "__main__":
    main()
