module Wages

struct Staff
    hours::Vector{Float64}
    rate::Vector{Float64}
    children::Vector{Int}
    nights::Vector{Bool}
    years::Vector{Float32}
end

function net_pay(s::Staff)
    h, r, kids, nights, years = s.hours, s.rate, s.children, s.nights, s.years
    return @. (min(h, 40) * r + 1.5 * clamp(h - 40, 0, 8) * r + 2 * max(h - 48, 0) * r) * (1 + 0.01 * years) -
              0.2 * clamp(h * r * (1 + 0.01 * years) - 240 - 35 * kids, 0, 700) -
              0.4 * max(h * r * (1 + 0.01 * years) - 940 - 35 * kids, 0) -
              ifelse(h * r > 180, 0.08 * (min(h * r, 960) - 180) + 0.02 * max(h * r - 960, 0), 0.0) -
              ifelse(years > 2, 0.05 * min(h, 40) * r, 0.03 * min(h, 40) * r) +
              ifelse(nights, 0.25 * r * min(h, 36) + 12 * (1 + kids / 4), 0.0) +
              ifelse((kids > 1) & (h * r < 700), 18 * kids - 0.02 * (h * r - 400), 0.0)
end

end
