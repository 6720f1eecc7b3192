# A package for `cargo bench -- guarding`, which makes one regression in it at a time.
module Ledger

using Dates

function describe(@nospecialize(entry))::String
    io = IOBuffer()
    for width in (4, 8, 12)
        print(io, lpad(string(entry[1]), width), rpad(string(entry[2]), width))
        entry[1] > entry[2] ? print(io, " over ", entry[1] - entry[2]) : print(io, " under ", entry[2] - entry[1])
        println(io, " of ", entry[1] + entry[2], " at ", entry[1] / entry[2])
    end
    return String(take!(io))
end

function totals(days::Vector{Date}, amounts::Vector{Float64})::String
    sums = Dict{Int,Float64}()
    for (day, amount) in zip(days, amounts)
        sums[month(day)] = get(sums, month(day), 0.0) + amount
    end
    return join(sort!(collect(sums); by = last), ", ")
end

precompile(totals, (Vector{Date}, Vector{Float64}))

end
