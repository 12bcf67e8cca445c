"""What variations on the storm cost, beside the plain storm in the same run. One thread."""

from random import Random

from running import text_of
from scenes import Entity, storm
from turns import Job, compare


def shrunk(entity: Entity, factor: float) -> Entity:
    size, position, velocity = (
        tuple(x / factor for x in vector)
        for vector in (entity.size, entity.position, entity.velocity)
    )
    return entity._replace(size=size, position=position, velocity=velocity)


def show(what: str, plain: Job, varied: Job) -> None:
    base, ours = compare(plain, varied, rounds=3)
    ratios = f"{ours.times:5.2f} times, and {ours.megabytes / base.megabytes:.1f} the memory"
    print(f"{what:44}{ours.ms:6.2f} ms against {base.ms:.2f}: {ratios}", flush=True)


def main() -> None:
    entities = list(storm(Random(1), 1))
    plain = Job(text_of(entities))
    small = Job(text_of(shrunk(entity, 20) for entity in entities))
    show("every length and speed divided by 20", plain, small)
    for what, rule in (
        ("G7 drag and wind", "air"),
        ("a 200,000-triangle landscape for the boxes", "landscape"),
        ("a Lua handler for every hit", "heard"),
    ):
        show(what, plain, Job(plain.scene, rules=(rule,)))
    show("ten times the projectiles", plain, Job(text_of(storm(Random(1), 10))))
    few, many = (Job(text_of(storm(Random(1), share)), rules=("hunters",)) for share in (0.05, 0.2))
    show("20,000 that hit each other, and 5,000", few, many)


if __name__ == "__main__":
    main()
