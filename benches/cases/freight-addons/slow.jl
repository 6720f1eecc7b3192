abstract type Cargo end
struct Plain <: Cargo
    kg::Float64
end

packing(::Cargo) = 0.0
cooling(::Cargo) = 0.0
handling(::Cargo) = 0.0
insurance(::Cargo) = 0.0
duty(::Cargo) = 0.0
priority(::Cargo) = 0.0
mileage(::Cargo) = 0.0

weight(c::Cargo) = c.kg::Float64
charge(c::Cargo) = 2weight(c) + packing(c) + cooling(c) + handling(c) + insurance(c) + duty(c) + priority(c) + mileage(c)

function report(load::Vector{Cargo})
    ranked = sort(load; by = charge, rev = true)
    average = sum(charge, load) / length(load)
    dear = count(c -> charge(c) > average, load)
    println(length(load), " items, dearest ", charge(ranked[1]), ", ", dear, " above ", round(average; digits = 2))
end

load = Cargo[Plain(1.0 + k % 7) for k in 1:60]
report(load)

struct Fragile <: Cargo
    kg::Float64
end
packing(::Fragile) = 4.5
report(push!(load, Fragile(3.0)))

struct Chilled <: Cargo
    kg::Float64
end
cooling(::Chilled) = 7.0
report(push!(load, Chilled(4.0)))

struct Bulky <: Cargo
    kg::Float64
end
handling(::Bulky) = 12.0
report(push!(load, Bulky(5.0)))

struct Valuable <: Cargo
    kg::Float64
end
insurance(::Valuable) = 9.5
report(push!(load, Valuable(6.0)))

struct Foreign <: Cargo
    kg::Float64
end
duty(::Foreign) = 6.25
report(push!(load, Foreign(7.0)))

struct Urgent <: Cargo
    kg::Float64
end
priority(::Urgent) = 15.0
report(push!(load, Urgent(8.0)))

struct Remote <: Cargo
    kg::Float64
end
mileage(::Remote) = 8.0
report(push!(load, Remote(9.0)))
