"""What a run writes: its report, and outputs that would overwrite each other."""

import json
import os

import pytest

from harness import headless, volley, write


@pytest.mark.parametrize(
    ("lua", "wanted"),
    [
        ("{ 4, 1 }", [4, 1]),
        ("{ [1] = 4, [2] = 1, [5] = 9 }", {"1": 4, "2": 1, "5": 9}),
        ("{ [0] = 7, 8 }", {"0": 7, "1": 8}),
        ("{ 1, 2, total = 3 }", {"1": 1, "2": 2, "total": 3}),
        ("{ [-1] = { [2.5] = true } }", {"-1": {"2.5": True}}),
    ],
)
def test_a_report_keeps_every_entry(tmp_path, lua, wanted):
    source = f'volley.on("load", function() volley.report {{ value = {lua} }} end)'
    done = headless(tmp_path, source, "--steps", 0, "--stats", "/dev/stdout")
    assert json.loads(done.stdout)["report"] == {"value": wanted}


@pytest.mark.parametrize(
    "words",
    [
        "--stats y --events ./y",
        "--record y --log sub/../y",
        "--stats old --events link",
        "--stats old --events twin",
        "--stats sub/y --events alias/y",
        "--stats ./main.lua",
    ],
)
def test_one_file_under_two_names_is_refused(tmp_path, words):
    write(tmp_path, {"main.lua": "", "old": "precious", "sub/x": ""})
    (tmp_path / "link").symlink_to("old")
    (tmp_path / "alias").symlink_to("sub")
    os.link(tmp_path / "old", tmp_path / "twin")
    done = volley(".", "--headless", "--steps", 1, *words.split(), cwd=tmp_path, status=2)
    assert "named twice" in done.stderr
    assert (tmp_path / "old").read_text() == "precious" and not (tmp_path / "y").exists()


def test_pipes_and_devices_may_be_shared(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    words = ("--stats", tmp_path / "pipe", "--events", tmp_path / "pipe")
    headless(tmp_path, "", "--steps", 3, *words, "--record", "/dev/null", "--log", "/dev/null")
    assert json.loads(os.read(reader, 1000))["steps"] == 3
    os.close(reader)


# With no gravity, shot k of a tick starts k / 1000 m above the floor and falls at 60 m/s.
VOLLEYS = """
local counts = { 700, 3, 0, 256, 255, 1, 900, 2, 600 }
volley.world.gravity = { 0, 0, 0 }
volley.define("shot", { motion = "projectile", velocity = { 0, -60, 0 } })
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(9, 2, 9), position = { 0, -1, 0 } }
end)
volley.on("update", function()
   for k = 1, counts[volley.tick + 1] do
      local shot = volley.spawn("shot", { position = { 0, k / 1000, 0 } })
      if k % 7 == 0 then shot.name = ('"'):rep(k) end
      if volley.tick == 8 and k == 500 then shot.on_hit = function() error("on purpose") end end
   end
end)
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_a_hit_log_has_each_hit_of_each_step_that_succeeds_in_order(tmp_path, threads):
    log = tmp_path / "hits"
    done = headless(
        tmp_path, VOLLEYS, "--steps", 9, "--threads", threads, "--events", log, status=1
    )
    assert "on purpose" in done.stderr
    counts = (700, 3, 0, 256, 255, 1, 900, 2)
    wanted = [(tick, k) for tick, count in enumerate(counts) for k in range(1, count + 1)]
    hits = [json.loads(line) for line in log.read_text().splitlines()]
    for hit, (tick, k) in zip(hits, wanted, strict=True):
        assert (hit["tick"], hit["kind"]) == (tick, "shot")
        assert hit["name"] == ('"' * k if k % 7 == 0 else None)
        assert abs(hit["time"] - (tick + k / 1000) / 60) < 1e-9
