-- The manifest. `volley check SCENARIO --mod PATH` shows every rule, and who has changed what.
return {
   name = "my_mod",
   version = "1.0.0",
   requires = {}, -- For example, "other >= 1.2".
   after = {},
   conflicts = {},
   rules = { ["world.gravity"] = 4 },
}
