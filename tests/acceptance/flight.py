#!/usr/bin/env python3
"""Fly the published trajectory tables in Volley at three tick rates and compare."""

import itertools
import sys

from runner import HERE, lua_module, rows_of, run_scenario

COLUMNS = ("time", "y", "z", "speed")
# The tables' own rounding and disagreement with a converged integration, and a little more.
TOLERANCE = (0.001, 0.006, 0.006, 0.12)
LOOSER = {"explorer_g1_subsonic": (0.0015, 0.02, 0.02, 0.5)}


def main() -> None:
    rows = rows_of((HERE / "trajectories.csv").read_text())
    runs = list(itertools.product(sorted({row["name"] for row in rows}), (30, 60, 240)))
    wrong = 0
    for name, hz in runs:
        table = [row for row in rows if row["name"] == name]
        options = ("--hz", hz, "--seconds", float(table[-1]["time"]) + 1)
        lines = run_scenario("flight.lua", {"cases.lua": lua_module(table)}, *options)
        if len(lines) != len(table):
            sys.exit(f"{name} at {hz} Hz: {len(lines)} hits on {len(table)} sheets")
        errors = [
            [abs(float(line[i]) - float(row[column])) for line, row in zip(lines, table)]
            for i, column in enumerate(COLUMNS)
        ]
        limits = LOOSER.get(name, TOLERANCE)
        holds = all(error <= limit for column, limit in zip(errors, limits) for error in column)
        wrong += not holds
        worst = "  ".join(f"{label} {max(column):.4f}" for label, column in zip(COLUMNS, errors))
        print(f"{name:26}{hz:4} Hz  {worst}  {'ok' if holds else 'WRONG'}")
    print(f"{wrong} wrong of {len(runs)}")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
