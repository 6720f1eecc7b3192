struct Residue
    value::Int
    modulus::Int
end
Base.:+(a::Residue, b::Residue) = Residue((a.value + b.value) % a.modulus, a.modulus)

function cycle_length(start::Residue, next::Residue)
    seen = [start]
    a, b = next, start + next
    while !(a == start && b == next)
        push!(seen, a)
        a, b = b, a + b
    end
    return length(seen), count(==(start), seen)
end

function survey(moduli::UnitRange{Int})
    longest, holder, resets = 0, 0, 0
    for m in moduli
        period, zeros = cycle_length(Residue(0, m), Residue(1, m))
        resets += zeros
        if period > longest
            longest, holder = period, m
        end
    end
    println("longest period ", longest, " for modulus ", holder, ", ", resets, " resets in all")
end

survey(2:36)
