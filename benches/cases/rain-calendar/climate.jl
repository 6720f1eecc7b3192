module Climate

export observed, anomaly

struct Year
    daily::NTuple{365,Float64}
end

observed(readings::Vector{Float64}) = Year(NTuple{365,Float64}(readings))

function anomaly(year::Year, normal::Year)
    departure = (year.daily .- normal.daily) ./ sqrt.(normal.daily)
    return maximum(abs.(departure))
end

end
