function price_list(meals::Int)
    return [4.0 + (3meal + 5choice) % 7 for choice in 1:2, meal in 1:meals]
end

function within_budget(p::Matrix{Float64}, budget::Float64)
    options = axes(p, 1)
    plans = 0
    for plan in 0:length(options)^size(p, 2)-1
        cost, rest = 0.0, plan
        for meal in axes(p, 2)
            rest, choice = divrem(rest, length(options))
            cost += p[choice+1, meal]
        end
        plans += cost <= budget
    end
    return plans
end

prices = price_list(18)
for budget in (115.0, 125.0, 135.0)
    println(within_budget(prices, budget), " plans cost at most ", budget)
end
