"""The timeline of a step, where it takes more than one run or the run's output to see it."""

import json
import math
from pathlib import Path

import pytest

from harness import SANITIZED, headless, volley

SCENE = Path(__file__).with_name("random_scene.lua")
FIRST_HITS = 8


def first_hits(seed, hz):
    done = volley("run", SCENE, "--headless", "--seed", seed, "--hz", hz, "--seconds", 0.1)
    assert "warning" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()[:FIRST_HITS]]


@pytest.mark.parametrize("seed", range(1, 11 if SANITIZED else 41))
def test_random_scenes_have_the_same_first_hits_at_any_rate(seed):
    finest = first_hits(seed, 240)
    assert len(finest) == FIRST_HITS
    for hz in (30, 60):
        hits = first_hits(seed, hz)
        assert [hit["pair"] for hit in hits] == [hit["pair"] for hit in finest]
        for hit, expected in zip(hits, finest, strict=True):
            assert math.dist(hit["point"], expected["point"]) <= 1e-3
            assert abs(hit["time"] - expected["time"]) * hit["closing"] <= 1e-3


RESPAWNING = """
local count = 0
local function respawn()
   count = count + 1
   volley.report { count = count }
   volley.spawn { name = "phoenix", %s }
end
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(1) }
   respawn()
end)
"""


@pytest.mark.parametrize(
    "fields",
    [
        'motion = "projectile", on_hit = respawn',
        'motion = "projectile", only = {}, lifetime = 1e-12, on_destroy = respawn',
        "shape = volley.sphere(0.1), only = {}, lifetime = 1e-12, on_destroy = respawn",
        "shape = volley.sphere(0.1), on_hit = function(self) self:destroy() respawn() end",
    ],
)
def test_endless_respawning_is_bounded_and_reported_once(tmp_path, fields):
    stats = tmp_path / "stats.json"
    done = headless(tmp_path, RESPAWNING % fields, "--steps", 5, "--stats", stats)
    (warning,) = done.stderr.splitlines()
    assert "phoenix" in warning
    assert "spawn without time passing" in warning
    result = json.loads(stats.read_text())
    assert result["held"] == 5
    assert 5 * 64 <= result["report"]["count"] <= 5 * 66


RATTLING = """
volley.world.gravity = { 0, 0, 0 }
volley.on("load", function()
   for side = -1, 1, 2 do
      volley.spawn { motion = "static", shape = volley.box(1), position = { side * 0.61, 0, 0 } }
   end
   local ball = volley.spawn { name = "rattle", motion = "%s", shape = volley.sphere(0.1),
                               response = "bounce", restitution = 1, velocity = { 1e5, 0, 0 } }
   volley.on("update", function() assert(math.abs(ball.position.x) < 0.011) end)
end)
"""


@pytest.mark.parametrize("motion", ["projectile", "dynamic"])
def test_a_hold_is_reported_once_and_counted_each_time(tmp_path, motion):
    stats = tmp_path / "stats.json"
    done = headless(tmp_path, RATTLING % motion, "--steps", 3, "--stats", stats)
    (warning,) = done.stderr.splitlines()
    assert "rattle" in warning
    assert "was held" in warning
    assert json.loads(stats.read_text())["held"] == 3


POURING = """
local X, Y = vec3(1, 0, 0), vec3(0, 1, 0)
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(1), position = Y * -0.5 }
   local parts = { { shape = volley.box(0.04, 0.003, 0.04), position = Y * 0.0015 } }
   for i = 1, 4 do
      local turn = quat.axis_angle(Y, i * math.pi / 2)
      local position = turn * X * 0.02 + Y * 0.05
      parts[i + 1] = { shape = volley.box(0.003, 0.1, 0.043), position = position, rotation = turn }
   end
   volley.spawn { shape = volley.compound(parts), mass = 0.02 }
   for i = 0, 199 do
      local cell = vec3(i % 3 - 1, i // 9, i // 3 % 3 - 1)
         + vec3(math.random(), 0, math.random()) / 12
      volley.spawn { shape = i % 2 == 0 and volley.sphere(0.004) or volley.box(0.006),
                     position = cell * 0.011 + Y * 0.3,
                     density = math.random() < 0.5 and 1000 or 7800 }
   end
end)
"""


@pytest.mark.parametrize("seed", [1, 2])
def test_a_cup_is_not_held_while_beads_are_poured_into_it(tmp_path, seed):
    stats = tmp_path / "stats.json"
    headless(tmp_path, POURING, "--steps", 24, "--seed", seed, "--stats", stats)
    result = json.loads(stats.read_text())
    assert result["hits"] > 200
    assert result["held"] == 0


def test_hits_are_counted_alike_whoever_watches(tmp_path):
    """A crate's impact has the shots near it flown again, some of them after a bounce."""
    source = """volley.on("load", function()
       volley.spawn { motion = "static", shape = volley.box(99, 1, 99), position = { 0, -0.5, 0 } }
       volley.spawn { shape = volley.box(4, 1, 4), position = { 0, 1.1, 0 }, restitution = 1,
                      velocity = { 0, -40, 0 } }
       for i = 1, 300 do
          volley.spawn { motion = "projectile", response = "bounce", restitution = 1,
                         position = { 2.3, 0.01 + i * 1e-5, 0 }, velocity = { -18, -5, 0 } }
       end
    end)"""
    words = ("--steps", 1, "--stats", "/dev/stdout")
    counts = [
        json.loads(headless(tmp_path, source, *words, *more).stdout)["hits"]
        for more in ((), ("--record", tmp_path / "r"), ("--events", tmp_path / "e"))
    ]
    assert counts == [len((tmp_path / "e").read_text().splitlines())] * 3 and counts[0] > 300


def test_pellets_that_are_wedged_in_a_pile_reach_no_bound():
    scene = Path(__file__).with_name("pellets_in_pile.lua")
    assert volley("run", scene, "--headless", "--seed", 5, "--seconds", 1.5).stderr == ""


@pytest.mark.parametrize("seed", [11, 12])
def test_light_bricks_under_heavy_ones_in_a_drum_reach_no_bound(seed):
    scene = Path(__file__).with_name("bricks_in_drum.lua")
    assert volley("run", scene, "--headless", "--seed", seed, "--seconds", 1).stderr == ""
