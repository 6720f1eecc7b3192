using Dates, Mmap, Printf, Statistics

function write_readings(path::String, hours::Int)
    write(path, Float32[1.2 + sin(2pi * h / 24) + 0.01h for h in 1:hours])
end

function daily_report(readings::Vector{Float32}, start::Date)
    for (k, day) in enumerate(Iterators.partition(readings, 24))
        low, high = extrema(day)
        @printf("%s  mean %.2f  range %.2f to %.2f\n", Dates.format(start + Day(k - 1), dateformat"dd u yyyy"), mean(day), low, high)
    end
end

mktemp() do path, io
    write_readings(path, 72)
    readings = Mmap.mmap(io, Vector{Float32}, 72)
    daily_report(readings, Date(2025, 3, 1))
    println("half the energy used by hour ", searchsortedfirst(cumsum(readings), sum(readings) / 2))
end
println("complete readings: ", sum(skipmissing([3, missing, 4])))
