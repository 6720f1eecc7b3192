struct Member
    name::String
    loans::Vector{Int}
end

function compose(member::Member)
    include(joinpath(@__DIR__, "template.jl"))
    return Base.invokelatest(() -> letter(member))::String
end

function send_all(count::Int)
    characters = 0
    for id in 1:count
        member = Member("Member $id", [(id * k) % 40 for k in 1:5])
        characters += length(compose(member))
    end
    return characters
end

println(send_all(30), " characters sent")
