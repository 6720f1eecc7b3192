include("network_fixed.jl")
using .Network

function timetable(stops::Int)
    minutes = [i == j ? 0.0 : 3.0 + (7i + 11j) % 23 for i in 1:stops, j in 1:stops]
    return Links{stops}(minutes)
end

links = relax(relax(timetable(9)))
println("longest journey ", maximum(links.minutes), " minutes, total ", sum(links.minutes))
