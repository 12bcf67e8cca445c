"""Measures the tables of docs/performance.md. `make bench` builds Volley and runs this."""

import argparse
import time

import aim
import bodies
import looking_ahead
import memory
import peer
import projectiles
import scripting
import steady
import timeline
import window
import workloads
from tables import measure, write_to_page

TABLES = {
    "games": workloads.GAMES,
    "box3d": workloads.BOX3D,
    "stalls": workloads.STALLS,
    "jolt": peer.SPEED,
    "gauntlet": peer.GAUNTLET,
    "storm": projectiles.VARIATIONS,
    "watching": projectiles.WATCHING,
    "threads": bodies.THREADS,
    "scaling": bodies.SCALING,
    "resting": bodies.RESTING,
    "steady": steady.STEADY,
    "scripts": scripting.SCRIPTS,
    "aiming": aim.AIMING,
    "looking_ahead": looking_ahead.LOOKING_AHEAD,
    "timeline": timeline.TIMELINE,
}
SLOW_TABLES = {"jolt_sizes": peer.SIZES, "frames": window.FRAMES, "memory": memory.MEMORY}


def main() -> None:
    tables = TABLES | SLOW_TABLES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="table",
        help=f"by default {', '.join(TABLES)}; only if named, {', '.join(SLOW_TABLES)}",
    )
    parser.add_argument("--write", action="store_true", help="also put them in the page")
    args = parser.parse_args()
    if unknown := set(args.names) - set(tables):
        parser.error(f"no table is called {min(unknown)}; expected any of {', '.join(tables)}")
    for name in args.names or TABLES:
        began = time.monotonic()
        text = measure(tables[name])
        print(f"\n{name} took {time.monotonic() - began:.0f} s\n", flush=True)
        if args.write:
            write_to_page(tables[name], text)


if __name__ == "__main__":
    main()
