macro highest(first, rest...)
    isempty(rest) && return esc(first)
    others = :(@highest($(rest...)))
    a, b = gensym(), gensym()
    return esc(:(let $a = $first, $b = $others
        $a > $b ? $a : $b
    end))
end

function winning_bid(bids::Vector{Float64}, reserve::Float64)
    return @highest(reserve, bids[1], bids[2], bids[3], bids[4], bids[5],
                    bids[6], bids[7], bids[8], bids[9], bids[10])
end

for lot in 1:4
    bids = [50.0 + (lot * 37k) % 83 for k in 1:10]
    println("lot ", lot, " goes for ", winning_bid(bids, 125.0))
end
