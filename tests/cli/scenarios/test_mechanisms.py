"""The machines of `mechanisms` work, and keep their energy."""

import json

import pytest

from harness import volley


@pytest.mark.parametrize("hz", [30, 240])
def test_each_machine_keeps_its_energy_for_a_minute(hz):
    options = ("--headless", "--seconds", 60, "--hz", hz, "--stats", "/dev/stdout")
    drifts = json.loads(volley("run", "mechanisms", *options).stdout)["report"]
    del drifts["trampoline"]  # Each bounce ends in knocks too slow to rebound. One is tested below.
    assert len(drifts) == 5 and all(drift < 0.01 for drift in drifts.values()), drifts


def test_the_machines_move_as_they_should():
    def where(name, index):
        return f"machines.{name}.bodies[{index}].position - machines.{name}.at"

    lines = [
        "machines = {}",
        'for _, e in ipairs(require("exhibits")) do local build = e.build '
        "function e.build(machine) machines[e.name] = machine build(machine) end end",
        "do top = 0 volley.on('update', function() if volley.time > 1 then "
        f"top = math.max(top, ({where('trampoline', 2)}).y) end end) end",
        ":step 72",
        *(f"({where('cradle', i)}).x" for i in (2, 3, 4)),
        ":step 108",
        f"({where('trebuchet', 3)}).x",
        f"do local p = {where('gyroscope', 1)} print(math.atan(-p.z, p.x), p.y) end",
        "top",
    ]
    done = volley("console", "mechanisms", stdin="\n".join(lines) + "\n")
    second, third, fourth, thrown, turned, height, top = map(float, done.stdout.split())
    # Half a period on, the two balls that came in are at rest, and two have gone out.
    assert (second, third) == pytest.approx((-0.321, 0), abs=0.03) and fourth > 1
    assert 2.6 - 0.01 * 1.7 < top <= 2.6, "the ball comes back to within 1% of its drop"
    assert thrown > 15
    # A fast top precesses at g d / (r^2 w / 2).
    assert turned == pytest.approx(3 * 9.81 * 0.45 / (0.5**2 * 80 / 2), rel=0.03)
    assert height == pytest.approx(1.3, abs=0.05)
