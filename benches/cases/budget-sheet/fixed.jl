include("accounts_fixed.jl")

spending = Dict(string(4000 + 10k) => 90.0 + (71k) % 800 for k in 0:144)
notes = String[]
total = review(spending, Dict("4010" => 25.0), notes)
println("charged ", round(total; digits = 2), ", ", length(notes), " accounts over budget")
println(notes[end])
