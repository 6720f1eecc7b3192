function advance!(next::Array{Float64,3}, u::Array{Float64,3}, k::Array{Float64,3}, dt::Float64)
    c = 2:size(u, 1)-1
    for z in c, y in c, x in c
        around = u[x+1, y, z] + u[x-1, y, z] + u[x, y+1, z] + u[x, y-1, z] + u[x, y, z+1] + u[x, y, z-1]
        next[x, y, z] = u[x, y, z] + dt * k[x, y, z] * (around - 6u[x, y, z])
    end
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
