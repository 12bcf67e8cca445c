return {
   name = "one_two",
   version = "1.0",
   description = "For soccer: Blue learns to pass, sprint past the marker and get the ball back",
}
