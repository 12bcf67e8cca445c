volley.patch("grass", { texture = "dust.png" })
