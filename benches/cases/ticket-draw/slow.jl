function exclude(pool, divisor::Int)
    return Iterators.filter(ticket -> ticket % divisor != 0, pool)
end

function draw(tickets::Vector{Int}, rounds::Int)
    pool = tickets
    for round in 1:rounds
        winner = first(pool)
        pool = exclude(pool, winner)
        println("round ", round, ": ticket ", winner, " wins, ", length(collect(pool)), " remain")
    end
end

draw(collect(2:500), 30)
