using Random, Statistics, Printf

roll(rng::AbstractRNG, dice::Int) = sum(rand(rng, 1:6) for _ in 1:dice)

function describe(name::String, sample::Vector{Int})
    @printf("%-8s mean %6.2f  sd %5.2f  median %5.1f  p90 %5.1f\n", name, mean(sample), std(sample), median(sample), quantile(sample, 0.9))
end

rng = Xoshiro(7)
for dice in (1, 3, 10)
    describe("$dice dice", [roll(rng, dice) for _ in 1:2000])
end
println("order of play: ", join(shuffle(rng, ["red", "green", "blue"]), ", "))
