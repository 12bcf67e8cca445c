"""How the cost of bodies goes with their number, with threads and with sleep."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

from running import HERE, Figures, fastest, run_headless, run_scene, text_of
from scenes import pile, pyramid
from turns import Job, compare

ROUNDS = 9
SETTLING = 120  # Steps, by which the stacks are asleep if they may be.


def show(what: str, ms: float, ratio: str = "") -> None:
    print(f"{what:40}{ms:10.4f} ms   {ratio}", flush=True)


def side_by_side(text: str) -> Figures:
    """The slower of two runs at once, each on one thread."""
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(run_scene, (text, text), (1, 1))
        return max(runs, key=lambda run: float(run["ms_per_step"]))


def threads() -> None:
    """Two runs that share nothing show what the machine's second core is worth at the time."""
    for scene in (pyramid, pile):
        text = text_of(scene(Random(1), 1))
        turns = [
            (run_scene(text, 1), run_scene(text, 2), side_by_side(text)) for _ in range(ROUNDS)
        ]
        one, two, apart = (fastest(runs)["ms_per_step"] for runs in zip(*turns, strict=True))
        name = scene.__name__
        show(f"{name}, one thread", one)
        show(f"{name}, two threads", two, f"{one / two:.2f} times as fast")
        show(f"{name}, two runs at once", apart, f"{2 * one / apart:.2f} times the work")


def numbers(count: int, rounds: int) -> None:
    small, large = (Job(text_of(pile(Random(1), n / 4000))) for n in (count, 10 * count))
    few, many = compare(small, large, rounds=rounds)
    ratios = f"{many.times:.1f} times the time, {many.megabytes / few.megabytes:.1f} the memory"
    show(f"a pile of {count:,}", few.ms)
    show(f"a pile of {10 * count:,}", many.ms, ratios)


def resting_ms(steps: int, sleep: str) -> float:
    """Of all the steps together."""
    options = ("--threads", 1, "--steps", steps, "--set", f"sleep={sleep}")
    return float(run_headless(HERE / "resting.lua", *options)["ms_per_step"] * steps)


def sleep() -> None:
    awake, asleep = (
        (resting_ms(SETTLING + more, allowed) - resting_ms(SETTLING, allowed)) / more
        for more, allowed in ((200, "false"), (1_000_000, "true"))
    )
    show("10,000 resting boxes, awake", awake)
    show("10,000 resting boxes, asleep", asleep, f"{asleep / awake:.3%} of that")


if __name__ == "__main__":
    threads()
    for count, rounds in ((400, 5), (2000, 3), (4000, 3)):
        numbers(count, rounds)
    sleep()
