-- When a weapon may fire: its rate, its magazine and its reloads. Times are world seconds, and are
-- never rounded to ticks, so the rate is the same at any tick rate.
local action = {}

local ROUNDING = 1e-9 -- s. A time this near the end of a step belongs to the next one.

---@class weapons.Action
---@field ready_at number The earliest time of the next shot.
---@field spent integer Shots since the magazine was full.
---@field full_at number? While it reloads: when the magazine is full again.

---@return weapons.Action
function action.new()
   return { ready_at = 0, spent = 0 }
end

---@param state weapons.Action
---@param time number
function action.settle(state, time)
   if state.full_at and state.full_at <= time + ROUNDING then
      state.spent, state.full_at = 0, nil
   end
end

---@param state weapons.Action
---@param weapon weapons.Weapon
---@return integer? # Nil for a weapon without a magazine.
function action.rounds(state, weapon)
   action.settle(state, volley.time)
   return weapon.magazine and math.max(weapon.magazine - state.spent, 0)
end

---Does nothing if it is full, or reloading already.
---@param state weapons.Action
---@param weapon weapons.Weapon
---@param time number
function action.reload(state, weapon, time)
   if weapon.magazine and state.spent > 0 and not state.full_at then
      state.full_at = time + weapon.reload_time
   end
end

---@param state weapons.Action
---@param weapon weapons.Weapon
---@return number? delay Seconds into the coming step at which it can next fire, if it can.
function action.next_shot(state, weapon)
   if action.rounds(state, weapon) == 0 then action.reload(state, weapon, volley.time) end
   local delay = math.max(state.ready_at, state.full_at or 0) - volley.time
   if delay >= volley.dt - ROUNDING then return nil end
   return delay > ROUNDING and delay or 0
end

---Notes a shot. The last one in the magazine starts a reload.
---@param state weapons.Action
---@param weapon weapons.Weapon
---@param delay number From action.next_shot().
function action.fired(state, weapon, delay)
   local time = volley.time + delay
   action.settle(state, time + ROUNDING)
   state.ready_at, state.spent = time + 1 / weapon.rate, state.spent + 1
   if weapon.magazine and state.spent >= weapon.magazine then action.reload(state, weapon, time) end
end

return action
