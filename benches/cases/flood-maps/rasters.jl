module Rasters

export envelope, area_above

"The highest value that any layer has in each cell."
function envelope(layers::Vector{Matrix{Float64}})
    return max.(layers...)
end

area_above(layer::Matrix{Float64}, level::Float64) = count(>(level), layer)

end
