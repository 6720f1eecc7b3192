module Notebook

blank() = (; control = 1.0)

function record(page::NamedTuple, name::String, value::Real)
    return merge(page, (; Symbol(name) => value))
end

function total(page::NamedTuple)
    amount = 0.0
    for value in values(page)
        amount += value
    end
    return amount
end

end
