struct Member
    name::String
    loans::Vector{Int}
end

include("template.jl")

function compose(member::Member)
    return letter(member)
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
