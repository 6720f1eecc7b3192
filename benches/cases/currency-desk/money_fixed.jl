struct Amount
    code::Symbol
    cents::Int
end
Base.isless(a::Amount, b::Amount) = a.cents < b.cents

function open_book(code::String, tickets::Vector{Int})
    return Amount[Amount(Symbol(code), t) for t in tickets]
end

function median_ticket(book::Vector{<:Amount})
    return sort(book)[(end + 1) ÷ 2].cents
end
