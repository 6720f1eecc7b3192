module Matched

const TAPS = 750

function correlate(trace::Vector{Float64}, pulse::Vector{Float64}, delay::Int)
    total = 0.0
    for i in 1:TAPS
        total += trace[i+delay] * pulse[i]
    end
    return total
end

function best_delay(trace::Vector{Float64}, pulse::Vector{Float64})
    best, strongest = 0, -Inf
    for delay in 0:length(trace)-TAPS
        strength = correlate(trace, pulse, delay)
        if strength > strongest
            best, strongest = delay, strength
        end
    end
    return best
end

end
