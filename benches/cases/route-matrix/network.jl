module Network

export Links, relax

struct Links{N}
    minutes::Matrix{Float64}
end

"Journey times when one more change of vehicle is allowed."
@generated function relax(links::Links{N}) where {N}
    steps = Expr[]
    for j in 1:N, i in 1:N, k in 1:N
        push!(steps, :(best[$i, $j] = min(best[$i, $j], m[$i, $k] + m[$k, $j])))
    end
    return quote
        m = links.minutes
        best = copy(m)
        $(steps...)
        return Links{N}(best)
    end
end

end
