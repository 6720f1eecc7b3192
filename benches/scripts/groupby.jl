# Mostly loading: a large package, and a first call of it.
using DataFrames

orders = DataFrame(shop = ["north", "south", "north"], amount = [1.5, 2.0, 4.0])
println(combine(groupby(orders, :shop), :amount => sum))
