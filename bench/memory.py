"""Whether memory grows over a long run with reloads.

bench/memory.py [MINUTES [SCENARIO...]]      (default: 60 simulated minutes of soccer and of range)

Every minute it edits the scenario, reloads it and presses some keys. Keyframes get a small budget,
which they fill early, so what grows after that is the input log or a leak. Linux only.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from running import VOLLEY
from timeline import MINUTE, Process

KEYFRAME_MEGABYTES = 16
ALLOWED_MEGABYTES = 2.0  # The input log, the text of each edit, and the allocators' slack.
KEYS = ("mouse_left", "w", "space")


def resident_megabytes(process: Process) -> float:
    status = Path(f"/proc/{process.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def play(folder: Path, scenario: str, minutes: int) -> list[float]:
    """The resident memory at the end of each minute."""
    copy = [str(VOLLEY), "new", str(folder), "--from", scenario]
    subprocess.run(copy, check=True, stdout=subprocess.DEVNULL)
    main = folder / "main.lua"
    source = main.read_text()
    process = Process("console", folder, "--rewind-memory", KEYFRAME_MEGABYTES)
    sizes = []
    process.time_command("", 0)
    for minute in range(1, minutes + 1):
        main.write_text(f"edit = {minute}\n{source}")
        key = KEYS[minute % len(KEYS)]
        keys = f":press {key}\n:step 120\n:release {key}"
        check = f"if edit ~= {minute} then volley.quit(1) end"
        process.time_command(f":reload\n{check}\n{keys}\n:step {MINUTE - 120}", minute * MINUTE)
        sizes.append(resident_megabytes(process))
    process.end()
    return sizes


def main() -> None:
    minutes = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    quarter = max(minutes // 4, 1)
    grown = []
    for scenario in sys.argv[2:] or ["soccer", "range"]:
        with tempfile.TemporaryDirectory() as name:
            sizes = play(Path(name) / scenario, scenario, minutes)
        early, late = max(sizes[:quarter]), max(sizes[-quarter:])
        print(
            f"{scenario:<8} at most {early:.1f} MB in the first {quarter} minutes of {minutes},"
            f" and {late:.1f} MB in the last {quarter}",
            flush=True,
        )
        if not late <= early + ALLOWED_MEGABYTES:
            grown.append(scenario)
    if grown:
        sys.exit(f"memory grows in {' and '.join(grown)}")


if __name__ == "__main__":
    main()
