module Digest

@inline function stir!(s::Vector{UInt32}, a::Int, b::Int, c::Int, turn::Int)
    s[a] += s[b]
    s[c] = bitrotate(s[c] ⊻ s[a], turn)
end

@inline function column!(s::Vector{UInt32}, a::Int, b::Int, c::Int, d::Int)
    stir!(s, a, b, d, 16)
    stir!(s, c, d, b, 12)
    stir!(s, a, b, d, 8)
    stir!(s, c, d, b, 7)
end

@inline function double_round!(s::Vector{UInt32}, k::Int)
    column!(s, k + 1, k + 5, k + 9, k + 13)
    column!(s, k + 2, k + 6, k + 10, k + 14)
    column!(s, k + 3, k + 7, k + 11, k + 15)
    column!(s, k + 4, k + 8, k + 12, k + 16)
    column!(s, k + 1, k + 6, k + 11, k + 16)
    column!(s, k + 2, k + 7, k + 12, k + 13)
    column!(s, k + 3, k + 8, k + 9, k + 14)
    column!(s, k + 4, k + 5, k + 10, k + 15)
end

@inline function permute!(s::Vector{UInt32}, k::Int)
    double_round!(s, k)
    double_round!(s, k + 1)
    double_round!(s, k + 2)
    double_round!(s, k + 3)
end

function digest(text::String)
    s = UInt32.(1:32)
    for (i, byte) in enumerate(codeunits(text))
        s[mod1(i, 16)] ⊻= byte
        permute!(s, i % 8)
    end
    permute!(s, 0)
    permute!(s, 6)
    permute!(s, 12)
    return s[1] ⊻ s[20]
end

end

for token in ["alpha", "bravo", "charlie"]
    println(token, " ", string(Digest.digest(token); base = 16))
end
