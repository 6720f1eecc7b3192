# The centres of some outlines. It runs in a millisecond and compiles for seconds.
include("fixed_size.jl")

outline(corners::Int) = [Point((cospi(2k / corners), sinpi(2k / corners), 0.1k)) for k in 1:corners]

function centre(points::Vector{Point{3}})
    columns = hcat(points...)
    return sum(columns) / size(columns, 2)
end

total = sum(centre(outline(corners)) for corners in 2:40)
println("sum of centres: ", round(total; digits = 6))
