# Sleeps when it is loaded, and keeps count of all sleeping.
module Sleeper

const SLEPT = zeros(4)

# Unlike `sleep`, it switches no task, which a generator may not do.
function nap(slot::Int)
    start = time_ns()
    Libc.systemsleep(parse(Float64, ARGS[1]))
    SLEPT[slot] += (time_ns() - start) / 1e9
    return nothing
end

__init__() = nap(1)

precompile(__init__, ())
precompile(nap, (Int,))

end
