-- Someone who walks: an upright capsule without friction, whose legs are a few casts.
--
-- The capsule is an ordinary dynamic body, so it is hit, shoved and sensed like any other. Before
-- each step it finds what it stands on, and takes the velocity that follows that surface.
local check = require("volley.internal.check")

local character = {}

local UP, ZERO = vec3(0, 1, 0), vec3(0, 0, 0)
local SKIN = 0.02 -- m. Casts are this much thinner than the capsule, so that they start clear.

---@class character.Options
---@field position vec3? Of the feet. Default: zero.
---@field height number? m. Default: 1.8.
---@field radius number? m. Default: 0.3.
---@field mass number? kg. Default: 80.
---@field step_height number? m. Default: 0.35.
---@field max_slope number? The steepest ground that it walks on, rad. Default: 50 degrees.
---@field acceleration number? m/s^2. Default: 40.
---@field air_acceleration number? m/s^2. Default: 6.
---@field push_force number? The most that it leans on a loose body with, N. Default: 1000.
---@field fields volley.Fields? More fields for the entity, such as its looks, layer and handlers.

---@class character.Character: character.Options
---@field entity volley.Entity The capsule.
---@field ground volley.Entity? What it stands on; nil in the air.
---@field package wish vec3 The velocity that it was told to walk at.
---@field package carried vec3 The velocity of the ground, when it last stood on any.
---@field package lift number The upward velocity that it last took.
local Character = {}
Character.__index = Character

local RULES = {
   position = check.vector(ZERO),
   height = check.range(0.1, 100, " m", 1.8),
   radius = check.range(0.05, 50, " m", 0.3),
   mass = check.range(1e-3, 1e6, " kg", 80),
   step_height = check.range(0, 100, " m", 0.35),
   max_slope = check.range(0, 1.5, " rad", math.rad(50)),
   acceleration = check.range(0, math.huge, " m/s^2", 40),
   air_acceleration = check.range(0, math.huge, " m/s^2", 6),
   push_force = check.range(0, math.huge, " N", 1000),
   fields = check.table(),
}

---@param vector vec3
local function level(vector)
   return vec3(vector.x, 0, vector.z)
end

---@param list any A list, or nil.
---@param entity volley.Entity
local function names(list, entity)
   for _, item in ipairs(list or {}) do
      if item == entity or item == entity.layer then return true end
   end
   return false
end

---The first thing in the way that the capsule would collide with.
---@param self character.Character
---@param from vec3
---@param travel vec3
---@param radius number
---@return volley.Find?
local function probe(self, from, travel, radius)
   local body = self.entity
   local cast = { from = from, to = from + travel, radius = radius }
   cast.ignores, cast.only = body.ignores, body.only
   for _, find in ipairs(volley.cast_all(cast)) do
      local other = find.other
      local passes = names(other.ignores, body) or other.only and not names(other.only, body)
      if other ~= body and not passes then return find end
   end
end

---@param self character.Character
---@param normal vec3
local function is_walkable(self, normal)
   return normal.y >= math.cos(self.max_slope) - 1e-9
end

---Whether a thing is too light to stand on, and gets kicked along instead.
---@param self character.Character
---@param other volley.Entity
local function is_loose(self, other)
   return other.motion == "dynamic" and other.mass < self.entity.mass / 4
end

---The walkable top of what was found, just past its edge and at most a step above the feet.
---@param self character.Character
---@param find volley.Find
---@return number? # Its height above the feet.
local function top_of(self, find)
   local feet, inside = self:feet().y, find.point - level(find.normal):normalized() * SKIN
   local from = vec3(inside.x, feet + self.step_height + 1e-3, inside.z)
   local top = probe(self, from, UP * (find.point.y - SKIN - from.y), 0)
   if top and top.distance > 0 and is_walkable(self, top.normal) then return top.point.y - feet end
end

---The mean velocity, over the coming step, of a point that rides on `other`.
---@param other volley.Entity
---@param point vec3
local function velocity_on(other, point)
   local spin, arm = other.angular_velocity, point - other.position
   if spin == ZERO then return other.velocity end
   local turn = quat.axis_angle(spin, spin:length() * volley.dt)
   return other.velocity + (turn * arm - arm) / volley.dt
end

---@class character.Footing: volley.Find
---@field gap number From the capsule down to it, m.
---@field velocity vec3

---Once it stands, it keeps to ground that falls away by up to a step, unless it is thrown clear.
---@param self character.Character
---@return character.Footing?
local function find_footing(self)
   local reach = 2 * SKIN + (self.ground and self.step_height or SKIN)
   local find = probe(self, self:feet() + UP * self.radius, UP * -reach, self.radius - SKIN)
   if not find or find.normal.y < 0.1 then return nil end
   if not (is_walkable(self, find.normal) or top_of(self, find)) then return nil end
   ---@cast find character.Footing
   find.gap = math.max(find.distance - SKIN / find.normal.y, 0)
   find.velocity = is_loose(self, find.other) and ZERO or velocity_on(find.other, self:feet())
   local velocity = self.entity.velocity
   local leaving = (velocity - find.velocity):dot(find.normal) > 0.5
   -- Bumps lift it too, and more so the faster it goes.
   local thrown = velocity.y - self.lift > 1 + self.wish:length() / 3
   if leaving and (thrown or not self.ground) then return nil end
   return find
end

---What it is about to walk into, unless that is only more ground.
---@param self character.Character
---@return volley.Find?
local function find_obstacle(self)
   if self.wish == ZERO then return nil end
   local ahead = self.wish * volley.dt + self.wish:normalized() * 2 * SKIN
   local find = probe(self, self:feet() + UP * self.radius, ahead, self.radius - SKIN)
   if find and not is_walkable(self, find.normal) and find.normal:dot(ahead) < 0 then
      return find
   end
end

---@param self character.Character
---@param obstacle volley.Find
---@return number? # The height of the obstacle, if it is a step with room above it.
local function step_up(self, obstacle)
   local rise = not is_loose(self, obstacle.other) and top_of(self, obstacle)
   if not rise or rise <= 0 then return nil end
   local head = self:feet() + UP * (self.height - self.radius)
   local onward = level(obstacle.point - head)
   if probe(self, head, UP * (rise + SKIN), self.radius - SKIN) then return nil end
   return not probe(self, head + UP * (rise + SKIN), onward, self.radius - SKIN) and rise or nil
end

---Takes out of a change of velocity what would drive it into a steep bank. Against a loose body
---it leans with a steady force, since a kick at each step would make any weight creep.
---@param self character.Character
---@param change vec3
---@param obstacle volley.Find
---@return vec3 change
---@return vec3 force
local function yield_to(self, change, obstacle)
   local body, other, into = self.entity, obstacle.other, -level(obstacle.normal):normalized()
   if other.motion == "dynamic" then
      local wanted = math.max(change:dot(into), 0)
      return change - into * wanted,
         into * math.min(wanted * body.mass / volley.dt, self.push_force)
   end
   if obstacle.normal.y < 0.01 then return change, ZERO end -- A wall stops it by itself.
   local most = (other.velocity - body.velocity):dot(into)
   return change - into * math.max(change:dot(into) - most, 0), ZERO
end

---The upward velocity that keeps it on the ground.
---@param self character.Character
---@param footing character.Footing
---@param across vec3 Its level velocity over the ground.
local function follow(self, footing, across)
   local normal = footing.normal
   local steepest = across:length() * math.tan(self.max_slope)
   local slope = math.max(-steepest, math.min(-across:dot(normal) / normal.y, steepest))
   local sinking = math.min(footing.gap / volley.dt, math.max(across:length(), 1))
   return footing.velocity.y + slope - sinking
end

---Legs hold it still on a slope, and what they push with goes into the ground.
---@param self character.Character
---@param footing character.Footing
---@param drive vec3 N
local function brace(self, footing, drive)
   local body, normal = self.entity, footing.normal
   local weight = vec3(volley.world.gravity) * body.gravity_scale * body.mass
   local grip = normal * weight:dot(normal) - weight
   body:apply_force(grip)
   if footing.other.motion == "dynamic" and not is_loose(self, footing.other) then
      footing.other:apply_force(-grip - drive, footing.point)
   end
end

---@param self character.Character
local function update(self)
   local body, footing = self.entity, find_footing(self)
   local velocity = body.velocity
   if footing then
      -- A platform takes its riders along however sharply it turns.
      if footing.other == self.ground and footing.other.motion == "kinematic" then
         velocity = velocity + footing.velocity - self.carried
      end
      self.carried = footing.velocity
   end
   self.ground = footing and footing.other

   local change = level(self.carried + self.wish - velocity)
   local most = (footing and self.acceleration or self.air_acceleration) * volley.dt
   if not footing and self.wish == ZERO then most = 0 end
   if change:length() > most then change = change:normalized() * most end
   local obstacle = find_obstacle(self)
   local rise = footing and obstacle and step_up(self, obstacle)
   local push = ZERO
   if obstacle and not rise then
      change, push = yield_to(self, change, obstacle)
      body:apply_force(push)
   end
   velocity = velocity + change

   self.lift = velocity.y
   if footing then
      local climb = rise and math.min(rise / volley.dt, math.max(self.wish:length(), 1))
      self.lift = climb and footing.velocity.y + climb
         or follow(self, footing, level(velocity - footing.velocity))
      brace(self, footing, push + change * body.mass / volley.dt)
   end
   body.velocity = vec3(velocity.x, self.lift, velocity.z)
end

---Spawns a character, which looks after itself until its entity is destroyed.
---@param options character.Options?
---@return character.Character
function character.spawn(options)
   local self = setmetatable(check.options(RULES, options or {}, "character.spawn"), Character)
   if self.height < 2 * self.radius then
      local message = "height is %g; expected at least twice the radius of %g"
      error(message:format(self.height, self.radius), 2)
   end
   local fields = {
      shape = volley.capsule(self.radius, self.height - 2 * self.radius),
      position = UP * (self.height / 2) + self.position,
      mass = self.mass,
      friction = 0,
      upright = true,
   }
   for name, value in pairs(self.fields or {}) do
      fields[name] = value
   end
   self.entity, self.position, self.mass, self.fields = volley.spawn(fields), nil, nil, nil
   self.wish, self.carried, self.lift = ZERO, ZERO, 0
   local handler
   handler = volley.on("update", function()
      if not self.entity.alive then return handler:cancel() end
      update(self)
   end)
   return self
end

---The lowest point of the capsule.
---@return vec3
function Character:feet()
   return self.entity.position - UP * (self.height / 2)
end

---It keeps walking like this until it is told otherwise.
---@param velocity volley.Vector Over the ground, m/s. Only x and z count.
function Character:walk(velocity)
   local wish = vec3(velocity)
   if not RULES.position.accepts(wish) then
      error(("velocity is %s; expected a vector of finite numbers"):format(wish), 2)
   end
   self.wish = level(wish)
end

---@param speed number? Upward, m/s. Default: 4.5, which clears a metre on Earth.
---@return boolean # False in the air, where it does nothing.
function Character:jump(speed)
   if not self.ground then return false end
   local velocity = self.entity.velocity
   self.entity.velocity = vec3(velocity.x, self.carried.y + (speed or 4.5), velocity.z)
   self.ground = nil
   return true
end

return character
