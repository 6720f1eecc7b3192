include("catalog_fixed.jl")

function order_value(parts::Dict{String,Vector{Any}}, codes::Vector{String})
    return sum(code -> parts[code][1] * parts[code][2], codes)
end

parts = catalog()
println(length(parts), " parts, order worth ", order_value(parts, ["B1000", "N1101", "W1302"]))
