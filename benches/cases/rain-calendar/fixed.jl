include("climate_fixed.jl")
using .Climate

normal = observed([2.0 + sin(2pi * day / 365) for day in 1:366])
latest = observed([2.1 + sin(2pi * day / 365) * cos(0.4day) for day in 1:366])
println("wettest departure ", round(anomaly(latest, normal); digits = 3), " mm")
println("matches the normal year: ", latest.daily == normal.daily)
