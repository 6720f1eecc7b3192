struct Order
    store::Int
    quantity::Int
    price::Float64
    cost::Float64
    discount::Float64
    weight::Float64
end

function load_orders(n)
    return [Order(1 + i % 6, 1 + i % 9, 20.0 + (13i) % 71, 8.0 + (7i) % 11, (i % 4) / 20, 0.5 + (i % 13) / 3) for i in 1:n]
end

function summarize(metric, title, orders)
    ranked = sort(orders; by = metric)
    middle = metric(ranked[end÷2])
    average = sum(metric, orders) / length(orders)
    spread = sqrt(sum(o -> (metric(o) - average)^2, orders) / length(orders))
    outliers = count(o -> abs(metric(o) - average) > 2spread, orders)
    by_store = zeros(6)
    for o in orders
        by_store[o.store] += metric(o)
    end
    println(rpad(title, 12), " median ", round(middle; digits = 2), " mean ", round(average; digits = 2),
            " outliers ", outliers, " best store ", argmax(by_store))
end

orders = load_orders(500)

summarize(o -> o.price * o.quantity, "revenue", orders)
summarize(o -> 1.0 * o.quantity, "units", orders)
summarize(o -> o.price, "unit price", orders)
summarize(o -> o.price * o.discount, "discount", orders)
summarize(o -> o.price * (1 - o.discount), "net", orders)
summarize(o -> o.price - o.cost, "margin", orders)
