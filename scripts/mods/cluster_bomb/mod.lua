return {
   name = "cluster_bomb",
   version = "1.0",
   description = "For range: a seventh weapon, whose shell opens into a rain of grenades",
}
