# The same as slow.jl, but the number of points is no part of any type.
include("fixed_size.jl")

outline(corners::Int) = [Point((cospi(2k / corners), sinpi(2k / corners), 0.1k)) for k in 1:corners]

function centre(points::Vector{Point{3}})
    columns = stack(points)
    return sum(columns) / size(columns, 2)
end

total = sum(centre(outline(corners)) for corners in 2:40)
println("sum of centres: ", round(total; digits = 6))
