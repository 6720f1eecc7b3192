# Needs StaticArrays: julia --project=examples/static-arrays -e 'using Pkg; Pkg.instantiate()'
using StaticArrays

function total(count::Int)
    vectors = [SVector(1.0i, 2.0i, 3.0i) for i in 1:count]
    matrix = hcat(vectors...)
    return sum(matrix)
end

println(sum(total, 2:40))
