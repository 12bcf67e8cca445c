-- What has been hit so far. A reload keeps these, as it does any variable whose line is unchanged.
return { turret_shots = 0, turret_hits = 0, escaped = 0, points = 0 }
