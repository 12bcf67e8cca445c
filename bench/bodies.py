"""How the cost of bodies goes with their number, with threads and with sleep."""

import json
import subprocess
from random import Random

from running import HERE, VOLLEY, fastest, run_scene, text_of
from scenes import pile, pyramid

ROUNDS = 2
SETTLING = 120  # Steps, by which the stacks are asleep if they may be.


def show(what: str, ms: float, ratio: str = "") -> None:
    print(f"{what:40}{ms:10.4f} ms   {ratio}", flush=True)


def threads() -> None:
    for scene in (pyramid, pile):
        text = text_of(scene(Random(1), 1))
        one, two = (
            fastest(run_scene(text, count) for _ in range(ROUNDS))["ms_per_step"]
            for count in (1, 2)
        )
        show(f"{scene.__name__}, one thread", one)
        show(f"{scene.__name__}, two threads", two, f"{one / two:.2f} times as fast")


def numbers() -> None:
    few, many = (run_scene(text_of(pile(Random(1), scale)), 1) for scale in (0.5, 5))
    time, memory = (many[figure] / few[figure] for figure in ("ms_per_step", "megabytes"))
    show("a pile of 2,000", few["ms_per_step"])
    show(
        "a pile of 20,000",
        many["ms_per_step"],
        f"{time:.1f} times the time, {memory:.1f} the memory",
    )


def resting_ms(steps: int, sleep: str) -> float:
    """Of all the steps together."""
    options = f"--headless --threads 1 --steps {steps} --set sleep={sleep} --stats /dev/stdout"
    output = subprocess.check_output([VOLLEY, "run", HERE / "resting.lua", *options.split()])
    return float(json.loads(output)["ms_per_step"] * steps)


def sleep() -> None:
    awake, asleep = (
        (resting_ms(SETTLING + more, allowed) - resting_ms(SETTLING, allowed)) / more
        for more, allowed in ((200, "false"), (1_000_000, "true"))
    )
    show("10,000 resting boxes, awake", awake)
    show("10,000 resting boxes, asleep", asleep, f"{asleep / awake:.3%} of that")


if __name__ == "__main__":
    threads()
    numbers()
    sleep()
