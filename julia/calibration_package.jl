# The package that the calibration script loads, so that precompiling, loading and `__init__` are seen too.
module CalibrationPackage

const IS_READY = Ref(false)
const STARTED = Ref((0.0, 0.0))

# This avoids `sleep`, which switches tasks, as a generator may not. It loops because a signal may wake it early.
function nap()::Nothing
    until = time_ns() + parse(UInt64, ENV["NAP_NS"])
    while time_ns() < until
        Libc.systemsleep(0.005)
    end
end

clocks()::NTuple{2,Float64} = (ccall(:clock, Clong, ()) / 1e6, time_ns() / 1e9)
share_of_core()::Float64 = /((clocks() .- STARTED[])...)

function __init__()::Nothing
    nap()
    IS_READY[], STARTED[] = true, clocks()
    return nothing
end

end
