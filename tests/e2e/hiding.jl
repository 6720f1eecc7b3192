# Records the same work once for each internal that JLat uses, with that one hidden. Each gets a folder of its name.
using JLat, Test

const WORK = """
import Dates
struct Wide; numbers::NTuple{12,Float64}; end
kind(x) = 1
helper(xs::Vector{T}) where {T<:Any} = sum(sqrt(kind(x) + 1) for x in xs)
caller(xs; scale=1) = helper(xs) * scale + helper(Any[xs])
caller(Any[1])
kind(x::Int) = 2
pass(x::Union{Wide,Nothing}) = x
for _ in 1:2 pass(Wide(ntuple(float, Val(12)))) end
Main.@testset "set" begin Main.@test caller(Any[1]) > 0 end
"""

for name in JLat.INTERNALS
    work = WORK
    if name in (:pkgorigins, :cachepath)
        mkpath("Fresh$name/src")
        write("Fresh$name/src/Fresh$name.jl", "module Fresh$name end")
        work *= "import Fresh$name"
    end
    write("work.jl", work)
    push!(empty!(JLat.HIDDEN), name)
    cd(mkpath(joinpath("runs", string(name)))) do
        @jlat Base.include(Module(), joinpath(@__DIR__, "work.jl"))
    end
end
