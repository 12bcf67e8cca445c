return {
   name = "bullet_time",
   version = "1.0",
   description = "For range or point_defence: hold T, and everything but you slows down",
}
