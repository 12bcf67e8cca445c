"""Both solvers give the same bits with any threads and lanes."""

from pathlib import Path

import pytest

from harness import headless

HEAP = """
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(40, 1, 40), position = { 0, -0.5, 0 } }
   local shapes = { volley.sphere(0.3), volley.box(0.6, 0.4, 0.5), volley.capsule(0.15, 0.4) }
   local last
   for i = 0, 299 do
      local body = volley.spawn {
         shape = shapes[i % 3 + 1],
         position = { i % 8 * 0.65 + math.random() / 9, 0.4 + i // 64 * 0.7, i // 8 % 8 * 0.65 },
         rolling_resistance = i % 2 / 10,
      }
      if i % 16 == 1 then volley.joint { type = "hinge", a = body, b = last, motor = 3 } end
      last = body
   end
end)
volley.on("quit", function() print(volley.hash(), #volley.contacts()) end)
"""

CHAINS = """
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(40, 1, 40), position = { 0, -0.5, 0 } }
   for chain = 0, 2 do
      local last
      for i = 0, 7 do
         local position = vec3(i * 0.4, 0.2 + chain * 0.3 + i / 20, chain * 0.1 + math.random() / 9)
         local link = volley.spawn { shape = volley.box(0.3, 0.15, 0.3), position = position }
         local type = i % 2 == 0 and "ball" or "hinge"
         if last then volley.joint { type = type, a = link, b = last } end
         last = link
      end
   end
end)
volley.on("quit", function() print(volley.hash(), #volley.contacts()) end)
"""

JOLTS = Path(__file__).with_name("jolts.lua").read_text()


@pytest.mark.parametrize(
    ("scene", "steps", "contacts"),
    [(HEAP, 50, 300), (CHAINS, 50, 8), (JOLTS, 20, 1000)],
    ids=["bodies", "chains", "jolts"],
)
def test_a_heap_repeats_without_avx2_and_on_other_threads(tmp_path, scene, steps, contacts):
    def output(threads, **options):
        return headless(tmp_path, scene, "--steps", steps, "--threads", threads, **options).stdout

    first = output(1)
    assert int(first.split()[1]) > contacts
    assert output(3) == first
    assert output(2, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX"}) == first
