include("rasters_fixed.jl")
using .Rasters

function storm(year::Int)
    return [abs(sin(0.3i * year) + cos(0.2j + year)) for i in 1:12, j in 1:12]
end

function main(years::Int)
    history = [storm(1)]
    for year in 2:years
        push!(history, storm(year))
        println("year ", year, ": ", area_above(envelope(history), 1.7), " cells at risk")
    end
end

main(8)
