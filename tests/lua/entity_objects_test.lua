-- An entity that no script holds may lose its Lua object, and a handler may be given only what it
-- reads. No script can tell.
local testing = require("volley.testing")
local equal, run_until = testing.equal, testing.run_until

volley.define("shot", { motion = "projectile", gravity_scale = 0 })

local function spawn_and_forget(count, fields)
   for _ = 1, count do
      volley.spawn("shot", fields)
   end
   collectgarbage()
end

volley.test("forgotten entities keep their order as keys", function()
   local early = {}
   spawn_and_forget(3000)
   local late, set, shots = {}, {}, {}
   for id = 3000, 1, -100 do
      set[volley.find(id)] = true
      table.insert(shots, 1, id)
   end
   set[late], set[early] = true, true
   local order = {}
   for key in pairs(set) do
      order[#order + 1] = key == early and "early" or key == late and "late" or key.id
   end
   equal(table.concat(order, " "), "early " .. table.concat(shots, " ") .. " late")
end)

volley.test("a forgotten entity keeps what was set on it", function()
   spawn_and_forget(4, { gravity_scale = 2 })
   volley.find(1).damping = 3
   volley.find(2).data.mark = "kept"
   volley.find(3).name = "third"
   local address = ("%p"):format(volley.find(4))
   collectgarbage()
   spawn_and_forget(5000)
   volley.patch("shot", { gravity_scale = 5, damping = 7 })
   equal(volley.find(1).damping, 3)
   equal(volley.find(2).damping, 7)
   equal(volley.find(2).gravity_scale, 2)
   equal(volley.find(5).gravity_scale, 5)
   equal(volley.find(2).data.mark, "kept")
   equal(volley.find("third").id, 3)
   equal(("%p"):format(volley.find(4)), address)
end)

volley.test("a living entity stays in a weak table, and a forgotten dead one does not", function()
   local weak = setmetatable({}, { __mode = "k" })
   weak[volley.spawn("shot")], weak[volley.spawn("shot", { lifetime = 0.1 })] = "living", "dead"
   run_until(0.2)
   collectgarbage()
   equal(weak[volley.find(1)], "living")
   equal(next(weak, (next(weak))), nil)
end)

volley.test("held entities stay themselves among many that come and go", function()
   local held = {}
   for step = 1, 40 do
      for i = 1, 400 do
         local shot = volley.spawn("shot", { position = { step, i, 0 }, lifetime = i / 1000 })
         if i % 7 == 0 then held[shot.id] = shot end
      end
      run_until(step / 60)
   end
   local living = 0
   for _, shot in ipairs(volley.entities()) do
      if held[shot.id] then living = living + 1 end
      assert(held[shot.id] == nil or rawequal(held[shot.id], shot))
   end
   for id, shot in pairs(held) do
      equal(shot.position, vec3(math.ceil(id / 400), (id - 1) % 400 + 1, 0))
      if shot.alive then living = living - 1 end
   end
   equal(living, 0)
end)

-- Each lets `hit` or `self` be seen in another way. `count` says how many fields a table has.
local BODIES = {
   "seen = hit.impulse",
   "seen = tostring(hit.point) .. tostring(hit.normal) .. hit.time .. hit.thickness",
   "seen = tostring(hit.velocity) .. tostring(hit.other_velocity) .. tostring(hit.local_point)",
   "seen = hit.other.kind .. hit.entity.kind",
   "seen = hit.material",
   "seen = hit.part",
   "seen = hit.nothing == nil",
   "seen = self.kind",
   "seen = self ~= nil",
   "seen = self:get('velocity')",
   "seen = count(hit)",
   "local copy = hit seen = count(copy)",
   "seen = count(nil or hit)",
   "seen = count(hit or nil)",
   "seen = count(({ hit })[1])",
   "seen = count(({ key = hit }).key)",
   "local t = {} t[1] = hit seen = count(t[1])",
   "local t, k = {}, 'k' t[k] = hit seen = count(t.k)",
   "local t = {} t[hit] = 1 seen = count((next(t)))",
   "global = hit seen = count(global)",
   "kept = hit seen = count(kept)",
   "local key = 'time' seen = hit[key]",
   "seen = (function() return hit.time end)()",
   "hit.mine = 1 seen = hit.mine + hit.time",
   "hit = hit.normal seen = hit.x",
   "seen = spy[hit]",
   "seen = spy + hit",
   "seen = hit + spy",
   "seen = hit .. spy",
   "seen = hit < spy and last",
   "seen = spy <= hit and last",
   "seen = hit == spy and last",
   "hit.count = count seen = hit:count()",
   "seen = 0 for _ in next, hit do seen = seen + 1 end",
}
local HARNESS = [[
   local count, results = ...
   local seen, kept, last
   local function look(a, b) last = math.max(count(a), count(b)) return last end
   local spy = setmetatable({}, { __index = look, __add = look, __concat = look, __lt = look,
                                  __le = look, __eq = look })
   return function(self, hit) %s results[#results + 1] = tostring(seen) end
]]

local function count(fields)
   local n = 0
   for _ in pairs(fields) do
      n = n + 1
   end
   return n
end

volley.test("a handler that is called often sees what it saw at first", function()
   local plate = { shape = volley.box(1), name = "plate", material = "steel" }
   volley.define("wall", { motion = "static", shape = volley.compound { plate } })
   volley.spawn("wall", { position = { 1, 0, 0 } })
   local results = {}
   for i, body in ipairs(BODIES) do
      results[i] = {}
      local handler = assert(load(HARNESS:format(body)))(count, results[i])
      volley.patch("shot", { on_hit = handler })
      spawn_and_forget(8, { velocity = { 100, 0, 0 } })
      run_until(i / 60)
      equal(#results[i], 8)
      assert(results[i][1] ~= "nil", body)
      assert(results[i][8] == results[i][1], body)
   end
end)

volley.test("data stays as other fields of its own come and go, and after its end", function()
   local first, second = volley.spawn("shot", { data = { n = 1 } }), volley.spawn("shot")
   local data = first.data
   equal(first.name, nil)
   first.name, second.name = "first", "second"
   second.data.n = 2
   assert(first.data == data)
   equal(first.name .. " " .. second.name, "first second")

   local plain = volley.spawn("shot", { data = { n = 3 } })
   plain.data = { n = 4 }
   for _, shot in ipairs { first, second, plain } do
      shot:destroy()
   end
   collectgarbage()
   equal(first.data.n, 1)
   equal(second.data.n, 2)
   equal(plain.data.n, 4)
   equal(first.name, "first")
   equal(plain.name, nil)
end)
