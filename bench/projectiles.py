"""What variations on the storm cost, beside the plain storm in the same run. One thread."""

from random import Random

from running import fastest, run_scene, text_of
from scenes import Entity, storm

ROUNDS = 2


def shrunk(entity: Entity, factor: float) -> Entity:
    size, position, velocity = (
        tuple(x / factor for x in vector)
        for vector in (entity.size, entity.position, entity.velocity)
    )
    return entity._replace(size=size, position=position, velocity=velocity)


def measure(scene: str, *rules: str) -> tuple[float, float]:
    best = fastest(run_scene(scene, 1, *rules) for _ in range(ROUNDS))
    return best["ms_per_step"], best["megabytes"]


def show(what: str, ms: float, base: float) -> None:
    print(f"{what:56}{ms:8.2f} ms{ms / base:8.2f} times", flush=True)


def main() -> None:
    entities = list(storm(Random(1), 1))
    scene = text_of(entities)
    plain, memory = measure(scene)
    show("the storm", plain, plain)
    small = text_of(shrunk(entity, 20) for entity in entities)
    show("every length and speed divided by 20", measure(small)[0], plain)
    show("G7 drag and wind", measure(scene, "air")[0], plain)
    show("a 200,000-triangle landscape for the boxes", measure(scene, "landscape")[0], plain)
    show("a Lua handler for every hit", measure(scene, "heard")[0], plain)
    large, large_memory = measure(text_of(storm(Random(1), 10)))
    show(f"ten times the projectiles ({large_memory / memory:.1f} times the memory)", large, plain)
    few, many = (measure(text_of(storm(Random(1), share)), "hunters")[0] for share in (0.05, 0.2))
    show("5,000 that hit each other", few, few)
    show("20,000 that hit each other", many, few)


if __name__ == "__main__":
    main()
