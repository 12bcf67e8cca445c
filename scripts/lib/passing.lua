-- Passing: aim at where the receiver will be, not where they are.
--
-- Planning a pass changes nothing, so a player can weigh many before passing.kick() plays one.
local check = require("volley.internal.check")

local passing = {}

---@alias passing.Receiver volley.Entity|vec3|{ position: vec3, velocity: vec3? }

---@class passing.Plan
---@field ball? volley.Entity It must have a kind. It gives `kind` and `from`.
---@field kind? string For a ball that does not exist yet.
---@field from? vec3
---@field to passing.Receiver
---@field lead? boolean False aims at where the receiver is now. Default: true.
---@field speed? number m/s off the foot.
---@field force? number N for one step, on top of the ball's own velocity.
---@field arrival_speed? number m/s at the receiver.
---@field time? number s
---@field apex? number m above `from`, for a pass through the air.
---@field max_speed? number m/s. A pass that needs more is no pass.
---@field height? number m above `from` at which a lob or curl meets a receiver. Default: 0.
---@field angular_velocity? vec3 Default: rolling along the ground, and none in the air.
---@field curl? number For passing.curl(): rad/s of side spin, above 0 to bend left. Default: 50.
---@field run? vec3 For passing.through(): the receiver's velocity once they set off.
---@field reaction? number For passing.through(): s until they do. Default: 0.

---@class passing.Pass: volley.Aim
---@field style "ground"|"through"|"lob"|"curl"
---@field ball? volley.Entity
---@field kind string
---@field from vec3
---@field to passing.Receiver

---@class passing.Runner
---@field speed number m/s
---@field reaction? number s for which they keep their present velocity. Default: 0.
---@field radius? number m that they can reach without running. Default: 0.
---@field height? number m above their position that they can reach. Default: any.

---@alias passing.Runners passing.Runner|fun(player: volley.Entity): passing.Runner

---@class passing.Cut: volley.Meeting
---@field by volley.Entity

---@class passing.Option
---@field receiver volley.Entity
---@field pass passing.Pass
---@field cut? passing.Cut
---@field rating? number None if it is not worth playing.

---@class passing.Choice
---@field receivers volley.Entity[]
---@field passes fun(receiver: volley.Entity): passing.Pass[] The passes to consider.
---@field opponents volley.Entity[]
---@field runner passing.Runners How the opponents move.
---@field rate? fun(option: passing.Option): number? Default: the quickest that nobody cuts out.

local LONGEST_PASS = 30 -- s
local PLAN = {
   ball = check.entity(),
   kind = check.string(),
   from = check.vector(),
   to = check.required {
      expected = "an entity, a point, or a table such as { position =, velocity = }",
      accepts = function(to)
         if check.entity().accepts(to) or (type(to) == "table" and to.position) then return true end
         return check.vector().accepts(to)
      end,
   },
   lead = check.boolean(true),
   speed = check.range(1e-6, 1e6, " m/s"),
   force = check.range(1e-6, 1e12, " N"),
   arrival_speed = check.range(1e-6, 1e6, " m/s"),
   time = check.range(1e-6, LONGEST_PASS, " s"),
   apex = check.range(1e-6, 1e6, " m"),
   max_speed = check.range(0, 1e6, " m/s", 1e6),
   height = check.range(-1e6, 1e6, " m", 0),
   angular_velocity = check.vector(),
   curl = check.range(-1e4, 1e4, " rad/s", 50),
   run = check.vector(),
   reaction = check.range(0, LONGEST_PASS, " s", 0),
}
local CHOICE = {
   receivers = check.required(check.table()),
   passes = check.required(check.callback()),
   opponents = check.required(check.table()),
   runner = check.required {
      expected = "a table such as { speed = 7 }, or a function that gives one for each player",
      accepts = function(runner)
         return type(runner) == "table" or type(runner) == "function"
      end,
   },
   rate = check.callback(function(option)
      return not option.cut and -option.pass.time or nil
   end),
}
local RUNNER = { speed = true, reaction = true, radius = true, height = true }
local STRENGTHS = { "speed", "force", "arrival_speed", "time", "apex" }

---@param v vec3
---@return vec3
local function level(v)
   return vec3(v.x, 0, v.z)
end

---Fills in what the ball gives. Errors are placed at the caller of this function's caller.
---@param plan passing.Plan
---@param what string
---@return passing.Plan
local function completed(plan, what)
   local ball, strengths = plan.ball, 0
   plan.kind = plan.kind or ball and ball.kind
   plan.from = plan.from and vec3(plan.from) or ball and ball.position
   if not (plan.kind and plan.from) then
      error(what .. " needs a ball that has a kind, or both kind and from", 3)
   end
   if plan.force and not ball then error(what .. " needs a ball for the force to act on", 3) end
   for _, name in ipairs(STRENGTHS) do
      strengths = strengths + (plan[name] and 1 or 0)
   end
   if strengths ~= 1 then
      error(("%s needs exactly one of %s"):format(what, table.concat(STRENGTHS, ", ")), 3)
   end
   return plan
end

---Players stay on the ground, so a receiver's height and climb are left out. A point is as given.
---@param plan passing.Plan
---@return { position: vec3, velocity: vec3 }
local function receiver_of(plan)
   local to = plan.to --[[@as any]]
   local moves = check.entity().accepts(to) or (type(to) == "table" and to.position)
   if not moves then return { position = vec3(to), velocity = vec3(0, 0, 0) } end
   local position = vec3(to.position)
   return {
      position = vec3(position.x, plan.from.y + plan.height, position.z),
      velocity = level(vec3(plan.lead and to.velocity or { 0, 0, 0 })),
   }
end

---@param plan passing.Plan
---@param style string
---@param target { position: vec3, velocity: vec3 }
---@return passing.Pass?, string?
local function solve(plan, style, target)
   local ball = plan.ball --[[@as volley.Entity]]
   local aim, why = volley.intercept {
      from = plan.from,
      kind = plan.kind,
      target = target,
      ground = style == "ground" or style == "through",
      arc = style == "lob" and "high" or "low",
      speed = plan.force and plan.force / ball.mass * volley.dt or plan.speed,
      inherit = plan.force and ball.velocity or nil,
      arrival_speed = plan.arrival_speed,
      time = plan.time,
      apex = plan.apex,
      angular_velocity = plan.angular_velocity,
      max_time = LONGEST_PASS,
   }
   if not aim then return nil, why end
   if aim.velocity:length() > plan.max_speed * (1 + 1e-6) then
      return nil, "it needs a harder kick than max_speed"
   end
   local pass = aim --[[@as passing.Pass]]
   pass.style, pass.ball, pass.kind, pass.from, pass.to = style, ball, plan.kind, plan.from, plan.to
   return pass
end

---A pass along the ground, to where the receiver's present run takes them.
---@param plan passing.Plan
---@return passing.Pass? pass
---@return string? why Why there is none.
function passing.ground(plan)
   plan = completed(check.options(PLAN, plan, "passing.ground"), "passing.ground")
   return solve(plan, "ground", receiver_of(plan))
end

---A pass along the ground into space, for a run that the receiver has yet to make.
---@param plan passing.Plan
---@return passing.Pass? pass
---@return string? why Why there is none.
function passing.through(plan)
   plan = completed(check.options(PLAN, plan, "passing.through"), "passing.through")
   if not plan.run then
      error("passing.through needs run, the velocity of the receiver's run", 2)
   end
   local target = receiver_of(plan)
   if not plan.lead then return solve(plan, "through", target) end

   -- From the moment they set off, they are where a runner who had started further back would be.
   local run = level(vec3(plan.run))
   target = { position = target.position + (target.velocity - run) * plan.reaction, velocity = run }
   local pass, why = solve(plan, "through", target)
   if pass and pass.time < plan.reaction then return nil, "it would arrive before the run began" end
   return pass, why
end

---A pass through the air. Given a speed or a force, it takes the high arc.
---@param plan passing.Plan
---@return passing.Pass? pass
---@return string? why Why there is none.
function passing.lob(plan)
   plan = completed(check.options(PLAN, plan, "passing.lob"), "passing.lob")
   return solve(plan, "lob", receiver_of(plan))
end

---A pass through the air that bends, if the ball's kind has `lift`.
---@param plan passing.Plan
---@return passing.Pass? pass
---@return string? why Why there is none.
function passing.curl(plan)
   plan = completed(check.options(PLAN, plan, "passing.curl"), "passing.curl")
   plan.angular_velocity = plan.angular_velocity or vec3(0, plan.curl, 0)
   return solve(plan, "curl", receiver_of(plan))
end

---@param pass any
---@param what string
local function check_pass(pass, what)
   if type(pass) == "table" and pass.style then return end
   error(("%s was given %s; expected a pass, such as passing.ground gives"):format(what, pass), 3)
end

---Plays a pass in the tick in which it was planned. Without a ball, it spawns one.
---@param pass passing.Pass
---@return volley.Entity ball
function passing.kick(pass)
   check_pass(pass, "passing.kick")
   local ball = pass.ball or volley.spawn(pass.kind, { position = pass.from })
   if ball.position ~= pass.from then ball.position = pass.from end
   ball.velocity, ball.angular_velocity = pass.velocity, pass.angular_velocity
   return ball
end

---The ball of a pass that has not been played, as a target for volley.reach or volley.intercept.
---@param pass passing.Pass
---@return volley.Flight
function passing.flight(pass)
   check_pass(pass, "passing.flight")
   return {
      kind = pass.kind,
      position = pass.from,
      velocity = pass.velocity,
      angular_velocity = pass.angular_velocity,
   }
end

---@param player volley.Entity
---@param runners passing.Runners
---@return passing.Runner
local function runner_for(player, runners)
   local runner = type(runners) == "function" and runners(player) or runners
   if type(runner) ~= "table" then
      error(("the runner is %s; expected a table such as { speed = 7 }"):format(runner), 3)
   end
   for name in pairs(runner) do
      if not RUNNER[name] then error(check.unknown(RUNNER, "runner field", name), 3) end
   end
   return runner
end

---@param player volley.Entity
---@param runner passing.Runner
---@param target volley.Target
---@param max_time number
---@return volley.Meeting?
local function reach(player, runner, target, max_time)
   return volley.reach {
      from = player.position,
      velocity = player.velocity,
      speed = runner.speed,
      reaction = runner.reaction,
      radius = runner.radius,
      height = runner.height,
      target = target,
      max_time = max_time,
   }
end

---The first of the opponents who could get to the ball before it arrives, and when and where.
---@param pass passing.Pass
---@param opponents volley.Entity[]
---@param runner passing.Runners
---@return passing.Cut?
function passing.cut(pass, opponents, runner)
   check_pass(pass, "passing.cut")
   local flight, first = passing.flight(pass), nil
   for _, opponent in ipairs(opponents) do
      local deadline = first and first.time or pass.time
      local meeting = deadline > 0
         and reach(opponent, runner_for(opponent, runner), flight, deadline)
      if meeting and meeting.time < deadline then
         first = { by = opponent, time = meeting.time, point = meeting.point }
      end
   end
   return first
end

---Weighs passes to each receiver. Of equal ratings, the first wins.
---@param choice passing.Choice
---@return passing.Option? best
---@return passing.Option[] options All of them, in order of receiver.
function passing.choose(choice)
   choice = check.options(CHOICE, choice, "passing.choose")
   local best, options = nil, {}
   for _, receiver in ipairs(choice.receivers) do
      for _, pass in pairs(choice.passes(receiver)) do -- Passes that cannot be made leave holes.
         if type(pass) ~= "string" then -- The reason why the last one cannot.
            local option = { receiver = receiver, pass = pass }
            option.cut = passing.cut(pass, choice.opponents, choice.runner)
            option.rating = choice.rate(option)
            options[#options + 1] = option
            if option.rating and (not best or option.rating > best.rating) then best = option end
         end
      end
   end
   return best, options
end

---How to run to meet a ball as soon as can be.
---@param player volley.Entity
---@param ball volley.Target
---@param runners passing.Runners
---@return vec3? velocity Level, and no faster than it takes to be there with the ball.
---@return volley.Meeting? meeting
function passing.meet(player, ball, runners)
   local runner = runner_for(player, runners)
   local meeting = reach(player, runner, ball, LONGEST_PASS)
   if not meeting then return nil end
   local reaction = math.min(runner.reaction or 0, meeting.time)
   local way = level(meeting.point - player.position - player.velocity * reaction)
   local left = math.max(meeting.time - reaction, volley.dt)
   return way:normalized() * math.min(runner.speed, way:length() / left), meeting
end

return passing
