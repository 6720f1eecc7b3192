module Climate

export observed, anomaly

struct Year
    daily::NTuple{366,Float64}
end

observed(readings::Vector{Float64}) = Year(NTuple{366,Float64}(readings))

function anomaly(year::Year, normal::Year)
    departure = (year.daily .- normal.daily) ./ sqrt.(normal.daily .+ 0.5)
    return maximum(abs.(departure))
end

end
