include("measures_fixed.jl")
using .Measures: Cup, Litre, Pint, Teaspoon, Gallon, express

println(round(express(Litre, Cup(3.0)).amount; digits = 3), " litres of stock")
println(round(express(Teaspoon, Pint(0.1)).amount; digits = 1), " teaspoons of oil")
println(round(express(Cup, Gallon(0.5)).amount; digits = 1), " cups of milk")
