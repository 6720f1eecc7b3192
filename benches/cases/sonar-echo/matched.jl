module Matched

const TAPS = 750

macro straight(loop::Expr)
    push!(loop.args[2].args, Expr(:loopinfo, (Symbol("llvm.loop.unroll.count"), TAPS)))
    return esc(loop)
end

function correlate(trace::Vector{Float64}, pulse::Vector{Float64}, delay::Int)
    total = 0.0
    @straight for i in 1:TAPS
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
