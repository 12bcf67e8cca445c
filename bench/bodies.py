"""How the cost of bodies goes with their number, with threads and with sleep."""

from random import Random

from running import HERE, run_headless, text_of
from scenes import pile, pyramid
from turns import Job, compare

SETTLING = 120  # Steps, by which the stacks are asleep if they may be.


def show(what: str, ms: float, ratio: str = "") -> None:
    print(f"{what:40}{ms:10.4f} ms   {ratio}", flush=True)


def threads() -> None:
    """Two runs that share nothing show what the machine's second core is worth at the time."""
    for scene in (pyramid, pile):
        text, name = text_of(scene(Random(1), 1)), scene.__name__
        one, two, apart = compare(Job(text), Job(text, threads=2), Job(text, copies=2), rounds=5)
        show(f"{name}, one thread", one.ms)
        show(f"{name}, two threads", two.ms, f"{1 / two.times:.2f} times as fast")
        show(f"{name}, two runs at once", apart.ms, f"{2 / apart.times:.2f} times the work")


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
    for count, rounds in ((400, 5), (2000, 3), (4000, 1)):
        numbers(count, rounds)
    sleep()
