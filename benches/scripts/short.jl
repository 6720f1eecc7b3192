# A script with little to compile, on which any fixed cost of profiling shows.
words = split("the quick brown fox jumps over the lazy dog")
counts = Dict{Int, Int}()
foreach(word -> counts[length(word)] = get(counts, length(word), 0) + 1, words)
println(sort!(collect(values(counts))))
