quota() = 0.0

function project(years::Int)
    stock = [400.0, 250.0, 120.0]
    landed = 0.0
    for _ in 1:years
        caught = quota() .* stock
        landed += sum(caught)
        stock .-= caught
        recruits = 1.9 * stock[3] / (1 + stock[3] / 600)
        stock = [recruits, 0.7 * stock[1], 0.8 * stock[2] + 0.6 * stock[3]]
    end
    return landed
end

function sweep(levels::Vector{Float64})
    best, most = 0.0, 0.0
    for level in levels
        @eval quota() = $level
        landed = Base.invokelatest(project, 50)
        if landed > most
            best, most = level, landed
        end
    end
    return best, most
end

level, landed = sweep([k / 100 for k in 1:36])
println("best quota ", level, " lands ", round(landed; digits = 1), " tonnes")
