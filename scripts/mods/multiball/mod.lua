return {
   name = "multiball",
   version = "1.0",
   description = "For soccer: several balls at once",
}
