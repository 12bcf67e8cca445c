"""Sweeps run on every thread and keep scratch notes; neither may show in a result."""

from pathlib import Path

from harness import headless, volley, write

MELEE = """
volley.on("load", function()
   for axis = 1, 3 do
      for side = -1, 1, 2 do
         local size, at = { 12, 12, 12 }, { 0, 0, 0 }
         size[axis], at[axis] = 0.01, 6 * side
         volley.spawn { motion = "static", shape = volley.box(table.unpack(size)), position = at }
      end
   end
   volley.spawn { motion = "kinematic", shape = volley.box(5, 0.05, 0.3),
                  position = { 0, -5, 0 }, angular_velocity = { 0, 40, 0 } }
   volley.spawn { motion = "static", shape = volley.sphere(2),
                  force_field = { acceleration = { 0, 90, 0 }, damping = 2 },
                  on_enter = function() crossings = crossings + 1 end }
   local shapes = { volley.sphere(0.2), volley.box(0.5, 0.1, 0.3), volley.capsule(0.1, 0.4) }
   local function any(most) return (2 * math.random() - 1) * most end
   local before
   for i = 0, 299 do
      local body = volley.spawn {
         shape = shapes[i % 3 + 1], restitution = i % 2 * 0.8, drag = { cd = 0.5 },
         position = { i % 10 - 4.5, i // 100 * 3 - 3, i // 10 % 10 - 4.5 },
         velocity = { any(40), any(40), any(40) }, angular_velocity = { any(60), any(60), 0 },
      }
      if i % 50 == 1 then volley.joint { type = "ball", a = body, b = before } end
      before = body
   end
end)
crossings, times = 0, 0
volley.on("hit", function(hit) times = times * 0.999 + hit.time end)
function summary() return ("%s %d %.17g"):format(volley.hash(), crossings, times) end
volley.on("quit", function() print(summary()) end)
"""


def test_thread_count_changes_nothing(tmp_path):
    runs = [headless(tmp_path, MELEE, "--steps", 25, "--threads", n).stdout for n in (1, 2, 5)]
    assert int(runs[0].split()[1]) > 20
    assert runs == [runs[0]] * 3


def test_impacts_that_are_solved_ahead_change_nothing(tmp_path):
    scene = Path(__file__).with_name("struck_chains.lua").read_text()
    runs = [headless(tmp_path, scene, "--steps", 40, "--threads", n).stdout for n in (1, 2, 5)]
    assert 0 < int(runs[0].split()[0]) < 80  # Some of the joints have broken.
    assert runs == [runs[0]] * 3


def test_rewinding_changes_nothing(tmp_path):
    lines = ":step 25\nsummary()\n:goto 9\n:step 16\nsummary()\n"
    printed = volley("console", write(tmp_path, {"main.lua": MELEE}), stdin=lines).stdout
    first, second = printed.splitlines()[:2]
    assert first == second
