"""What scripts cost: steering in on_update, spawning, handling hits, and memory for each entity."""

from dataclasses import dataclass

from running import HERE, run_headless

CROWD, MILLION, STEPS, TRIES = 10_000, 1_000_000, 120, 3


@dataclass
class Cost:
    seconds: float  # Of processor time, so that a busy machine matters less.
    hits: int
    megabytes: float


def run(scene: str, count: int, steps: int) -> Cost:
    options = ("--threads", 1, "--steps", steps, "--", scene, count)
    figures = run_headless(HERE / "scripting.lua", *options)
    return Cost(figures["cpu"], figures["hits"], figures["megabytes"])


def best(scene: str, count: int = CROWD, steps: int = STEPS) -> Cost:
    return min((run(scene, count, steps) for _ in range(TRIES)), key=lambda cost: cost.seconds)


def show(what: str, figure: float, unit: str) -> None:
    print(f"{what:<56}{figure:8.2f} {unit}", flush=True)


def main() -> None:
    for what, scene in (
        (f"{CROWD:,} entities steering with vec3, whole tick", "steer"),
        ("the same with :get and :set", "steer_plain"),
        ("the same with no script", "coast"),
    ):
        show(what, best(scene).seconds * 1e3 / STEPS, "ms")
    show("a spawn, among a million", best("spawn", MILLION, 0).seconds * 1e6 / MILLION, "µs")
    show("a projectile spawned, flown and ended", best("churn").seconds * 1e6 / CROWD / STEPS, "µs")
    heard, unheard = best("heard"), best("unheard")
    extra = (heard.seconds - unheard.seconds) / heard.hits
    show("a hit handled in Lua, above one that is not", extra * 1e6, "µs")
    show("a million projectiles in flight, whole process", run("coast", MILLION, 3).megabytes, "MB")


if __name__ == "__main__":
    main()
