# Sleeps for ARGS[1] seconds in each of four phases, and prints how long it really slept in each.
push!(LOAD_PATH, @__DIR__)
using Sleeper: SLEPT, nap

macro slow_macro()
    nap(2)
end

@generated function slow_generator(x::Int)
    nap(3)
    return :x
end

@slow_macro
slow_generator(1)
nap(4)
println("init ", SLEPT[1], "\nmacro ", SLEPT[2], "\ngenerated ", SLEPT[3], "\nrun ", SLEPT[4])
