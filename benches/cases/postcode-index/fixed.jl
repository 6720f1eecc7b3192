include("gazetteer_fixed.jl")

places = gazetteer()
println(length(places), " postcodes, ", sum(p.people for p in values(places)), " people")
println(places["P0123"].name, " at ", places["P0123"].lat)
