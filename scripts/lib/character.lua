-- Someone who walks: an upright capsule without friction, whose legs are a few casts.
--
-- The capsule is an ordinary dynamic body, so it is hit, shoved and sensed like any other. Before
-- each step it finds what it stands on, and takes the velocity that follows that surface.
local check = require("volley.internal.check")
local senses = require("volley.character.senses")

local character = {}

local UP, ZERO = vec3(0, 1, 0), vec3(0, 0, 0)
local SKIN, level = senses.SKIN, senses.level
local GRIP = 1e-3 -- m. One who stands may slip this far, so that rounding does not keep it awake.

---@class character.Options
---@field position vec3? Of the feet. Default: zero.
---@field height number? m. Assign a smaller one to crouch. Default: 1.8.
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
---@field height number
---@field radius number
---@field actual_height number m. It is less than `height` while there is no room to stand up.
---@field actual_radius number
---@field package foothold vec3? Where it stopped, in the frame of `ground`.
---@field stepping vec3? Towards the step that it is climbing.
---@field wish vec3 The velocity that it was told to walk at.
---@field carried vec3 The velocity of the ground, when it last stood on any.
---@field climb number The upward velocity that it last took.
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

---@param self character.Character
---@return string? # What is wrong with the size that it has been given.
local function check_size(self)
   for _, name in ipairs { "height", "radius" } do
      if not RULES[name].accepts(self[name]) then
         return ("%s is %s; expected %s"):format(name, self[name], RULES[name].expected)
      end
   end
   if self.height >= 2 * self.radius then return nil end
   return ("height is %g; expected at least twice the radius of %g"):format(
      self.height,
      self.radius
   )
end

---Gives the capsule the size that was asked for, with its feet where they are, if there is room.
---@param self character.Character
local function resize(self)
   local fault = check_size(self)
   if fault then error("a character's " .. fault, 0) end
   local height, radius = self.height, self.radius
   local middle = self:feet() + UP * (height / 2)
   if height > self.actual_height or radius > self.actual_radius then
      -- It may touch what it touches now, and the ground is no obstacle.
      local thinner = radius > self.actual_radius and radius or radius - SKIN
      local shape = volley.capsule(thinner, math.max(height - 2 * thinner - radius, 0))
      local room = { shape = shape, position = middle + UP * (radius / 2) }
      if senses.first_solid(self, volley.overlap, room) then return end
   end
   self.entity.shape, self.entity.position = volley.capsule(radius, height - 2 * radius), middle
   self.actual_height, self.actual_radius = height, radius
end

---The upward velocity that rolls the capsule over the edge of a step, just clear of it.
---@param self character.Character
---@param edge character.Touch
---@param rise number
local function climb_rate(self, edge, rise)
   local radius, towards = self.actual_radius, level(edge.point - self:feet())
   local distance =
      math.max(towards:length() - self.wish:dot(towards:normalized()) * volley.dt - SKIN, 0)
   if distance >= radius then return -math.huge end
   local needed = rise - radius + math.sqrt(radius * radius - distance * distance)
   return math.min(needed / volley.dt, math.max(self.wish:length(), 1))
end

---Takes out of a change of velocity what would drive it into a steep bank. Against a loose body
---it leans with a steady force, since a kick at each step would make any weight creep.
---@param self character.Character
---@param change vec3
---@param obstacle character.Touch
---@return vec3 change
---@return vec3 force
local function yield_to(self, change, obstacle)
   local body, other, into = self.entity, obstacle.other, level(-obstacle.normal):normalized()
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
   if footing.other.motion == "dynamic" and not senses.is_loose(self, footing.other) then
      footing.other:apply_force(-grip - drive, footing.point)
   end
end

---The velocity that takes it back to where it stopped. Stopping it once a tick is not enough: a
---steady push would slide it a little in every step.
---@param self character.Character
---@param footing character.Footing?
---@return vec3
local function hold_ground(self, footing)
   local ground = footing and footing.other
   if not ground or ground ~= self.ground or self.wish ~= ZERO or senses.is_loose(self, ground) then
      self.foothold = nil
      return ZERO
   end
   local slip = self.foothold
         and level(ground.position + ground.rotation * self.foothold - self:feet())
      or ZERO
   local back = slip:normalized() * (math.max(slip:length() - GRIP, 0) / volley.dt)
   local needed = level(self.carried + back - self.entity.velocity):length()
   if self.foothold and needed <= self.acceleration * volley.dt then return back end
   self.foothold = ground.rotation:inverse() * (self:feet() - ground.position)
   return ZERO
end

---@param self character.Character
local function update(self)
   if self.height ~= self.actual_height or self.radius ~= self.actual_radius then resize(self) end
   local body, footing = self.entity, senses.find_footing(self)
   local velocity = body.velocity
   if footing then
      -- A platform takes its riders along however sharply it turns.
      if footing.other == self.ground and footing.other.motion == "kinematic" then
         velocity = velocity + footing.velocity - self.carried
      end
      self.carried = footing.velocity
   end
   local wish = self.wish + hold_ground(self, footing)
   self.ground = footing and footing.other

   local change = level(self.carried + wish - velocity)
   local ground = self.ground
   if ground and ground.motion == "dynamic" and not senses.is_loose(self, ground) then
      change = change * (ground.mass / (ground.mass + body.mass)) -- The ground gives the rest.
   end
   local most = (footing and self.acceleration or self.air_acceleration) * volley.dt
   if not footing and self.wish == ZERO then most = 0 end
   if change:length() > most then change = change:normalized() * most end
   local obstacle = senses.find_obstacle(self)
   local rise = footing and obstacle and senses.step_up(self, obstacle)
   local push = ZERO
   if obstacle and not rise then
      change, push = yield_to(self, change, obstacle)
      body:apply_force(push)
   end
   velocity = velocity + change

   self.climb, self.stepping = velocity.y, nil
   if footing then
      self.climb = follow(self, footing, level(velocity - footing.velocity))
      if obstacle and rise then
         self.climb = math.max(self.climb, footing.velocity.y + climb_rate(self, obstacle, rise))
         self.stepping = level(-obstacle.normal):normalized()
      end
      brace(self, footing, push + change * body.mass / volley.dt)
   end
   body.velocity = vec3(velocity.x, self.climb, velocity.z)
end

---Spawns a character, which looks after itself until its entity is destroyed.
---@param options character.Options?
---@return character.Character
function character.spawn(options)
   local self = setmetatable(check.options(RULES, options or {}, "character.spawn"), Character)
   local fault = check_size(self)
   if fault then error(fault, 2) end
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
   self.actual_height, self.actual_radius = self.height, self.radius
   self.wish, self.carried, self.climb = ZERO, ZERO, 0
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
   return self.entity.position - UP * (self.actual_height / 2)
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
