module Climate

export observed, anomaly

struct Year
    daily::Vector{Float64}
end

observed(readings::Vector{Float64}) = Year(readings)

function anomaly(year::Year, normal::Year)
    departure = (year.daily .- normal.daily) ./ sqrt.(normal.daily .+ 0.5)
    return maximum(abs.(departure))
end

end
