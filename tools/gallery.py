"""Take a picture of each bundled scenario, and one of the panels: gallery.py VOLLEY FOLDER"""

import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = "960x540"
# The simulated second at which each looks its best.
MOMENTS = {
    "demolition": 8.0,
    "point_defence": 7.0,
    "pool": 2.9,
    "soccer": 3.5,
    "storm": 1.5,
    "range": 3.8,
}
USUAL_MOMENT = 4.0


def take(volley: str, scenario: str, picture: Path, keys: tuple[str, ...] = ()) -> None:
    with tempfile.TemporaryDirectory() as folder:
        frame = f"{folder}/frame.png"
        seconds = str(MOMENTS.get(scenario, USUAL_MOMENT))
        command = [volley, "run", scenario, "--seconds", seconds, "--size", SIZE]
        window = subprocess.Popen([*command, "--screenshot", frame], stdout=subprocess.DEVNULL)
        if keys:
            find = ["search", "--sync", "--onlyvisible", "--name", " - Volley$"]
            subprocess.run(["xdotool", *find, "windowfocus", "--sync"], check=True)
            subprocess.run(["xdotool", "key", *keys], check=True)
        if window.wait() != 0:
            sys.exit(f"{scenario} failed")
        quality = ["-pix_fmt", "yuvj444p", "-q:v", "4"]
        convert = ["ffmpeg", "-y", "-loglevel", "error", "-i", frame, *quality, "-bitexact"]
        subprocess.run([*convert, str(picture)], check=True)
    print(picture)


def main() -> None:
    volley, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for scenario in sorted(path.name for path in Path("scripts/scenarios").iterdir()):
        take(volley, scenario, folder / f"{scenario}.jpg")
    take(volley, "point_defence", folder / "workbench.jpg", keys=("F2",))


if __name__ == "__main__":
    main()
