# Gives every probe work whose result is known. Each `nap()` is a delay that must land in one phase.
using CalibrationPackage: CalibrationPackage, nap

macro delayed(value::Int)
    nap()
    return value
end

@generated function delayed(x::Int)
    nap()
    return :(x + 1)
end

@generated refused(x::Int) = error("an exception must pass through the probes")

module Shapes
struct Square{T}
    side::T
end
area(square::Square)::Float64 = square.side^2
# The shapes have different types, so `area` is compiled for each when the loop first meets it.
function total(shapes::Vector{Any})::Float64
    sum = 0.0
    for shape in shapes
        sum += area(shape)
    end
    return sum
end
end

function was_refused()::Bool
    try
        Base.invokelatest(refused, 1)
        return false
    catch exception
        return exception isa ErrorException
    end
end

nap()
shapes = Any[Shapes.Square(Int8(1)), Shapes.Square(2.0f0), Shapes.Square(0x03), Shapes.Square(Int16(4))]
before = Shapes.total(shapes)
@eval Shapes area(square::Square{Int8})::Float64 = 10.0
GC.gc(false)
for result in (@delayed(1), delayed(1), was_refused(), before, Shapes.total(shapes), CalibrationPackage.IS_READY[])
    println(result)
end
# The share of the time that the process had a core.
println(CalibrationPackage.share_of_core())
