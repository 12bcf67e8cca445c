"""Frames a second in a window of the default size, for each bundled scenario.

bench/window.py [SCENARIO...]      With no display, put `xvfb-run -a` in front.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import VOLLEY

WARM_UP, FRAMES = 20, 100  # The first frames compile shaders.


def frames_a_second(scenario: str, mod: Path) -> float:
    command = [str(VOLLEY), "run", scenario, "--mod", str(mod)]
    times: list[float] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as window:
        for line in window.stdout or ():
            if line == "frame\n":
                times.append(time.perf_counter())
            if len(times) > WARM_UP + FRAMES:
                window.kill()
                return FRAMES / (times[-1] - times[WARM_UP])
    sys.exit(f"{scenario} ended early")


def main() -> None:
    scenarios = sys.argv[1:] or sorted(path.name for path in Path("scripts/scenarios").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        mod = Path(folder)
        (mod / "mod.lua").write_text('return { name = "frames", version = "1.0" }')
        (mod / "init.lua").write_text('volley.on("draw", function() print("frame") end)')
        for scenario in scenarios:
            print(f"{scenario:16}{frames_a_second(scenario, mod):6.1f} frames a second", flush=True)


if __name__ == "__main__":
    main()
