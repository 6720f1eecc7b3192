using Test

const WORDS = split("cold cord card ward warm word worm corm wold bold bolt boat coat cart wart")

adjacent(a::AbstractString, b::AbstractString) = count(i -> a[i] != b[i], eachindex(a)) == 1

function ladder(from::String, to::String)
    paths = [[from]]
    seen = Set([from])
    while !isempty(paths)
        path = popfirst!(paths)
        path[end] == to && return path
        for word in WORDS
            if !(word in seen) && adjacent(word, path[end])
                push!(seen, word)
                push!(paths, push!(copy(path), word))
            end
        end
    end
    return String[]
end

Test.TESTSET_PRINT_ENABLE[] = false

@testset "ladders" begin
    @test adjacent("cold", "cord")
    @test length(ladder("cold", "warm")) == 5
    @test isempty(ladder("cold", "zinc"))
end
println(join(ladder("boat", "wart"), " > "))
