include("matched.jl")

pulse = [sin(0.0004i^2) for i in 1:Matched.TAPS]
trace = [0.2cos(1.3i) for i in 1:Matched.TAPS+300]
for i in eachindex(pulse)
    trace[i+137] += 0.5pulse[i]
end
println("echo after ", Matched.best_delay(trace, pulse), " samples")
