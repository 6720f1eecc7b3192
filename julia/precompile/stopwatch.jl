# `julia -L stopwatch.jl SCRIPT` loads a package, and leaves the nanoseconds of that and of the script in a file.
# Every name is qualified, because on Julia 1.10 using one here would keep the script from defining it.
let marks = Core.UInt64[0, 0], answer = Base.getindex(Base.ENV, "JLAT_ANSWER")
    function stop()::Core.Nothing
        now = Base.time_ns()
        Base.write(answer, Base.string(Base.:-(marks[2], marks[1]), " ", Base.:-(now, marks[2])))
        return Core.nothing
    end
    Base.precompile(stop, ())
    Base.atexit(stop)
    marks[1] = Base.time_ns()
    Base.require(Base.Main, Core.Symbol(Base.getindex(Base.ENV, "JLAT_PACKAGE")))
    marks[2] = Base.time_ns()
end
