function price_list(meals::Int)
    return [4.0 + (3meal + 5choice) % 7 for choice in 1:2, meal in 1:meals]
end

function within_budget(p::Matrix{Float64}, budget::Float64)
    options = axes(p, 1)
    plans = 0
    for a in options, b in options, c in options, d in options, e in options, f in options, g in options, h in options, i in options,
        j in options, k in options, l in options, m in options, n in options, o in options, q in options, r in options, s in options
        cost = p[a, 1] + p[b, 2] + p[c, 3] + p[d, 4] + p[e, 5] + p[f, 6] + p[g, 7] + p[h, 8] + p[i, 9] +
               p[j, 10] + p[k, 11] + p[l, 12] + p[m, 13] + p[n, 14] + p[o, 15] + p[q, 16] + p[r, 17] + p[s, 18]
        plans += cost <= budget
    end
    return plans
end

prices = price_list(18)
for budget in (115.0, 125.0, 135.0)
    println(within_budget(prices, budget), " plans cost at most ", budget)
end
