using LinearAlgebra, SparseArrays

function stiffness(n::Int)
    return spdiagm(-1 => fill(-1.0, n - 1), 0 => fill(2.0, n), 1 => fill(-1.0, n - 1))
end

K = stiffness(30)
force = ones(30)
sag = K \ force
println(nnz(K), " entries, largest sag ", round(maximum(sag); digits = 3))
println("balanced: ", norm(K * sag - force) < 1e-9)
modes = eigvals(Symmetric(Matrix(K)))
println("lowest frequencies ", round.(sqrt.(modes[1:3]); digits = 4))
