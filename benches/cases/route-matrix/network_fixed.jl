module Network

export Links, relax

struct Links{N}
    minutes::Matrix{Float64}
end

"Journey times when one more change of vehicle is allowed."
function relax(links::Links{N}) where {N}
    m = links.minutes
    best = copy(m)
    for j in 1:N, i in 1:N, k in 1:N
        best[i, j] = min(best[i, j], m[i, k] + m[k, j])
    end
    return Links{N}(best)
end

end
