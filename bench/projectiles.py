"""What variations on the storm cost, beside the plain storm in the same run. One thread."""

from random import Random
from statistics import mean

from running import run_scene, text_of
from scenes import Entity, storm

ROUNDS = 3


def shrunk(entity: Entity, factor: float) -> Entity:
    size, position, velocity = (
        tuple(x / factor for x in vector)
        for vector in (entity.size, entity.position, entity.velocity)
    )
    return entity._replace(size=size, position=position, velocity=velocity)


def compare(what: str, plain: str, varied: str, *rules: str, both: tuple[str, ...] = ()) -> None:
    """The two take turns, and means count: only the shorter run fits in a lull of a busy host."""
    base, ours = [run_scene(plain, 1, *both)], []
    for _ in range(ROUNDS):
        ours.append(run_scene(varied, 1, *both, *rules))
        base.append(run_scene(plain, 1, *both))
    ms, base_ms = (mean(run["ms_per_step"] for run in runs) for runs in (ours, base))
    memory = ours[0]["megabytes"] / base[0]["megabytes"]
    ratios = f"{ms / base_ms:5.2f} times, and {memory:.1f} the memory"
    print(f"{what:44}{ms:6.2f} ms against {base_ms:.2f}: {ratios}", flush=True)


def main() -> None:
    entities = list(storm(Random(1), 1))
    scene = text_of(entities)
    small = text_of(shrunk(entity, 20) for entity in entities)
    compare("every length and speed divided by 20", scene, small)
    compare("G7 drag and wind", scene, scene, "air")
    compare("a 200,000-triangle landscape for the boxes", scene, scene, "landscape")
    compare("a Lua handler for every hit", scene, scene, "heard")
    compare("ten times the projectiles", scene, text_of(storm(Random(1), 10)))
    few, many = (text_of(storm(Random(1), share)) for share in (0.05, 0.2))
    compare("20,000 that hit each other, and 5,000", few, many, both=("hunters",))


if __name__ == "__main__":
    main()
