return {
   name = "meteor_shower",
   version = "1.0",
   description = "For soccer: on the moon, balls fall from the sky onto the players' runs",
   requires = { "moon_soccer >= 1.0", "multiball >= 1.0" },
}
