# A package for `cargo bench -- guarding`, which makes one regression in it at a time.
module Ledger

using Dates

# Little of it depends on the label's type, so each specialization repeats its code and needs hardly a new callee.
function describe(@nospecialize(label), amounts::Vector{Float64})::String
    io, largest = IOBuffer(), maximum(amounts)
    println(io, "Account of a ", nameof(typeof(label)))
    balances = cumsum(amounts)
    shares = amounts ./ largest .* 100
    for (row, (amount, balance, share)) in enumerate(zip(amounts, balances, shares))
        print(io, lpad(row, 3), lpad(round(amount; digits = 2), 10), lpad(round(balance; digits = 2), 10))
        println(io, " ", "#"^round(Int, share / 10))
    end
    changes = amounts[2:end] .- amounts[1:end-1]
    println(io, count(>(0), changes), " rises, the largest by ", maximum(changes))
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
