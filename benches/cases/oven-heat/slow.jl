function advance!(next::Array{Float64,3}, u::Array{Float64,3}, k::Array{Float64,3}, dt::Float64)
    c, lo, hi = 2:size(u, 1)-1, 1:size(u, 1)-2, 3:size(u, 1)
    @views next[c, c, c] .= u[c, c, c] .+ dt .* k[c, c, c] .* (
        u[hi, c, c] .+ u[lo, c, c] .+ u[c, hi, c] .+ u[c, lo, c] .+
        u[c, c, hi] .+ u[c, c, lo] .- 6 .* u[c, c, c])
    return next
end

function bake(n::Int, steps::Int)
    u = fill(180.0, n, n, n)
    for z in 2:n-1, y in 2:n-1, x in 2:n-1
        u[x, y, z] = 20.0
    end
    next, k = copy(u), fill(0.3, n, n, n)
    for _ in 1:steps
        u, next = advance!(next, u, k, 0.1), u
    end
    return u[n÷2, n÷2, n÷2]
end

println("core temperature ", round(bake(10, 60); digits = 3))
